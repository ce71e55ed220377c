"""How a game's values stand in the arrays of floats that an engine passes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from playalike.clones.export.signals import Signals
from playalike.core.spec import REWARD, Choice, Field, Spec
from playalike.formats.codes import codes
from playalike.nn.tracing import Array, Tensor, entries

MOST_UNPLAYED = 4096


class Wired(NamedTuple):
    """A graph, and what each place in its arrays means, by their names."""

    inputs: list[Tensor]
    outputs: dict[str, Array]
    layout: dict[str, list[dict[str, Any]]]


def is_room(size: int, needed: int) -> bool:
    """A game's discrete action may have values that were never played."""
    return needed <= size <= needed + MOST_UNPLAYED


def outcome_fields(spec: Spec) -> list[Field]:
    others = [""] if spec.other_seats == 1 else range(1, spec.other_seats + 1)
    theirs = [replace(c, name=f"other{n}.{c.name}") for n in others for c in spec.controls]
    return [*spec.afters, REWARD, *theirs]


def read(fields: Sequence[Field], numbers: Array) -> Signals:
    """To the array form. A code that is not among a choice's values is unknown."""
    plain = Signals.of(numbers)
    choices = [(column, codes(item)) for column, item in enumerate(fields) if isinstance(item, Choice)]
    if not choices:
        return plain
    columns, most = [column for column, _ in choices], max(len(own) for _, own in choices)
    table = np.array([np.pad(own, (0, most - len(own)), "edge") for _, own in choices])
    matches = numbers[:, columns].reshape(-1, len(columns), 1) == table
    both = Signals.joined(plain, Signals(matches.argmax(axis=2).astype(np.float32), matches.max(axis=2)))
    order = np.arange(len(fields))
    order[columns] = len(fields) + np.arange(len(columns))
    return both.columns(order)


def written(controls: Sequence[Field], action: Tensor) -> Array:
    """From the array form."""
    each = [action[:, [column]] for column in range(len(controls))]
    coded = (
        entries(codes(c), a) if isinstance(c, Choice) else a for c, a in zip(controls, each, strict=True)
    )
    return np.concatenate(list(coded), axis=1)


def described(item: Field, numbers: Array = None) -> dict[str, Any]:
    if isinstance(item, Choice):
        numbers = codes(item) if numbers is None else numbers
        return {"name": item.name, "values": list(item.values), "codes": numbers.tolist()}
    return {"name": item.name, "whole": item.whole} | {
        end: at for end in ("low", "high") if math.isfinite(at := getattr(item, end))
    }
