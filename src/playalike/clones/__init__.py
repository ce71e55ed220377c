"""Learning, measuring, storing and running clones."""
