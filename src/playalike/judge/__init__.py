"""How human-like play is, what gives it away, and who in a log is a bot."""
