"""Poses that any fighter takes."""

import math
from dataclasses import replace

from playalike.games.art.figure import FigurePose

BLOCK = FigurePose(-0.03 + 0.82j, 0.05 + 1.24j, 0.4, 0.4, 0.35 + 1.52j, 0.27 + 1.44j)
HEAD_HURT = FigurePose(-0.07 + 0.87j, -0.2 + 1.3j, -0.4, 0.0, 0.2 + 1.16j, -0.02 + 0.98j)
WINDED = FigurePose(-0.2 + 0.82j, 0.06 + 1.18j, 0.3, 0.4, 0.24 + 0.92j, 0.1 + 0.86j)
FALLING = FigurePose(
    -0.35 + 0.75j, -0.68 + 1.02j, -0.4, 0.3, -0.2 + 1.35j, -0.5 + 1.5j, 0.35 + 0.4j, 0.05 + 0.12j
)
FLOORED = FigurePose(
    -0.5 + 0.14j, -0.95 + 0.19j, -0.15, 0.5, -1.4 + 0.2j, -0.48 + 0.08j, 0.1 + 0.06j, 0.33 + 0.07j
)
CHEERING = FigurePose(0.92j, 1.38j, -0.25, 0.3, 0.36 + 1.9j, -0.3 + 1.92j, elbows=0.5)
_UPPER_BODY, _FEET = ("hips", "chest", "far_hand", "near_hand"), ("far_foot", "near_foot")


def shifted(pose: FigurePose, by: complex, parts: tuple[str, ...] = _UPPER_BODY + _FEET) -> FigurePose:
    return replace(pose, **{part: getattr(pose, part) + by for part in parts})


def bobbing(pose: FigurePose, turn: float) -> FigurePose:
    return shifted(pose, 0.02j * math.sin(turn) + 0.012 * math.sin(turn / 2), _UPPER_BODY)


def eased(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)
