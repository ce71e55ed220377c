"""Which columns of a log are places and directions.

Columns have their full names, such as `obs.pos.x` or `act.yaw`. Every vector lists the ground
plane's two axes first, and then up if it has three.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

PARTS = ("position", "velocity", "heading", "pitch", "facing", "others", "listed", "periods")


@dataclass(frozen=True)
class Angle:
    """A column whose direction, in radians, is `zero + sign * 2 * pi * value / period`.

    A heading runs from the first position axis towards the second, and a pitch from the ground
    plane towards the third. Where a user has named only the column, the period and the sign are 0
    until they are found.
    """

    column: str
    period: float
    zero: float = 0.0
    sign: int = 1


@dataclass(frozen=True)
class Geometry:
    """Where the player is, how it moves and faces, and where other things are."""

    position: tuple[str, ...] = ()
    velocity: tuple[str, ...] = ()
    heading: Angle | None = None
    pitch: Angle | None = None
    facing: tuple[str, ...] = ()
    """A direction vector, where the heading is logged as one."""
    others: tuple[tuple[str, ...], ...] = ()
    """Other things' positions among the plain observations."""
    listed: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """For each list of things, the fields of an item that are its position."""
    periods: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The period of every observation or control that wraps round."""
    absent: tuple[str, ...] = field(default=(), compare=False)
    """The parts that the user said are not there, which are never looked for."""

    def __post_init__(self) -> None:
        for name in ("position", "velocity", "facing", "absent"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "others", tuple(map(tuple, self.others)))
        object.__setattr__(self, "listed", {name: tuple(fields) for name, fields in self.listed.items()})
        object.__setattr__(self, "periods", dict(self.periods))

    @property
    def columns(self) -> set[str]:
        """Those that are a place or a direction."""
        angles = (angle.column for angle in (self.heading, self.pitch) if angle)
        return {*self.position, *self.velocity, *self.facing, *angles}.union(*self.others)

    def restrict(self, columns: Collection[str]) -> Self:
        """Without the parts that need any other column. An item's field is `obs.LIST.FIELD`."""

        def has(names: Iterable[str], prefix: str = "") -> bool:
            return all(prefix + name in columns for name in names)

        return replace(
            self,
            position=self.position if has(self.position) else (),
            velocity=self.velocity if has(self.velocity) else (),
            facing=self.facing if has(self.facing) else (),
            heading=self.heading if self.heading and self.heading.column in columns else None,
            pitch=self.pitch if self.pitch and self.pitch.column in columns else None,
            others=tuple(filter(has, self.others)),
            listed={name: fields for name, fields in self.listed.items() if has(fields, f"obs.{name}.")},
            periods={name: period for name, period in self.periods.items() if name in columns},
        )

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        angles: dict[str, Any] = {name: Angle(**data[name]) for name in ("heading", "pitch") if name in data}
        return cls(**{**data, **angles})
