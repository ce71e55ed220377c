"""How a boxer stands at each moment. The left fist is the far one, and leads."""

import math
from dataclasses import replace

import numpy as np

from playalike.games.art.figure import FigurePose
from playalike.games.art.stances import BLOCK, CHEERING, FALLING, FLOORED, HEAD_HURT, WINDED, bobbing, eased
from playalike.games.boxing import rules
from playalike.games.boxing.rules import BODY_BLOW, HOOK, JAB, LEFT, TABLE, UPPERCUT

GUARD = FigurePose()
TIRED = FigurePose(-0.02 + 0.83j, 0.12 + 1.23j, 0.3, 0.2, 0.46 + 1.05j, 0.3 + 0.98j)
DODGES = (
    FigurePose(-0.1 + 0.58j, 0.14 + 0.9j, -0.3, 0.3, 0.52 + 1.02j, 0.38 + 0.92j),
    FigurePose(-0.14 + 0.82j, -0.38 + 1.2j, 0.25, 0.0, -0.02 + 1.3j, -0.17 + 1.2j),
)
LIFTED = FigurePose(-0.05 + 0.93j, -0.2 + 1.37j, -0.7, 0.0, 0.26 + 1.42j, -0.12 + 0.9j, 0.25 + 0.13j)

# For each style: the body drawn back with the fist's place, then the body at full stretch with the fist's.
_PUNCHES = {
    JAB: (
        FigurePose(-0.02 + 0.87j, 0.02 + 1.31j),
        0.2 + 1.33j,
        FigurePose(0.14 + 0.87j, 0.29 + 1.3j, -0.1),
        0.93 + 1.53j,
    ),
    HOOK: (
        FigurePose(-0.07 + 0.85j, -0.12 + 1.29j, 0.25, elbows=0.9),
        -0.56 + 1.42j,
        FigurePose(0.17 + 0.86j, 0.38 + 1.27j, -0.1, elbows=0.0),
        0.9 + 1.53j,
    ),
    UPPERCUT: (
        FigurePose(-0.08 + 0.66j, 0.06 + 1.08j, -0.15),
        -0.1 + 0.55j,
        FigurePose(0.26 + 0.93j, 0.42 + 1.38j, -0.3, near_foot=-0.18 + 0.11j),
        0.92 + 1.62j,
    ),
    BODY_BLOW: (
        FigurePose(-0.09 + 0.76j, -0.02 + 1.19j, 0.15),
        -0.5 + 0.9j,
        FigurePose(0.12 + 0.7j, 0.4 + 1.04j, -0.35),
        0.98 + 1.02j,
    ),
}
DRAWN_BACK_AT = 0.65
"""The share of a wind-up that goes on drawing back. The rest is the swing."""
FALL_STEPS = 10


def pose(boxer: np.void, clock: int, has_won: bool) -> FigurePose:
    stance, age, steps = boxer["stance"], int(boxer["stance_age"]), max(int(boxer["stance_steps"]), 1)
    rest, move, blow = _at_rest(boxer, clock), TABLE[boxer["move"]], boxer["blow"]
    if stance == rules.BLOCKING:
        return BLOCK.towards(HEAD_HURT, 0.25 * max(1 - blow["age"] / 3, 0))
    if stance == rules.WINDING_UP:
        back, out = _punch(move)
        done = (age + 1) / (steps + 1)
        if done < DRAWN_BACK_AT:
            return rest.towards(back, math.sin(done / DRAWN_BACK_AT * math.pi / 2))
        return back.towards(out, ((done - DRAWN_BACK_AT) / (1 - DRAWN_BACK_AT)) ** 2)
    if stance == rules.DODGING:
        return rest.towards(DODGES[move["side"]], min((age + 1) / 2, 1))
    if stance == rules.RECOVERING:
        return (_punch(move)[1] if move["style"] else DODGES[move["side"]]).towards(rest, eased(age / steps))
    if stance == rules.STUNNED and blow["age"] == age:
        hurt = {UPPERCUT: LIFTED, BODY_BLOW: WINDED}.get(TABLE[blow["move"]]["style"], HEAD_HURT)
        # The fist is seen to arrive before its target gives way.
        return rest.towards(hurt, 0.35) if age == 0 else hurt.towards(rest, eased(age / steps))
    if stance == rules.DOWN:
        fallen = min(age / FALL_STEPS, 1) * 2
        return HEAD_HURT.towards(FALLING, fallen) if fallen < 1 else FALLING.towards(FLOORED, fallen - 1)
    return rest.towards(CHEERING, eased((clock - 14) / 6)) if has_won else rest


def _at_rest(boxer: np.void, clock: int) -> FigurePose:
    base = GUARD.towards(TIRED, eased(1.4 - boxer["stamina"] / rules.TIRED_BELOW))
    return bobbing(base, clock * 0.5)


def _punch(move: np.void) -> tuple[FigurePose, FigurePose]:
    back, cocked, out, landed = _PUNCHES[move["style"]]

    def with_fist(body: FigurePose, fist: complex, reaching: bool) -> FigurePose:
        guard = body.chest + 0.23 + 0.08j
        if move["side"] == LEFT:
            return replace(body, far_hand=fist, near_hand=guard, twist=0.0 if reaching else 0.7)
        return replace(body, far_hand=guard + 0.08, near_hand=fist, twist=1.0 if reaching else -0.2)

    return with_fist(back, cocked, False), with_fist(out, landed, True)
