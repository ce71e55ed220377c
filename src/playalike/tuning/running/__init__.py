"""Tuning in a game that is running, and that decides when each match starts and each step comes."""
