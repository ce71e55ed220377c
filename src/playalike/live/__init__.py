"""Matches with people in them."""
