"""Plays in, clones and their report out."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from playalike.clones.cloning import Order, make_clones
from playalike.clones.collection import Clones
from playalike.clones.in_play import in_play, played_again, unseated
from playalike.clones.likeness import ProfileBy
from playalike.clones.split import Split
from playalike.core import registry
from playalike.core.errors import InputError, Note, tell
from playalike.core.files import write_text
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.replay import replay
from playalike.formats.checks import doubts
from playalike.judge.case import Case, Terms
from playalike.judge.detectors import find_learner
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, Source
from playalike.judge.verdict import verdict
from playalike.report.clones import render

REPORT = "report.html"


def clone(
    plays: Plays,
    *,
    method: str = "style",
    game: str | Game | None = None,
    holdout: float = 0.2,
    split: Split = "episodes",
    finish: bool = True,
    bots: bool = False,
    profiles: int = 0,
    profiles_by: ProfileBy = "style",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Clones:
    """Learn a clone of every player, and measure each on play that it has not seen.

    Args:
        method: "style", "dpbm" or "graph".
        game: Learn from this game's observations, and let the clones play its recorded matches again.
        holdout: The share of each player's play to measure on. With 0, nothing is measured.
        split: "episodes" holds out whole episodes where a player has several; "tail", the end of each.
        finish: After measuring, learn from the held-out play too.
        bots: Clone the log's bots as well.
        profiles, profiles_by: Group the players into this many profiles, by "style" or by "skill".
        settings: The method's own, by name.

    The figures are in the result's `quality`. Doubts about the log are logged as warnings.
    """
    if not isinstance(plays, Plays):
        raise InputError(f"clone takes Plays, not {type(plays).__name__}. Get them from playalike.read.")
    told = plays.notes
    rules = None if game is None else registry.find_game(game)
    if rules is not None:
        plays = replay(rules, plays)
    plays = replace(plays, notes=(*plays.notes, *doubts(plays), *(unseated(rules, plays) if rules else ())))
    tell(note for note in plays.notes if note not in told)
    order = Order(method, holdout, split, finish, bots, profiles, profiles_by, settings or {}, seed)
    clones = make_clones(plays, order)
    if rules is not None and (again := played_again(rules, plays, clones, seed)) is not None:
        clones.quality["in_play"] = in_play(rules, plays, again, list(clones))
        _judge(clones, rules, plays, again, seed)
    return clones


def _judge(clones: Clones, game: Game, plays: Plays, again: Plays, seed: int) -> None:
    """Add the judge's verdict on the rematches, or the reason why there is none."""
    sources = [
        Source(log, np.where(log.table["player"].is_in(list(clones)).to_numpy(), side, BYSTANDER))
        for log, side in ((plays, PERSON), (again, CANDIDATE))
    ]
    try:
        with stage("Judging how human-like that play is"):
            case = Case.open(sources, [], Terms(seed=seed), for_verdict=True)
            clones.quality["likeness"] = verdict(case, [find_learner("trees")], game, halvings=1)
    except InputError as error:
        tell([note := Note("not-judged", f"The clones' play is not judged. {error}")])
        clones.quality["warnings"].append({"code": note.code, "message": note.message})


def write_report(clones: Clones, path: str | PathLike[str]) -> Path:
    """Write the page that says how good the clones are, to an .html file or into a folder."""
    file = Path(path) if Path(path).suffix.lower() in (".html", ".htm") else Path(path) / REPORT
    write_text(file, render(clones.quality))
    return file
