"""From a tick's dicts to a clone's frames, quickly."""

import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.model import Model
from playalike.core.arrays import Floats
from playalike.core.spec import Choice, Field
from playalike.live.takeover.protocol import Fields


class _Codes(dict[Any, float]):
    def __init__(self, choice: Choice) -> None:
        super().__init__({value: index for index, value in enumerate(choice.values)} | {None: math.nan})
        self._choice = choice

    def __missing__(self, value: Any) -> float:
        return self._choice.encode(value)


class _Encoder:
    """As `Spec.encode`, at a quarter of the cost. Numbers are left for NumPy to read."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = [(item.name, _Codes(item) if isinstance(item, Choice) else None) for item in fields]

    def __call__(self, values: Fields) -> list[Any]:
        get = values.get
        return [get(name) if codes is None else codes[get(name)] for name, codes in self._fields]


class Reader:
    def __init__(self, model: Model) -> None:
        spec, self.framing = model.spec, Framing(model.code)
        self.observed, self.done, self.afters = map(_Encoder, (spec.observations, spec.controls, spec.afters))

    def frames(self, lines: Any) -> Floats:
        framing, frames = self.framing, np.asarray(lines, np.float32)
        frames[np.isinf(frames)] = np.nan
        if framing.code.bins:
            for part in (framing.own, framing.others):
                actions = frames[:, part].reshape(-1, len(framing.code.sizes))
                frames[:, part] = framing.as_levels(actions).reshape(frames[:, part].shape)
        return frames


_readers = weakref.WeakKeyDictionary[Features, Reader]()


def reader_of(model: Model) -> Reader:
    if (reader := _readers.get(model.features)) is None:
        reader = _readers[model.features] = Reader(model)
    return reader
