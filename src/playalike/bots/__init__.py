"""Machinery for bots that knows no game."""
