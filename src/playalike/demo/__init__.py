"""A first run on real people's play."""
