"""Learning by playing: clones that are as skilled as their players, and hard to tell from them."""
