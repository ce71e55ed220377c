"""The main job: learn from most of a log, measure on the rest, then learn from all of it."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from playalike.clones import likeness
from playalike.clones.actions import ActionCode
from playalike.clones.checkpoints import Checkpoints, digest
from playalike.clones.collection import Clones
from playalike.clones.lesson import Lesson
from playalike.clones.long_lesson import LongLesson
from playalike.clones.model import Model
from playalike.clones.quality import PlayerQuality, Quality, Run, Standing
from playalike.clones.selection import appearances, learnable
from playalike.clones.sequels import sequels
from playalike.clones.split import Split, held_out
from playalike.core import registry
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import Note, counted, tell
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.settings import checked_settings
from playalike.core.streamed import StreamedPlays

CROWD = 1000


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


def make_clones(
    plays: Plays,
    order: Order,
    whole: StreamedPlays | None = None,
    checkpoints: Path | None = None,
    resume: bool = False,
) -> Clones:
    """If the plays are a sample of a `whole`, the clones are measured on them and finished on that."""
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
    run = _run(plays, whole, order, settings)

    kept = Checkpoints.begin(checkpoints, digest(run, order.bots), resume)
    lesson = replace(lesson, checkpoints=kept)
    with stage(f"Learning from {counted(len(lesson), 'decision')}") as report:
        model = method.fit(replace(lesson, report=report), settings)
    is_finishing = order.finish and bool(held.any())
    last = replace(lesson_of(plays, chosen, order.seed), checkpoints=kept) if is_finishing else lesson
    learnt = sequels(model, lesson, held, last if is_finishing and whole is None else None)
    model, counts = learnt.finished, appearances(plays, chosen)
    if whole is not None:
        long = LongLesson.beyond(last, whole)
        with stage(f"Finishing on all {len(long):,} decisions") as report:
            model, counts = model.finished_on_all(last, replace(long, report=report)), long.appearances

    with stage("Mapping the players' styles") if len(model.players) > CROWD else nullcontext():
        styles = likeness.styles(model, last)
        places, map_explains = likeness.flat_map(styles)
    sampled = styles[model.indices(last.players) - 1]
    profiles = likeness.profiles(last, sampled, order.profiles, order.profiles_by) if order.profiles else {}
    quality = Quality(
        run=run,
        decisions=int(counts["decisions"].sum()),
        episodes=counts["episode"].n_unique(),
        held_out=learnt.overall,
        players=_players(counts, learnt.each, places),
        map_explains=map_explains,
        profiles=profiles,
        in_play=None,
        likeness=None,
        tuning=None,
        warnings=[{"code": note.code, "message": note.message} for note in (*plays.notes, *notes)],
    )
    clones = Clones(model, quality, profiles, memoryless=learnt.memoryless)
    last = replace(last, checkpoints=Checkpoints())
    clones._learn({name: last.of_players(members) for name, members in profiles.items()})
    return clones


def _run(plays: Plays, whole: StreamedPlays | None, order: Order, settings: Any) -> Run:
    return Run(
        method=order.method,
        settings=asdict(settings),
        seed=order.seed,
        split=order.split,
        holdout=order.holdout,
        finished=order.finish,
        game=plays.game,
        masked=any(column.startswith("legal.") for column in plays.table.columns),
        data_hash=(plays if whole is None else whole).digest(),
        versions={name: version(name) for name in ("playalike", "jax", "numba", "numpy", "polars")},
    )


def taught(plays: Plays, order: Order) -> tuple[Bools, Bools]:
    """The rows that the saved clones learn from, and those that are kept from them."""
    chosen, _ = learnable(plays, plays.spec, order.bots)
    held = held_out(plays, chosen, order.holdout, order.split, order.seed) & (not order.finish)
    return chosen & ~held, held


def lesson_of(plays: Plays, chosen: Bools, seed: int = 0) -> Lesson:
    order = plays.stints[0]
    return Lesson(plays, chosen, ActionCode.fit(plays.spec, plays.array("act")[order[chosen[order]]]), seed)


def _players(counts: pl.DataFrame, each: dict[str, Standing], places: Floats) -> list[PlayerQuality]:
    facts = (
        counts.group_by("player")
        .agg(pl.col("kind").first(), pl.sum("decisions"), pl.col("episode").n_unique())
        .sort("player")
    )
    return [
        PlayerQuality(
            name=name, kind=kind, decisions=size, episodes=episodes, held_out=each.get(name), style=(x, y)
        )
        for (name, kind, size, episodes), (x, y) in zip(facts.iter_rows(), places.tolist(), strict=True)
    ]
