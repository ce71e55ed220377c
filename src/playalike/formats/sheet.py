"""What a format is, and what it hands back."""

from playalike.io.sheet import Format, NotALogError, Sheet

__all__ = ["Format", "NotALogError", "Sheet"]
