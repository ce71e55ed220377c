"""A table's lists of things, and the controls that pick one of them, in the array form."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.encoding.columns import encode_column
from playalike.core.schema.lists import LEFT_OUT, first_alike, pack, rank_within
from playalike.core.schema.nested import KEY, VALUE
from playalike.core.spec import Field, Items, Spec, Target


def explode_items(column: pl.Series) -> tuple[Ints, pl.DataFrame]:
    """Each item's row, and the items as a table."""
    if not isinstance(column.dtype, pl.List) or not isinstance(column.dtype.inner, pl.Struct):
        return np.zeros(0, np.int64), pl.DataFrame()
    rows, items = _explode(column)
    return rows, items.struct.unnest()


def find_part(table: pl.DataFrame, spec: Spec, name: str) -> pl.Series | None:
    """A column such as `obs.foes.0.x`, for a spec that has a field for each place or key of a list."""
    items = next((items for items in spec.lists if name.startswith(f"{items.column}.")), None)
    if items is None:
        return None
    place, _, field = name.removeprefix(f"{items.column}.").partition(".")
    rows, things = explode_items(table[items.column])
    if (field or VALUE) not in things:
        return None
    places = things[KEY] if items.id == KEY else pl.Series(rank_within(rows))
    is_there = (spell_ids(places) == place).fill_null(False)
    values = things[field or VALUE]
    return values.clear(table.height).scatter(rows[is_there.to_numpy()], values.filter(is_there))


def spell_ids(ids: pl.Series) -> pl.Series:
    """Ids as text, so that 17, 17.0 and "17" are one id."""
    text = ids.cast(pl.String)
    return text.str.strip_suffix(".0") if ids.dtype.is_float() else text


@dataclass(frozen=True)
class ListColumn:
    """Every item of one list in a table, with its row and slot."""

    items: Items
    height: int
    rows: Ints
    table: pl.DataFrame
    codes: Floats
    slots: Ints

    @classmethod
    def read(cls, table: pl.DataFrame, spec: Spec, items: Items) -> Self:
        rows, things = explode_items(table.get_column(items.column, default=pl.Series()))
        codes = _encode(things, items.fields, "", len(rows))

        def encode_own(fields: tuple[Field, ...]) -> Floats:
            return _encode(table, fields, "obs.", table.height)

        return cls(
            items, table.height, rows, things, codes, spec.assign_slots(items, rows, codes, encode_own)
        )

    def pack(self) -> Floats:
        """[rows, the list's width]."""
        packed = pack(self.rows, self.codes, self.slots, self.height, self.items.slots)
        return packed.reshape(self.height, self.items.width)

    def encode_targets(self, target: Target, column: pl.Series) -> Floats:
        """A value that is not among its row's things counts as no target."""
        codes = np.full(self.height, np.nan if target.none is not None else 0, np.float32)
        codes[column.is_not_null().to_numpy()] = 0
        rows, found = self._find(target, np.arange(self.height), column)
        codes[rows] = first_alike(self.rows, self.codes, self.slots)[found] + 1
        return codes

    def mask_targets(self, target: Target, legal: pl.Series) -> Bools:
        """[rows, slots + 1]. A row that lists nothing allows everything."""
        rows, values = _explode(legal)
        mask = np.zeros((self.height, len(target.values)), bool)
        mask[np.bincount(rows, minlength=self.height) == 0] = True
        # A list of legal values cannot hold a null.
        mask[:, 0] |= target.none is None
        found_rows, found = self._find(target, rows, values)
        mask[found_rows, self.slots[found] + 1] = True
        mask[found_rows, first_alike(self.rows, self.codes, self.slots)[found] + 1] = True
        mask[np.bincount(rows, minlength=self.height) > np.bincount(found_rows, minlength=self.height), 0] = (
            True
        )
        return mask

    def _find(self, target: Target, rows: Ints, values: pl.Series) -> tuple[Ints, Ints]:
        """The rows whose value names an item that has a slot, and those items."""
        if target.first_place is not None:
            ids = pl.Series(rank_within(self.rows) + target.first_place)
        elif self.items.id in self.table.columns:
            ids = self.table[self.items.id]
        else:
            return rows[:0], rows[:0]
        there = pl.DataFrame({"row": self.rows, "id": spell_ids(ids)}).with_row_index("item")
        there = there.filter(self.slots != LEFT_OUT).unique(["row", "id"], keep="first")
        found = pl.DataFrame({"row": rows, "id": spell_ids(values)}).join(there, on=["row", "id"])
        return found["row"].to_numpy(), found["item"].to_numpy()


def _explode(column: pl.Series) -> tuple[Ints, pl.Series]:
    lengths = column.list.len().fill_null(0).to_numpy().astype(np.int64)
    filled = column.filter(lengths > 0)
    return np.repeat(np.arange(len(column)), lengths), filled.explode(empty_as_null=False)


def _encode(table: pl.DataFrame, fields: tuple[Field, ...], prefix: str, height: int) -> Floats:
    codes = np.full((height, len(fields)), np.nan, np.float32)
    for index, field in enumerate(fields):
        if (column := table.get_column(prefix + field.name, default=None)) is not None:
            codes[:, index] = encode_column(field, column)
    return codes
