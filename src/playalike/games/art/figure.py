"""A person seen from the side, from a few points of a pose.

A pose is in metres from the ground under the figure, with x the way that it faces and y upwards.
Elbows and knees follow from the hands and feet. Every figure has the same shapes, so poses glide.
"""

import cmath
import math
from dataclasses import dataclass, fields
from typing import Literal, Self

from playalike.games.art.colours import INK, WHITE, mixed, shaded
from playalike.shapes import Limb, Shape

UPPER_ARM, FOREARM, THIGH, SHIN = 0.31, 0.31, 0.45, 0.43
HEAD, OUTLINE = 0.15, 0.016
Face = Literal["calm", "fierce", "hurt", "out"]

# The opening of the eye, the slant of the brow, and the opening of the mouth.
_FACES: dict[Face, tuple[float, float, float]] = {
    "calm": (1.0, 0.12, 0.0),
    "fierce": (0.8, 0.3, 0.6),
    "hurt": (0.0, -0.22, 1.0),
    "out": (0.0, -0.05, 0.4),
}


@dataclass(frozen=True)
class FigurePose:
    """The near arm and leg are on the spectator's side of the body. By default it stands on guard."""

    hips: complex = 0.88j
    chest: complex = 0.07 + 1.32j
    """Between the shoulders."""
    nod: float = 0.1
    """How far the head is bent forward from the line of the spine, in radians."""
    twist: float = 0.0
    """From 0, with the far shoulder leading, to 1, with the near one."""
    far_hand: complex = 0.47 + 1.42j
    near_hand: complex = 0.27 + 1.3j
    far_foot: complex = 0.27 + 0.06j
    near_foot: complex = -0.3 + 0.06j
    elbows: float = 1.0
    """1 with the elbows hanging, 0 with them lifted towards the spectator, as in a hook."""

    def towards(self, other: Self, share: float) -> Self:
        pairs = ((getattr(self, part.name), getattr(other, part.name)) for part in fields(self))
        return type(self)(*(own + (theirs - own) * share for own, theirs in pairs))

    @property
    def upwards(self) -> complex:
        """The way that the top of the head points."""
        return cmath.rect(1, cmath.phase(self.chest - self.hips) - self.nod)

    @property
    def head(self) -> complex:
        return self.chest + 0.27 * self.upwards


@dataclass(frozen=True)
class Costume:
    skin: str
    hair: str
    shorts: str
    belt: str
    boots: str
    gloves: tuple[str, str]
    """The far one, then the near one."""
    fist: float = 0.065
    shirt: str | None = None
    trousers: bool = False
    headband: str | None = None


@dataclass(frozen=True)
class Footing:
    """Where in the picture a figure stands."""

    ground: complex
    metre: float
    facing: int
    """1 for right, -1 for left."""

    def at(self, point: complex) -> complex:
        return self.ground + self.metre * complex(point.real * self.facing, -point.imag)


_Part = tuple[complex, float, complex, float, str]
"""A limb in metres: its start and the radius there, its end and the radius there, and its colour."""


def figure(
    pose: FigurePose, costume: Costume, footing: Footing, face: Face = "calm", flash: float = 0
) -> list[Shape]:
    """From back to front. `flash` turns it white, for the moment of a blow."""
    return [shape for layer in layers(pose, costume, footing, face, flash) for shape in layer]


def layers(
    pose: FigurePose, costume: Costume, footing: Footing, face: Face = "calm", flash: float = 0
) -> tuple[list[Shape], list[Shape], list[Shape]]:
    """The far arm, the body and the near arm, so that one figure's fists can be drawn over another's body."""

    def drawn(*pieces: tuple[list[_Part], list[_Part]]) -> list[Shape]:
        shapes: list[Shape] = []
        for solids, details in pieces:
            shapes += (limb(part, OUTLINE, INK) for part in solids)
            shapes += (
                limb(part, 0, mixed(part[4], WHITE, flash) if flash else part[4]) for part in solids + details
            )
        return shapes

    def limb(part: _Part, rim: float, colour: str) -> Limb:
        start, end, metre = footing.at(part[0]), footing.at(part[2]), footing.metre
        first, last = (part[1] + rim) * metre, (part[3] + rim) * metre
        return Limb(start.real, start.imag, first, end.real, end.imag, last, colour)

    body = _leg(pose, costume, near=False), _trunk(pose, costume), _leg(pose, costume, near=True)
    return (
        drawn(*_arm(pose, costume, near=False)),
        drawn(*body, _belt(pose, costume), _head(pose, costume, face)),
        drawn(*_arm(pose, costume, near=True)),
    )


def _joint(root: complex, tip: complex, first: float, second: float, bend: float) -> complex:
    """The elbow or knee. `bend` is 1 for anticlockwise of the line from root to tip, and -1 for clockwise."""
    reach = max(abs(tip - root), 1e-6)
    along = min((first**2 - second**2 + reach**2) / (2 * reach), reach)
    aside = math.sqrt(max(first**2 - along**2, 0))
    return root + (tip - root) / reach * complex(along, aside * bend)


def _lit(colour: str, near: bool) -> str:
    return colour if near else shaded(colour, 0.16)


def _arm(pose: FigurePose, costume: Costume, near: bool) -> list[tuple[list[_Part], list[_Part]]]:
    lead = (2 * pose.twist - 1) * (1 if near else -1)
    shoulder, hand = pose.chest + 0.08 * lead + 0.02j, pose.near_hand if near else pose.far_hand
    elbow = _joint(shoulder, hand, UPPER_ARM, FOREARM, 0.35 - 1.35 * pose.elbows)
    way = (hand - elbow) / (abs(hand - elbow) or 1)
    skin, glove, fist = _lit(costume.skin, near), costume.gloves[near], costume.fist
    sleeve = _lit(costume.shirt, near) if costume.shirt else skin
    wrist, shine = hand - way * fist * 1.15, hand + fist * (0.15 + 0.42j)
    arm = [(elbow, 0.062, wrist, 0.046, skin), (shoulder, 0.092, elbow, 0.064, sleeve)]
    cuff = (wrist - way * 0.02, 0.056, wrist + way * 0.02, 0.06, _lit(WHITE, near))
    mitt = (hand - way * fist * 0.25, fist * 0.85, hand + way * fist * 0.12, fist, glove)
    gleam = (shine - fist * 0.2, fist * 0.2, shine + fist * 0.15, fist * 0.2, mixed(glove, WHITE, 0.45))
    return [(arm, []), ([cuff], []), ([mitt], [gleam])]


def _leg(pose: FigurePose, costume: Costume, near: bool) -> tuple[list[_Part], list[_Part]]:
    hip, foot = pose.hips - 0.04j + (-0.02 if near else 0.03), pose.near_foot if near else pose.far_foot
    knee = _joint(hip, foot, THIGH, SHIN, 1)
    shin = (foot - knee) / (abs(foot - knee) or 1)
    # A foot lies flat on the ground, and is square to the shin in the air.
    toes = foot + 0.14 * (1 + (shin * 1j - 1) * min(max(foot.imag - 0.06, 0) * 4, 1))
    shorts, boots = _lit(costume.shorts, near), _lit(costume.boots, near)
    leg = shorts if costume.trousers else _lit(costume.skin, near)
    return [
        (hip, 0.115, knee, 0.078, leg),
        (knee, 0.078, foot, 0.066 if costume.trousers else 0.048, leg),
        (foot - shin * (0.02 if costume.trousers else 0.17), 0.062, foot, 0.056, boots),
        (foot, 0.056, toes - 0.01j, 0.044, boots),
        (hip, 0.135, hip + (knee - hip) * 0.55, 0.112, shorts),
    ], []


def _trunk(pose: FigurePose, costume: Costume) -> tuple[list[_Part], list[_Part]]:
    spine = pose.chest - pose.hips
    front, cloth = spine / abs(spine) * -1j, costume.shirt or costume.skin
    ribs, waist = pose.chest - spine * 0.14, pose.hips + spine * 0.12
    solids = [
        (pose.chest, 0.075, pose.head, 0.065, shaded(costume.skin, 0.12)),
        (ribs, 0.19, waist, 0.13, cloth),
    ]
    return solids, [(ribs + front * 0.08, 0.085, waist + front * 0.07, 0.035, mixed(cloth, WHITE, 0.16))]


def _belt(pose: FigurePose, costume: Costume) -> tuple[list[_Part], list[_Part]]:
    spine = pose.chest - pose.hips
    middle, across = pose.hips + spine * 0.15, spine / abs(spine) * 0.11j
    return [(middle - across, 0.042, middle + across, 0.042, costume.belt)], []


def _head(pose: FigurePose, costume: Costume, face: Face) -> tuple[list[_Part], list[_Part]]:
    def part(start: complex, radius: float, end: complex, end_radius: float, colour: str) -> _Part:
        """In radii of the head, from its middle."""
        first, last = (pose.head + point * HEAD * pose.upwards * -1j for point in (start, end))
        return first, radius * HEAD, last, end_radius * HEAD, colour

    (eye, slant, mouth), skin = _FACES[face], costume.skin
    solids = [
        part(-0.22 + 0.22j, 0.92, 0.2 + 0.55j, 0.68, costume.hair),
        part(0.14 - 0.08j, 0.78, 0.36 - 0.5j, 0.52, skin),
        part(0.8 + 0.0j, 0.12, 0.98 - 0.22j, 0.14, skin),
    ]
    band = costume.headband
    return solids, [
        part(-0.95 + 0.4j, 0.15, 0.8 + 0.58j, 0.15, band)
        if band
        else part(-0.3 + 0.6j, 0.3, 0.6 + 0.72j, 0.2, costume.hair),
        part(-0.28 - 0.05j, 0.2, -0.24 - 0.2j, 0.14, shaded(skin, 0.18)),
        part(0.44 + 0.08j, 0.05 + 0.1 * eye, 0.62 + 0.08j, 0.05 + 0.1 * eye, WHITE if eye else INK),
        part(0.63 + 0.08j, 0.1 * eye, 0.63 + 0.08j, 0.1 * eye, INK),
        part(0.32 + (0.28 + slant / 3) * 1j, 0.05, 0.8 + (0.28 - slant / 3) * 1j, 0.07, INK),
        part(0.5 - 0.56j, 0.035 + 0.06 * mouth, 0.74 - 0.54j, 0.035 + 0.11 * mouth, shaded("#7a1f24")),
    ]
