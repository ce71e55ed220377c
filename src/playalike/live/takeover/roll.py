"""What is known of each game and each player while a match of theirs is open."""

from dataclasses import dataclass, field

from playalike.core.agent import Player
from playalike.core.spec import Spec
from playalike.live.takeover.fairness import Record
from playalike.live.takeover.repertoire import Repertoire


@dataclass(eq=False)
class Course:
    """A game, by the name that its matches are opened under."""

    name: str
    repertoire: Repertoire
    spec: Spec | None = None
    """That of our own game of this name, if there is one."""
    bot: Player | None = None
    population: Player | None = None


@dataclass(eq=False)
class Pupil:
    """A player in a game. Their clone is replaced in one assignment, so a tick sees the old or the new."""

    course: Course
    name: str
    record: Record = field(default_factory=Record)
    clone: Player | None = None
    known: int = 0
    """How many decisions of theirs there were when a clone was last asked for."""
    unlearnt: int = 0
    """And how many since."""
