"""What columns' names suggest: which belong to one vector, and what that vector is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from playalike.io.names import split_words as split_name
from playalike.io.names import word_set

OWN = word_set("own self me my player agent hero ego avatar pawn character spieler joueur jugador gracz")
OTHER = word_set(
    "other enemy enemies foe opponent opp rival target goal partner friend ally teammate ball monster npc "
    "boss nearest closest gegner ziel feind ennemi cible enemigo objetivo inimigo"
)
PLACE = word_set(
    "pos position positions loc location origin translation coord coords coordinates place point center "
    "centre world cell tile ort posicion posición posição posizione pozycja позиция 位置"
)
CURSOR = word_set("cursor mouse pointer touch gaze crosshair maus souris")
VELOCITY = word_set(
    "v vel velo velocity speed spd momentum geschwindigkeit vitesse velocidad velocidade 速度"
)
RELATIVE = word_set("d delta offset rel relative diff to towards")
DIRECTION = word_set("forward fwd front facing face dir direction orientation look aim heading view richtung")
ROTATION = word_set("rot rotation euler angles angle ang viewangles eye quat quaternion rotator")
HEADING = word_set(
    "yaw heading azimuth facing orientation angle ang theta phi psi rot rotation dir direction course hdg "
    "compass aim winkel richtung drehung kurs cap rumbo angulo ángulo direccion kierunek угол 角度"
)
ANGLE = HEADING | ROTATION | word_set("bearing pitch roll deg degrees rad radians")
PITCH = word_set("pitch elevation tilt neigung tangage")
ROLL = word_set("roll bank")
INPUT = word_set("stick axis input move movement steer steering turn wheel joystick")
AMOUNT = word_set(
    "acc accel acceleration angular rate force gravity normal size scale extent extents health hp stamina "
    "ammo time timer seconds score distance dist cooldown count age"
)
FORWARD = word_set("forward forwards fwd ahead w throttle accelerate gas thrust vor")
BACK = word_set("back backward backwards s reverse retreat zurück")
SIDEWAYS = word_set("left right strafe links rechts")

_LETTERS = {"x": 0, "y": 1, "z": 2, "w": 3}
_AXES = _LETTERS | {"east": 0, "north": 1, "lon": 0, "lat": 1, "col": 0, "row": 1, "cos": 0, "sin": 1}


@dataclass(frozen=True)
class VectorName:
    stem: tuple[str, ...]
    """The words that its columns' names share."""
    axes: dict[int, str]
    """The column for each of x (0), y (1) and z (2) that it has."""
    numbered: bool = False
    """Whether its parts have numbers, as any array's do, and not the names of axes."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.axes[axis] for axis in sorted(self.axes))

    @property
    def is_control(self) -> bool:
        return self.columns[0].startswith("act.")

    def says(self, hints: frozenset[str]) -> bool:
        return not hints.isdisjoint(self.stem)

    @property
    def may_be_place(self) -> bool:
        if self.says(VELOCITY | RELATIVE | AMOUNT):
            return False
        return self.says(PLACE) or not self.says(DIRECTION | ANGLE | INPUT)

    def select(self, axes: Iterable[int]) -> tuple[str, ...]:
        """The columns for a ground plane and perhaps up, or none if it lacks an axis of the plane."""
        first, second, *up = axes
        if first not in self.axes or second not in self.axes:
            return ()
        return tuple(self.axes[axis] for axis in (first, second, *up) if axis in self.axes)


@lru_cache(maxsize=65_536)
def split_words(name: str) -> tuple[str, ...]:
    return tuple(split_name(name.removeprefix("obs.").removeprefix("act.")))


def says(name: str, hints: frozenset[str]) -> bool:
    return not hints.isdisjoint(split_words(name))


def group_vectors(names: Sequence[str]) -> list[VectorName]:
    """Columns whose names differ only in an axis: `pos.x`, `ballY`, `vx`, `x_pos`, `position.0`."""
    groups: dict[tuple[int, bool, tuple[str, ...]], dict[int, str]] = defaultdict(dict)
    for name in names:
        for doubt, stem, axis in _read_axes(split_words(name)):
            groups[doubt, name.startswith("act."), stem].setdefault(axis, name)
    vectors, taken = [], set[str]()
    for (doubt, _, stem), axes in sorted(groups.items(), key=lambda group: group[0][0]):
        numbered = doubt == _NUMBERED
        if (
            0 not in axes
            or len(axes) < 2
            or (numbered and 1 not in axes)
            or not taken.isdisjoint(axes.values())
        ):
            continue
        taken.update(axes.values())
        # With more parts it is a quaternion or a plain array.
        if max(axes) <= 2:
            vectors.append(VectorName(stem, axes, numbered))
    return vectors


_APART, _JOINED, _NUMBERED = range(3)


def _read_axes(parts: tuple[str, ...]) -> Iterator[tuple[int, tuple[str, ...], int]]:
    """Each way to read a name as a stem and an axis, with how doubtful that way is."""
    for place, word in enumerate(parts):
        before, after = parts[:place], parts[place + 1 :]
        if word in _AXES:
            yield _APART, (*before, *after), _AXES[word]
        elif word.isdecimal():
            if not after and len(word) < 6:
                yield _NUMBERED, before, int(word)
        else:
            for letter, rest in ((word[-1], word[:-1]), (word[0], word[1:])):
                if letter in _LETTERS:
                    yield _JOINED, (*before, rest, *after), _LETTERS[letter]
