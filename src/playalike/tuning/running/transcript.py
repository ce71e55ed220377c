"""Play in the array form, and the log that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats
from playalike.core.encoding.columns import decode_column
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Items, Role, Spec, Target


@dataclass
class Transcript:
    """One seat's decisions in one match."""

    seat: Seat
    steps: list[int] = field(default_factory=list)
    observations: list[Floats] = field(default_factory=list)
    actions: list[Floats] = field(default_factory=list)
    masks: list[Bools | None] = field(default_factory=list)
    afters: list[Floats] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)


def transcribe(plays: Plays, spec: Spec) -> dict[str, list[Transcript]]:
    """By episode. A log that is made of these has been rounded as the clones' own play is."""
    seen, masks = np.hstack([plays.array("obs", spec), plays.listed(spec)]), plays.masks(spec)
    actions, afters, rewards = plays.array("act", spec), plays.array("after", spec), plays.rewards()
    steps, matches = plays.table["step"].to_numpy(), dict[str, list[Transcript]]()
    for rows in np.split(plays.stints[0], plays.stints[1][1:-1]):
        first = plays.table.row(int(rows[0]), named=True)
        setup = {name: first[f"setup.{name}"] for name in spec.names("setup")}
        matches.setdefault(first["episode"], []).append(
            Transcript(
                Seat(first["player"], first["seat"], setup),
                steps[rows].tolist(),
                list(seen[rows]),
                list(actions[rows]),
                [None] * len(rows) if masks is None else list(masks[rows]),
                list(afters[rows]),
                np.nan_to_num(rewards[rows]).tolist(),
            )
        )
    return matches


def make_log(matches: dict[str, list[Transcript]], spec: Spec, kind: str = "bot") -> Plays:
    stints = [(episode, each) for episode, seats in matches.items() for each in seats if each.steps]
    labels = [
        {"episode": episode, "seat": each.seat.number, "player": each.seat.player, "kind": kind}
        for episode, each in stints
    ]
    lengths = [len(each.steps) for _, each in stints]

    def join(part: str) -> list[Any]:
        return [value for _, each in stints for value in getattr(each, part)]

    seen, actions = np.array(join("observations")), np.array(join("actions"))
    setups = np.repeat([spec.encode("setup", each.seat.setup) for _, each in stints], lengths, axis=0)
    arrays: dict[Role, Floats] = {"obs": seen, "act": actions, "after": np.array(join("afters"))}
    arrays["setup"] = setups
    columns = [
        (_name_targets(item, codes) if isinstance(item, Target) else decode_column(item, codes)).alias(name)
        for role, array in arrays.items()
        for name, item, codes in zip(spec.columns(role), spec.fields(role), array.T, strict=False)
    ]
    start = len(spec.observations)
    for items in spec.lists:
        columns.append(_list_things(items, seen[:, start : (start := start + items.width)]))
    table = pl.DataFrame(labels)[np.repeat(np.arange(len(stints)), lengths)].with_columns(
        *columns,
        *_list_legal(spec, join("masks")),
        step=pl.Series(join("steps"), dtype=pl.Int64),
        reward=pl.Series(join("rewards"), dtype=pl.Float64),
    )
    return Plays(table, spec)


def _name_slots(slots: np.ndarray, first_place: int | None) -> pl.Series:
    """The array form has no ids, so a thing goes by its slot."""
    names = pl.Series(slots + (first_place or 0)).cast(pl.Int64, strict=False).cast(pl.String)
    return names if first_place is not None else "slot " + names


def _name_targets(target: Target, codes: Floats) -> pl.Series:
    none = None if target.none is None else str(target.none)
    return _name_slots(codes - 1, target.first_place).scatter(np.flatnonzero(codes == 0), none)


def _list_things(items: Items, packed: Floats) -> pl.Series:
    slotted = packed.reshape(len(packed), items.slots, -1)
    rows, slots = np.nonzero(slotted[:, :, 0] > 0)
    fields = zip(items.fields, slotted[rows, slots, 1:].T, strict=True)
    things = pl.DataFrame([decode_column(item, codes).alias(item.name) for item, codes in fields])
    if items.id:
        things = things.with_columns(_name_slots(slots, None).alias(items.id))
    return _gather(things.to_struct(items.column), rows, len(packed))


def _list_legal(spec: Spec, masks: Sequence[Bools | None]) -> list[pl.Series]:
    if all(mask is None for mask in masks):
        return []
    flags = np.array([np.ones(spec.mask_width, bool) if mask is None else mask for mask in masks])
    columns = []
    for control in (each for each in spec.controls if isinstance(each, Choice)):
        rows, codes = np.nonzero(flags[:, spec.mask_slices[control.name]])
        name = _name_targets if isinstance(control, Target) else decode_column
        values = name(control, codes.astype(np.float32))  # type: ignore[arg-type]
        columns.append(_gather(values.alias(f"legal.{control.name}"), rows, len(flags)).list.drop_nulls())
    return columns


def _gather(values: pl.Series, rows: np.ndarray, height: int) -> pl.Series:
    """A list for each row, of the values that belong to it."""
    lists = pl.DataFrame({"row": rows, "value": values}).group_by("row", maintain_order=True).agg("value")
    every = pl.DataFrame({"row": np.arange(height)}).join(lists, "row", "left", maintain_order="left")
    return every["value"].fill_null([]).alias(values.name)
