"""The browser client, and what serves it."""
