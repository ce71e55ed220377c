"""How a running game reaches a tuning session: its protocols, and starting it."""
