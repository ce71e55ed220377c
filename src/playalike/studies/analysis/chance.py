"""The exact mean and variance of what a judge with no skill scores in one trial."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import signal, special


class Chance(NamedTuple):
    mean: float
    variance: float


def shuffled_mean(truths: Sequence[Hashable], answers: Sequence[Hashable]) -> float:
    """How many of these answers would be right if they were dealt to the clips at random."""
    given = Counter(answers)
    return sum(given[truth] for truth in truths) / len(truths)


def pairing(players: Sequence[Hashable]) -> Chance:
    """Right pairings when the clips' players are dealt out again at random, by Hoeffding's formula."""
    if len(players) == 1:
        return Chance(1.0, 0.0)
    same = np.array([[one == other for other in players] for one in players], float)
    centred = same - same.mean(axis=0) - same.mean(axis=1)[:, None] + same.mean()
    return Chance(float(same.sum()) / len(players), float((centred**2).sum()) / (len(players) - 1))


def group_calls(people: int, sizes: Sequence[int]) -> Chance:
    """Clips that fit the call of their group, when groups are random and each is called by a coin."""
    clips = sum(sizes)
    share = people / clips
    # A group earns its people or its bots, so its variance is the mean square of half their difference.
    variance = sum(
        size * share * (1 - share) * (clips - size) / max(clips - 1, 1) + (size * (share - 0.5)) ** 2
        for size in sizes
    )
    return Chance(clips / 2, variance)


@cache
def grouping(clips: tuple[int, ...], sizes: tuple[int, ...]) -> Chance:
    """Points for random groups of these sizes, from players with these numbers of clips.

    A group earns one less than the most clips that it has of any one player.
    """
    counts, levels = Counter(sizes), np.arange(max(clips))
    mean = square = 0.0
    for size, count in counts.items():
        # A whole number's mean is the sum of its chances of exceeding 0, 1, 2 and so on.
        exceeds = 1 - np.array([_within(clips, size, level, 0, 0) for level in levels])
        mean += count * exceeds.sum()
        square += count * (2 * levels + 1) @ exceeds
        for other, others in counts.items():
            if pairs := count * (others - (other == size)):
                square += pairs * _product(clips, size, other)
    return Chance(float(mean) - len(sizes), max(float(square - mean**2), 0.0))


def _product(clips: tuple[int, ...], size: int, other: int) -> float:
    """The mean product of two groups' greatest numbers of clips of one player."""
    return sum(
        1
        - _within(clips, size, level, 0, 0)
        - _within(clips, other, other_level, 0, 0)
        + _within(clips, size, level, other, other_level)
        for level in range(min(size, max(clips)))
        for other_level in range(min(other, max(clips)))
    )


@cache
def _within(clips: tuple[int, ...], size: int, most: int, other: int, other_most: int) -> float:
    """The chance that no player has over `most` clips in one group, nor over `other_most` in another."""
    ways = np.zeros((size + 1, other + 1))
    ways[0, 0] = 1
    here, there = np.ogrid[: most + 1, : other_most + 1]
    for count in clips:
        own = special.comb(count, here) * special.comb(np.maximum(count - here, 0), there)
        ways = signal.convolve2d(ways, own)[: size + 1, : other + 1]
    return float(ways[size, other]) / (comb(sum(clips), size) * comb(sum(clips) - size, other))
