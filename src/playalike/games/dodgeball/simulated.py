"""Simulated dodgeball players. Each has a favourite range, a weave, a way with the mouse and a nerve."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.simulated import SimulatedPopulation
from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled, tiered
from playalike.games.dodgeball import rules
from playalike.games.dodgeball.arenas import HALF_WIDTH, length
from playalike.sim.dice import DICE, between, normal, roll
from playalike.sim.records import widen

_TRAITS = (
    "skill",
    "range",
    "weave",
    "beat",
    "leftwards",
    "wrist",
    "trigger",
    "dashes",
    "sprints",
    "flinches",
)
MIND = np.dtype(
    [
        ("dice", DICE),
        ("keys", "c16"),
        *((name, "f8") for name in (*_TRAITS, "stands", "stock", "waver", "strafe", "detour")),
        *((name, "i8") for name in ("strafe_for", "keys_for", "detour_for", "alarm_for")),
    ]
)
Mind: TypeAlias = Any
Seen: TypeAlias = Any


class SimulatedDodgers(SimulatedPopulation):
    mind = MIND

    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        mind["skill"] = skill
        mind["range"] = random.uniform(6, 11)
        mind["weave"] = random.uniform(0.3, 0.7) + 0.9 * skill
        mind["stands"] = random.beta(1 + 6 * (1 - skill), 1 + 6 * skill)
        mind["beat"] = random.uniform(7, 20)
        mind["leftwards"] = random.beta(4, 4)
        mind["wrist"] = random.uniform(0.15, 0.4) + 0.5 * skill
        mind["trigger"] = random.uniform(0.05, 0.15) + 0.3 * skill
        mind["dashes"] = random.beta(1 + 2 * skill, 1.2)
        mind["sprints"] = 0.06 * random.beta(0.6, 2)
        mind["flinches"] = random.beta(1 + 3 * skill, 1.5)
        mind["stock"] = random.integers(1, rules.MOST_CARRIED + 1)

    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        think_all(minds, which, widen(seen), inputs)


@tiered
def think_all(minds: Records, which: Ints, seen: Any, inputs: Any) -> None:
    for row in range(len(which)):
        if seen[row].playing:
            run(minds[which[row]], seen[row], inputs[row])
            aim(minds[which[row]], seen[row], inputs[row])


@compiled
def run(mind: Mind, seen: Seen, inputs: Any) -> None:
    own = complex(seen.own_x, seen.own_z)
    to_other = unit(complex(seen.other_x, seen.other_z) - own)
    mind.strafe_for -= 1
    mind.keys_for -= 1
    mind.alarm_for -= 1
    if mind.strafe_for <= 0:
        mind.strafe = 1 if roll(mind.dice) < mind.leftwards else -1
        mind.strafe_for = int(mind.beat * math.exp(0.5 * normal(mind.dice)))
    if (to_other * 1j * mind.strafe).imag * np.sign(seen.own_z) > 0.5 and abs(seen.own_z) > HALF_WIDTH - 1.2:
        mind.strafe = -mind.strafe
    wound_up = seen.other_throwing and abs(seen.other_aim) < 35 and seen.other_in_view
    if mind.alarm_for <= 0 and (wound_up or abs(seen.threat_miss) < 1.2):
        mind.alarm_for = 6
        if roll(mind.dice) < mind.flinches:
            # Turning back is what spoils a throw that leads its target.
            mind.strafe, mind.strafe_for = -mind.strafe, 12
            mind.keys, mind.keys_for = to_other * 1j * mind.strafe, int(between(mind.dice, 6, 11))
            mind.alarm_for = mind.keys_for + 4
            inputs.dash = roll(mind.dice) < mind.dashes
    if mind.keys_for <= 0:
        mind.keys = round_obstacle(mind, seen, wish(mind, seen, own, to_other))
        mind.keys_for = int(between(mind.dice, 2, 6 - 2 * mind.skill))
        # A novice stops to aim.
        if (
            seen.own_balls
            and seen.other_in_view
            and seen.other_distance < 13
            and roll(mind.dice) < mind.stands
        ):
            mind.keys, mind.keys_for = 0, int(between(mind.dice, 4, 12))
    inputs.x, inputs.z = key(mind.keys.real), key(mind.keys.imag)
    if seen.own_balls == 0 and seen.own_can_dash and roll(mind.dice) < mind.sprints:
        inputs.dash = True


@compiled
def wish(mind: Mind, seen: Seen, own: complex, to_other: complex) -> complex:
    to_ball = complex(seen.ball_x, seen.ball_z) - own
    in_danger = seen.other_balls > 0 and seen.other_in_view and seen.other_distance < 11
    weaving = to_other * 1j * mind.strafe * mind.weave
    if length(to_ball) < (np.inf if seen.own_balls == 0 else 5.0 * (seen.own_balls < mind.stock)):
        return complex(unit(to_ball) + 0.5 * weaving * (in_danger and length(to_ball) > 2.5))
    # Everyone presses an opponent who has nothing to throw.
    wanted = mind.range * (1.0 if seen.other_balls else 0.85 - 0.5 * mind.skill)
    closing = min(max((seen.other_distance - wanted) / 2, -1.0), 1.0)
    return complex(to_other * (closing if seen.other_in_view else max(closing, 0.4)) + weaving)


@compiled
def round_obstacle(mind: Mind, seen: Seen, way: complex) -> complex:
    """Having chosen a side to pass on, a player keeps to it."""
    obstacle = complex(seen.own_obstacle_x, seen.own_obstacle_z)
    across = unit(way) * unit(obstacle).conjugate()
    mind.detour_for -= 1
    if length(obstacle) > 1.2 or across.real < 0.4:
        return unit(way)
    if mind.detour_for <= 0:
        mind.detour = 1 if across.imag > 0 else -1
    mind.detour_for = 2
    return complex(unit(obstacle) * 1j * mind.detour)


@compiled
def aim(mind: Mind, seen: Seen, inputs: Any) -> None:
    flight = seen.other_distance / (rules.THROW * rules.STEPS_A_SECOND) + 0.2
    lead = complex(seen.other_speed_x, seen.other_speed_z) * flight * (0.1 + 0.6 * mind.skill)
    target = complex(seen.other_x - seen.own_x, seen.other_z - seen.own_z) + lead
    mind.waver = 0.9 * mind.waver + (5.5 - 5 * mind.skill) * normal(mind.dice)
    off = (
        math.degrees(math.atan2(target.imag, target.real)) + mind.waver - seen.own_heading + 180
    ) % 360 - 180
    if abs(off) > 1.5:
        inputs.rotate = min(max(mind.wrist * off / rules.TURN, -1.0), 1.0)
    tempted = seen.own_balls > 0 and abs(off) < 14 and seen.other_distance < mind.range + 4 - 3 * mind.skill
    wasted = seen.other_safe or not seen.other_in_view
    urge = mind.trigger * (0.25 * (1 - mind.skill) if wasted else 1 + 2 * (seen.other_distance < 5))
    inputs.shoot = tempted and not seen.own_throwing and roll(mind.dice) < urge


@compiled
def unit(offset: complex) -> complex:
    return offset * (1 / max(length(offset), 1e-9))


@compiled
def key(share: float) -> int:
    return 0 if share < -0.38 else 2 if share > 0.38 else 1
