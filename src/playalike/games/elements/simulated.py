"""Simulated wizards. Each has favourite elements, knows part of the table, and keeps their own distance."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.simulated import SimulatedPopulation
from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled, tiered
from playalike.games.elements.rules import ATTACK, FIRST_SWITCH, HALF_WIDTH, JUMP, NONE
from playalike.games.elements.table import COOLDOWN, CRITICAL, ELEMENTS, LIGHTNING, RESTORATION, WATER
from playalike.sim.dice import DICE, between, normal, pick, roll
from playalike.sim.records import widen

STANCES = len(ELEMENTS)
_TRAITS = ("skill", "range", "pause", "hops", "leaps", "restless", "heals_below", "cures")
MIND = np.dtype(
    [
        ("dice", DICE),
        ("answers", "f8", (STANCES, STANCES)),
        ("suits", "i1", (STANCES, STANCES)),
        *((name, "f8") for name in (*_TRAITS, "threat")),
        *((name, "i8") for name in ("way", "way_for", "wait", "think_in")),
    ]
)
"""`answers` and `suits` are by the target's stance, then one's own."""
Mind: TypeAlias = Any
Seen: TypeAlias = Any


class SimulatedWizards(SimulatedPopulation):
    mind = MIND

    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        likes = random.dirichlet(np.full(STANCES, 0.9)) + 0.02
        likes[RESTORATION] *= 0.3
        known = CRITICAL & (random.random(CRITICAL.shape) < 0.25 + 0.75 * skill)
        mind["answers"] = likes * np.where(known.T, 4 + 40 * skill, 1) * np.where(known, 0.1, 1)
        mind["suits"], mind["skill"] = known.T, skill
        mind["range"] = random.uniform(3, 9)
        mind["pause"] = random.uniform(0, 4) + 7 * (1 - skill)
        mind["hops"] = 0.05 * random.beta(0.7, 2)
        mind["leaps"] = random.beta(1 + 3 * skill, 1.5)
        mind["restless"] = random.uniform(0.03, 0.25)
        mind["heals_below"] = random.uniform(0, 30) + 35 * skill
        mind["cures"] = random.beta(1 + 2 * skill, 3)

    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        think_all(minds, which, widen(seen), inputs)


@tiered
def think_all(minds: Records, which: Ints, seen: Any, inputs: Any) -> None:
    for row in range(len(which)):
        mind = minds[which[row]]
        inputs[row].move = 1 + walk(mind, seen[row]) * seen[row].playing
        inputs[row].action = press(mind, seen[row])


@compiled
def walk(mind: Mind, seen: Seen) -> int:
    mind.way_for -= 1
    right, above = seen.target_x - seen.own_x, seen.target_y - seen.own_y
    towards = 1 if right > 0 else -1
    if mind.way_for > 0:
        return int(mind.way)
    mind.way_for = int(between(mind.dice, 2, 7 - 3 * mind.skill))
    cornered = abs(seen.own_x) > HALF_WIDTH - 1.5 and seen.own_x * towards < 0
    if above < -1.5 and seen.own_grounded:
        mind.way, mind.way_for = towards if abs(right) > 2.5 else seen.own_facing, 6
    elif is_hiding(mind, seen) and not cornered and abs(right) < 8:
        mind.way = -towards
    elif abs(right) > (2.0 if above > 1.5 else mind.range + normal(mind.dice)) or towards != seen.own_facing:
        mind.way = towards
    elif abs(right) < mind.range / 2 and not cornered and roll(mind.dice) < 0.3:
        mind.way, mind.way_for = -towards, int(between(mind.dice, 5, 11))
    else:
        mind.way = 0
    return int(mind.way)


@compiled
def is_hiding(mind: Mind, seen: Seen) -> bool:
    return bool(seen.own_health < mind.heals_below and seen.own_health <= seen.target_health)


@compiled
def press(mind: Mind, seen: Seen) -> int:
    mind.wait -= 1
    mind.think_in -= 1
    # A projectile is seen late, so a leap is timed from farther away than it then is.
    is_due, mind.threat = mind.threat >= 6.5 > seen.threat_distance, seen.threat_distance
    if seen.playing and seen.own_grounded:
        climbs = seen.target_y - seen.own_y > 1.5 and abs(seen.target_x - seen.own_x) < 6
        if roll(mind.dice) < (mind.leaps if is_due else 0.2 if climbs else mind.hops):
            return JUMP
    if mind.think_in <= 0:
        mind.think_in = int((30 - 18 * mind.skill) * math.exp(0.4 * normal(mind.dice)))
        stance = choose_stance(mind, seen)
        if stance != seen.own_element:
            mind.wait = max(mind.wait, 4)
            return int(FIRST_SWITCH + stance)
    lined_up = abs(seen.target_y - seen.own_y) < 1.3 and (seen.target_x - seen.own_x) * seen.own_facing > 0
    heals = seen.own_element == RESTORATION and (not seen.own_suffering or roll(mind.dice) > mind.skill)
    if seen.playing and mind.wait <= 0 and (lined_up or heals or roll(mind.dice) < 0.1 * (1 - mind.skill)):
        mind.wait = int(COOLDOWN[int(seen.own_element)] - 2 + mind.pause * math.exp(0.6 * normal(mind.dice)))
        return ATTACK
    return NONE


@compiled
def choose_stance(mind: Mind, seen: Seen) -> int:
    own, target = int(seen.own_element), int(seen.target_element)
    if (seen.own_burning > 1 or seen.own_suffering > 2) and roll(mind.dice) < mind.cures:
        return WATER if seen.own_burning else LIGHTNING
    if is_hiding(mind, seen) and not seen.own_burning and not seen.own_suffering:
        return RESTORATION
    knows_better = (
        mind.answers[target, own] < 0.25 * mind.answers[target].max() and not mind.suits[target, own]
    )
    if own == RESTORATION or roll(mind.dice) < mind.restless + mind.skill * knows_better:
        return pick(mind.dice, mind.answers[target])
    return own
