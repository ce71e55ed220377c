"""Finding and opening games. They, formats and methods register through entry points."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any, Literal

from playalike.core.errors import InputError, Note, counted, tell, unknown
from playalike.core.game import Game

Kind = Literal["game", "format", "method", "adapter"]
_FORMS = {"file": r"\.py(:\w+)?$", "gymnasium": r"-v\d+$", "pettingzoo": r"_v\d+$"}
"""Names that say by themselves which adapter they need."""
USUAL_COPIES = 24
"""Of an environment, at once. With fewer, most of the time goes on the clones' own step."""


def names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"playalike.{kind}s").names)


def find(kind: Kind, name: str) -> Any:
    entries = entry_points(group=f"playalike.{kind}s")
    if name not in entries.names:
        raise unknown(kind, name, sorted(entries.names))
    return entries[name].load()


def find_game(game: str | Game) -> Game:
    """A game that the user named: a registered one, `FILE.py`, or `ADAPTER:NAME` for another library's."""
    if isinstance(game, Game):
        return game
    adapter, _, name = game.partition(":")
    if name and adapter in names("adapter"):
        found: Game = find("adapter", adapter)(name)
    elif game in names("game") or not (fitting := [a for a, form in _FORMS.items() if re.search(form, game)]):
        found = find("game", game)()
    else:
        found = find("adapter", fitting[0])(game)
    return found


def registered_game(name: str) -> Game:
    """For a name from a file or a request, which must never decide what code is run."""
    game: Game = find("game", name)()
    return game


def stored_game(name: str | None) -> Game | None:
    """The registered game that a file names, if any."""
    return registered_game(name) if name is not None and name in names("game") else None


def check_copies(copies: int | None) -> None:
    if copies is not None and (isinstance(copies, bool) or not isinstance(copies, int) or copies < 1):
        raise InputError(f"--copies must be a whole number, 1 or more, not {copies!r}.")


@contextmanager
def open_game(game: str | Game | None, copies: int | None) -> Iterator[Game | None]:
    """The game, limited to so many matches at once and closed afterwards. Its own limit is never raised."""
    check_copies(copies)
    if game is None:
        if copies:
            raise InputError("--copies limits the copies of a game. Name one with --game, or leave it out.")
        yield None
        return
    rules = find_game(game)
    stated, usual = rules.copies, None if rules.is_pure else USUAL_COPIES
    rules.copies = min(filter(None, (copies, stated)), default=usual)
    if rules.copies and rules.copies != stated and not rules.is_pure:
        count = counted(rules.copies, "copy", "copies")
        tell([Note("copies", f"Up to {count} of {rules.name} will run at once. --copies N changes that.")])
    try:
        yield rules
    finally:
        rules.copies = stated
        rules.close()
