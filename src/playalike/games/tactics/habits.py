"""What sets one simulated player apart from another, and what each keeps in mind during a match."""

from typing import Any, TypeAlias

import numpy as np

from playalike.games.tactics.arms import GADGETS, WEAPON_NAMES
from playalike.games.tactics.state import BOARD, SQUAD
from playalike.sim.dice import DICE

_TRAITS = (
    "skill",
    "boldness",  # How near the enemy they like to be.
    "caution",  # How much they make of cover.
    "stride",  # The most points that they like to spend on one walk.
    "bursts",
    "watches",
    "climbs",
    "ambition",  # How much they play for points and generators.
    "tidiness",  # How soon they reload.
    "haste",  # How readily they leave points unspent.
    "browses",  # How often they look through their units before acting.
    "clicks",  # Whether they pick a unit by clicking on it, or with the key for the next.
    "fidgets",
    "shake",  # The usual error of a click, in metres.
)
MIND = np.dtype(
    [
        ("dice", DICE),
        ("board", BOARD),
        *((name, "f8") for name in _TRAITS),
        ("likes", "f8", (len(WEAPON_NAMES),)),
        ("gadgetry", "f8", (GADGETS,)),
        ("lead", "c16"),  # Where they think that the enemy is.
        ("whims", "f8", (SQUAD,)),  # For each unit, fixed for the match.
        ("orders", "i8", (SQUAD,)),  # How many each has had in this turn,
        ("walks", "i8", (SQUAD,)),
        ("is_done", "i1", (SQUAD,)),
        ("has_swapped", "i1", (SQUAD,)),
        ("turn", "i8"),
        ("looks", "i8"),  # The units still to be looked at before acting.
    ],
    align=True,
)
Mind: TypeAlias = Any


def draw(mind: np.void, skill: float, random: np.random.Generator) -> None:
    mind["skill"] = skill
    mind["boldness"] = random.beta(2.5, 2.5)
    mind["caution"] = random.beta(1 + 4 * skill, 2)
    mind["stride"] = random.uniform(6, 14)
    mind["bursts"] = random.beta(1.2, 1.2)
    mind["watches"] = random.beta(1 + 2 * skill, 1.5)
    mind["climbs"] = random.beta(1.2, 2)
    mind["ambition"] = random.beta(2 + 2 * skill, 2)
    mind["tidiness"] = random.beta(1 + 2 * skill, 2)
    mind["haste"] = random.beta(1 + 3 * (1 - skill), 4 + 6 * skill)
    mind["browses"] = random.beta(1.2, 2)
    mind["clicks"] = random.beta(0.5, 0.5)
    mind["fidgets"] = 0.12 * random.beta(0.8, 2)
    mind["shake"] = random.uniform(0.8, 1.25) * (0.3 - 0.22 * skill)
    mind["likes"] = np.exp(0.25 * random.normal(size=len(WEAPON_NAMES)))
    mind["gadgetry"] = random.beta(0.7 + 1.5 * skill, 1.5, GADGETS)
