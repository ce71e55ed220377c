"""The graphs that are asked in turn, and how a situation finds its node in each.

A row of *facts* is a player's index, the levels of an action, and the codes of a situation. A node's key
is a sum of the facts that its layer looks at, each times a random 64-bit number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from playalike.clones.actions import ActionEncoder
from playalike.core.arrays import Floats, Ints

Level: TypeAlias = tuple[int, ...]
"""Columns of the situation."""


@dataclass(frozen=True)
class GraphLayer:
    level: Level
    own: bool
    """The player's graph, rather than the population's."""
    joint: bool = True
    """A head looks only at the edges that agree with the earlier heads, so that whole actions are drawn."""

    def hashing(self, code: ActionEncoder, head: int, width: int) -> Ints:
        """A multiplier for each of `width` facts, and a last number to add."""
        earlier = range(code.heads[head].controls[0] if self.joint else 0)
        used = [*([0] if self.own else []), *(1 + control for control in earlier)]
        used += [*(1 + len(code.sizes) + column for column in self.level), width]
        rng = np.random.default_rng([head, self.own, self.joint, *used])
        hashing = np.zeros(width + 1, np.int64)
        hashing[used] = rng.integers(-(2**63), 2**63, len(used))
        return hashing


def layers(zoom: Sequence[Level], code: ActionEncoder) -> list[GraphLayer]:
    """The player's levels and then the population's, each ending in one node for every situation."""
    levels = dict.fromkeys([*zoom, ()])
    chain = [GraphLayer(level, own) for own in (True, False) for level in levels]
    return [*chain, GraphLayer((), own=False, joint=False)] if len(code.heads) > 1 else chain


def facts_of(players: Ints, levels: Ints, situations: Floats | Ints) -> Ints:
    return np.concatenate([players[:, None], levels, situations], axis=1, dtype=np.int64, casting="unsafe")


def keys(facts: Ints, hashing: Ints) -> Ints:
    """`hashing` may have a column for each of several layers."""
    found: Ints = facts @ hashing[:-1] + hashing[-1]
    return found
