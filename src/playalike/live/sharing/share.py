"""The place that services have in common. Files are only ever written whole, so none needs a lock.

playalike-share.json                 the format's version
play/AB/PLAYER/GAME/SHARD.parquet    one player's rows of one match; PLAYER and GAME are hashes
forgotten/DAY/NOTICE.json            a player is to be forgotten by every service
"""

import json
import re
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from playalike._util.places import Place
from playalike._util.remote import MissingError, remote
from playalike.core.errors import InputError, check_version
from playalike.live.takeover.store import digest

VERSION, MARK = 1, "playalike-share.json"
_STAMP = json.dumps({"version": VERSION}).encode()
_HASH, _DAY_SECONDS = "([0-9a-f]{32})", 86_400
_SHARD = re.compile(rf"play/../{_HASH}/{_HASH}/(\d{{14}})-{_HASH}-(\d{{1,9}})-(\d{{1,9}})\.parquet")
_NOTICE = re.compile(rf"(\d{{14}})-{_HASH}-[0-9a-f]{{8}}(-relearn)?\.json")


def hash_name(name: str) -> str:
    return digest(name, 32)


def now() -> int:
    """In milliseconds, as every time in a share is."""
    return time.time_ns() // 1_000_000


@dataclass(frozen=True, order=True)
class Shard:
    """One player's rows of one match. All of this is in the file's name, so a listing says what to fetch."""

    player: str
    game: str
    opened: int
    match: str
    decisions: int
    life: int
    """How many notices to forget the player its sender had read. Any further notice voids it."""

    @property
    def path(self) -> str:
        name = f"{self.opened:014}-{self.match}-{self.decisions}-{self.life}.parquet"
        return f"{_folder(self.player)}/{self.game}/{name}"

    @classmethod
    def at(cls, path: str) -> Self | None:
        part = _SHARD.fullmatch(path)
        return part and cls(part[1], part[2], int(part[3]), part[4], int(part[5]), int(part[6]))


@dataclass(frozen=True)
class Notice:
    name: str
    time: int
    player: str
    relearn: bool

    @classmethod
    def named(cls, name: str) -> Self | None:
        part = _NOTICE.fullmatch(name)
        return part and cls(name, int(part[1]), part[2], bool(part[3]))

    @classmethod
    def about(cls, name: str, relearn: bool) -> Self:
        at, player = now(), hash_name(name)
        return cls(
            f"{at:014}-{player}-{secrets.token_hex(4)}{'-relearn' * relearn}.json", at, player, relearn
        )


class Share:
    def __init__(self, place: Place) -> None:
        self._root = remote(place)

    def check(self, may_be_new: bool) -> None:
        """A drive that is not mounted looks empty, and what was written there would never be seen."""
        mark = self._root.at(MARK)
        try:
            version = int(json.loads(mark.read())["version"])
        except MissingError:
            if may_be_new:
                return mark.write(_STAMP)
            raise InputError(f"{mark} has gone. Mount or restore the share, or name a new one.") from None
        except InputError:
            raise
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{mark} is damaged. It should hold {_STAMP.decode()}.") from None
        return check_version(f"The share {self._root}", version, VERSION)

    def shards(self, player: str, game: str | None = None) -> list[Shard]:
        """From the oldest. Only the player's own folder is listed."""
        folder = _folder(player) if game is None else f"{_folder(player)}/{game}"
        names = self._root.at(folder).files() if game is None else self._root.at(folder).names()
        return sorted(filter(None, (Shard.at(f"{folder}/{name}") for name in names)))

    def get(self, shard: Shard) -> bytes | None:
        try:
            return self._root.at(shard.path).read()
        except MissingError:
            return None

    def put(self, shard: Shard, content: bytes) -> None:
        self._root.at(shard.path).write(content)

    def remove(self, shard: Shard) -> None:
        self._root.at(shard.path).remove()

    def clear(self, player: str, life: int | None = None) -> int:
        """Remove their shards from before this life, or all. Gives the decisions that were in them."""
        void = [shard for shard in self.shards(player) if life is None or shard.life < life]
        for shard in void:
            self.remove(shard)
        return sum(shard.decisions for shard in void)

    def announce(self, notice: Notice) -> None:
        self._root.at("forgotten", _day(time.time()), notice.name).write(_STAMP)

    def notices(self, since: float) -> Iterator[Notice]:
        """Those announced from the day before, to allow for slow clocks."""
        days, first = self._root.at("forgotten"), _day(max(since - _DAY_SECONDS, 0))
        for day in days.names():
            yield from filter(None, map(Notice.named, days.at(day).names() if day >= first else ()))


def _folder(player: str) -> str:
    return f"play/{player[:2]}/{player}"


def _day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"
