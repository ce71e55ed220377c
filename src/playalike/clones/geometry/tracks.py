"""Stretches of consecutive decisions, as columns of numbers, and the measures taken of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.clones.geometry.names import ANGLE, OWN, PLACE, VELOCITY, VectorName, group_vectors, says
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.encoding.columns import encode_column
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Number, Target

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 8_000, 600, 500_000
MOST_COLUMNS = 300
STRETCH = 100
MOST_ITEMS = 24_000
MOST_INPUTS = 48
MOST_VALUES = 10
"""Of one choice, the commonest values that count as inputs."""
FEWEST_STEPS = 20
_HINTS = OWN | PLACE | ANGLE | VELOCITY

Points: TypeAlias = NDArray[np.complex128]
"""In the ground plane, as complex numbers."""


@dataclass(frozen=True)
class Things:
    """The items of one list: each item's row, and its numeric fields."""

    rows: Ints
    fields: dict[str, Floats]


class Tracks:
    def __init__(self, plays: Plays, needed: Collection[str]) -> None:
        spec = plays.spec
        rows, self.linked = _pick_stretches(plays)
        """Whether the next row is the same seat's next decision."""
        self.periods: dict[str, float] = {}
        self._table, self._controls = plays.table[rows], spec.controls
        numeric = dict.fromkeys(spec.numeric_columns)
        plain = [name for name in spec.columns("obs") + spec.columns("act") if name in numeric]
        likeliest = sorted(plain, key=lambda name: (name not in needed, not says(name, _HINTS)))
        kept = {
            *likeliest[: MOST_COLUMNS + len(needed)],
            *(name for name in plain if name.startswith("act.")),
        }
        self.columns = {name: _to_numbers(self._table[name]) for name in plain if name in kept}
        self.lists = {
            items.name: _read_items(
                self._table[items.column],
                [field.name for field in items.fields if f"{items.column}.{field.name}" in numeric],
            )
            for items in spec.lists
        }

    def __len__(self) -> int:
        return len(self.linked)

    @cached_property
    def observations(self) -> list[str]:
        return [name for name in self.columns if name.startswith("obs.")]

    @cached_property
    def vectors(self) -> list[VectorName]:
        """The columns that their names put together."""
        return group_vectors(list(self.columns))

    def stack(self, names: Sequence[str]) -> Floats:
        return np.stack([self.columns[name] for name in names], axis=1)

    def place(self, plane: Sequence[str]) -> Points:
        return np.asarray(self.columns[plane[0]] + 1j * self.columns[plane[1]])

    def span(self, name: str) -> float:
        values = known(self.columns[name])
        return float(np.ptp(values)) if len(values) else 0.0

    def difference(self, values: NDArray[Any]) -> NDArray[Any]:
        """From each row to the next, so what the row's action did. NaN where a stretch ends."""
        change: NDArray[Any] = np.roll(values, -1, axis=0) - values
        change[~self.linked] = np.nan
        return change

    def change(self, name: str) -> Floats:
        """A column's difference, the short way round if it wraps, and without jumps such as a respawn."""
        change = self.difference(self.columns[name])
        if name in self.periods:
            change = wrap(change, self.periods[name])
        sizes = np.abs(change)
        if (moved := sizes[sizes > 0]).size:
            change[sizes > 5 * np.quantile(moved, 0.95)] = np.nan
        return change

    def movement(self, plane: Sequence[str]) -> Points:
        return np.asarray(self.change(plane[0]) + 1j * self.change(plane[1]))

    def roughness(self, name: str) -> float:
        """A usual step against the gap between any two values: 0 for a constant, about 1 for noise."""
        values = known(self.columns[name])
        gap = mean(np.abs(values - np.roll(values, len(values) // 2 + STRETCH // 2)))
        return mean(np.abs(self.change(name))) / gap if gap else 0.0

    @cached_property
    def held(self) -> dict[str, Bools]:
        """When each button was held, or each choice had a value. The keys are for their words."""
        held = {}
        for control in self._controls:
            if not isinstance(control, Choice) or isinstance(control, Target):
                continue
            codes = encode_column(control, self._table[f"act.{control.name}"])
            if control.is_button:
                held[control.name] = codes == control.index(True)
                continue
            counts = np.bincount(known(codes).astype(int), minlength=len(control.values))
            for index in np.argsort(-counts, kind="stable")[:MOST_VALUES]:
                held[f"{control.name} {control.values[index]}"] = codes == index
        return {name: flags for name, flags in held.items() if flags.any() and not flags.all()}

    @cached_property
    def _inputs(self) -> Floats:
        """An orthonormal basis for a constant and what was done on this step and the one before."""
        numbers = [f"act.{control.name}" for control in self._controls if isinstance(control, Number)]
        inputs: list[NDArray[Any]] = []
        for name in numbers[: MOST_INPUTS // 6]:
            values = self.columns[name]
            inputs += [values, np.abs(values), np.roll(self.change(name), 1)]
        inputs += list(self.held.values())
        inputs = [*inputs, *(np.roll(values, 1) for values in inputs)][: min(MOST_INPUTS, len(self) // 10)]
        design = np.stack([np.ones(len(self)), *(standardise(values) for values in inputs)], axis=1)
        sizes, directions = np.linalg.eigh(design.T @ design)
        kept = sizes > 1e-6 * sizes.max()
        return np.asarray(design @ (directions[:, kept] / np.sqrt(sizes[kept])), np.float32)

    def explained(self, values: NDArray[Any]) -> float:
        """The share of the values' square, real or complex, that a linear function of the inputs gives."""
        present = np.isfinite(values)
        parts = np.where(present, values, 0)
        parts = np.stack([parts.real, parts.imag]).astype(np.float32)
        count, total = int(np.count_nonzero(parts.any(axis=0))), float(np.square(parts).sum())
        if count < FEWEST_STEPS or not 0 < total < np.inf:
            return 0.0
        by_chance = self._inputs.shape[1] / len(self)
        return max(float(np.square(parts @ self._inputs).sum()) / total - by_chance, 0.0)

    def response(self, values: Floats) -> float:
        """How much of the values' variance the player's inputs explain."""
        return self.explained(values - mean(values))


def known(values: NDArray[Any]) -> NDArray[Any]:
    return np.extract(np.isfinite(values), values)


def mean(values: NDArray[Any]) -> float:
    """Of the known values, and 0 where there are none."""
    values = known(values)
    return float(values.mean()) if len(values) else 0.0


def standardise(values: NDArray[Any]) -> Floats:
    """With 0 for what is unknown."""
    centred = values - mean(values)
    return np.asarray(np.nan_to_num(centred / np.sqrt(mean(np.square(centred))), posinf=0, neginf=0))


def correlate(first: Floats, second: Floats) -> float:
    both = np.isfinite(first) & np.isfinite(second)
    return mean(standardise(first[both]) * standardise(second[both])) if both.sum() >= FEWEST_STEPS else 0.0


def wrap(values: Floats, period: float) -> Floats:
    """To within half a period of 0, if there is a period."""
    return np.asarray(values - period * np.round(values / period)) if period else values


def _pick_stretches(plays: Plays) -> tuple[Ints, Bools]:
    """Rows in the order of play, in stretches spread evenly over the log."""
    order, bounds = plays.stints
    width = min(len(plays.spec.observations), MOST_COLUMNS) + len(plays.spec.controls)
    wanted = int(np.clip(MOST_CELLS // width, FEWEST_ROWS, MOST_ROWS))
    places = np.arange(len(order))
    if len(order) > wanted:
        count = wanted // STRETCH
        # Steps of the golden ratio never fall in time with episodes of one length.
        offsets = np.arange(count) * 0.618034 % 1 * (len(order) // count - STRETCH)
        starts = np.arange(count) * (len(order) // count) + offsets.astype(int)
        places = (starts[:, None] + np.arange(STRETCH)).ravel()
    return order[places], (np.roll(places, -1) == places + 1) & ~np.isin(places + 1, bounds)


def _to_numbers(column: pl.Series) -> Floats:
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.abs(numbers) < 1e30, numbers, np.nan)


def _read_items(column: pl.Series, fields: Sequence[str]) -> Things:
    # Whole stretches, so that the things can be followed from step to step.
    stride = int(column.list.len().sum()) // MOST_ITEMS + 1
    table = pl.DataFrame({"item": column}).with_row_index()
    table = table.filter(pl.col("index") // STRETCH % stride == 0, pl.col("item").list.len() > 0)
    if table.is_empty():
        return Things(np.zeros(0, np.int64), {})
    table = table.explode("item")
    items = table["item"].struct.unnest()
    numbers = {name: _to_numbers(items[name]) for name in fields if name in items.columns}
    return Things(table["index"].to_numpy().astype(np.int64), numbers)
