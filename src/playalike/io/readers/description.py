"""What our own files say about their table: its spec and its game, under a version."""

import json
from dataclasses import replace
from typing import Any

from playalike.core.errors import Note, check_version
from playalike.core.spec import Spec
from playalike.io.sheet import Sheet

VERSION = 2


def dump_description(spec: Spec | None, game: str | None) -> str:
    """One line of JSON."""
    return json.dumps({"version": VERSION, "spec": spec and spec.to_json(), "game": game})


def parse_spec(stored: Any) -> Spec:
    """Parse a stored spec and check it at once, since anyone may have edited the file."""
    spec = Spec.from_json(stored)
    hash(spec)  # A list may stand where a name or a number should.
    return replace(spec, seats=tuple(map(int, spec.seats)), most_seats=int(spec.most_seats))


def check_not_newer(name: object, stored: str | bytes | None) -> None:
    """A damaged description passes, since the table can do without it."""
    try:
        version = int(json.loads(stored or "")["version"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return
    check_version(name, version, VERSION)


def apply_description(sheet: Sheet, stored: str | bytes) -> Sheet:
    check_not_newer(sheet.name, stored)
    try:
        parsed = json.loads(stored)
        if not (isinstance(parsed["version"], int) and isinstance(parsed["game"], str | None)):
            raise TypeError
        spec = None if parsed["spec"] is None else parse_spec(parsed["spec"])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        message = f"The spec stored in {sheet.name} is damaged, so it is inferred from the values."
        return replace(sheet, notes=[*sheet.notes, Note("damaged-spec", message)])
    return replace(sheet, spec=spec, game=parsed["game"], is_recording=bool(spec and spec.sensors))
