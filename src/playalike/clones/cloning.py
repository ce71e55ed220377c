"""The main job: learn from most of a log, measure on the rest, then learn from all of it."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playalike._util.parallel import one_blas_thread
from playalike._util.progress import stage
from playalike._util.settings import checked_settings
from playalike.clones import likeness
from playalike.clones.actions import ActionEncoder
from playalike.clones.checkpoints import Checkpoints, digest
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.evaluation import evaluate
from playalike.clones.model import Model
from playalike.clones.quality import CloneRun, Metrics, PlayerQuality, Quality
from playalike.clones.selection import appearances, learnable
from playalike.clones.split import Split, held_out
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import Note, counted, tell
from playalike.core.plays import Plays
from playalike.core.spec import Choice
from playalike.core.streamed import StreamedPlays
from playalike.sim import registry

CROWD = 1000


@dataclass(frozen=True)
class CloneConfig:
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
    curve: bool = False


class Measured(NamedTuple):
    """The clones as they were measured, before they learnt from the held-out play too."""

    model: Model
    held: Bools


def make_clones(
    plays: Plays,
    config: CloneConfig,
    whole: StreamedPlays | None = None,
    checkpoints: Path | None = None,
    resume: bool = False,
) -> tuple[Clones, Measured]:
    """If the plays are a sample of a `whole`, the clones are measured on them and finished on that."""
    method: type[Model] = registry.find("method", config.method)
    settings = checked_settings(method.Settings, config.settings, config.method)
    chosen, notes = learnable(plays, plays.spec, config.bots)
    held = held_out(plays, chosen, config.holdout, config.split, config.seed)
    if config.holdout and not held.any():
        notes.append(
            Note("nothing-held-out", "There is too little play to hold any out, so nothing is measured.")
        )
    tell(notes)
    dataset = make_dataset(plays, chosen & ~held, config.seed)
    likeness.check_profiles(dataset, config.profiles, config.profiles_by)
    run = _run(plays, whole, config, settings)

    kept = Checkpoints.begin(checkpoints, digest(run, config.bots), resume, (whole or plays).players)
    dataset = replace(dataset, checkpoints=kept)
    # Between epochs, the threads of NumPy's BLAS would spin on the cores that XLA needs.
    with stage(f"Learning from {counted(len(dataset), 'decision')}") as report, one_blas_thread():
        model = method.fit(replace(dataset, report=report), settings)
    measured = Measured(model, held)
    is_finishing = config.finish and bool(held.any())
    last = replace(make_dataset(plays, chosen, config.seed), checkpoints=kept) if is_finishing else dataset
    overall, each = evaluate(model, dataset, held, config.curve) if held.any() else (None, {})
    counts = appearances(plays, chosen)
    if is_finishing and whole is None:
        with stage("Finishing on the held-out play too") as report, one_blas_thread():
            model = model.finished(replace(last, report=report))
    if whole is not None:
        long = StreamingDataset.beyond(last, whole)
        with stage(f"Finishing on all {len(long):,} decisions") as report:
            model, counts = model.finished_on_all(last, replace(long, report=report)), long.appearances

    with stage("Mapping the players' styles") if len(model.players) > CROWD else nullcontext():
        styles = likeness.styles(model, last)
        places, map_explains = likeness.flat_map(styles)
    sampled = styles[model.indices(last.players) - 1]
    profiles = (
        likeness.profiles(last, sampled, config.profiles, config.profiles_by) if config.profiles else {}
    )
    quality = Quality(
        run=run,
        decisions=int(counts["decisions"].sum()),
        episodes=counts["episode"].n_unique(),
        held_out=overall,
        players=_players(counts, each, places),
        map_explains=map_explains,
        profiles=profiles,
        in_play=None,
        likeness=None,
        tuning=None,
        warnings=[{"code": note.code, "message": note.message} for note in (*plays.notes, *notes)],
    )
    clones = Clones(model, quality, profiles)
    last = replace(last, checkpoints=Checkpoints())
    clones._learn({name: last.of_players(members) for name, members in profiles.items()})
    return clones, measured


def _run(plays: Plays, whole: StreamedPlays | None, config: CloneConfig, settings: Any) -> CloneRun:
    return CloneRun(
        method=config.method,
        settings=asdict(settings),
        seed=config.seed,
        split=config.split,
        holdout=config.holdout,
        finished=config.finish,
        game=plays.game,
        masked=any(column.startswith("legal.") for column in plays.table.columns),
        data_hash=(plays if whole is None else whole).digest(),
        versions={name: version(name) for name in ("playalike", "jax", "numba", "numpy", "polars")},
    )


def taught(plays: Plays, config: CloneConfig) -> tuple[Bools, Bools]:
    """The rows that the saved clones learn from, and those that are kept from them."""
    chosen, _ = learnable(plays, plays.spec, config.bots)
    held = held_out(plays, chosen, config.holdout, config.split, config.seed) & (not config.finish)
    return chosen & ~held, held


def make_dataset(plays: Plays, chosen: Bools, seed: int = 0) -> Dataset:
    order, actions, spec = plays.stints[0], plays.array("act"), plays.spec
    # A value that these players use only elsewhere would be in no combination, and so could never be played.
    theirs = np.isin(plays.player_index, plays.player_index[chosen]) & plays.own_decisions
    apart = [
        index
        for index, control in enumerate(spec.controls)
        if isinstance(control, Choice)
        and not np.isin(actions[theirs & ~chosen, index], actions[chosen, index]).all()
    ]
    return Dataset(plays, chosen, ActionEncoder.fit(spec, actions[order[chosen[order]]], apart), seed)


def _players(counts: pl.DataFrame, each: dict[str, Metrics], places: Floats) -> list[PlayerQuality]:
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
