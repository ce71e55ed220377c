"""Finds the columns that hold mouse, stick or view input, and measures aim against targets."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from playalike.clones.geometry import find_geometry, names
from playalike.clones.geometry.headings import is_absolute
from playalike.clones.geometry.tracks import Tracks, wrap
from playalike.core.arrays import Bools, Floats, Ints, only
from playalike.core.errors import InputError, listing
from playalike.core.plays import Plays
from playalike.core.schema.geometry import Angle, Geometry
from playalike.core.spec import Choice, Number, Spec
from playalike.nn.geometry import Pose, measure_aim

MOST_DEVICES, MOST_BUTTONS = 3, 8
LATE, TELEPORT = 1.75, 8.0
"""A row is late at this multiple of the usual gap, and a move is a teleport at this of a fast one."""
TARGET_WIDTH = 4
"""The nearest target's offset along each of two axes, its distance, and how many targets there are."""


@dataclass(frozen=True)
class AimEncoding:
    """With the defaults, every control is taken as it was logged."""

    absolute: dict[str, float] = field(default_factory=dict)
    """Columns that say where the hand is and not how it moved, each with its period or 0."""
    devices: list[list[str]] = field(default_factory=list)
    """The one or two columns of each mouse, stick or view."""
    units: list[float] = field(default_factory=list)
    """Each device's usual move."""
    buttons: list[str] = field(default_factory=list)
    geometry: Geometry = field(default_factory=Geometry)

    @classmethod
    def find(cls, logs: Sequence[Plays], spec: Spec, leaks: Collection[str] = ()) -> Self:
        """Finds the encoding in the first log, among the columns that all logs share and that do not leak."""
        numbers = [f"act.{control.name}" for control in spec.controls if isinstance(control, Number)]
        buttons = [c.name for c in spec.controls if isinstance(c, Choice) and c.is_button][:MOST_BUTTONS]
        if not numbers and not any(names.says(name, names.ANGLE) for name in spec.columns("obs")):
            return cls(buttons=buttons)
        shared = set.intersection(*({*log.spec.numeric_columns} for log in logs)) - {*leaks}
        geometry, tracks = find_geometry(logs[0]).restrict(shared), Tracks(logs[0], ())
        tracks.periods = dict(geometry.periods)
        view = [angle.column for angle in (geometry.heading, geometry.pitch) if angle]
        # A view that was logged as an observation is still the hand's doing.
        columns = numbers or [name for name in view if name.startswith("obs.")]
        with np.errstate(all="ignore"):
            absolute = {
                name: geometry.periods.get(name, 0.0)
                for name in columns
                if name in geometry.columns or (name in tracks.columns and _is_place(tracks, name))
            }
            devices = _pair_up(columns, view)[:MOST_DEVICES]
            units = [_usual_move(tracks, device, absolute) for device in devices]
        return cls(absolute, devices, units, buttons, geometry if devices else Geometry())

    @property
    def has_targets(self) -> bool:
        return bool(self.geometry.listed or self.geometry.others)

    @property
    def width(self) -> int:
        return len(self.absolute) + TARGET_WIDTH * self.has_targets

    @property
    def needs(self) -> list[str]:
        """The columns that `measure` must have. A list that was always empty may have none."""
        return [*self.absolute, *(sorted(self.geometry.columns) if self.has_targets else [])]

    def measure(self, plays: Plays) -> Floats:
        """[rows, width]: each absolute column's change, and then the target. It takes whole episodes."""
        measured = np.empty((len(plays), self.width), np.float32)
        for index, name in enumerate(self.absolute):
            measured[:, index] = self.change(plays, name)
        if self.has_targets:
            measured[:, -TARGET_WIDTH:] = self._nearest_target(plays.table)
        return measured

    def change(self, plays: Plays, name: str) -> Floats:
        """The change of an absolute column per tick, the short way round if it wraps."""
        values = _as_floats(plays.table[name])
        change = wrap(values - plays.previous(values, np.nan), self.absolute[name])
        change = change / _count_ticks(plays)
        if (resets := self._are_resets(plays)).any():
            # The game set the value there, so the player's own movement is interpolated.
            rows = plays.table.select(
                "episode", "seat", change=pl.Series(only(~resets, change), nan_to_null=True)
            )
            change = _as_floats(
                rows.select(pl.col("change").interpolate().over("episode", "seat")).to_series()
            )
        return np.nan_to_num(change)

    def _are_resets(self, plays: Plays) -> Bools:
        """The rows that begin a round, or that follow a respawn."""
        table, geometry = plays.table, self.geometry
        rounds = (
            table["round"].rle_id().to_numpy().astype(float) if "round" in table else np.zeros(len(table))
        )
        resets: Bools = np.abs(rounds - plays.previous(rounds, np.nan)) > 0
        # Only a body teleports. A cursor's jumps are real input.
        if geometry.heading and geometry.position and all(name in table for name in geometry.position):
            places = np.column_stack([_as_floats(table[name]) for name in geometry.position])
            leaps = np.linalg.norm(places - plays.previous(places, np.nan), axis=1) / _count_ticks(plays)
            resets |= leaps > TELEPORT * _usual_gap(plays, leaps, 0.9)
        return resets

    def _nearest_target(self, table: pl.DataFrame) -> Floats:
        """The one that is closest to where the player points. Offsets of a view are in degrees."""
        rows, places = _list_targets(table, self.geometry)
        geometry, own = self.geometry, self.geometry.position
        heading = pitch = None
        if geometry.heading or geometry.facing:
            heading = (
                _as_radians(table, geometry.heading)
                if geometry.heading
                else np.arctan2(*(_as_floats(table[name]) for name in geometry.facing[1::-1]))
            )[rows, None]
            pitch = None if geometry.pitch is None else _as_radians(table, geometry.pitch)[rows, None]
        elif len(self.devices[0]) == 2 and self.devices[0][0] in self.absolute:
            own = tuple(self.devices[0])
        position = np.column_stack([_as_floats(table[name])[rows] for name in own]) if own else 0 * places
        facing = None if heading is None else (np.cos(heading), np.sin(heading))
        pose = Pose(position, facing, pitch, np.ones((len(rows), 1)))

        def offset(part: str) -> Floats:
            return np.asarray(measure_aim(pose, places[:, None], 1.0, part)[:, 0, 0])

        across, up = offset("x"), offset("y")
        distance = np.hypot(across, up)
        if heading is not None:
            across, up = np.degrees(offset("heading")), np.degrees(offset("pitch")) * (pitch is not None)
        order = np.lexsort((np.hypot(across, up), rows))
        nearest = order[np.diff(rows[order], prepend=-1) > 0]
        found = np.full((len(table), TARGET_WIDTH), np.nan, np.float32)
        found[rows[nearest], :-1] = np.column_stack([across, up, distance])[nearest]
        found[:, -1] = np.bincount(rows, minlength=len(table))
        return found

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"geometry": self.geometry.to_json()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return replace(cls(**data), geometry=Geometry.from_json(data["geometry"]))


def _count_ticks(plays: Plays) -> Floats:
    """The ticks since each seat's previous row: 1, unless the steps or times show that rows were lost."""
    ticks = np.ones(len(plays))
    for values in (_as_floats(plays.table[name]) for name in ("step", "time") if name in plays.table):
        gaps = values - plays.previous(values, np.nan)
        ticks = np.fmax(ticks, only((ratios := gaps / _usual_gap(plays, gaps, 0.5)) > LATE, ratios))
    return ticks


def _usual_gap(plays: Plays, gaps: Floats, quantile: float) -> Floats:
    """A quantile of the gaps within each seat and episode, so that the rest of the log has no effect."""
    rows = plays.table.select("episode", "seat", gap=pl.Series(only(gaps > 0, gaps), nan_to_null=True))
    return _as_floats(rows.select(pl.col("gap").quantile(quantile).over("episode", "seat")).to_series())


def _is_place(tracks: Tracks, name: str) -> bool:
    """A stick or a pedal stays within 1 of rest, and how far it is pushed is the input."""
    return name in tracks.periods or (
        np.nanmax(np.abs(tracks.columns[name])) > 1 and is_absolute(tracks, name)
    )


def _pair_up(columns: list[str], view: list[str]) -> list[list[str]]:
    """Groups columns into devices, with the one most likely to aim first."""
    turning = [name for hints in (names.HEADING, names.PITCH) for name in columns if names.says(name, hints)]
    pairs = [view, *(list(vector.columns[:2]) for vector in names.group_vectors(columns)), turning[:2]]
    devices: list[list[str]] = []
    for device in (*(pair for pair in pairs if len(set(pair)) == 2), *([name] for name in columns)):
        if {*device} <= {*columns}.difference(*devices):
            devices.append(device)
    return sorted(devices, key=lambda device: not names.says(device[0], names.ANGLE | names.CURSOR))


def _usual_move(tracks: Tracks, device: list[str], absolute: dict[str, float]) -> float:
    known = [name for name in device if name in tracks.columns]
    moves = [tracks.change(name) if name in absolute else tracks.columns[name] for name in known]
    sizes = np.linalg.norm(np.atleast_2d(moves), axis=0)
    # Rounded, so that it does not depend on which stretches were looked at.
    return float(2 ** np.round(np.log2(np.median(sizes[sizes > 0])))) if (sizes > 0).any() else 1.0


def _as_floats(column: pl.Series) -> Floats:
    return column.cast(pl.Float64, strict=False).to_numpy()


def _as_radians(table: pl.DataFrame, angle: Angle) -> Floats:
    return angle.zero + angle.sign * math.tau * _as_floats(table[angle.column]) / angle.period


def _list_targets(table: pl.DataFrame, geometry: Geometry) -> tuple[Ints, Floats]:
    """Each thing's row, and its place. Listed things are the targets where there are any."""
    parts = []
    for name, fields in geometry.listed.items():
        column = table.get_column(f"obs.{name}", default=pl.Series([[]], dtype=pl.List(pl.Null)))
        items = pl.DataFrame({"item": column}).with_row_index().filter(pl.col("item").list.len() > 0)
        things = items.explode("item")
        if items.is_empty():
            parts.append(pl.DataFrame(schema=dict.fromkeys(("index", *fields), pl.Float64)))
        elif lacking := [field for field in fields if field not in things["item"].struct.fields]:
            raise InputError(f'The things in "obs.{name}" lack {listing(lacking)}, which say where they are.')
        else:
            parts.append(things.select("index", pl.col("item").struct.field(*fields)))
    parts = parts or [table.with_row_index().select("index", *other) for other in geometry.others]
    width = min(part.width for part in parts)
    found = np.vstack([part.cast(pl.Float64, strict=False).to_numpy()[:, :width] for part in parts])
    found = found[~np.isnan(found).any(axis=1)]
    return found[:, 0].astype(np.int64), found[:, 1:]
