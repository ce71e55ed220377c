"""Several services, each with its own store, that know each other's players.

They share play and not clones. A clone corrects its own service's shared model, so it would be of no use
to another, and two clones of one player could not be merged. Each learns from all the play that it finds.
"""
