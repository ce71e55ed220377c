"""Random numbers for compiled rules and bots. The generator is part of a state, so a copy draws the same."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Floats
from playalike.core.jit import compiled

DICE = np.dtype([("state", "u8")])
"""Seed them by setting `state` to any whole number."""
Dice: TypeAlias = Any


@compiled
def roll(dice: Dice) -> float:
    """From 0 up to 1, by SplitMix64."""
    dice.state += np.uint64(0x9E3779B97F4A7C15)
    bits = dice.state
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@compiled
def between(dice: Dice, low: float, high: float) -> float:
    return low + (high - low) * roll(dice)


@compiled
def normal(dice: Dice) -> float:
    return math.sqrt(-2 * math.log(1 - roll(dice))) * math.cos(math.tau * roll(dice))


@compiled
def pick(dice: Dice, weights: Floats) -> int:
    """An index, each as likely as its weight."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    left = roll(dice) * total
    for index in range(len(weights) - 1):
        left -= weights[index]
        if left < 0:
            return index
    return len(weights) - 1
