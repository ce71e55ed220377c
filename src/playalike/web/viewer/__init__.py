"""Recordings to look at: in a browser, and as clips."""
