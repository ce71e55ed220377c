"""What every way of cloning provides, and its clones at play."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from playalike._util.parallel import parallel_map
from playalike.clones.actions import ActionEncoder
from playalike.clones.dataset import Dataset
from playalike.clones.distribution import PATHS, Distribution, Logits
from playalike.clones.encoder import Architecture, Encoder
from playalike.clones.fast import Engines
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.layout import Layout
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.agent import Agents, Chances, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints, or_zero
from playalike.core.errors import InputError

POPULATION = 0
"""The index of the clone of everyone. Players are numbered from 1."""

Tensors: TypeAlias = dict[str, NDArray[Any]]


@dataclass(eq=False)
class Model(Policy):
    """The clones of all players by one method. Loading and playing must not import JAX."""

    Settings: ClassVar[type]
    """A dataclass of the method's settings, each a JSON value with a default."""
    streams: ClassVar[bool] = False
    """Whether it has `finished_on_all`."""

    code: ActionEncoder
    features: Features
    players: list[str]
    settings: Any
    tensors: Tensors
    """What was learnt."""
    details: dict[str, Any]
    """Anything else that must be stored, as JSON values."""

    layout: Layout = field(default_factory=Layout, kw_only=True)

    def __post_init__(self) -> None:
        self.spec = self.code.spec

    @classmethod
    @abstractmethod
    def fit(cls, dataset: Dataset, settings: Any) -> Self:
        """A clone of each of the dataset's players, and one of them all."""

    def finished(self, dataset: Dataset) -> Self:
        """A new model of a dataset that holds all that this one learnt from, and more."""
        return self.fit(dataset, self.settings)

    def finished_on_all(self, sample: Dataset, dataset: StreamingDataset) -> Self:
        """As `finished`, for methods that can learn from a stream."""
        raise NotImplementedError

    @abstractmethod
    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        """Rows to add to some tensors, for a new player with this index who played all of the dataset."""

    def with_players(self, datasets: Mapping[str, Dataset]) -> Self:
        """A new model with these players last. The rest stay as they are."""
        numbered = [
            *enumerate((replace(each, code=self.code) for each in datasets.values()), len(self.players) + 1)
        ]
        parts = list(parallel_map(lambda piece: self.own_part(*piece), numbered))
        grown = {name: np.vstack([self.tensors[name], *(part[name] for part in parts)]) for name in parts[0]}
        return replace(self, players=[*self.players, *datasets], tensors=self.tensors | grown)

    def without(self, *names: str) -> Self:
        """A new model that lacks these players' own parts. What all share stays as it is."""
        kept = [POPULATION, *(index for name, index in self._indices.items() if name not in names)]
        return replace(self._only(kept), players=[name for name in self.players if name not in names])

    def _only(self, kept: list[int]) -> Self:
        """With what belongs to these indices, numbered anew from 0."""
        raise InputError(
            f"A {type(self).__name__} cannot forget a player. Make the clones again without them."
        )

    @cached_property
    def encoder(self) -> Encoder:
        """Its features are what `logits` and `distribution` take."""
        return Encoder(Architecture(self.code, self.features, self.layout), self.tensors)

    @abstractmethod
    def logits(self, features: Floats, players: Ints) -> Logits:
        """Finite logits for each row, as the player with that index would play."""

    def distribution(self, features: Floats, players: Ints, allowed: Bools | None) -> Distribution:
        logits = self.encoder.architecture.rule_out_empty(self.logits(features, players), features)
        return Distribution(self.code, len(features), logits, allowed)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.players, 1)}

    def indices(self, names: Iterable[str]) -> Ints:
        """Someone never seen is played by the population's clone."""
        return np.array([self._indices.get(name, POPULATION) for name in names], np.int64)

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return self.agents_as(self.indices(seat.player for seat in seats), seats, seed)

    def agents_as(self, players: Ints, seats: Sequence[Seat], seed: int) -> Agents:
        return CloneAgents(self, players, seats, seed)


class CloneAgents(Agents):
    """Each seat keeps its memory, and the frame that is filling up for its next decision."""

    def __init__(self, model: Model, players: Ints, seats: Sequence[Seat], seed: int) -> None:
        self.model, self.players = model, players
        self.framing = Framing(model.code)
        self._frames = self.framing.opening(seats)
        self._memories = model.features.blank_memory(len(seats))
        self._states = np.zeros((len(seats), model.encoder.architecture.state_width), np.float32)
        self._rng = np.random.default_rng(seed)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        features, memories = self.look(which, observations)
        last = self._frames[which, self.framing.exact]
        actions = self.distribution(which, features, masks).draw(last, self._rng)
        self.remember(which, memories, actions)
        return actions

    def follow(self, frames: Floats, masks: Bools | None, engines: Engines) -> Floats:
        """A lone seat goes through whole frames in the order of play. Gives its action at the last."""
        which, memories = np.zeros(len(frames), np.int64), np.hstack([self._memories, self._states])
        features = self.model.encoder.run(frames, which, memories)[-1:]
        self._memories[:], self._states[:] = np.split(memories, [self._memories.shape[1]], axis=1)
        action: Floats = self.distribution(which[:1], features, masks).draw(
            frames[-1:, self.framing.exact], self._rng
        )[0]
        return action

    def copy_memories(self, other: "CloneAgents") -> None:
        self._memories[:], self._states[:] = other._memories, other._states

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self.remember(which, self.look(which, observations)[1], actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        so_far = self._frames[which, self.framing.outcome]
        rewards = rewards + or_zero(so_far[:, afters.shape[1]])
        news = np.column_stack([afters, rewards, self.framing.as_levels(others).reshape(len(which), -1)])
        self._frames[which, self.framing.outcome] = np.where(np.isnan(news), so_far, news)

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        code, features, copies = self.model.code, self.look(which, observations)[0], 1
        if len(which) == 1 and len(code.heads) > 1:
            # For one row, NumPy's calls cost far more than its sums.
            which, features, copies = np.tile(which, PATHS), np.tile(features, (PATHS, 1)), PATHS
            masks = None if masks is None else np.tile(masks, (PATHS, 1))
        shares = self.distribution(which, features, masks).marginals(copies=copies)
        return [(code.labels(control), shares[:, code.part(control)]) for control in range(len(code.sizes))]

    def likelihood(
        self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None = None
    ) -> Floats:
        distribution = self.distribution(which, self.look(which, observations)[0], masks)
        return np.exp(distribution.judge(self.model.code.levels(actions))[0])

    def look(self, which: Ints, observations: Floats) -> tuple[Floats, Floats]:
        """The features of a decision, and the memories as they would be after it."""
        frames, memories = self._frames[which], np.hstack([self._memories[which], self._states[which]])
        frames[:, self.framing.seen] = observations
        return self.model.encoder.step(frames, memories), memories

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        return self.model.distribution(features, self.players[which], self.model.code.allowed(masks))

    def remember(self, which: Ints, memories: Floats, actions: Floats) -> None:
        self._memories[which], self._states[which] = np.split(memories, [self._memories.shape[1]], axis=1)
        self._frames[which, self.framing.exact] = actions
        self._frames[which, self.framing.own] = self.framing.as_levels(actions)
        self._frames[which, self.framing.outcome] = np.nan
