"""The main job: learn from most of a log, measure on the rest, then learn from all of it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from playalike.clones import likeness
from playalike.clones.actions import ActionCode
from playalike.clones.collection import Clones
from playalike.clones.frames import Framing
from playalike.clones.lesson import Lesson
from playalike.clones.model import Model
from playalike.clones.quality import Limit, PlayerQuality, Quality, Run, Standing
from playalike.clones.scoring import log_losses
from playalike.clones.selection import learnable
from playalike.clones.split import Split, held_out, some_stretches
from playalike.clones.standing import Trial, standings
from playalike.clones.style.lapses import Blanks
from playalike.core import registry
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import Note, counted, tell
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.settings import checked_settings

CURVE_SHARES = (1 / 16, 1 / 4)
CURVE_STRETCH = 25
FEWEST_FOR_A_TRIAL = 100


@dataclass(frozen=True)
class Order:
    """What is asked for. `playalike.clone` explains each part."""

    method: str = "style"
    holdout: float = 0.2
    split: Split = "episodes"
    finish: bool = True
    bots: bool = False
    profiles: int = 0
    profiles_by: likeness.ProfileBy = "style"
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0


def make_clones(plays: Plays, order: Order) -> Clones:
    method: type[Model] = registry.find("method", order.method)
    settings = checked_settings(method.Settings, order.settings, order.method)
    chosen, notes = learnable(plays, plays.spec, order.bots)
    held = held_out(plays, chosen, order.holdout, order.split, order.seed)
    if order.holdout and not held.any():
        notes.append(
            Note("nothing-held-out", "There is too little play to hold any out, so nothing is measured.")
        )
    tell(notes)
    lesson = lesson_of(plays, chosen & ~held, order.seed)
    likeness.check_profiles(lesson, order.profiles, order.profiles_by)

    with stage(f"Learning from {counted(len(lesson), 'decision')}") as report:
        model = method.fit(replace(lesson, report=report), settings)
    with stage("Learning again without memory, for engines that have none") as report:
        memoryless = model.memoryless(replace(lesson, report=report))
    overall, each = _measure(model, memoryless, lesson, held) if held.any() else (None, {})
    if order.finish and held.any():
        lesson = lesson_of(plays, chosen, order.seed)
        with stage("Finishing on the held-out play too") as report:
            model = model.finished(replace(lesson, report=report))

    styles = likeness.styles(model, lesson)
    places, map_explains = likeness.flat_map(styles)
    profiles = likeness.profiles(lesson, styles, order.profiles, order.profiles_by) if order.profiles else {}
    quality = Quality(
        run=Run(
            method=order.method,
            settings=asdict(settings),
            seed=order.seed,
            split=order.split,
            holdout=order.holdout,
            finished=order.finish,
            game=plays.game,
            masked=any(column.startswith("legal.") for column in plays.table.columns),
            data_hash=plays.digest(),
            versions={name: version(name) for name in ("playalike", "jax", "numba", "numpy", "polars")},
        ),
        decisions=int(chosen.sum()),
        episodes=len(np.unique(plays.episode_index[chosen])),
        held_out=overall,
        players=_players(plays, chosen, each, places),
        map_explains=map_explains,
        profiles=profiles,
        in_play=None,
        likeness=None,
        tuning=None,
        warnings=[{"code": note.code, "message": note.message} for note in (*plays.notes, *notes)],
    )
    clones = Clones(model, quality, profiles, memoryless=memoryless)
    for name, members in profiles.items():
        clones._learn(name, lesson.of_players(members))
    return clones


def taught(plays: Plays, order: Order) -> tuple[Bools, Bools]:
    """The rows that the saved clones learn from, and those that are kept from them."""
    chosen, _ = learnable(plays, plays.spec, order.bots)
    held = held_out(plays, chosen, order.holdout, order.split, order.seed) & (not order.finish)
    return chosen & ~held, held


def lesson_of(plays: Plays, chosen: Bools, seed: int = 0) -> Lesson:
    order = plays.stints[0]
    return Lesson(plays, chosen, ActionCode.fit(plays.spec, plays.array("act")[order[chosen[order]]]), seed)


def _measure(
    model: Model, memoryless: Model | None, lesson: Lesson, held: Bools
) -> tuple[Standing, dict[str, Standing]]:
    test = replace(lesson, chosen=held)
    trials = []
    with stage("Trying with less data") as report:
        for share in CURVE_SHARES:
            less = some_stretches(lesson.plays, lesson.chosen, share, CURVE_STRETCH, lesson.seed)
            if less.sum() >= FEWEST_FOR_A_TRIAL:
                trials.append(Trial(share, less, log_losses(model.from_less(lesson, less), test)))
            report(share / sum(CURVE_SHARES))
    with stage(f"Measuring on {counted(len(test), 'held-out decision')}") as report:
        blanks = Blanks(model.features, Framing(model.code))
        limited: dict[Limit, Floats] = {
            "memory": log_losses(memoryless or model, test, blanks.history),
            "outcomes": log_losses(model, test, blanks.outcomes),
        }
        return standings(model, lesson.chosen, replace(test, report=report), trials, limited)


def _players(plays: Plays, chosen: Bools, each: dict[str, Standing], places: Floats) -> list[PlayerQuality]:
    facts = (
        plays.table.select("player", "kind", "episode")
        .filter(chosen)
        .group_by("player")
        .agg(pl.col("kind").first(), pl.len(), pl.col("episode").n_unique())
        .sort("player")
    )
    return [
        PlayerQuality(
            name=name, kind=kind, decisions=size, episodes=episodes, held_out=each.get(name), style=(x, y)
        )
        for (name, kind, size, episodes), (x, y) in zip(facts.iter_rows(), places.tolist(), strict=True)
    ]
