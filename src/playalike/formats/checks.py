"""What looks wrong in a log."""

from playalike.io.checks.doubts import doubts

__all__ = ["doubts"]
