"""A lesson as an endless stream of shuffled batches, in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.lesson import Lesson
from playalike.core.arrays import Bools, Floats, Ints

BYTES_AT_ONCE = 600_000_000
"""A lesson with more features than this is read anew on each pass, in random groups of episodes."""


class Batch(NamedTuple):
    features: Floats
    players: Ints
    combinations: Ints
    """[rows, heads]; negative where a head does not have what was played."""
    flags: Floats
    """What was played; no columns where there is one head."""
    allowed: Bools
    """No columns where there are no masks."""

    @classmethod
    def of(
        cls, code: ActionCode, features: Floats, players: Ints, levels: Ints, allowed: Bools | None
    ) -> "Batch":
        heads = range(len(code.heads))
        return cls(
            features,
            players,
            np.column_stack([code.combination(head, levels) for head in heads]).astype(np.int32),
            code.flags(levels)[:, : code.width if len(heads) > 1 else 0].astype(np.float16),
            np.ones((len(levels), 0), bool) if allowed is None else allowed,
        )

    def take(self, rows: Ints) -> "Batch":
        return Batch._make(np.take(part, rows, axis=0) for part in self)


def gather(lesson: Lesson, features: Features, players: list[str]) -> Batch:
    """All of a lesson, at half precision."""
    numbers = {name: index for index, name in enumerate(players, 1)}
    who = np.array([numbers.get(name, 0) for name in lesson.plays.players], np.int32)[
        lesson.plays.player_index
    ]
    whole, filled = None, 0
    for examples in lesson.examples(features):
        halved = examples.features.astype(np.float16)
        parts = Batch.of(lesson.code, halved, who[examples.rows], examples.levels, examples.allowed)
        whole = whole or Batch._make(np.empty((len(lesson), *part.shape[1:]), part.dtype) for part in parts)
        for target, part in zip(whole, parts, strict=True):
            target[filled : filled + len(examples)] = part
        filled += len(examples)
    assert whole is not None
    return whole


class Feed:
    """A lesson's features, made once if they fit. `rows` are some of its chosen rows."""

    def __init__(self, lesson: Lesson, features: Features) -> None:
        self._lesson, self._features = lesson, features
        self._groups = len(lesson) * features.width * 2 // BYTES_AT_ONCE + 1
        self._whole = gather(lesson, features, lesson.players) if self._groups == 1 else None

    def part(self, rows: Bools) -> Batch:
        data, places = self._load(self._lesson.only(rows))
        return data.take(places)

    def stream(self, rows: Bools, shape: tuple[int, int], rng: np.random.Generator) -> Iterator[Batch]:
        """Batches whose arrays start with `shape`: so many steps of so many rows."""
        lesson, size = self._lesson.only(rows), shape[0] * shape[1]
        episodes = np.unique(lesson.plays.episode_index[lesson.chosen])
        groups = min(self._groups, len(episodes))
        loaded = self._load(lesson) if groups == 1 else None
        while True:
            for group in np.array_split(rng.permutation(episodes), groups):
                data, places = loaded or self._load(lesson.episodes(group))
                order = np.resize(rng.permutation(places), -(-len(places) // size) * size)
                for some in order.reshape(-1, *shape):
                    yield data.take(some)
                del data

    def _load(self, part: Lesson) -> tuple[Batch, Ints]:
        """A batch that holds the part, and its places there."""
        if self._whole is None:
            return gather(part, self._features, self._lesson.players), np.arange(len(part))
        return self._whole, np.flatnonzero(part.chosen[self._lesson.chosen])
