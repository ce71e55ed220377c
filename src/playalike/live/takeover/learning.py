"""The slow work: reading recordings, learning from them and filing them. It runs in a worker's process."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import from_json

from playalike.clones.actions import UNKNOWN
from playalike.clones.cloning import CloneConfig, make_dataset
from playalike.clones.dataset import Dataset
from playalike.clones.methods.dpbm import DpbmModel, DpbmSettings
from playalike.clones.methods.style import StyleModel
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.model import Model
from playalike.clones.personal import PersonalModel
from playalike.clones.selection import learnable
from playalike.clones.split import held_out
from playalike.core.agent import Seat
from playalike.core.arrays import Bools
from playalike.core.errors import InputError, NewerFormatError
from playalike.core.plays import Plays
from playalike.io.checks.giveaway import leave_out_giveaways
from playalike.io.errors import NoDecisionsError
from playalike.io.options import LogOptions
from playalike.io.readers.item_lists import outline
from playalike.io.readers.journal import journal_of
from playalike.io.reading import read_plays
from playalike.io.writing import write
from playalike.live.takeover import model_files
from playalike.live.takeover.consensus import (
    agree_on_fields,
    drop_outsiders,
    has_numbers_as_text,
    keep_witnessed,
    restore_numbers,
    settle_fields,
    share_fairly,
)
from playalike.live.takeover.fairness import RewardHistory, find_records
from playalike.live.takeover.model_files import SharedModel
from playalike.live.takeover.stand_in import compile_ahead
from playalike.sim.registry import stored_game

FEWEST_DECISIONS, MOST_DECISIONS, MOST_SHARED = 30, 6_000, 60_000
FEWEST_TO_PRACTISE, MOST_TO_PRACTISE = 5_000, 150_000
"""A world needs more play than a model does, since it must get rare events right."""
PRACTICE_MINUTES = 40
"""Only a limit for a busy machine. The steps decide."""
STRANGE_SHARE = 0.02
"""A player who does this much that the shared model has no name for gets a clone that does without it."""


def file(recording: str | Path) -> tuple[dict[str, int], dict[str, RewardHistory]]:
    """Turn a journal into Parquet. Gives each player's own decisions, and what it adds to their record."""
    path = Path(recording)
    try:
        plays = _read_one(path)
    except NoDecisionsError:
        # With no key ever held there is no control to name, so it stays a journal.
        return dict.fromkeys((row["player"] for row in _read_rows(journal_of(path))), 0), {}
    if plays is None:
        journal_of(path).unlink(missing_ok=True)
        return {}, {}
    if not path.exists():
        write(plays, path, overwrite=True)
    journal_of(path).unlink(missing_ok=True)
    counts = plays.table.filter(_sent_rows(plays))["player"].value_counts()
    return dict(counts.iter_rows()), find_records(plays)


def refresh(
    recordings: list[str], players: dict[str, str], shared: str | None, method: str
) -> dict[str, bool]:
    """Save each clone in its folder. Says, of those with enough play, whether it corrects `shared`."""
    if (plays := read_recordings(recordings)) is None:
        return {}
    base, made = model_files.load_shared(Path(shared)).plain if shared else None, {}
    sound = cache(leave_out_giveaways)
    for name, folder in players.items():
        is_theirs = (plays.table["player"] == name).to_numpy()
        own = sound(settle_fields(plays, _sent_rows(plays) & is_theirs))
        if (theirs := own_rows(own) & is_theirs).sum() >= FEWEST_DECISIONS:
            model = fit_clone(make_dataset(own, theirs), base, method)
            made[name] = isinstance(model, PersonalModel) and model.base is not None
            model_files.save(model, Path(folder), Path(shared) if shared and made[name] else None)
    return made


def fit_clone(dataset: Dataset, base: StyleModel | None, method: str = "personal") -> Model:
    """From one player's dataset."""
    dataset = dataset.of_players(dataset.players).sample(MOST_DECISIONS)
    if method == "dpbm":
        game = stored_game(dataset.plays.game)
        model = DpbmModel.fit(dataset, DpbmSettings(**(game.clone_settings.get("dpbm", {}) if game else {})))
        return model.without(*model.players)
    if base is not None and _covers(base, dataset):
        return PersonalModel.correcting(base, replace(dataset, code=base.code))
    return PersonalModel.fit(dataset)


def share(recordings: list[str], folder: str) -> str | None:
    """Learn from everyone, and keep only the population's clone. None if there is nothing to learn from."""
    if (dataset := _gather_fairly(recordings, MOST_SHARED)) is None:
        return None
    _save_shared(SharedModel(StyleModel.fit(dataset, StyleSettings())), folder)
    return "off"


def practise(recordings: list[str], folder: str) -> str | None:
    """As `share`, with the practice of `playalike clone`. Gives the outcome of that practice."""
    from playalike.tuning.from_log import PracticeBudget, count_usual_steps

    if (dataset := _gather_fairly(recordings, MOST_TO_PRACTISE)) is None:
        return None
    plays, allowance = dataset.plays, PracticeBudget(count_usual_steps(len(dataset)), PRACTICE_MINUTES)
    held, tuned = held_out(plays, dataset.chosen, CloneConfig.holdout, CloneConfig.split, 0), None
    tried = StyleModel.fit(make_dataset(plays, dataset.chosen & ~held), StyleSettings())
    plain = tried.finished(dataset)
    dataset = replace(dataset, code=plain.code)
    if (outcome := allowance.run_trial(tried, dataset, held)["practice"]) == "kept":
        tuner = allowance.make_tuner(plain, dataset, np.zeros_like(held))
        deque(tuner.learn(), 0)
        tuned = tuner.settle()[0]
    _save_shared(SharedModel(plain, tuned, has_practised=True), folder)
    return outcome


def _save_shared(model: SharedModel, folder: str) -> None:
    plain, tuned = model.plain.without(*model.plain.players), model.tuned and model.tuned.keep_population()
    model_files.save_shared(replace(model, plain=plain, tuned=tuned), Path(folder))
    # The service then finds the machine code in the cache.
    compile_ahead(plain.agents([Seat("")]))


def _gather_fairly(recordings: list[str], most: int) -> Dataset | None:
    if (plays := _read_by_vote(list(map(Path, recordings)))) is None:
        return None
    voters = drop_outsiders(plays, share_fairly(plays, _sent_rows(plays)))
    plays = keep_witnessed(settle_fields(plays, voters), voters)
    own = voters & own_rows(plays)
    return make_dataset(leave_out_giveaways(plays), own).sample(most) if own.any() else None


def _read(recordings: list[Path]) -> Plays | None:
    logs = [log for path in recordings if (log := path if path.exists() else journal_of(path)).exists()]
    # A journal has a line before its first row.
    logs = [log for log in logs if log in recordings or _has_a_row(log)]
    return read_plays(logs, LogOptions()) if logs else None


def _read_one(recording: Path) -> Plays | None:
    """Where the few words among a field's numbers stop the reading, they are unknown."""
    try:
        return _read([recording])
    except NewerFormatError:
        raise
    except InputError:
        if recording.exists() or not (mixed := _find_mixed(journal_of(recording))):
            raise
    return restore_numbers(read_plays(journal_of(recording), LogOptions(choice=mixed)))


def _find_mixed(journal: Path) -> tuple[str, ...]:
    kinds = defaultdict[str, set[bool]](set)
    for row in _read_rows(journal):
        with suppress(ValueError):
            for name, value in outline(row).items():
                kinds[name] |= {type(value) in (int, float)} if value is not None else set()
    return tuple(name for name, seen in kinds.items() if len(seen) > 1)


def _read_rows(journal: Path) -> Iterator[dict[str, Any]]:
    for line in journal.read_bytes().split(b"\n")[1:-1]:
        with suppress(ValueError):
            yield from_json(line)


def read_recordings(recordings: list[str]) -> Plays | None:
    """As one log. Where they disagree, the type that most players have wins."""
    paths = sorted(map(Path, recordings), reverse=True)
    with suppress(InputError, FileNotFoundError):
        if (plays := _read(paths)) is None or not has_numbers_as_text(plays.spec):
            return plays
    return _read_by_vote(paths)


def _read_by_vote(paths: list[Path]) -> Plays | None:
    logs: list[Plays] = []
    for path in paths:
        with suppress(InputError, FileNotFoundError):
            logs += map(restore_numbers, filter(None, [_read_one(path)]))
    if not logs or not (logs := agree_on_fields(logs)):
        return None
    with suppress(InputError):
        return read_plays(logs, LogOptions())
    kept, *rest = sorted(logs, key=len, reverse=True)
    for log in rest:
        with suppress(InputError):
            kept = read_plays([kept, log], LogOptions())
    return kept


def _has_a_row(journal: Path) -> bool:
    with journal.open("rb") as lines:
        return lines.readline().endswith(b"\n") and lines.readline().endswith(b"\n")


def _sent_rows(plays: Plays) -> Bools:
    """Those that a player sent an action for, whichever controls it has."""
    has_action = pl.any_horizontal(pl.col(plays.spec.columns("act")).is_not_null())
    is_own = pl.col("by").is_null() if "by" in plays.table else True
    return plays.table.select(has_action & is_own & (pl.col("kind") != "bot")).to_series().to_numpy()


def own_rows(plays: Plays) -> np.ndarray:
    try:
        chosen: np.ndarray = learnable(plays, plays.spec)[0] & (plays.table["kind"] != "bot").to_numpy()
    except InputError:
        return np.zeros(len(plays), bool)
    return chosen


def _covers(base: Model, dataset: Dataset) -> bool:
    spec, code = dataset.plays.spec, base.code
    if set(spec.names("act")) != set(base.spec.names("act")) or not set(spec.names("obs")) <= set(
        base.spec.names("obs")
    ):
        return False
    if not {items.name for items in spec.lists} <= {items.name for items in base.spec.lists}:
        return False
    levels = code.levels(dataset.plays.array("act", base.spec)[dataset.chosen])
    strange = np.any([code.combination(head, levels) == UNKNOWN for head in range(len(code.heads))], axis=0)
    return bool(strange.mean() <= STRANGE_SHARE)
