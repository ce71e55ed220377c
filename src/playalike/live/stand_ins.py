"""Stand-ins for a game that is written in Python: in its own process, or from a service."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from playalike.core.errors import InputError
from playalike.live.client import LocalConnection, RemoteConnection
from playalike.live.takeover.presence import DEADLINE, STEADY, Entry, Seats

if TYPE_CHECKING:
    from playalike.clones.collection import Clones

_HOST_AND_PORT = re.compile(r"(\[[\da-f:]+\]|[\w.-]{2,}):\d+/?")


class StandIns:
    """Records matches, learns each player's clone as they play, and plays the seats of those who drop out.

    Args:
        where: A folder to keep everything in, or the address of `playalike serve`, as in "ws://127.0.0.1:8765".
        token: The service's, if it has one.
        timeout: How long a tick waits for the service, in seconds.
        clones: With a folder: clones made beforehand, which are used as they are for their players.
        share: With a folder: an fsspec URL or a path, through which it shares its players with other stores.
    """

    def __init__(
        self,
        where: str | PathLike[str],
        *,
        token: str | None = None,
        timeout: float = 0.1,
        clones: "Clones | str | PathLike[str] | None" = None,
        share: str | PathLike[str] | None = None,
    ) -> None:
        self._address, self._token, self._timeout, self._manager = str(where), token, timeout, None
        self._matches: set[StandInMatch] = set()
        if isinstance(where, str) and _HOST_AND_PORT.fullmatch(where):
            raise InputError(f'"{where}" looks like an address. For a service, write "ws://{where}".')
        if not self._address.startswith(("ws://", "wss://", "http://", "https://")):
            from playalike.clones.collection import load
            from playalike.live.manager import MatchManager

            self._manager = MatchManager(
                Path(where), load(clones) if isinstance(clones, str | PathLike) else clones, share=share
            )
        elif clones is not None:
            raise InputError("A service has its own clones: start it with playalike serve --clones DIR.")
        elif share is not None:
            raise InputError("A service has its own share: start it with playalike serve --share URL.")

    def match(
        self,
        game: str,
        players: Sequence[object],
        *,
        name: object = None,
        setup: Mapping[str, Any] | None = None,
        kinds: Sequence[str] | None = None,
        spec: Mapping[str, Any] | None = None,
        deadline: float = DEADLINE,
        steady: float = STEADY,
    ) -> "StandInMatch":
        """Open a match, with a player for each seat.

        Args:
            deadline: The seconds without input after which a seat is taken over. Until then its last action
                is repeated. In a game that waits for its players, wait as long as you like and give 0.
            steady: The seconds of input after which it is handed back; in such a game, 0 too.
        """
        if isinstance(players, str):
            raise InputError(f'Give the players as a list with a name for each seat, as in ["{players}"].')
        seats = Seats(len(players), deadline, steady)
        opening = {"type": "open", "match": str(uuid4() if name is None else name), "game": game}
        opening |= {"players": list(map(str, players)), "setup": setup, "kinds": kinds, "spec": spec}  # type: ignore[dict-item]
        connection = (
            LocalConnection(self._manager, opening)
            if self._manager
            else RemoteConnection(self._address, opening, self._token, self._timeout)
        )
        self._matches = {match for match in self._matches if match.is_open}
        self._matches.add(match := StandInMatch(opening["match"], connection, seats))
        return match

    def close(self) -> None:
        """Close any match that is still open."""
        try:
            for match in self._matches:
                match.close()
        finally:
            if self._manager is not None:
                self._manager.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class StandInMatch:
    def __init__(self, name: str, connection: LocalConnection | RemoteConnection, seats: Seats) -> None:
        self.name, self.is_open, self._connection, self._seats, self._step = name, True, connection, seats, 0
        self.has_more = False
        """Once it is closed: whether `playalike tune` wants another match."""
        self._late: int | None = None
        """The step since which no reply has come in time."""

    def tick(
        self, seats: Sequence[Entry], *, time: float | None = None, round: int | None = None
    ) -> list[dict[str, Any] | None]:
        """Gives each seat's `action`, and `by`: None for the person's own, or what stood in.

        Args:
            seats: For each, None if it has nothing to decide; or its `observation`, the person's `action` if
                one came, and any of `legal`, and the `after` and `reward` of its previous decision.
            time: Seconds into the match. Deadlines go by it, or else by the clock.
            round: Clones are refreshed whenever it changes.
        """
        if not self.is_open:
            raise InputError(f'The match "{self.name}" is closed.')
        asked = self._seats.asked(seats, monotonic() if time is None else time)
        tick = {
            "type": "tick",
            "match": self.name,
            "step": self._step,
            "seats": asked,
            "time": time,
            "round": round,
            "late": self._late,
        }
        self._step += 1
        if (replies := self._connection.tick(tick)) is not None:
            self._late = None
        elif self._late is None:
            self._late = self._step - 1
        return self._seats.answered(asked, replies)

    def close(self, seats: Sequence[Entry] | None = None) -> None:
        """Returns once the match is safely on disk. `seats` may give the last step's `after` and `reward`."""
        if self.is_open:
            reply = self._connection.close(
                {"type": "close", "match": self.name, "seats": seats, "late": self._late}
            )
            self.is_open, self.has_more = False, reply.get("more", False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
