"""What heads every page, and what the command line prints."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "fair", "doubt", "bad", "none"]


@dataclass(frozen=True)
class Summary:
    headline: str
    sentences: tuple[str, ...]
    code: str
    """For scripts: one word for the headline. docs/reference/report.md lists them."""
    tone: Tone
