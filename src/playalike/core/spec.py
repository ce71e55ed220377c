"""What a seat sees and what it can do.

Values have two forms. The *log form* is the log's own: `"rock"`, `True`, `0.25`. The *array form*
is one float32 per field: a choice's index among its values or the number itself, NaN if unknown.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from dataclasses import field as attribute
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, listing, unknown
from playalike.core.geometry import Geometry
from playalike.core.senses import Senses

Value: TypeAlias = str | int | float | bool
Values: TypeAlias = Mapping[str, Value | None]
Legal: TypeAlias = Mapping[str, Iterable[Value]]
Role: TypeAlias = Literal["obs", "act", "after", "setup"]

ROLES: tuple[Role, ...] = ("setup", "obs", "act", "after")
MOST_OTHER_SEATS = 7
LARGEST_NUMBER = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Choice:
    """One of a fixed list of values, all of one type. A button is a choice of off and on."""

    name: str
    values: tuple[Value, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", tuple(self.values))
        if not self.values or len(set(self.values)) < len(self.values):
            raise InputError(f'The choice "{self.name}" needs at least one value, and none twice.')
        if len({type(value) for value in self.values}) > 1:
            raise InputError(f'The values of "{self.name}" are of mixed types: {listing(self.values)}.')

    @property
    def is_button(self) -> bool:
        return len(self.values) == 2 and set(self.values) == {False, True}

    @cached_property
    def _indices(self) -> dict[object, int]:
        spelt: dict[object, int] = {str(value).casefold(): index for index, value in enumerate(self.values)}
        return {**spelt, **{value: index for index, value in enumerate(self.values)}}

    def index(self, value: object) -> int | None:
        """The value's place, also where a caller has "3" for 3 or the reverse."""
        try:
            index = self._indices.get(value)
        except TypeError:
            return None
        return self._indices.get(str(value).strip().casefold()) if index is None else index

    def encode(self, value: object) -> float:
        index = None if value is None else self.index(value)
        return math.nan if index is None else index

    def decode(self, code: float) -> Value | None:
        return None if math.isnan(code) else self.values[int(code)]


@dataclass(frozen=True)
class Number:
    """A number from `low` to `high`, a whole one if `whole`."""

    name: str
    low: float
    high: float
    whole: bool = False

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(f'The range of "{self.name}", {self.low} to {self.high}, is empty.')

    def encode(self, value: object) -> float:
        if value is None:
            return math.nan
        try:
            number = float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f'"{self.name}" must be a number, not {value!r}.') from None
        return number if abs(number) <= LARGEST_NUMBER else math.nan

    def decode(self, code: float) -> Value | None:
        if math.isnan(code):
            return None
        # The shortest decimal that gives this float32, so that a logged 0.1 comes back as 0.1.
        return round(float(code)) if self.whole else float(str(np.float32(code)))


Field: TypeAlias = Choice | Number

REWARD = Number("reward", -math.inf, math.inf)
_OPEN = {"low": -math.inf, "high": math.inf}


def _stored(field: Field) -> dict[str, Any]:
    """JSON has no infinity, so an open end of a range is left out."""
    return {key: value for key, value in asdict(field).items() if (key, value) not in _OPEN.items()}


@dataclass(frozen=True)
class Sensor:
    """One of the arrays in which an engine hands its observations over."""

    name: str
    shape: tuple[int, ...]
    is_image: bool = False

    @property
    def observations(self) -> list[str]:
        """The fields that hold its numbers, in order. An image has none."""
        return [] if self.is_image else [f"{self.name}.{place}" for place in range(math.prod(self.shape))]


@dataclass(frozen=True)
class Spec:
    """A game's named controls, and what is known before a decision, after it and all match long."""

    controls: tuple[Field, ...]
    observations: tuple[Field, ...] = ()
    afters: tuple[Field, ...] = ()
    setups: tuple[Field, ...] = ()
    seats: tuple[int, ...] = (0,)
    most_seats: int = 0
    """The most seats in one match, where that is fewer than `seats` lists."""
    sensors: tuple[Sensor, ...] = ()
    """For a recording made in Unity, in the order of its model's inputs."""
    hides_actions: bool = False
    """Whether a seat is never told what the others did, since that would show what it cannot see."""
    senses: Senses = attribute(default_factory=Senses, compare=False)
    """Only a game's own spec has them. They are not stored with its recordings."""
    geometry: Geometry | None = attribute(default=None, compare=False)
    """What the user stated about places and directions or, in a clone's spec, what was found."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "most_seats", self.most_seats or len(self.seats))
        if not self.controls:
            raise InputError("A spec needs at least one control.")
        for role in ROLES:
            names = self.names(role)
            if len(set(names)) < len(names):
                raise InputError(f"Two {role} fields share a name: {listing(names)}.")

    def fields(self, role: Role) -> tuple[Field, ...]:
        by_role = {"act": self.controls, "obs": self.observations, "after": self.afters, "setup": self.setups}
        return by_role[role]

    def names(self, role: Role) -> list[str]:
        return [field.name for field in self.fields(role)]

    def columns(self, role: Role) -> list[str]:
        return [f"{role}.{name}" for name in self.names(role)]

    def encode(self, role: Role, values: Values | None) -> Floats:
        """Log form to array form. What is absent, or is a choice never seen, becomes NaN."""
        given = values or {}
        return np.array([field.encode(given.get(field.name)) for field in self.fields(role)], np.float32)

    def decode(self, role: Role, codes: Floats) -> dict[str, Any]:
        return {field.name: field.decode(code) for field, code in zip(self.fields(role), codes, strict=True)}

    @cached_property
    def mask_slices(self) -> dict[str, slice]:
        """Each choice control's part of a mask: the array form of `legal`, one flag per value."""
        slices, start = {}, 0
        for control in self.controls:
            if isinstance(control, Choice):
                slices[control.name] = slice(start, start + len(control.values))
                start += len(control.values)
        return slices

    @property
    def mask_width(self) -> int:
        return max((part.stop for part in self.mask_slices.values()), default=0)

    def mask(self, legal: Legal) -> Bools:
        choices = {control.name: control for control in self.controls if isinstance(control, Choice)}
        mask = np.ones(self.mask_width, bool)
        for name, values in legal.items():
            if name not in choices:
                raise unknown("choice control", name, choices)
            allowed = [values] if isinstance(values, str | int | float) else list(values)
            indices = [index for index in map(choices[name].index, allowed) if index is not None]
            if not indices:
                raise InputError(
                    f'None of the legal values of "{name}" ({listing(allowed)}) is one that this '
                    f"agent knows ({listing(choices[name].values)})."
                )
            part = mask[self.mask_slices[name]]
            part[:] = False
            part[indices] = True
        return mask

    @property
    def other_seats(self) -> int:
        """How many other seats' actions a seat is told of."""
        if self.hides_actions:
            return 0
        if self.most_seats <= 2:
            return self.most_seats - 1
        return min(len(self.seats) - 1, MOST_OTHER_SEATS)

    def slot(self, own: int, other: int) -> int | None:
        """Where seat `own` finds the action of seat `other`: in seat order, itself left out."""
        if self.other_seats == 1:
            return 0
        if other not in self.seats:
            return None
        slot = self.seats.index(other) - (own in self.seats and own < other)
        return slot if slot < self.other_seats else None

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {role: [_stored(field) for field in self.fields(role)] for role in ROLES}
        if self.sensors:
            fields["sensors"] = [asdict(sensor) for sensor in self.sensors]
        if self.hides_actions:
            fields["hides_actions"] = True
        if self.geometry is not None:
            fields["geometry"] = self.geometry.to_json()
        return {**fields, "seats": list(self.seats), "most_seats": self.most_seats}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        def fields(role: Role) -> tuple[Field, ...]:
            return tuple(
                Choice(**item) if "values" in item else Number(**_OPEN | item) for item in data[role]
            )

        return cls(
            controls=fields("act"),
            observations=fields("obs"),
            afters=fields("after"),
            setups=fields("setup"),
            seats=tuple(data["seats"]),
            most_seats=data["most_seats"],
            hides_actions=bool(data.get("hides_actions")),
            geometry=Geometry.from_json(data["geometry"]) if "geometry" in data else None,
            sensors=tuple(
                Sensor(**item | {"shape": tuple(item["shape"])}) for item in data.get("sensors", ())
            ),
        )
