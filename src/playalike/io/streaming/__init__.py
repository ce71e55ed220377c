"""Reads logs that are too large for memory, a part at a time, into what reading them whole would give."""
