"""What a format is, and what it hands back."""

from playalike.io.errors import NotALogError
from playalike.io.sheet import Format, Sheet

__all__ = ["Format", "NotALogError", "Sheet"]
