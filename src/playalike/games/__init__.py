"""The games that ship with playalike."""
