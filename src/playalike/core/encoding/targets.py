"""Translates a target control between the ids of one observation's things and their slots."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.schema.lists import LEFT_OUT, first_alike
from playalike.core.schema.nested import flatten
from playalike.core.spec import Legal, Spec, Target, Value, Values


class Candidates:
    """The things that a target control can pick in one observation."""

    def __init__(self, spec: Spec, target: Target, observation: Values) -> None:
        items = spec.items(target.of)
        things, codes, slots = spec.read_list(items, observation)
        if target.first_place is None:
            ids = [thing.get(items.id or "") for thing in things]
        else:
            ids = [target.first_place + place for place in range(len(things))]
        alike = first_alike(np.zeros(len(things), np.int64), codes, slots)
        self._target = target
        self._ids: list[Any] = [target.none] * len(target.values)
        self._codes: dict[str, tuple[int, int]] = {}
        for id_, slot, first in zip(ids, slots.tolist(), alike.tolist(), strict=True):
            if slot != LEFT_OUT and id_ is not None:
                self._ids[slot + 1] = id_
                self._codes.setdefault(_spell(id_), (slot + 1, first + 1))

    def encode(self, value: object, *, exact: bool = False) -> float:
        """Things that differ only in id get the first one's code, unless `exact`."""
        if value is None and self._target.none is not None:
            return math.nan
        return self._codes.get(_spell(value), (0, 0))[0 if exact else 1]

    def decode(self, code: float) -> Value | None:
        return None if math.isnan(code) else self._ids[int(code)]

    def encode_legal(self, values: Iterable[Value | None] | Value) -> Sequence[int]:
        allowed = [values] if isinstance(values, str | int | float) else values
        return [0 if value is None else int(self.encode(value, exact=True)) for value in allowed]

    def name_chances(self, shares: Floats) -> dict[Any, float]:
        """An empty slot's share goes to "no target"."""
        named = dict.fromkeys(self._ids, 0.0)
        for id_, share in zip(self._ids, shares.tolist(), strict=True):
            named[id_] += share
        return named


def find_candidates(spec: Spec, observation: Values) -> dict[str, Candidates]:
    """For each target control. The observation has flat names."""
    return {target.name: Candidates(spec, target, observation) for target in spec.targets.values()}


def encode_action(
    spec: Spec, action: Values, candidates: Mapping[str, Candidates], *, exact: bool = False
) -> Floats:
    codes = spec.encode_flat("act", action)
    for index, target in spec.targets.items():
        codes[index] = candidates[target.name].encode(action.get(target.name), exact=exact)
    return codes


def decode_action(spec: Spec, codes: Floats, candidates: Mapping[str, Candidates]) -> dict[str, Any]:
    action = spec.decode("act", codes)
    for index, target in spec.targets.items():
        action[target.name] = candidates[target.name].decode(codes[index])
    return action


def name_legal(spec: Spec, legal: Mapping[str, Any]) -> dict[str, Any]:
    """By the controls' flat names. It may be nested as an action is, and leave out what they start with."""
    flat, prefixes = flatten(legal, lambda part: isinstance(part, list)), ("", *spec.shapes["act"].prefixes)
    named = {prefix + name: values for prefix in prefixes for name, values in flat.items()}
    return {name: values for name, values in named.items() if name in spec.mask_slices}


def mask_legal(spec: Spec, legal: Legal, candidates: Mapping[str, Candidates]) -> Bools:
    return spec.mask(
        {
            name: candidates[name].encode_legal(values) if name in candidates else values
            for name, values in legal.items()
            if values is not None
        }
    )


def _spell(id_: object) -> str:
    return str(id_).removesuffix(".0") if isinstance(id_, float | np.floating) else str(id_)
