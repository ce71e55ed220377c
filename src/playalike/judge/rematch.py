"""Judging clones by playing their players' recorded matches again."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.clones.in_play import in_play, played_again
from playalike.clones.quality import InPlay
from playalike.core.errors import InputError, Note, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.dataset import pair_up
from playalike.judge.detectors import find_learner
from playalike.judge.findings import Verdict
from playalike.judge.verdict import reach_verdict


@dataclass(frozen=True)
class Rematch:
    plays: Plays
    in_play: InPlay
    likeness: Verdict | None


def evaluate_rematch(game: Game, plays: Plays, clones: Clones, seed: int, others: str = "") -> Rematch | None:
    """None where no match can be played again."""
    if (again := played_again(game, plays, clones, seed, others)) is None:
        return None
    add_warnings(clones, *again.notes)
    likeness = try_judging(clones, plays, again, seed, game)
    return Rematch(again, in_play(game, plays, again, list(clones)), likeness)


def try_judging(
    clones: Clones, plays: Plays, again: Plays, seed: int, game: Game | None = None
) -> Verdict | None:
    """If there can be no verdict, the reason is added to the clones' warnings."""
    try:
        with stage("Judging how human-like that play is"):
            return judge_likeness(plays, again, list(clones), seed, game)
    except InputError as error:
        add_warnings(clones, Note("not-judged", f"The clones' play is not judged. {error}"))
        return None


def judge_likeness(
    plays: Plays, again: Plays, players: list[str], seed: int, game: Game | None = None
) -> Verdict:
    """The default judge on these players' seats, as recorded and as played again."""
    return reach_verdict(
        pair_up(plays, again, players, seed), [find_learner("trees")], game, scores_each=False
    )


def add_warnings(clones: Clones, *notes: Note) -> None:
    """Log each note that the clones do not have yet, and keep it for their report."""
    kept = clones.quality["warnings"]
    for note in notes:
        if {"code": note.code, "message": note.message} not in kept:
            tell([note])
            kept.append({"code": note.code, "message": note.message})


@contextmanager
def warning_once() -> Iterator[None]:
    """Clones are judged before and after tuning against the same log, which raises the same warnings."""
    logger, seen = logging.getLogger("playalike"), set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        if record.getMessage() in seen:
            return False
        seen.add(record.getMessage())
        return True

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
