"""How a fighter stands at each moment. Light attacks use the leading limb, and the rest the one behind."""

import math
from dataclasses import replace

import numpy as np

from playalike.games.art import stances
from playalike.games.art.figure import FigurePose
from playalike.games.art.stances import eased
from playalike.games.fighter import moves, rules
from playalike.games.fighter.moves import CROUCHES, SPECIAL_OF, TABLE

GUARD = FigurePose(0.84j, 0.07 + 1.28j, far_hand=0.5 + 1.28j, near_hand=0.26 + 1.14j, far_foot=0.33 + 0.06j)
CROUCH = FigurePose(-0.1 + 0.38j, 0.1 + 0.78j, -0.25, 0, 0.5 + 0.8j, 0.3 + 0.68j, 0.33 + 0.06j, -0.22 + 0.06j)
TUCKED = FigurePose(0.85j, 0.1 + 1.28j, 0.1, 0, 0.45 + 1.3j, 0.25 + 1.15j, 0.2 + 0.45j, -0.15 + 0.4j)
BLOCK_LOW = replace(CROUCH, chest=0.02 + 0.79j, nod=0.2, far_hand=0.36 + 1.02j, near_hand=0.28 + 0.9j)
HURT_LOW = replace(CROUCH, chest=-0.18 + 0.82j, nod=-0.4, far_hand=0.2 + 0.7j, near_hand=0.05 + 0.5j)
FLOORED = stances.shifted(stances.FLOORED, 0.6)
CHARGING = FigurePose(
    -0.12 + 0.76j, -0.14 + 1.2j, 0.2, 0.0, -0.3 + 0.98j, -0.4 + 0.84j, 0.38 + 0.06j, -0.4 + 0.06j
)


def _punch(base: FigurePose, lean: complex, fist: complex, near: bool) -> FigurePose:
    body = replace(base, hips=base.hips + lean / 2, chest=base.chest + lean, nod=-0.15)
    guard = body.chest + 0.18 - 0.12j
    return replace(
        body, twist=float(near), far_hand=guard if near else fist, near_hand=fist if near else guard
    )


def _kick(hips: complex, chest: complex, foot: complex, other: complex, near: bool) -> FigurePose:
    hands = chest + 0.33 + 0.05j, chest - 0.22 - 0.25j
    return FigurePose(hips, chest, 0.45, float(near), *hands, *((other, foot) if near else (foot, other)))


_THROWN = FigurePose(
    0.12 + 0.72j, 0.3 + 1.13j, -0.3, 0.6, 0.85 + 1.16j, 0.85 + 0.98j, 0.5 + 0.06j, -0.5 + 0.06j
)
_RISING = FigurePose(0.08 + 0.9j, 0.16 + 1.35j, -0.3, 1, 1.0j, 0.42 + 1.95j, 0.25 + 0.5j, -0.05 + 0.06j)
_SPINNING = _kick(0.05 + 1.2j, -0.1 + 1.62j, 0.92 + 1.3j, -0.15 + 0.6j, near=True)
STRIKES = (
    _punch(GUARD, 0.1, 0.82 + 1.38j, near=False),
    _punch(GUARD, 0.2, 0.92 + 1.34j, near=True),
    _punch(replace(GUARD, near_foot=-0.42 + 0.08j), 0.34 - 0.08j, 1.05 + 1.32j, near=True),
    _kick(0.08 + 0.86j, 0.04 + 1.3j, 0.86 + 0.52j, -0.1 + 0.06j, near=False),
    _kick(0.22 + 0.9j, 0.0 + 1.29j, 1.08 + 1.0j, 0.12 + 0.06j, near=True),
    _kick(0.26 + 0.92j, 0.06 + 1.32j, 1.08 + 1.2j, 0.15 + 0.06j, near=True),
    _punch(CROUCH, 0.1, 0.84 + 0.86j, near=False),
    _punch(CROUCH, 0.18, 0.94 + 0.84j, near=True),
    _punch(CROUCH, 0.1 + 0.3j, 0.5 + 1.72j, near=True),
    _kick(0.05 + 0.34j, -0.02 + 0.78j, 0.84 + 0.08j, 0.12 + 0.06j, near=False),
    _kick(0.2 + 0.3j, -0.02 + 0.7j, 1.02 + 0.08j, 0.3 + 0.06j, near=False),
    _kick(0.28 + 0.28j, -0.04 + 0.6j, 1.14 + 0.1j, 0.38 + 0.06j, near=True),
    _punch(TUCKED, 0.08, 0.74 + 1.05j, near=False),
    _punch(TUCKED, 0.14, 0.84 + 1.0j, near=True),
    _punch(TUCKED, 0.22 - 0.06j, 0.88 + 0.85j, near=True),
    _kick(0.1 + 0.85j, 0.04 + 1.29j, 0.55 + 0.45j, -0.1 + 0.5j, near=False),
    _kick(0.1 + 0.85j, -0.1 + 1.25j, 0.9 + 0.55j, 0.05 + 0.5j, near=False),
    _kick(0.16 + 0.85j, -0.1 + 1.22j, 0.96 + 0.5j, 0.1 + 0.5j, near=True),
    *(_THROWN, _THROWN, _RISING, _RISING, _SPINNING, _SPINNING),
)
"""Each attack at full stretch."""
DRAWN_BACK = {
    moves.STANDING + moves.HEAVY_KICK - 1: _kick(0.1 + 0.92j, -0.1 + 1.32j, 0.42 + 1.72j, 0.1 + 0.06j, True),
    **dict.fromkeys((moves.FIRST_SPECIAL, moves.FIRST_SPECIAL + 1), CHARGING),
}
SPIN_STEPS, RISING_STEPS, DRAWN_BACK_AT = 3, 8, 0.65


def pose(fighter: np.void, clock: int, has_won: bool) -> FigurePose:
    stance, action, age = fighter["stance"], int(fighter["action"]), int(fighter["age"])
    rest = _at_rest(fighter, clock)
    if stance == rules.FLOORED:
        return _floored(fighter)
    if stance == rules.STUNNED:
        hurt = (
            HURT_LOW
            if CROUCHES[action]
            else stances.HEAD_HURT
            if fighter["blow"]["y"] > 1.15
            else stances.WINDED
        )
        return rest.towards(hurt, min(0.6 + 0.4 * age, 1) * eased(fighter["busy_for"] / 5))
    if action in (moves.BLOCK_HIGH, moves.BLOCK_LOW):
        return BLOCK_LOW if CROUCHES[action] else stances.BLOCK
    if stance != rules.FREE and action >= moves.STANDING:
        return _attacking(fighter, rest)
    if stance == rules.RECOVERING:
        return GUARD.towards(CROUCH, 0.4)
    return rest.towards(stances.CHEERING, eased((clock - 35) / 8)) if has_won else rest


def has_back_turned(fighter: np.void) -> bool:
    is_spinning = SPECIAL_OF[fighter["action"]] == moves.SPIN_KICK and fighter["stance"] == rules.STRIKING
    return bool(is_spinning and (fighter["age"] - TABLE[fighter["action"]]["start_up"]) // SPIN_STEPS % 2)


def _at_rest(fighter: np.void, clock: int) -> FigurePose:
    if fighter["y"]:
        return GUARD.towards(TUCKED, eased(fighter["y"] / 0.7))
    base = CROUCH if CROUCHES[fighter["action"]] else GUARD
    if fighter["action"] in (moves.WALK_FORWARD, moves.WALK_BACK):
        turn = 8 * fighter["x"] * fighter["facing"]
        far, near = (0.14 * math.sin(t) + 0.08j * max(math.cos(t), 0) for t in (turn, turn + math.pi))
        base = replace(base, far_foot=base.far_foot - 0.05 + far, near_foot=base.near_foot + 0.05 + near)
    return stances.bobbing(base, clock * 0.3)


def _attacking(fighter: np.void, rest: FigurePose) -> FigurePose:
    action, age = int(fighter["action"]), int(fighter["age"])
    attack, out = TABLE[action], STRIKES[action - moves.STANDING]
    if fighter["stance"] == rules.STARTING:
        back = DRAWN_BACK.get(action) or replace(
            rest.towards(out, -0.25), far_foot=rest.far_foot, near_foot=rest.near_foot
        )
        done = (age + 1) / (attack["start_up"] + 1)
        if done < DRAWN_BACK_AT:
            return rest.towards(back, math.sin(done / DRAWN_BACK_AT * math.pi / 2))
        return back.towards(out, (done - DRAWN_BACK_AT) / (1 - DRAWN_BACK_AT))
    if fighter["stance"] == rules.STRIKING:
        return out
    return rest.towards(out, eased(1.4 * fighter["busy_for"] / attack["recovery"]))


def _floored(fighter: np.void) -> FigurePose:
    if fighter["y"] or fighter["rise"]:
        fall = stances.HEAD_HURT.towards(stances.FALLING, eased(fighter["age"] / 4))
        return fall.towards(FLOORED, eased(1 - fighter["y"] / 0.4) * (fighter["rise"] < 0))
    rising = eased(1 - fighter["busy_for"] / RISING_STEPS) if fighter["health"] else 0
    return FLOORED.towards(CROUCH, rising)
