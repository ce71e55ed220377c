"""A run on disk, so that it can be played with, taken up again or made longer."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from playalike._util import bundle
from playalike._util.settings import checked_settings
from playalike.clones.cloning import CloneConfig, taught
from playalike.clones.collection import Clones, load
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.settings import StyleSettings
from playalike.core.errors import InputError, Note, listing
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.tuning.learner import Learner
from playalike.tuning.settings import TuningSettings

FORMAT = bundle.BundleFormat(
    "tuning", "tuning.safetensors", version=1, made_by="playalike clone LOG --method gail --game NAME"
)
LATEST = "latest"
SECONDS_BETWEEN_SAVES = 20.0
FREE_TO_CHANGE = ("steps", "minutes", "keep_at")
_RECORDED = ("best_steps", "best_merit", "merit", "steps", "seconds", "bad_rounds", "curve", "gains")


class TuningCheckpoints:
    """Each is a folder of clones. The latest also holds all that the run needs to go on."""

    def __init__(self, folder: Path, clones: Clones, tuner: Learner) -> None:
        self._folder, self._clones, self._tuner = folder, clones, tuner
        self._saved_at, self._steps = time.monotonic(), tuner.record.steps
        self._kept: set[str] = set()
        self._resumed = False

    def after_round(self) -> None:
        tuner = self._tuner
        for steps in tuner.settings.keep_at:
            if self._steps < steps <= tuner.record.steps:
                replace(self._clones, tuned=tuner.model()).save(self._folder / str(steps), overwrite=True)
                self._kept.add(str(steps))
        self._steps = tuner.record.steps
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        tuner, record = self._tuner, self._tuner.record
        replace(self._clones, tuned=tuner.model()).save(self._folder / LATEST, overwrite=True)
        description = {
            "run": self._clones.quality["run"],
            "settings": asdict(tuner.settings),
            "record": {name: getattr(record, name) for name in _RECORDED},
            "best": record.best.details,
        }
        arrays = {
            str(place): np.asarray(leaf) for place, leaf in enumerate(jax.tree.leaves(_gather_state(tuner)))
        }
        bundle.write(FORMAT, self._folder / LATEST, description, arrays)
        self._saved_at = time.monotonic()

    def notes(self) -> list[Note]:
        """Of numbered checkpoints that are not what they may be taken for."""
        asked = [str(steps) for steps in self._tuner.settings.keep_at]
        there = {folder.name for folder in self._folder.iterdir() if folder.name.isdecimal()}
        notes = []
        if missed := [steps for steps in asked if steps not in there]:
            notes.append(
                Note(
                    "not-kept", f"This run did not pass these steps, so they are not kept: {listing(missed)}."
                )
            )
        if not self._resumed and (stale := sorted(there - self._kept, key=int)):
            notes.append(
                Note("old-checkpoints", f"In {self._folder}, these are of an earlier run: {listing(stale)}.")
            )
        return notes

    def restore(self) -> None:
        tuner, record = self._tuner, self._tuner.record
        description, arrays = bundle.read(FORMAT, self._folder / LATEST)
        if description["run"] != self._clones.quality["run"]:
            raise InputError(f"The files in {self._folder / LATEST} are of two runs. Leave out --resume.")
        _check_same(asdict(TuningSettings()) | description["settings"], asdict(tuner.settings))
        if replace(record, **description["record"]).diverged:
            raise InputError("That run diverged, so it cannot go on. Start again with a lower policy_rate.")
        leaves = [arrays[str(place)] for place in range(len(arrays))]
        policy, critic, discriminator, drives, best = jax.tree.unflatten(
            jax.tree.structure(_gather_state(tuner)), leaves
        )
        tuner.ppo.policy, tuner.ppo.critic = policy, critic
        if tuner.discriminator is not None:
            tuner.discriminator.learnt = discriminator
        best = replace(record.best, tensors=best, details=description["best"])
        tuner.record = replace(record, best=best, **description["record"])
        tuner.skill.restart(drives, tuner.spent)
        self._steps, self._resumed = tuner.record.steps, True


def _gather_state(tuner: Learner) -> tuple[Any, ...]:
    discriminator = tuner.discriminator and tuner.discriminator.learnt
    return tuner.ppo.policy, tuner.ppo.critic, discriminator, tuner.skill.drives, tuner.record.best.tensors


def has_a_run(folder: Path) -> bool:
    return (folder / LATEST / FORMAT.file).is_file()


def discard_run(folder: Path) -> None:
    shutil.rmtree(folder / LATEST)


def check_has_a_run(folder: Path) -> None:
    if not has_a_run(folder):
        raise InputError(f"There is no run to resume in {folder}. Leave out --resume.")


def load_plain_clones(
    folder: Path, plays: Plays, config: CloneConfig, whole: StreamedPlays | None = None
) -> Clones:
    """Those that the saved run started from, if it is the one asked for."""
    check_has_a_run(folder)
    bundle.read(FORMAT, folder / LATEST)  # If it is damaged or newer, that is said before any long work.
    clones = load(folder / LATEST).plain
    run = clones.quality["run"]
    if run["data_hash"] != (whole or plays).digest():
        raise InputError(f"The run in {folder} is of another log. Give the same one, or leave out --resume.")
    if whole is None and list(clones) != Dataset(plays, taught(plays, config)[0], clones.model.code).players:
        raise InputError("The run to be resumed had other --bots. Give the same, or leave out --resume.")
    saved = {**run, **run["settings"], "finish": run["finished"], "profiles": len(clones.profiles)}
    asked = {name: getattr(config, name) for name in ("seed", "split", "holdout", "finish", "profiles")}
    settings = asdict(checked_settings(StyleSettings, config.settings, config.method))
    # Cloning is over, and its defaults may have been others then, so only what is given must match.
    _check_same(saved, asked | {name: settings[name] for name in config.settings})
    return clones


def _check_same(saved: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    changed = [name for name, value in asked.items() if name not in FREE_TO_CHANGE and value != saved[name]]
    if changed:
        had = listing(f"{name}={saved[name]}" for name in changed)
        raise InputError(f"The run to be resumed had {had}. Give the same, or leave out --resume.")
