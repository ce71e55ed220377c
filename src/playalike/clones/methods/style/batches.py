"""A dataset as an endless stream of batches of sequences, in bounded memory."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.dataset import Dataset
from playalike.clones.encoder import Architecture, Encoder
from playalike.clones.features import number_stints
from playalike.clones.methods.style.intents import Intents
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.signals import Signals

BYTES_AT_ONCE = 600_000_000
"""A dataset with more features than this is read anew on each pass, in random groups of episodes."""


class Batch(NamedTuple):
    features: Floats
    extras: Floats
    """The rest of what the encoder gives."""

    players: Ints
    combinations: Ints
    """[rows, heads]; negative where a head does not have what was played."""

    flags: Floats
    """What was played; no columns where there is one head."""

    actions: Floats
    allowed: Bools
    """No columns where there are no masks."""

    @classmethod
    def of(
        cls,
        code: ActionEncoder,
        features: Floats,
        extras: Floats,
        players: Ints,
        actions: Floats,
        allowed: Bools | None,
    ) -> "Batch":
        heads, levels = range(len(code.heads)), code.levels(actions)
        return cls(
            features,
            extras,
            players,
            np.column_stack([code.combination(head, levels) for head in heads]).astype(np.int32),
            code.flags(levels[:, : code.heads[-1].controls[0]]).astype(np.float16),
            actions,
            np.ones((len(levels), 0), bool) if allowed is None else allowed,
        )

    def take(self, rows: Ints) -> "Batch":
        return Batch._make(np.take(part, rows, axis=0) for part in self)


class Sequences(NamedTuple):
    """Decisions before the learnt part of the encoder. The batch's extras are only the flows' origins."""

    batch: Batch
    lists: tuple[Floats, ...]
    intents: Ints
    continues: Bools
    """Whether each follows on from the one before, in the same seat."""


class Encoded(NamedTuple):
    """A dataset's chosen decisions, in the order of its table."""

    batch: Batch
    lists: tuple[Floats, ...]
    intents: Ints
    stints: Ints

    def in_order_of_play(self, rows: Ints) -> Ints:
        return rows[np.argsort(self.stints[rows], kind="stable")]

    def take(self, rows: Ints, previous: Ints) -> Sequences:
        """`previous` is the row that each comes after, or -1."""
        lists = tuple(np.take(items, rows, axis=0) for items in self.lists)
        continues = (self.stints[rows] == self.stints[previous]) & (previous >= 0) & (previous < rows)
        return Sequences(self.batch.take(rows), lists, self.intents[rows], continues)


class StepBatch(NamedTuple):
    """Some steps of training. One that is not taken costs next to nothing."""

    take: Callable[[], Sequences]
    """[steps, decisions, lanes]"""

    lanes: Ints
    """[steps, lanes]: which they are."""


Shape = tuple[int, int, int]
"""Of a call."""


def encode_all(dataset: Dataset, encoder: Encoder, players: list[str], half: DTypeLike = np.float16) -> Batch:
    """All of a dataset as a finished encoder sees it, with the plain features at half precision."""
    who, split = _numbered(dataset, players), encoder.architecture.inputs.width
    parts = (
        Batch.of(
            dataset.code,
            each.features[:, :split].astype(half),
            each.features[:, split:],
            who[each.rows],
            each.actions,
            each.allowed,
        )
        for each in dataset.examples(encoder)
    )
    return _stacked(parts, len(dataset))


def load(
    dataset: Dataset, architecture: Architecture, intents: Intents | None, players: list[str]
) -> Encoded:
    who = _numbered(dataset, players)
    lists = [
        np.zeros((len(dataset), slots, items.shape[2]), np.float16)
        for slots, items in zip(architecture.layout.longest, architecture.inputs.example.lists, strict=True)
    ]

    def parts() -> Iterator[Batch]:
        filled = 0
        for each in dataset.examples(architecture.features):
            inputs = architecture.inputs(each.features, Signals.of(each.frames))
            for whole, items in zip(lists, inputs.lists, strict=True):
                whole[filled : filled + len(each)] = items[:, : whole.shape[1]]
            filled += len(each)
            halved = inputs.features.astype(np.float16)
            batch = Batch.of(dataset.code, halved, inputs.origins, who[each.rows], each.actions, each.allowed)
            # The plan saw only a sample. A target in a slot that it left out cannot be learnt from.
            for control, index in architecture.pointed.items():
                played = batch.combinations[:, dataset.code.head_of[control]]
                played[played > architecture.layout.longest[index]] = UNKNOWN
            yield batch

    stints = number_stints(dataset.plays.stints)
    labels = np.full(len(dataset), -1, np.int32) if intents is None else intents.label(dataset)
    return Encoded(_stacked(parts(), len(dataset)), tuple(lists), labels, stints[dataset.chosen])


def _numbered(dataset: Dataset, players: list[str]) -> Ints:
    numbers = {name: index for index, name in enumerate(players, 1)}
    return np.array([numbers.get(name, 0) for name in dataset.plays.players], np.int32)[
        dataset.plays.player_index
    ]


def _stacked(parts: Iterator[Batch], rows: int) -> Batch:
    """Without ever holding the parts beside the whole."""
    whole, filled = None, 0
    for batch in parts:
        whole = whole or Batch._make(np.empty((rows, *part.shape[1:]), part.dtype) for part in batch)
        for target, part in zip(whole, batch, strict=True):
            target[filled : filled + len(part)] = part
        filled += len(batch.players)
    assert whole is not None
    return whole


class Feed:
    """A dataset's inputs, made once if they fit. `rows` are some of its chosen rows."""

    def __init__(
        self, dataset: Dataset | StreamingDataset, architecture: Architecture, intents: Intents | None
    ) -> None:
        self._dataset = dataset
        self._load = partial(load, architecture=architecture, intents=intents, players=dataset.players)
        lists = zip(architecture.layout.longest, architecture.inputs.example.lists, strict=True)
        width = architecture.inputs.width + sum(slots * items.shape[2] for slots, items in lists)
        self.groups = len(dataset) * width * 2 // BYTES_AT_ONCE + 1
        if isinstance(dataset, StreamingDataset):
            self.groups = max(dataset.plays.parts, self.groups)
        self._whole = self._load(dataset) if isinstance(dataset, Dataset) and self.groups == 1 else None

    def part(self, rows: Bools) -> Sequences:
        """In the order of play."""
        assert isinstance(self._dataset, Dataset)
        data, order = self._ordered(self._dataset.only(rows))
        return data.take(order, np.append(-1, order[:-1]))

    def stream(self, rows: Bools | None, shape: Shape, rng: np.random.Generator) -> Iterator[StepBatch]:
        dataset = (
            self._dataset.only(rows)
            if isinstance(self._dataset, Dataset) and rows is not None
            else self._dataset
        )
        if self._whole is not None and isinstance(dataset, Dataset):
            yield from _lanes(cache(partial(self._ordered, dataset)), len(dataset), shape, rng)
        while True:
            for part in self._portions(dataset, rng):
                loaded = cache(partial(self._ordered, part))
                calls = _lanes(loaded, len(part), shape, rng)
                yield from (next(calls) for _ in range(-(-len(part) // int(np.prod(shape)))))
                loaded.cache_clear()

    def _portions(self, dataset: Dataset | StreamingDataset, rng: np.random.Generator) -> Iterator[Dataset]:
        if isinstance(dataset, StreamingDataset):
            return dataset.portions(self.groups, rng)
        episodes = np.unique(dataset.plays.episode_index[dataset.chosen])
        return map(
            dataset.episodes, np.array_split(rng.permutation(episodes), min(self.groups, len(episodes)))
        )

    def _ordered(self, part: Dataset) -> tuple[Encoded, Ints]:
        if self._whole is not None and isinstance(self._dataset, Dataset):
            data, rows = self._whole, np.flatnonzero(part.chosen[self._dataset.chosen])
        else:
            data, rows = self._load(part), np.arange(len(part))
        return data, data.in_order_of_play(rows)


def _lanes(
    loaded: Callable[[], tuple[Encoded, Ints]], rows: int, shape: Shape, rng: np.random.Generator
) -> Iterator[StepBatch]:
    """The decisions form a ring, round which evenly spaced lanes move on with each call.

    So a lane's memory can be carried from one call to the next. Single decisions are simply shuffled.
    """
    steps, length, width = shape
    lanes = steps * width
    starts = rng.integers(rows) + np.arange(lanes) * rows // lanes
    ring, calls = np.arange(rows), -(-rows // (lanes * length))

    def take(places: Ints, ring: Ints, is_first: bool) -> Sequences:
        data, order = loaded()
        previous = order[ring[(places - 1) % rows]]
        previous[:, : int(is_first)] = -1
        return data.take(order[ring[places % rows]], previous)

    for call in count():
        if length == 1 and not call % calls:
            ring = rng.permutation(rows)
        dealt = rng.permutation(lanes).reshape(steps, width)
        places = starts[dealt][:, None] + call * length + np.arange(length)[:, None]
        yield StepBatch(partial(take, places, ring, call == 0), dealt)
