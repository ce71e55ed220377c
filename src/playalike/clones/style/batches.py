"""A lesson as an endless stream of shuffled batches, in bounded memory."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.lesson import Lesson
from playalike.clones.long_lesson import LongLesson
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


Loaded = tuple[Batch, Ints]
"""A batch that holds some rows, and their places there."""
Stream = Iterator[Callable[[], Batch]]
"""Batches of so many steps of so many rows. One that is not called for costs next to nothing."""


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
        self._groups = _groups(len(lesson), features)
        self._whole = gather(lesson, features, lesson.players) if self._groups == 1 else None

    def part(self, rows: Bools) -> Batch:
        data, places = self._load(self._lesson.only(rows))
        return data.take(places)

    def stream(self, rows: Bools, shape: tuple[int, int], rng: np.random.Generator) -> Stream:
        lesson = self._lesson.only(rows)
        episodes = np.unique(lesson.plays.episode_index[lesson.chosen])
        groups = min(self._groups, len(episodes))
        whole = cache(partial(self._load, lesson))
        while True:
            for group in np.array_split(rng.permutation(episodes), groups):
                part = lesson if groups == 1 else lesson.episodes(group)
                yield from _shuffled(
                    whole if groups == 1 else partial(self._load, part), len(part), shape, rng
                )

    def _load(self, part: Lesson) -> Loaded:
        if self._whole is None:
            return _loaded(part, self._features, self._lesson.players)
        return self._whole, np.flatnonzero(part.chosen[self._lesson.chosen])


def portions_for(lesson: LongLesson, features: Features) -> int:
    return max(lesson.plays.parts, _groups(len(lesson), features))


def _groups(rows: int, features: Features) -> int:
    return rows * features.width * 2 // BYTES_AT_ONCE + 1


def long_stream(
    lesson: LongLesson, features: Features, shape: tuple[int, int], rng: np.random.Generator
) -> Stream:
    while True:
        for part in lesson.portions(portions_for(lesson, features), rng):
            yield from _shuffled(partial(_loaded, part, features, lesson.players), len(part), shape, rng)


def _loaded(part: Lesson, features: Features, players: list[str]) -> Loaded:
    return gather(part, features, players), np.arange(len(part))


def _shuffled(
    load: Callable[[], Loaded], rows: int, shape: tuple[int, int], rng: np.random.Generator
) -> Stream:
    loaded, size = cache(load), shape[0] * shape[1]

    def take(some: Ints) -> Batch:
        data, places = loaded()
        return data.take(places[some])

    for some in np.resize(rng.permutation(rows), -(-rows // size) * size).reshape(-1, *shape):
        yield partial(take, some)
    loaded.cache_clear()
