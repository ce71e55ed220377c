"""Recorded decisions, one row each, with their spec."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.core import event_log
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.encoding.columns import encode_column
from playalike.core.encoding.list_columns import ListColumn, find_part
from playalike.core.encoding.order import ORDER, sort_rows
from playalike.core.errors import InputError, Note, listing
from playalike.core.event_log import traced
from playalike.core.spec import REWARD, ROLES, Choice, Role, Spec, Target

KINDS = ("human", "bot", "simulated", "unknown")
ROWS_AT_ONCE = 20_000
KEY_COLUMNS: dict[str, pl.DataType] = {
    "episode": pl.String(),
    "step": pl.Int64(),
    "seat": pl.Int64(),
    "player": pl.String(),
    "kind": pl.String(),
}
OPTIONAL_COLUMNS: dict[str, pl.DataType] = {
    "time": pl.Float64(),
    "round": pl.Int64(),
    "team": pl.String(),
    "by": pl.String(),
    "reward": pl.Float64(),
}


@dataclass(frozen=True, eq=False, repr=False)
class Plays:
    """A flat table in match order, with one row for each episode, step and seat.

    The table has the key columns, a column for every field of the spec, and may have `legal.NAME`
    (lists), `setup.seed`, `event_log` and the optional columns. A null control means that no input
    was recorded. A list of things is one column, `obs.NAME`, of lists of flat structs.
    """

    table: pl.DataFrame
    spec: Spec
    notes: tuple[Note, ...] = ()
    game: str | None = field(default=None, kw_only=True)
    """The game whose rules gave the observations, if any."""

    def __post_init__(self) -> None:
        needed = [*KEY_COLUMNS, *(column for role in ROLES for column in self.spec.columns(role))]
        needed += [items.column for items in self.spec.lists]
        if missing := [column for column in needed if column not in self.table.columns]:
            raise InputError(f"The table lacks the columns {listing(missing)}.")
        if empty := [column for column in KEY_COLUMNS if self.table[column].has_nulls()]:
            raise InputError(f"Every row needs a value for {listing(empty)}.")
        table, repeats = sort_rows(self.table.clone().cast(KEY_COLUMNS))  # type: ignore[arg-type]
        if repeats.any():
            episode, step, seat = table.select(ORDER).row(int(repeats.argmax()))
            raise InputError(f'Episode "{episode}" has two rows for seat {seat} at step {step}.')
        object.__setattr__(self, "table", table)

    def __len__(self) -> int:
        return self.table.height

    def __repr__(self) -> str:
        sizes = len(self), len(self.episodes), len(self.players)
        return "<Plays: {:,} decisions, {:,} episodes, {:,} players>".format(*sizes)

    @cached_property
    def players(self) -> list[str]:
        return self.table["player"].unique().sort().to_list()

    @cached_property
    def episodes(self) -> list[str]:
        return self.table["episode"].unique(maintain_order=True).to_list()

    @cached_property
    def episode_index(self) -> Ints:
        """Each row's episode, as an index into `episodes`."""
        return self.table["episode"].rle_id().to_numpy().astype(np.int64)

    @cached_property
    def player_index(self) -> Ints:
        """Each row's player, as an index into `players`."""
        return self.table["player"].rank("dense").to_numpy().astype(np.int64) - 1

    @cached_property
    def stints(self) -> tuple[Ints, Ints]:
        """Row numbers ordered by stint (one seat through one episode), and where each stint starts.

        Stint `i` is `order[bounds[i]:bounds[i + 1]]`, in the order of play.
        """
        seats = self.table["seat"].to_numpy()
        order = np.lexsort((seats, self.episode_index))
        return order, runs(self.episode_index[order], seats[order])

    def previous(self, values: NDArray[Any], missing: float) -> NDArray[Any]:
        """For each row, the value of its seat's row before, or `missing` at the start of a stint."""
        order, bounds = self.stints
        shifted = np.empty_like(values)
        shifted[order[1:]] = values[order[:-1]]
        shifted[order[bounds[:-1]]] = missing
        return shifted

    @cached_property
    def own_decisions(self) -> Bools:
        """The rows where every control was recorded and no stand-in decided."""
        # Where null is the log's word for "no target", it is a decision too.
        needed = [
            item for item in self.spec.controls if not isinstance(item, Target) or item.none is not None
        ]
        decided = pl.all_horizontal(pl.col(["step", *(f"act.{item.name}" for item in needed)]).is_not_null())
        if "by" in self.table.columns:
            decided &= pl.col("by").is_null()
        return self.table.select(decided).to_series().to_numpy()

    def filter(self, keep: pl.Expr | Bools) -> Self:
        """Some of the rows, under the same spec."""
        return replace(self, table=self.table.filter(keep))

    def batches(self, rows: int) -> Iterator[tuple[slice, Self]]:
        """Whole episodes, about `rows` rows at a time, each batch with its place in the table."""
        bounds = runs(self.episode_index)
        start = 0
        while start < len(self):
            stop = int(bounds[min(int(np.searchsorted(bounds, start + rows)), len(bounds) - 1)])
            whole = stop - start == len(self)
            yield slice(start, stop), self if whole else replace(self, table=self.table[start:stop])
            start = stop

    def array(self, role: Role, spec: Spec | None = None) -> Floats:
        """[rows, fields] in the array form, by this spec or another with the same names."""
        spec = spec or self.spec
        fields = spec.fields(role)
        codes = np.full((len(fields), len(self)), np.nan, np.float32)
        for index, item in enumerate(fields):
            name = f"{role}.{item.name}"
            column = self.table[name] if name in self.table else find_part(self.table, self.spec, name)
            if column is None:
                continue
            if isinstance(item, Target):
                codes[index] = self._list(spec, item.of).encode_targets(item, column)
            else:
                codes[index] = encode_column(item, column)
        return np.ascontiguousarray(codes.T)

    def listed(self, spec: Spec | None = None) -> Floats:
        """[rows, the lists' widths together]: what follows `array("obs")` in a whole observation."""
        spec = spec or self.spec
        packed = [self._list(spec, items.name).pack() for items in spec.lists]
        return packed[0] if len(packed) == 1 else np.hstack([np.empty((len(self), 0), np.float32), *packed])

    def _list(self, spec: Spec, name: str) -> ListColumn:
        return ListColumn.read(self.table, spec, spec.items(name))

    def rewards(self) -> Floats:
        if "reward" not in self.table.columns:
            return np.full(len(self), np.nan, np.float32)
        return encode_column(REWARD, self.table["reward"])

    def masks(self, spec: Spec | None = None) -> Bools | None:
        """[rows, mask width], or None where the log has no masks."""
        spec = spec or self.spec
        masked = [
            control
            for control in spec.controls
            if isinstance(control, Choice) and f"legal.{control.name}" in self.table.columns
        ]
        if not masked:
            return None
        masks = np.ones((len(self), spec.mask_width), bool)
        for control in masked:
            lists = self.table[f"legal.{control.name}"]
            part = masks[:, spec.mask_slices[control.name]]
            if isinstance(control, Target):
                part[:] = self._list(spec, control.of).mask_targets(control, lists)
                continue
            pairs = (
                pl.DataFrame({"value": lists}).with_row_index().filter(lists.list.len() > 0).explode("value")
            )
            rows, codes = pairs["index"].to_numpy(), encode_column(control, pairs["value"])
            known = ~np.isnan(codes)
            part[np.bincount(rows[known], minlength=len(self)) > 0] = False
            part[rows[known], codes[known].astype(int)] = True
        return masks

    def events(self) -> pl.DataFrame:
        """What the game said happened: `episode`, `step`, `id`, `kind`, `seat`, and the id of the `cause`."""
        return event_log.listed(self.table)

    def causes(self) -> pl.DataFrame:
        """Each event that has a cause, beside every event that led to it, `depth` edges back.

        Those have the columns of `events` with `cause_` in front. Their step and seat name the decision.
        """
        return traced(self.events())

    def digest(self) -> str:
        """A hash of the data, the same however the log was saved."""
        digest = hashlib.sha256(self.table.select(*KEY_COLUMNS).write_csv().encode())
        digest.update("\n".join(column for role in ROLES for column in self.spec.columns(role)).encode())
        for numbers in (*(self.array(role) for role in ROLES), self.rewards()):
            digest.update(np.nan_to_num(numbers, nan=np.inf, posinf=np.inf).tobytes())
        if self.spec.lists:
            digest.update("\n".join(items.column for items in self.spec.lists).encode())
            for _, part in self.batches(ROWS_AT_ONCE):
                digest.update(np.nan_to_num(part.listed(), nan=np.inf).tobytes())
        if (masks := self.masks()) is not None:
            digest.update(masks.tobytes())
        if "by" in self.table.columns and self.table["by"].count():
            digest.update(self.own_decisions.tobytes())
        return digest.hexdigest()
