"""A clip as the researcher knows it, and the request for a study's clips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playalike.core.errors import InputError
from playalike.studies.answers import BOT

FOLDER, CATALOGUE = "clips", "clips.csv"
"""In a study's folder."""
FILM, VIDEO = ".json.gz", ".mp4"

Kind = Literal["human", "simulated", "bot"]
PEOPLE_CONDITIONS = ("human", "humans", "people", "person")
"""Conditions that are people by their name alone."""


@dataclass(frozen=True)
class Clip:
    name: str
    """Its file in `FOLDER`."""
    condition: str
    player: str
    """No two conditions have a player of the same name."""
    kind: Kind
    match: str = ""
    """Clips that have the same one were cut from one match or one video."""
    detector: float | None = None
    """Our detector's probability that a bot played."""
    scene: str = ""
    """Its map or layout. A pair of clips has one scene where it can."""

    @property
    def is_bot(self) -> bool:
        return self.kind == BOT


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
    """Conditions that are people, beyond those in `PEOPLE_CONDITIONS`."""
    detector: Path | None = None
    sound: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.seconds < math.inf:
            raise InputError(f"--seconds is a clip's length and must be at least 1, not {self.seconds:g}.")
        if self.each < 1:
            raise InputError(f"--clips must be at least 1, not {self.each}.")

    def is_people(self, condition: str) -> bool:
        return condition.casefold() in PEOPLE_CONDITIONS or condition in self.people
