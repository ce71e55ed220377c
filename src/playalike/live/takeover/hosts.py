"""All the hosts of a store, and which of them has each open match."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from playalike.core.errors import InputError
from playalike.live.takeover.counts import Counters
from playalike.live.takeover.host import HostStatus, MatchHost
from playalike.live.takeover.match import Admission
from playalike.live.takeover.protocol import Open

Answer = TypeVar("Answer")


class HostLostError(InputError):
    """Its process has ended."""


class Placement(NamedTuple):
    host: MatchHost
    admission: Admission
    opening: Open
    """The latest, which a new match under the same name starts from."""


class Hosts:
    """A host in another process is a proxy here, so only its methods can be used."""

    def __init__(self) -> None:
        self.by_number: dict[int, MatchHost] = {}
        self.placements: dict[str, Placement] = {}
        """By the match's name."""
        self.past_counts: list[Counters] = []
        """Those of hosts that have ended, so that no total goes down."""

    def ask_each(self, ask: Callable[[MatchHost], Answer]) -> list[Answer]:
        answers = []
        for host in self.by_number.copy().values():
            with suppress(HostLostError):
                answers.append(ask(host))
        return answers

    def tell_rosters(self, method: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Call a method of `Roster` in every process."""
        return self.ask_each(lambda host: host.tell_roster(method.__name__, *arguments))

    def summarise(self) -> list[HostStatus]:
        return self.ask_each(lambda host: host.summarise())
