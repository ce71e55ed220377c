"""One person at this machine plays, and is recorded."""
