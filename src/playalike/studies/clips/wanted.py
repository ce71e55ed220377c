"""Which clips a researcher asks for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playalike.core.errors import InputError

Kind = Literal["human", "simulated", "bot"]
PEOPLE = ("human", "humans", "people", "person")
"""Conditions that are people by their name alone."""


@dataclass(frozen=True)
class ClipRequest:
    seconds: float = 15
    each: int = 12
    """Clips for each condition, or for each player when `by_player`."""
    by_player: bool = False
    """Five players, for judges to tell one from another."""
    players: Sequence[str] = ()
    """Watch only these."""
    people: Sequence[str] = ()
    """Conditions that are people, beyond those in `PEOPLE`."""
    detector: Path | None = None
    sound: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.seconds < math.inf:
            raise InputError(f"--seconds is a clip's length and must be at least 1, not {self.seconds:g}.")
        if self.each < 1:
            raise InputError(f"--clips must be at least 1, not {self.each}.")

    def is_people(self, condition: str) -> bool:
        return condition.casefold() in PEOPLE or condition in self.people
