"""What a format is given."""

from playalike.io.options import LogOptions

__all__ = ["LogOptions"]
