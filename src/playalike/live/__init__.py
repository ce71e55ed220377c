"""People at browsers, playing in real time."""
