"""What every way of cloning provides."""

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
from playalike.clones.distribution import Distribution, Logits
from playalike.clones.encoder import Architecture, Encoder
from playalike.clones.features import Features
from playalike.clones.layout import Layout
from playalike.clones.runtime import CloneAgents
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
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
