"""Clones in play, made with default settings from the logs that games really write."""
