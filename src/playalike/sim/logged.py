"""What a log itself holds of a game's observations, outcomes and rewards."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats
from playalike.core.encoding.columns import decode_column, dtype_of, encode_column
from playalike.core.plays import Plays
from playalike.core.spec import REWARD, Choice, Field, Role, Spec
from playalike.sim.field_names import find_mask_fields, match_fields
from playalike.sim.recording import decode_masks

_ROLES: tuple[Role, ...] = ("obs", "after")


def find_differing(logged: Floats, replayed: Floats) -> Bools:
    """Which observations are further apart than a log's rounding explains. An unknown one never is."""
    apart: Bools = np.abs(logged - replayed) > 1e-3 * (1 + np.abs(logged))
    return apart


class Logged:
    """Columns under the game's names and in the array form, with the log's rows in order."""

    def __init__(self, spec: Spec, plays: Plays) -> None:
        self._spec, self._table = spec, plays.table
        self._fields = {f"{role}.{field.name}": field for role in _ROLES for field in spec.fields(role)}
        self._fields["reward"] = REWARD
        self._controls = match_fields("act", plays.spec, spec)
        self.mask_columns = [f"obs.{name}" for name in find_mask_fields(plays.spec, spec)]
        self._codes: dict[str, Floats] = {}
        self.sources: dict[str, str] = {}
        """For each of the game's columns that the log has, the log's name for it."""
        for own, column in self._pair_columns(plays):
            codes = encode_column(self._fields[column], plays.table[own])
            # Values that the game does not have are those of something else with the same name.
            if plays.table[own].count() <= 2 * np.count_nonzero(~np.isnan(codes)):
                self._codes[column], self.sources[column] = codes, own

    @property
    def missing(self) -> list[str]:
        """The game's observations that the log lacks."""
        return [column for column in self._spec.columns("obs") if column not in self._codes]

    @property
    def has_observations(self) -> bool:
        return bool(self._spec.observations) and not self.missing

    @property
    def has_rewards(self) -> bool:
        return "reward" in self._codes and not np.isnan(self._codes["reward"]).all()

    def find_differences(self, rows: slice, replayed: pl.DataFrame) -> dict[str, int]:
        """The columns in which a replay of these rows is not the log, each with the first such row."""
        found = {}
        for column, codes in self._codes.items():
            if (
                wrong := find_differing(codes[rows], encode_column(self._fields[column], replayed[column]))
            ).any():
                found[column] = int(wrong.argmax())
        return found

    def decode(self, column: str) -> pl.Series:
        """With the types and the rounding of the game's own play, or a judge would tell the two apart."""
        codes = self._codes.get(column, np.full(self._table.height, np.nan, np.float32))
        values = decode_column(self._fields[column], codes).alias(column)
        return values.cast(pl.Float64) if column == "reward" else values

    def decode_all(self) -> Iterator[pl.Series]:
        """All that a replay would add to the inputs. What the log does not hold is null."""
        yield from (self.decode(column) for column in self._fields if column != "reward" or self.has_rewards)
        if self.mask_columns and not any(name.startswith("legal.") for name in self._table.columns):
            masks = (
                self._table.select(pl.col(self.mask_columns).cast(pl.Float32, strict=False)).to_numpy() != 0
            )
            yield from (lists.alias(name) for name, lists in decode_masks(self._spec, masks).items())
        controls = {control.name: control for control in self._spec.controls}
        for own, name in self._controls.items():
            if f"legal.{own}" in self._table:
                yield from _translate_legal(controls[name], self._table[f"legal.{own}"])

    def _pair_columns(self, plays: Plays) -> Iterator[tuple[str, str]]:
        for role in _ROLES:
            for own, name in match_fields(role, plays.spec, self._spec).items():
                yield f"{role}.{own}", f"{role}.{name}"
        if "reward" in plays.table:
            yield "reward", "reward"


def _translate_legal(control: Field, lists: pl.Series) -> Iterator[pl.Series]:
    if isinstance(control, Choice):
        values = lists.explode().drop_nulls().unique()
        theirs = decode_column(control, encode_column(control, values))
        each = pl.element().replace_strict(values, theirs, default=None, return_dtype=dtype_of(control))
        yield lists.list.eval(each).list.drop_nulls().alias(f"legal.{control.name}")
