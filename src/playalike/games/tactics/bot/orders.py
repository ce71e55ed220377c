"""The bot's first layer: six orders, scored from ten considerations. Targets are the goals of `facts.py`."""

from typing import Any

import numpy as np

from playalike.bots.blackboard import Blackboard
from playalike.bots.utility import Order, line, logistic
from playalike.core.arrays import Bools, Floats
from playalike.games.tactics.bot.facts import FIRST_POINT, GOALS, OURS, THEIRS
from playalike.games.tactics.state import SQUAD, TURNS

_KINDS = np.searchsorted([THEIRS, OURS, FIRST_POINT], range(GOALS), side="right")
_FOES, _THEIRS, _OURS, _POINTS = (np.equal(_KINDS, kind) for kind in range(4))


def health(board: Blackboard) -> Any:
    return board.facts["board"]["units"]["health"][:SQUAD, None]


def danger(board: Blackboard) -> Any:
    """The damage that the unit could take next turn, where it stands."""
    return board.facts["threats"][:, board.facts["spots"][:SQUAD]].sum(axis=0)[:, None]


def walk(board: Blackboard) -> Any:
    """In action points."""
    return board.facts["walks"][:, board.facts["goal_spots"]]


def firepower(board: Blackboard) -> Any:
    return board.facts["firepower"]


def toughness(board: Blackboard) -> Any:
    return board.facts["goal_health"]


def overkill(board: Blackboard) -> Floats:
    """The share of the target's health that those already sent against it should take."""
    committed = (board.claims() * board.facts["firepower"]).sum(axis=0)
    shares: Floats = committed / np.maximum(board.facts["goal_health"], 1)
    return shares


def company(board: Blackboard) -> Any:
    """How many units have the target already."""
    return board.claims().sum(axis=0)


def certainty(board: Blackboard) -> Any:
    return board.facts["certainty"]


def lead(board: Blackboard) -> float:
    """In health, which decides a match that runs out of turns, and so counts for more as it goes on."""
    ours, theirs = board.facts["board"]["units"]["health"].reshape(2, SQUAD).sum(axis=1)
    return float((ours - theirs) * board.facts["turn"] / TURNS)


def stake(board: Blackboard) -> Floats:
    """From 0 to 1: how near the match is to being decided at a point, or at one of our generators."""
    facts, stakes = board.facts, np.zeros(GOALS)
    theirs, is_any_held = facts["holders"] < 0, facts["holders"].any()
    stakes[_POINTS] = np.where(theirs, 1.0 if theirs.sum() > 1 else 0.4, 0.6 if is_any_held else 0.4)
    gaps = np.abs(facts["goal_places"][_OURS, None] - facts["goal_places"][_FOES])
    stakes[_OURS] = ((1 - gaps / 12) * (facts["goal_health"][_FOES] > 0)).max(axis=1)
    return stakes


def _standing(kind: Bools) -> Any:
    return lambda board: kind & (board.facts["goal_health"] > 0)


DUTIES = (
    Order(
        "attack",
        1.0,
        {
            firepower: line((0, 0), (15, 0.5), (60, 1)),
            toughness: line((20, 1), (100, 0.7)),
            overkill: line((0, 0.8), (0.7, 1), (1.3, 0.2)),
            certainty: line((0.5, 0.3), (1, 1)),
        },
        _standing(_FOES),
    ),
    Order(
        "hunt",
        0.3,
        {
            walk: line((10, 1), (60, 0.5)),
            health: line((10, 0.3), (70, 1)),
            lead: line((0, 1), (60, 0.3)),
            company: line((0, 0.9), (1, 1)),
        },
        _standing(_FOES),
    ),
    Order(
        "capture",
        2.0,
        {
            stake: line((0, 0), (0.5, 0.25), (1, 1)),
            walk: line((0, 1), (15, 0.9), (18, 0.6), (50, 0.4)),
            company: line((0, 1), (1, 0.2)),
        },
        _standing(_POINTS),
    ),
    Order(
        "demolish",
        1.0,
        {
            firepower: line((0, 0.6), (40, 1)),
            walk: line((20, 1), (60, 0.4)),
            toughness: line((40, 1), (90, 0.75)),
            danger: line((20, 1), (120, 0.5)),
        },
        _standing(_THEIRS),
    ),
    Order(
        "defend",
        0.9,
        {stake: line((0.1, 0), (0.6, 1)), walk: line((12, 1), (40, 0.3)), company: line((0, 1), (1, 0.4))},
        _standing(_OURS),
    ),
    Order(
        "take cover",
        0.7,
        {health: line((15, 1), (70, 0.3)), danger: line((0, 0.5), (60, 1)), lead: logistic(0, 60)},
    ),
)
"""In the order of `ATTACK`, `HUNT` and the rest."""
