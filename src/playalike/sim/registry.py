"""Games, formats and methods are found through entry points, so a user's own needs no edit here."""

import re
from importlib.metadata import entry_points
from typing import Any, Literal

from playalike.core.errors import unknown
from playalike.core.game import Game

Kind = Literal["game", "format", "method", "adapter"]
_FORMS = {"file": r"\.py(:\w+)?$", "gymnasium": r"-v\d+$", "pettingzoo": r"_v\d+$"}
"""Names that say by themselves which adapter they need."""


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
