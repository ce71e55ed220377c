"""From a tick's dicts to a clone's frames, quickly."""

import math
import weakref
from typing import Any

import numpy as np

from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.model import Model
from playalike.core.arrays import Floats
from playalike.core.spec import Choice, Role, Spec, Target
from playalike.live.takeover.protocol import Fields


class _Codes(dict[Any, float]):
    def __init__(self, choice: Choice) -> None:
        values = () if isinstance(choice, Target) else choice.values
        super().__init__({value: index for index, value in enumerate(values)} | {None: math.nan})
        self._choice = choice

    def __missing__(self, value: Any) -> float:
        return self._choice.encode(value)


class _Encoder:
    """As `Spec.encode`, at a quarter of the cost. Numbers are left for NumPy to read."""

    def __init__(self, spec: Spec, role: Role) -> None:
        self._spec, self._shape, fields = spec, spec.shapes[role], spec.fields(role)
        self._lists = spec.lists if role == "obs" else ()
        self._fields = [(item.name, _Codes(item) if isinstance(item, Choice) else None) for item in fields]

    def __call__(self, record: Fields, seat: int | None = None) -> list[Any]:
        values = self._shape.read(record, seat).values if record else record
        get = values.get
        line = [get(name) if codes is None else codes[get(name)] for name, codes in self._fields]
        for items in self._lists:
            line += self._spec.encode_list(items, values).tolist()
        return line


class Reader:
    def __init__(self, model: Model) -> None:
        spec, self.framing = model.spec, Framing(model.code)
        self.observed, self.done, self.afters = (
            _Encoder(spec, "obs"),
            _Encoder(spec, "act"),
            _Encoder(spec, "after"),
        )

        framing = self.framing
        places = np.r_[framing.fixed, framing.seen, framing.own, framing.outcome]
        self._sources = np.empty(framing.width, np.int64)
        self._sources[places] = np.arange(len(places))
        self._sources[framing.exact] = self._sources[framing.own]

    def frames(self, lines: Any) -> Floats:
        """A line has the fixed columns, the observation, the last action and the outcome."""
        framing, frames = self.framing, np.asarray(lines, np.float32).take(self._sources, axis=1)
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
