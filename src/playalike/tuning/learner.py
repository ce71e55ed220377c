"""What learns from play, wherever that is played: the policy, the discriminator and the drives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import jax.numpy as jnp
import numpy as np

from playalike.clones.methods.style.batches import encode_all
from playalike.clones.methods.style.drives import Drives
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.operations import Kind
from playalike.clones.quality import DialPoint, TuningPoint
from playalike.core.arrays import Floats
from playalike.core.errors import InputError
from playalike.tuning.buffer import Experience, to_device
from playalike.tuning.discriminator import Discriminator
from playalike.tuning.ppo import PolicyDrift, Ppo
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import SPAN, Skill

SMOOTHING = 0.3
COLLAPSE, PATIENCE = 0.6, 5
"""A run has diverged once its merit has lost this share of its best, or of 1, for so many rounds."""


class GameLostError(InputError):
    """The game has died, hangs or cannot be understood."""


@dataclass
class TuningRecord:
    """The course of a run: its learning curve, its best clones so far, and whether it has diverged."""

    best: TunedModel
    best_steps: int = 0
    best_merit: float | None = None
    merit: float | None = None
    steps: int = 0
    seconds: float = 0.0
    bad_rounds: int = 0
    curve: list[TuningPoint] = field(default_factory=list)
    gains: list[tuple[int, float]] = field(default_factory=list)
    """For a running game: each control whose units differ from the log's, and by how much."""

    @property
    def diverged(self) -> bool:
        return self.bad_rounds >= PATIENCE

    def add(self, model: TunedModel, point: TuningPoint, merit: float | None) -> None:
        """`model` played for this point. There is no merit until some matches have ended."""
        if not math.isfinite(point["drift"] + (point["caught"] or 0) + (merit or 0)):
            self.bad_rounds = PATIENCE
            return
        self.curve.append(point)
        if merit is None:
            return
        self.merit = merit if self.merit is None else self.merit + SMOOTHING * (merit - self.merit)
        # Both must be good, as the smoothed merit is slow to show a fall.
        if self.best_merit is None or min(merit, self.merit) > self.best_merit:
            self.best, self.best_steps, self.best_merit = model, point["steps"], min(merit, self.merit)
        fallen = self.best_merit - self.merit > COLLAPSE * max(abs(self.best_merit), 1)
        self.bad_rounds = self.bad_rounds + 1 if fallen else 0


class Learner(ABC):
    saves_on_interrupt = False

    def __init__(
        self,
        scenarios: Scenarios,
        plain: StyleModel,
        settings: TuningSettings,
        skill: Skill,
        start: TunedModel | None = None,
    ) -> None:
        """`start` has practised already. Without it, tuning starts from the plain clones."""
        self._scenarios, self._plain, self.settings, self.skill = scenarios, plain, settings, skill
        self._rng, self._playing_rng = np.random.default_rng(scenarios.dataset.seed).spawn(2)
        if start is None:
            origin = _reinitialise(plain, settings.explores, self._rng) if settings.scratch else plain
            start = TunedModel.starting_from(origin, int(scenarios.count.max()))
        self._start_from(start)
        self.record = TuningRecord(self._with_drives(start.following(plain)))
        self.discriminator = Discriminator(start, settings, self._rng) if settings.imitation else None
        # At the same precision as the clones' decisions, or that would tell them apart.
        self._people = to_device(encode_all(scenarios.dataset, start.encoder, plain.players, jnp.bfloat16))

    @property
    @abstractmethod
    def spent(self) -> float:
        """The share of the run that is over."""

    @property
    @abstractmethod
    def stopped(self) -> Literal["steps", "time", "divergence"]: ...

    @abstractmethod
    def learn(self) -> Iterator[None]:
        """It yields wherever a checkpoint may be saved."""

    @abstractmethod
    def settle(self) -> tuple[TunedModel, list[DialPoint]]:
        """The finished clones and their dial."""

    def model(self) -> TunedModel:
        if self.record.diverged:
            return self.record.best
        return self._with_drives(self.ppo.model().following(self._plain))

    def _start_from(self, start: TunedModel) -> None:
        """The clones are tied to it from now on."""
        # It is rehearsed with the players' own vectors, and not those that it plays with.
        own = replace(start, tensors=start.tensors | {"vectors": self._plain.tensors["vectors"]})
        self.ppo = Ppo(own, self.settings, self._rng)
        if self.skill.matched:
            players, setups = zip(*self._scenarios.parts, strict=True)
            self.skill.restart(start.drives.of(np.array(players), setups, 0))

    def _learn_from(self, played: Experience, rate_scale: float) -> tuple[float | None, PolicyDrift]:
        caught, imitation = None, np.zeros(len(played), np.float32)
        if self.discriminator is not None:
            caught = self.discriminator.learn(played, self._people, rate_scale or 1.0)
            imitation = self.discriminator.rewards(played)
        return caught, self.ppo.learn(played, imitation, self._people, self.skill, rate_scale)

    def _record_round(self, model: TunedModel, caught: float | None, reading: PolicyDrift) -> None:
        skill, steps = self.skill, self.record.steps
        point = TuningPoint(
            steps=steps, score=skill.score, miss=skill.miss, caught=caught, drift=reading.drift
        )
        self.record.add(model, point, self._measure_merit(reading))

    def _measure_merit(self, reading: PolicyDrift) -> float | None:
        """The discriminator has no say in it, since it grows stricter as it learns."""
        settings, of_skill = self.settings, self.skill.merit
        if math.isnan(reading.agreement):
            return math.nan
        imitates = bool(settings.imitation or settings.rehearsal or settings.reproduction)
        return None if of_skill is None else of_skill + imitates * math.log(reading.agreement + 1e-30)

    def _with_drives(self, model: TunedModel) -> TunedModel:
        if not self.skill.matched:
            return model
        found = dict(zip(self._scenarios.parts, self.skill.drives.tolist(), strict=True))
        return replace(model, details=Drives(found, SPAN).to_json())


def _reinitialise(plain: StyleModel, explores: bool, rng: np.random.Generator) -> StyleModel:
    tensors, settings = plain.tensors, plain.settings
    weights = plain.network.initial(settings.width, settings.vector, 0, rng)
    weights |= plain.encoder.architecture.initial(rng)
    if explores:
        # A reward says little at each step, and is lost among the hundreds of features that cloning can use.
        kept = _mark_raw_inputs(plain)
        weights["first"] *= kept[:, None] / np.sqrt(max(kept.mean(), 1e-6))
        weights |= {name: tensors[name] * kept for name in ("reach", "centre")}
    return replace(plain, tensors=tensors | weights | {"vectors": tensors["vectors"]})


def _mark_raw_inputs(model: StyleModel) -> Floats:
    """1 for each input that is a column of the log, at most scaled."""
    features, offset = model.features, model.encoder.architecture.inputs.offset
    derived = features.resting_on(lambda each: each.kind not in (Kind.COLUMN, Kind.SCALE, Kind.SHOW))
    return np.pad(~derived, (offset, model.network.inputs - offset - features.width)).astype(np.float32)
