"""Games, formats and methods are found through entry points, so a user's own needs no edit here."""

from importlib.metadata import entry_points
from typing import Any, Literal

from playalike.core.errors import unknown
from playalike.core.game import Game

Kind = Literal["game", "format", "method"]


def names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"playalike.{kind}s").names)


def find(kind: Kind, name: str) -> Any:
    entries = entry_points(group=f"playalike.{kind}s")
    if name not in entries.names:
        raise unknown(kind, name, sorted(entries.names))
    return entries[name].load()


def find_game(game: str | Game) -> Game:
    found: Game = game if isinstance(game, Game) else find("game", game)()
    return found
