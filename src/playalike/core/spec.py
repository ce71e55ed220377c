"""What a seat sees and what it can do.

Values have two forms. The *log form* is the log's own: `"rock"`, `True`, `0.25`. The *array form*
is one float32 per field: a choice's index among its values or the number itself, NaN if unknown.
An observation's lists of things follow its other fields, each in a fixed number of slots.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from dataclasses import field as attribute
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, listing, unknown
from playalike.core.schema.geometry import Geometry
from playalike.core.schema.lists import assign_slots, pack
from playalike.core.schema.nested import flatten_items, is_collection, parse_things
from playalike.core.schema.record_shape import Shape
from playalike.core.schema.senses import Senses

Value: TypeAlias = str | int | float | bool
Values: TypeAlias = Mapping[str, Any]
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
class Target(Choice):
    """A control that picks one of a list's things. Its array form is 0 for none, or the slot plus 1.

    The log form is the thing's id, so translating it takes the observation too.
    """

    of: str
    """The list's name."""
    none: Value | None = None
    """What the log has where nothing is picked."""
    first_place: int | None = None
    """Where the log has the thing's place in the list instead of its id: the first place, 0 or 1."""

    @classmethod
    def among(
        cls, name: str, items: "Items", none: Value | None = None, first_place: int | None = None
    ) -> Self:
        return cls(name, tuple(range(items.slots + 1)), items.name, none, first_place)

    def encode(self, value: object) -> float:
        """Unknown without the list, as another seat's target is."""
        return math.nan

    def decode(self, code: float) -> Value | None:
        return self.none if code == 0 else None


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


def to_numbers(fields: tuple[Field, ...], codes: Floats) -> Floats:
    """The array form with each choice's value in place of its index, as for coordinates on a small grid."""
    numbers = codes.astype(np.float64)
    for column, field in zip(numbers.T, fields, strict=True):
        if isinstance(field, Choice) and not isinstance(field.values[0], str):
            known = ~np.isnan(column)
            column[known] = np.array(field.values)[column[known].astype(int)]
    return numbers


def _load_field(stored: Mapping[str, Any]) -> Field:
    if "values" not in stored:
        bounded: dict[str, Any] = {**_OPEN, **stored}
        return Number(**bounded)
    return Target(**stored) if "of" in stored else Choice(**stored)


@dataclass(frozen=True)
class Items:
    """An observed list of things, of any length and order.

    Its array form is [slots, 1 + fields]: 1 and an item's fields, or 0 and NaN in an empty slot.
    Items come first, in an order that depends only on their fields.
    """

    name: str
    fields: tuple[Field, ...]
    """An item's choices and numbers, with nested parts under flat names. Never its id."""
    slots: int
    id: str | None = None
    """The name of an item's id, which is not learnt from."""

    @property
    def width(self) -> int:
        return self.slots * (1 + len(self.fields))

    @property
    def column(self) -> str:
        return f"obs.{self.name}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"fields": [_stored(field) for field in self.fields]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["name"], tuple(map(_load_field, data["fields"])), data["slots"], data["id"])


@dataclass(frozen=True)
class Sensor:
    """One of the arrays in which an engine hands its observations over."""

    name: str
    shape: tuple[int, ...]
    is_image: bool = False
    source: str = attribute(default="", compare=False)
    """The engine's own name for it, which says what it is and how it is stacked."""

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
    lists: tuple[Items, ...] = ()
    """The observations that are lists of things. `observations` has only the others."""
    held: tuple[str, ...] = attribute(default=(), compare=False)
    """Controls that were logged as a list of the keys held. Each key is a button, `NAME.KEY`."""
    optional: tuple[str, ...] = attribute(default=(), compare=False)
    """The observations' columns that some of the log's rows lack, so that a record may leave them out."""
    geometry: Geometry | None = attribute(default=None, compare=False)
    """What the user stated about places and directions or, in a clone's spec, what was found."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "most_seats", self.most_seats or len(self.seats))
        if not self.controls:
            raise InputError("A spec needs at least one control.")
        for role in ROLES:
            names = self.names(role) + [items.name for items in self.lists if role == "obs"]
            if len(set(names)) < len(names):
                raise InputError(f"Two {role} fields share a name: {listing(names)}.")

    def fields(self, role: Role) -> tuple[Field, ...]:
        by_role = {"act": self.controls, "obs": self.observations, "after": self.afters, "setup": self.setups}
        return by_role[role]

    def names(self, role: Role) -> list[str]:
        return [field.name for field in self.fields(role)]

    def columns(self, role: Role) -> list[str]:
        return [f"{role}.{name}" for name in self.names(role)]

    @property
    def numeric_columns(self) -> list[str]:
        """What could be a coordinate or an angle: observations, controls, and `obs.LIST.FIELD`."""
        groups = [("obs", self.observations), ("act", self.controls)]
        groups += [(items.column, items.fields) for items in self.lists]
        return [
            f"{prefix}.{field.name}"
            for prefix, fields in groups
            for field in fields
            if isinstance(field, Number) or (type(field) is Choice and type(field.values[0]) in (int, float))
        ]

    def with_geometry(self, geometry: Geometry | None) -> Self:
        """With as much of it as this spec has the columns for."""
        return (
            self if geometry is None else replace(self, geometry=geometry.restrict({*self.numeric_columns}))
        )

    @cached_property
    def shapes(self) -> dict[Role, Shape]:
        """For each role, what translates between its records as they were logged and its flat names."""
        lists = [items.name for items in self.lists]
        seen = [column.removeprefix("obs.") for column in self.optional]
        unpicked = [target.name for target in self.targets.values() if target.none is None]
        return {
            "obs": Shape("obs", self.names("obs") + lists, self.seats, lists=lists, optional=seen),
            "act": Shape("act", self.names("act"), self.seats, held=self.held, optional=unpicked),
            "after": Shape("after", self.names("after"), self.seats),
            "setup": Shape("setup", self.names("setup"), self.seats),
        }

    def encode(self, role: Role, values: Values | None, seat: int | None = None) -> Floats:
        """Log form, flat or as it was logged, to array form. What is absent or was never seen becomes NaN.

        `seat` is the one that `#` stands for in a name. By default it is the first.
        """
        return self.encode_flat(role, self.shapes[role].read(values, seat).values if values else {})

    def encode_flat(self, role: Role, given: Values) -> Floats:
        codes = np.array([field.encode(given.get(field.name)) for field in self.fields(role)], np.float32)
        if role != "obs" or not self.lists:
            return codes
        return np.concatenate([codes, *(self.encode_list(items, given) for items in self.lists)])

    def encode_list(self, items: Items, observation: Values) -> Floats:
        _, codes, slots = self.read_list(items, observation)
        return pack(np.zeros(len(slots), np.int64), codes, slots, 1, items.slots).ravel()

    def read_list(self, items: Items, observation: Values) -> tuple[list[dict[str, Any]], Floats, Ints]:
        """One observed list's things as flat records, their fields in the array form, and their slots."""
        given = observation.get(items.name)
        if isinstance(given, str) and (parsed := parse_things(given)) is not None:
            given = parsed
        if given is not None and not is_collection(given):
            raise InputError(f'"{items.name}" must be a list of things, not {given!r}. Give [] for none.')
        things = [] if given is None else flatten_items(given)
        codes = np.array(
            [[field.encode(thing.get(field.name)) for field in items.fields] for thing in things], np.float32
        ).reshape(len(things), len(items.fields))

        def encode_own(fields: tuple[Field, ...]) -> Floats:
            return np.array([[field.encode(observation.get(field.name)) for field in fields]], np.float32)

        return things, codes, self.assign_slots(items, np.zeros(len(things), np.int64), codes, encode_own)

    def assign_slots(
        self, items: Items, rows: Ints, codes: Floats, encode_own: Callable[[tuple[Field, ...]], Floats]
    ) -> Ints:
        """Each item's slot. `encode_own` gives other observations of each row, such as the player's place."""
        crowded = (rows[items.slots :] == rows[: -items.slots]).any()
        axes = self.axes(items) if crowded else []
        if not axes:
            return assign_slots(rows, codes, items.slots)
        own = tuple(field for field, _ in axes)
        theirs = tuple(items.fields[index] for _, index in axes)
        places = to_numbers(theirs, codes[:, [index for _, index in axes]])
        distances = np.square(places - to_numbers(own, encode_own(own))[rows]).sum(axis=1)
        return assign_slots(rows, codes, items.slots, distances)

    def axes(self, items: Items) -> list[tuple[Field, int]]:
        """For each axis, the player's coordinate and where an item has its own."""
        if self.geometry is None:
            return []
        own = dict(zip(self.columns("obs"), self.observations, strict=True))
        theirs = {field.name: index for index, field in enumerate(items.fields)}
        pairs = zip(self.geometry.position, self.geometry.listed.get(items.name, ()), strict=False)
        return [(own[column], theirs[name]) for column, name in pairs if column in own and name in theirs]

    def items(self, name: str) -> Items:
        for items in self.lists:
            if items.name == name:
                return items
        raise unknown("list", name, [items.name for items in self.lists])

    @cached_property
    def targets(self) -> dict[int, Target]:
        """The controls that pick a listed thing, by their place among the controls."""
        return {index: control for index, control in enumerate(self.controls) if isinstance(control, Target)}

    @property
    def observation_width(self) -> int:
        """The length of an observation in the array form, lists included."""
        return len(self.observations) + sum(items.width for items in self.lists)

    def decode(self, role: Role, codes: Floats) -> dict[str, Any]:
        """Array form to log form, without an observation's lists."""
        fields = self.fields(role)
        own = codes[: len(fields)] if role == "obs" else codes
        return {field.name: field.decode(code) for field, code in zip(fields, own, strict=True)}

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
            fields["sensors"] = [
                {key: value for key, value in asdict(sensor).items() if value != ""}
                for sensor in self.sensors
            ]
        if self.lists:
            fields["lists"] = [items.to_json() for items in self.lists]
        fields |= {key: list(names) for key in ("held", "optional") if (names := getattr(self, key))}
        if self.hides_actions:
            fields["hides_actions"] = True
        if self.geometry is not None:
            fields["geometry"] = self.geometry.to_json()
        return {**fields, "seats": list(self.seats), "most_seats": self.most_seats}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        def fields(role: Role) -> tuple[Field, ...]:
            return tuple(map(_load_field, data[role]))

        return cls(
            controls=fields("act"),
            observations=fields("obs"),
            afters=fields("after"),
            setups=fields("setup"),
            lists=tuple(map(Items.from_json, data.get("lists", ()))),
            held=tuple(map(str, data.get("held", ()))),
            optional=tuple(map(str, data.get("optional", ()))),
            seats=tuple(data["seats"]),
            most_seats=data["most_seats"],
            hides_actions=bool(data.get("hides_actions")),
            geometry=Geometry.from_json(data["geometry"]) if "geometry" in data else None,
            sensors=tuple(
                Sensor(**item | {"shape": tuple(item["shape"])}) for item in data.get("sensors", ())
            ),
        )
