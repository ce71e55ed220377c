"""Between a record in the shape in which it was logged and a spec's flat names."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from playalike.core.schema.nested import ABSENT, MISSING, is_collection, look_up, unflatten

_SEAT_MARK = re.compile(r"#(?:\+(\d+))?")


class FlatValues(NamedTuple):
    values: Mapping[str, Any]
    """By flat name. A list of things is as it was given."""
    missing: list[str]


class _Naming(NamedTuple):
    """One way in which a record may name the fields."""

    paths: dict[str, tuple[str, ...]]
    roots: frozenset[str]


class Shape:
    """The fields of one role. A record may be flat or nested, and a whole row or the part that has them.

    Args:
        lists: Which of the `names` are lists of things.
        held: The lists of held keys, whose buttons are among the `names`.
        optional: The names that a record may leave out.
    """

    def __init__(
        self,
        role: str,
        names: Sequence[str],
        seats: Sequence[int],
        lists: Collection[str] = (),
        held: Collection[str] = (),
        optional: Collection[str] = (),
    ) -> None:
        self._role, self._seats, self._lists, self.optional = role, seats, lists, frozenset(optional)
        self._names = frozenset(names)
        self.held = {stem: [name for name in names if name.startswith(f"{stem}.")] for stem in held}
        self._parts = [*names, *held]
        holders = {name[:end] for name in names for end, letter in enumerate(name) if letter == "."}
        self._mixed = holders & self._names - {*lists}
        """Fields that are a value in some rows, and have parts in others."""
        whole = [name for name in self._parts if not any(name in buttons for buttons in self.held.values())]
        starts = (name[: end + 1] for name in whole[:1] for end, letter in enumerate(name) if letter == ".")
        self.prefixes = [start for start in starts if all(name.startswith(start) for name in whole)]
        """What every name starts with, such as `state.`"""
        self._namings: dict[int | None, list[_Naming]] = {}

    def read(self, record: Mapping[str, Any], seat: int | None = None) -> FlatValues:
        """`seat` is the one that `#` stands for in a name."""
        if record.keys() >= self._names and (self._role in self._names or self._role not in record):
            return FlatValues(record, [])
        roots = {str(key).partition(".")[0] for key in record}
        best, most = None, -1
        for naming in self._namings.get(seat) or self._make_namings(seat):
            if not roots.isdisjoint(naming.roots):
                reading = self._read(record, naming)
                if reading.values and not reading.missing:
                    return reading
                if len(reading.values) > most:
                    best, most = reading, len(reading.values)
        return best or self._finish({}, self._parts)

    def nest(
        self, values: Mapping[str, Any], seat: int | None = None, held: Collection[str] = ()
    ) -> dict[str, Any]:
        """Flat values in the logged shape. Without a seat, `#` stays. `held` adds lists of held keys."""
        stems = [*self.held, *held]
        flat: dict[str, Any] = {}
        for name, value in values.items():
            stem = next((stem for stem in stems if name.startswith(f"{stem}.")), None)
            if stem is not None and isinstance(value, bool | None):
                flat.setdefault(stem, []).extend([name.removeprefix(f"{stem}.")] * bool(value))
            else:
                flat[name] = value
        if seat is None:
            return unflatten(flat)
        lists = {name.partition(".#")[0] for name in flat if "#" in name.split(".")[1:]}
        own = {self._with_seat(name, seat): value for name, value in flat.items()}
        others = {f"{name}.{other}": None for name in lists for other in self._seats if other != seat}
        return unflatten(others | own)

    def _make_namings(self, seat: int | None) -> list[_Naming]:
        self._namings[seat] = []
        for before, cut in [(f"{self._role}.", 0), ("", 0), *(("", len(prefix)) for prefix in self.prefixes)]:
            plain = {name: before + name[cut:] for name in self._parts}
            paths = {
                name: tuple(dict.fromkeys([path, self._with_seat(path, seat)]))
                for name, path in plain.items()
            }
            roots = frozenset(path.partition(".")[0] for each in paths.values() for path in each)
            self._namings[seat].append(_Naming(paths, roots))
        return self._namings[seat]

    def _with_seat(self, name: str, seat: int | None) -> str:
        own = self._seats.index(seat) if seat in self._seats else 0
        return _SEAT_MARK.sub(
            lambda mark: str(self._seats[(own + int(mark[1] or 0)) % len(self._seats)]), name
        )

    def _read(self, record: Mapping[str, Any], naming: _Naming) -> FlatValues:
        values, missing = {}, []
        for name, paths in naming.paths.items():
            value = look_up(record, paths[0])
            if len(paths) > 1 and (value is MISSING or value is ABSENT):
                value = look_up(record, paths[1])
            if name in self._lists and (value is MISSING or value is ABSENT):
                value = _gather_places(record, paths[0], value)
            if value is MISSING:
                missing.append(name)
            elif value is not ABSENT:
                values[name] = None if name in self._mixed and is_collection(value) else value
        return self._finish(values, missing)

    def _finish(self, values: dict[str, Any], missing: list[str]) -> FlatValues:
        for stem, buttons in self.held.items():
            keys: Any = values.get(stem)
            if is_collection(keys) and not isinstance(keys, Mapping):
                pressed = {f"{stem}.{key}" for key in keys}
                values |= {name: name in pressed for name in buttons}
            elif values:
                # A log has no list where no key is held.
                values |= {name: False for name in buttons if name not in values}
        lacking = (name for name in missing if name in self._names and name not in values)
        return FlatValues(values, [name for name in lacking if name not in self.optional])


def _gather_places(record: Mapping[str, Any], name: str, otherwise: object) -> Any:
    """A list that is given by its flat names, `foes.0.x` and so on."""
    places: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(key, str) and key.startswith(f"{name}."):
            place, _, field = key.removeprefix(f"{name}.").partition(".")
            thing = places.setdefault(place, None)
            if value is not None:
                places[place] = (thing or {}) | {field: value} if field else value
    if set(places) == set(map(str, range(len(places)))):
        return [places[str(place)] for place in range(len(places))] if places else otherwise
    return places
