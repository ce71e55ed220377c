"""Utility AI for a squad: orders are scored from considerations, and handed out greedily.

After Świechowski and Ślęzak, "The Many Challenges of Human-Like Agents in Virtual Game Environments".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from playalike.bots.blackboard import NO_ORDER, NO_TARGET, Blackboard
from playalike.core.arrays import Bools, Floats

Consideration: TypeAlias = Callable[[Blackboard], ArrayLike]
"""Measures one thing, in any unit: [units, targets], [units, 1], [targets], or one number for all."""
Curve: TypeAlias = Callable[[Floats], Floats]
"""From a measure to a response, from 0 to 1."""


def line(*corners: tuple[float, float]) -> Curve:
    """Straight from one (measure, response) to the next, and level beyond the ends."""
    measures, responses = np.array(corners, float).T
    if (np.diff(measures) <= 0).any():
        raise ValueError(f"A curve's corners go from left to right, and these do not: {corners}.")
    return lambda measure: np.interp(measure, measures, responses)


def logistic(middle: float, width: float) -> Curve:
    """An S that climbs from 0.12 to 0.88 within `width` of the middle. It falls if `width` is negative."""
    return lambda measure: 0.5 + 0.5 * np.tanh((measure - middle) / width)


def bell(middle: float, width: float) -> Curve:
    return lambda measure: np.exp(-0.5 * ((measure - middle) / width) ** 2)


@dataclass(frozen=True, eq=False)
class Order:
    """Its score is its weight times all its responses, so any one of them can veto it."""

    name: str
    weight: float
    curves: Mapping[Consideration, Curve]
    targets: Callable[[Blackboard], Bools] | None = None
    """Which targets it can be given about at present. None for an order without one."""


def score_orders(orders: Sequence[Order], blackboard: Blackboard) -> Floats:
    """[units, orders, targets]. A measure that is NaN vetoes."""
    considerations = {consider for order in orders for consider in order.curves}
    measures = {consider: np.asarray(consider(blackboard), float) for consider in considerations}
    table = np.zeros((len(blackboard.duties), len(orders), blackboard.targets))
    for index, order in enumerate(orders):
        score = order.weight * np.asarray(True if order.targets is None else order.targets(blackboard))
        if score.any():
            for consider, curve in order.curves.items():
                score = score * curve(measures[consider])
            table[:, index] = score
    return np.fmax(table, 0)


def assign(orders: Sequence[Order], blackboard: Blackboard, free: Bools) -> None:
    """Give the free units new duties. The best pair overall is fixed first, and the rest are scored again.

    So a consideration that reads the duties can gather units on a target, or spread them out.
    A unit for which nothing scores gets `NO_ORDER`.
    """
    waiting = free.copy()
    blackboard.duties[waiting] = NO_ORDER, NO_TARGET, 0.0
    while waiting.any():
        table = score_orders(orders, blackboard) * waiting[:, None, None]
        unit, order, target = map(int, np.unravel_index(table.argmax(), table.shape))
        if (score := table[unit, order, target]) == 0:
            return
        blackboard.duties[unit] = order, NO_TARGET if orders[order].targets is None else target, score
        waiting[unit] = False
