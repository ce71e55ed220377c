"""Simulated boxers. Each has favourite punches, a pace, a way of defending and a temper."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.simulated import SimulatedPopulation
from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled, tiered
from playalike.games.boxing import rules
from playalike.games.boxing.rules import BLOCK, FIRST_PUNCH, LEFT_DODGE, MOVES, NONE, TABLE
from playalike.games.real_time import LONG_AGO
from playalike.sim.dice import DICE, between, normal, pick, roll

PUNCHES = len(MOVES) - FIRST_PUNCH
_STYLES, _SIDES = TABLE["style"][FIRST_PUNCH:].copy(), TABLE["side"][FIRST_PUNCH:].copy()
_TRAITS = ("skill", "pause", "flurry", "guards", "dodges", "guesses", "careful_below", "temper")
_MEMORY = ("wait", "punches_left", "last_punch", "guard_for", "threat_age", "last_threat")
MIND = np.dtype(
    [
        ("dice", DICE),
        ("follow_ups", "f8", (PUNCHES + 1, PUNCHES)),
        *((name, "f8") for name in (*_TRAITS, "agitation", "health", "expects")),
        *((name, "i8") for name in _MEMORY),
    ]
)
Mind: TypeAlias = Any
Seen: TypeAlias = Any


class SimulatedBoxers(SimulatedPopulation):
    mind = MIND

    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        styles, right_hand = random.dirichlet((3, 2, 1.2, 1.2)), random.beta(5, 4)
        likes = styles[_STYLES - 1] * np.where(_SIDES == rules.RIGHT, right_hand, 1 - right_hand)
        # The last row opens a flurry. In the others, a player's fingers have their own well-worn paths.
        paths = random.gamma(1.2, size=(PUNCHES + 1, PUNCHES))
        paths[:-1] *= np.where(_SIDES[:, None] == _SIDES, 1, 1 + 2 * skill)
        mind["follow_ups"] = likes * paths
        mind["skill"], mind["last_punch"] = skill, PUNCHES
        mind["pause"] = random.uniform(8, 22)
        mind["flurry"] = random.uniform(0.25, 0.7)
        mind["guards"] = random.beta(1.5, 2)
        mind["dodges"] = random.beta(1.5 + skill, 1.5)
        mind["guesses"] = random.uniform(0, 0.035)
        mind["careful_below"] = random.uniform(0, 15) + 30 * skill
        mind["temper"] = random.uniform(-1, 1)

    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        think_all(minds, which, seen, inputs)


@tiered
def think_all(minds: Records, which: Ints, seen: Any, inputs: Any) -> None:
    for row in range(len(which)):
        inputs[row].move = think(minds[which[row]], seen[row])


@compiled
def think(mind: Mind, seen: Seen) -> int:
    mind.agitation = 0.98 * mind.agitation + max(mind.health - seen.own_health, 0) / 25
    mind.health = seen.own_health
    mind.wait -= 1
    mind.guard_for -= 1
    if not seen.fighting:
        mind.punches_left = mind.guard_for = 0
        mind.wait = int(mind.pause * roll(mind.dice))
        return NONE
    is_new_threat = seen.other_stance == rules.WINDING_UP and seen.other_stance_age < mind.threat_age
    mind.threat_age = seen.other_stance_age if seen.other_stance == rules.WINDING_UP else LONG_AGO
    if is_new_threat:
        # A punch that comes again and again is expected.
        mind.expects = 0.5 * mind.expects + 0.5 * (seen.other_upcoming == mind.last_threat)
        mind.last_threat, alertness = seen.other_upcoming, mind.skill + (1 - mind.skill) * mind.expects
        if seen.own_busy_for < 4 and roll(mind.dice) < 0.3 + 0.65 * alertness:
            return flinch(mind, int(seen.other_upcoming), alertness)
    if seen.own_previous in (LEFT_DODGE, rules.RIGHT_DODGE) and seen.own_stance == rules.RECOVERING:
        if roll(mind.dice) < 0.7 * mind.skill:
            mind.wait = mind.guard_for = 0
    elif mind.wait <= 0 and seen.own_stance != rules.DODGING:
        return attack(mind, seen)
    if mind.punches_left == 0 and roll(mind.dice) < mind.guesses * mind.dodges:
        return LEFT_DODGE + (roll(mind.dice) < 0.5)
    return BLOCK if mind.guard_for > 0 else NONE


@compiled
def flinch(mind: Mind, punch: int, alertness: float) -> int:
    """The punch was seen late, so this may well come too late as well."""
    mind.punches_left, mind.wait = 0, max(mind.wait, 6)
    reads_it = roll(mind.dice) < 0.35 + 0.6 * alertness
    unblockable = TABLE[punch].style in (rules.UPPERCUT, rules.BODY_BLOW)
    if roll(mind.dice) < mind.dodges or (reads_it and unblockable):
        mind.guard_for = 0
        return int(LEFT_DODGE + (TABLE[punch].side if reads_it else roll(mind.dice) < 0.5))
    mind.guard_for = mind.wait = int(between(mind.dice, 6, 14))
    return BLOCK


@compiled
def attack(mind: Mind, seen: Seen) -> int:
    # A blow makes a hothead rush in and a timid player hang back.
    urge = math.exp(mind.temper * min(mind.agitation, 1.0))
    if seen.own_stamina < mind.careful_below / urge:
        back_off(mind, 1.0)
        return NONE
    if mind.punches_left == 0:
        mind.punches_left, mind.last_punch = 1, PUNCHES
        while roll(mind.dice) < mind.flurry and mind.punches_left < 6:
            mind.punches_left += 1
    punch = pick(mind.dice, mind.follow_ups[mind.last_punch])
    # A good player passes over a punch that the guard in front of them would stop.
    for _ in range(3):
        if seen.other_blocking and _STYLES[punch] in (rules.JAB, rules.HOOK) and roll(mind.dice) < mind.skill:
            punch = pick(mind.dice, mind.follow_ups[PUNCHES])
    mind.last_punch, mind.guard_for = punch, 0
    mind.punches_left -= 1
    move = TABLE[FIRST_PUNCH + punch]
    if mind.punches_left:
        mind.wait = round(move.wind_up + move.recovery - 1 + normal(mind.dice) * (3 - 2 * mind.skill))
    else:
        back_off(mind, urge)
        mind.wait += move.wind_up + move.recovery
        mind.guard_for += (move.wind_up + move.recovery) * (mind.guard_for > 0)
    return int(FIRST_PUNCH + punch)


@compiled
def back_off(mind: Mind, urge: float) -> None:
    mind.punches_left = 0
    mind.wait = int(mind.pause / urge * math.exp(0.6 * normal(mind.dice)))
    mind.guard_for = int(mind.wait * between(mind.dice, 0.5, 1.0)) if roll(mind.dice) < mind.guards else 0
