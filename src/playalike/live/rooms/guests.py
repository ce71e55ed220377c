"""The people in a room, and the names under which every seat is shown."""

import hmac
import math
import random
import re
import secrets
import unicodedata
from typing import Literal

from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.live.hands import Hands
from playalike.live.takeover.fields import normalise_names

SILENCE_SECONDS = 0.3
"""A page is heard from ten times a second. After this long, the keys that it last held are not its input."""
_MOODS = ("Bold", "Calm", "Keen", "Lucky", "Merry", "Nimble", "Quiet", "Sly", "Swift", "Wily")
_ANIMALS = ("Badger", "Crane", "Fox", "Gecko", "Hare", "Heron", "Lynx", "Newt", "Otter", "Wren")
NOBODY = "(bot)"
"""The player of an empty seat, in recordings."""
LONGEST_NAME, MOST_CODE_POINTS = 60, 200
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_EMOJI_PARTS = re.compile("\u200d.|[\U0001f3fb-\U0001f3ff]")
_FORBIDDEN = {
    "Cc": "a tab, line break or other control character",
    "Zl": "a line break",
    "Zp": "a line break",
    "Cs": "half of a character",
}


class NoSeatError(InputError):
    """Its `cause` tells the page what to offer next."""

    def __init__(self, message: str, cause: Literal["gone", "closed", "unseated", "seated"]) -> None:
        super().__init__(message)
        self.cause = cause


class Guest:
    def __init__(self, name: str, seat: int, game: Game, first_token: str | None = None) -> None:
        """A browser makes up its first token, so that it has one even if no reply reaches it."""
        self.name, self.seat, self.hands = name, seat, Hands(game)
        self.heard_at, self.is_turned_out = -math.inf, False
        self._first_token = first_token
        self._tokens = [first_token] if first_token else []

    def is_heard(self, now: float) -> bool:
        return now - self.heard_at < SILENCE_SECONDS

    def holds(self, token: str) -> bool:
        return any(_is_same(token, own) for own in self._tokens)

    def joined_with(self, token: str) -> bool:
        return self._first_token is not None and _is_same(token, self._first_token)

    def new_token(self, used: str | None) -> str:
        """The one that was used lasts until the page is heard from, since the new one may never reach it."""
        self._tokens = [*([used] if used else []), secrets.token_urlsafe(24)]
        return self._tokens[-1]

    def heard(self, now: float) -> None:
        self.heard_at = now
        del self._tokens[:-1]


def _is_same(token: str, other: str) -> bool:
    return hmac.compare_digest(token.encode(errors="replace"), other.encode(errors="replace"))


def aliases(count: int, dice: random.Random) -> list[str]:
    """People and bots get names of the same kind, as a name of one's own would show who is a person."""
    animals = dice.sample(_ANIMALS * math.ceil(count / len(_ANIMALS)), count)
    return [f"{dice.choice(_MOODS)} {animal}" for animal in animals]


def check_name(typed: str) -> str:
    """The name as it will be recorded."""
    # These come along unseen when a name is pasted, and would make it another player's.
    name = _DIRECTION_MARKS.sub("", typed).strip()
    for character in name:
        if cause := _FORBIDDEN.get(unicodedata.category(character)):
            raise InputError(f"The name has {cause} (U+{ord(character):04X}). Type it without that.")
    if not any(_is_spacing(character) and not character.isspace() for character in name):
        raise InputError("The name is blank. Type one.")
    (name,) = normalise_names([name])
    # A joined emoji, or a letter with its accents, looks like one character and counts as one.
    if sum(map(_is_spacing, _EMOJI_PARTS.sub("", name))) > LONGEST_NAME:
        raise InputError(f"The name is too long. Give one of up to {LONGEST_NAME} characters.")
    if len(name) > MOST_CODE_POINTS:
        raise InputError("The name has too many emoji or accents. Give a shorter one.")
    if name == NOBODY:
        raise InputError(f'"{NOBODY}" is what recordings call an empty seat. Give another name.')
    return name


def _is_spacing(character: str) -> bool:
    return unicodedata.category(character) not in ("Mn", "Me", "Cf")
