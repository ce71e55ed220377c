"""From a tick's rows to a clone's frames. It is plain Python, since NumPy is slower on so few numbers."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from playalike.clones.frames import Framing
from playalike.clones.model import Model
from playalike.core.arrays import Floats
from playalike.core.encoding.targets import Candidates, encode_action, find_candidates
from playalike.core.spec import Choice, Role, Spec, Target, Values
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.recorder import JournalRow

_NOTHING: Fields = {}


class _Codes(dict[Any, float]):
    def __init__(self, choice: Choice) -> None:
        values = () if isinstance(choice, Target) else choice.values
        super().__init__({value: index for index, value in enumerate(values)} | {None: math.nan})
        self._choice = choice

    def __missing__(self, value: Any) -> float:
        return self._choice.encode(value)


class FieldEncoder:
    """As `Spec.encode`, at a quarter of the cost. Numbers are left for NumPy to read."""

    def __init__(self, spec: Spec, role: Role) -> None:
        self._spec, self._shape, fields = spec, spec.shapes[role], spec.fields(role)
        self._lists = spec.lists if role == "obs" else ()
        self._names = spec.names(role)
        self._choices = [(at, _Codes(field)) for at, field in enumerate(fields) if isinstance(field, Choice)]
        self.missing: Sequence[str] = ()
        """The names that the latest record lacked."""

    def __call__(self, record: Fields, seat: int | None = None) -> list[Any]:
        values: Values = record
        line, self.missing = list(map(values.get, self._names)), ()
        # Most records are flat, and have every name.
        if record and (None in line or self._lists):
            values, self.missing = self._shape.read(record, seat)
            line = list(map(values.get, self._names))
        for at, codes in self._choices:
            line[at] = codes[line[at]]
        for items in self._lists:
            line += self._spec.encode_list(items, values).tolist()
        return line


class Reader:
    def __init__(self, model: Model) -> None:
        self.spec, self.framing = model.spec, Framing(model.code)
        self.observed, self._done = FieldEncoder(self.spec, "obs"), FieldEncoder(self.spec, "act")
        self._afters, self._plain = FieldEncoder(self.spec, "after"), len(self.spec.observations)
        self._edges = [(control, bins.edges.tolist()) for control, bins in model.code.bins.items()]

    def make_line(
        self, fixed: list[float], row: JournalRow, last: JournalRow | None, others: list[Fields]
    ) -> list[Any]:
        """A frame as a list, with None or NaN for what is not known."""
        seen, exact = self.observed(row.observation, row.seat), self._read_own(last)
        line = fixed + seen[: self._plain] + self._find_levels(exact)
        line += self._afters((last and last.after) or _NOTHING, row.seat)
        line.append(last and last.reward)
        for action in others:
            line += self._find_levels(self._done(action))
        return line + exact + seen[self._plain :]

    def find_candidates(self, row: JournalRow) -> dict[str, Candidates]:
        if not self.spec.targets:
            return {}
        return find_candidates(self.spec, self.spec.shapes["obs"].read(row.observation, row.seat).values)

    def _read_own(self, last: JournalRow | None) -> list[Any]:
        """A target is a slot of the observation in which it was picked."""
        if last is None or not self.spec.targets:
            return self._done(last.act if last else _NOTHING)
        flat = self.spec.shapes["act"].read(last.act).values
        return list(map(float, encode_action(self.spec, flat, self.find_candidates(last))))

    def _find_levels(self, action: list[Any]) -> list[Any]:
        levels = action.copy() if self._edges else action
        for control, edges in self._edges:
            value = action[control]
            is_known = isinstance(value, int | float) and math.isfinite(value)
            levels[control] = bisect_right(edges, value) if is_known else None
        return levels


def to_frames(lines: list[list[Any]]) -> Floats:
    frames = np.array(lines, np.float32)
    frames[np.isinf(frames)] = np.nan
    return frames
