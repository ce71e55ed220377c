"""Between our games and other libraries' environments, both ways."""
