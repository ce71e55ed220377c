"""Limits with the amounts that were found for them, and any clones that they lean on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from playalike._util.files import write_text
from playalike.bots.limits.catalogue import HABITS, LIMITS
from playalike.bots.limits.limited import limit_player
from playalike.clones.collection import Clones, load
from playalike.core.agent import Player
from playalike.core.errors import InputError, NewerFormatError, check_version, unknown
from playalike.core.game import Game

FILE, VERSION, CLONES = "limits.json", 1, "habits"
_WAY_OUT = "+fitted=DIR takes a folder that `playalike limits --fit` or `playalike improve` wrote."


@dataclass(frozen=True)
class Fitted:
    amounts: Mapping[str, float]
    clones: Clones | None = None

    @property
    def wrappers(self) -> str:
        """As they would be typed."""
        return "".join(f"+{name}={amount:g}" for name, amount in self.amounts.items())

    @property
    def people(self) -> list[Player]:
        return list(self.clones.values()) if self.clones else []

    def around(self, game: Game, player: Player, suffix: str = "") -> Player:
        return limit_player(game, player, self.amounts, suffix, self.people)

    def save(self, folder: Path, game: Game) -> None:
        """Into a folder that has been checked."""
        if self.clones is not None and HABITS in self.amounts:
            self.clones.save(folder / CLONES, overwrite=True)
        stored = {"format": VERSION, "game": game.name, "amounts": dict(self.amounts)}
        write_text(folder / FILE, json.dumps(stored, indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path, game: Game) -> Self:
        file = folder if folder.is_file() else folder / FILE
        try:
            stored = json.loads(file.read_bytes())
            check_version(file, int(stored["format"]), VERSION)
            name, given = stored["game"], dict(stored["amounts"])
        except NewerFormatError:
            raise
        except OSError as error:
            raise InputError(f"{file} cannot be read: {error.strerror}. {_WAY_OUT}") from None
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{file} holds no fitted limits. {_WAY_OUT}") from None
        if name != game.name:
            raise InputError(f"{file} was fitted to {name}, not to {game.name}.")
        if strange := [limit for limit in given if limit not in LIMITS]:
            raise unknown(f"limit, as named in {file},", strange[0], LIMITS)
        amounts = {limit: LIMITS[limit].amount(amount) for limit, amount in given.items()}
        return cls(amounts, load(file.parent / CLONES) if HABITS in amounts else None)
