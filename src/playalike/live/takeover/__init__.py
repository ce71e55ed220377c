"""Recording people, learning their clones as they play, and standing in for them.

`Desk` is the whole mechanism. The service, hosted matches and `playalike.StandIns` only bring it messages.
"""
