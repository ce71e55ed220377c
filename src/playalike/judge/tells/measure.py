"""What a tell is to the judge: a way to take numbers from play, and words for a difference in them."""

from collections.abc import Callable
from dataclasses import dataclass

from playalike.core.arrays import Floats
from playalike.judge.tells.scene import TellContext
from playalike.judge.windows import Windows


class UnsupportedError(Exception):
    """The log cannot support a tell. The message is a sentence that says why."""


@dataclass(frozen=True)
class Measurement:
    """A number for each stretch of play, NaN where it gives none."""

    stretches: Windows
    values: Floats
    unit: str
    basis: str = ""
    """A sentence on what the numbers were taken from, where that depends on the log."""


@dataclass(frozen=True)
class Measure:
    name: str
    meaning: str
    take: Callable[[TellContext], Measurement]
    more: str
    """Completes "Candidates ... than people" where their numbers are higher."""
    less: str


def measure(
    name: str, meaning: str, more: str, less: str
) -> Callable[[Callable[[TellContext], Measurement]], Measure]:
    return lambda take: Measure(name, meaning, take, more, less)
