"""What a match sends, set against what its game is known to send. What does not fit is named or set aside."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

from playalike.core.spec import Choice, Number, Role, Spec
from playalike.io.names import fold_name
from playalike.live.takeover.fields import check_observation, is_flat, parse_vector
from playalike.live.takeover.protocol import Fields

PATIENCE = 30
"""A number that comes as text this many times more than as a number has changed for good."""
MOST_REMEMBERED = 256


class Checker:
    """One role's fields in one match. It starts from the game's spec, and the match can outweigh that."""

    def __init__(self, role: Role, spec: Spec | None) -> None:
        fields = spec.fields(role) if spec else ()
        self._role, self._faults = role, list[str]()
        # A whole number may be one move among words.
        measures = [f.name for f in fields if isinstance(f, Number) and not (f.whole and role == "act")]
        self._credit = Counter(dict.fromkeys(measures, PATIENCE))
        self._choices = {field.name for field in fields if isinstance(field, Choice)}
        # An action comes back under the game's own names, so those are kept.
        self._spellings = {fold_name(field.name): field.name for field in fields if role != "act"}
        self._names, self._vectors = {field.name for field in fields}, set[str]()
        self._sound = set[tuple[Any, ...]]()
        self.is_settled = False
        """Whether any record with the names and types of the latest would be kept as it is."""

    def check(self, record: Fields, choices: Collection[str] = ()) -> tuple[Fields, list[str]]:
        """The record as it is to be kept, and what was wrong with it. `choices` are taken as they come."""
        form = *record, *map(type, record.values())
        if form in self._sound:
            self.is_settled = True
            return record, []
        self._faults, self.is_settled = [], True
        self._choices.update(choices)
        kept: Fields = self._part(check_observation(record), "")
        if self._faults:
            self._sound.clear()
            self.is_settled = False
        # The types at the top say nothing of what lies deeper.
        elif self.is_settled and is_flat(record) and len(self._sound) < MOST_REMEMBERED:
            self._sound.add(form)
        return kept, self._faults

    def _part(self, value: Any, name: str) -> Any:
        if name in self._choices:
            return value
        if (parsed := parse_vector(value)) is not value and len(self._vectors) < MOST_REMEMBERED:
            self._vectors.add(name)
        self.is_settled &= name not in self._vectors
        kind = type(value := parsed)
        if kind is dict or kind is list:
            prefix = f"{name}." if name else ""
            if kind is list:
                names = (
                    f"{name}[]" if type(part) is dict else f"{prefix}{at}" for at, part in enumerate(value)
                )
                return list(map(self._part, value, names))
            keys = [self._spell(prefix, key, value) for key in value]
            return {
                key: self._part(part, prefix + key) for key, part in zip(keys, value.values(), strict=True)
            }
        if kind is float and self._role == "act" and not math.isfinite(value):
            self._faults.append(f"act.{name} is {value}, so it was set aside")
            return None
        credit = self._credit[name]
        is_measure = kind is float and (self._role != "act" or not value.is_integer())
        if is_measure or (credit and kind in (int, float)):
            if credit or len(self._credit) < MOST_REMEMBERED * 8:
                self._credit[name] = min(credit + 1, PATIENCE)
                self.is_settled &= credit == PATIENCE
        elif kind is float:
            self.is_settled = False
        elif credit and value is not None:
            self._credit[name] -= 1
            self._faults.append(f"{self._role}.{name} is a number, so what came was set aside")
            return None
        return value

    def _spell(self, prefix: str, key: str, record: Fields) -> str:
        if (name := prefix + key) in self._names or not self._spellings:
            return key
        known = self._spellings.get(fold_name(name), "")
        if not known.startswith(prefix) or not known or known.removeprefix(prefix) in record:
            return key
        self._faults.append(f"{self._role}.{name} was taken for {self._role}.{known}")
        return known.removeprefix(prefix)
