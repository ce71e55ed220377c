"""Who fills a seat: the person, or a stand-in. The clients in other languages do the same."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from playalike.core.errors import InputError, counted
from playalike.core.schema.nested import ABSENT, MISSING, look_up

DEADLINE, STEADY = 0.5, 1.0
LONGEST_WAIT, CALM_SECONDS = 8, 10.0
REPEAT = "repeat"
Entry = Mapping[str, Any] | None


class Presence:
    """A seat is lost after `deadline` seconds with no input, and won back by `steady` with no such gap.

    Each time that it is lost again soon, the wait doubles, so a flapping line cannot make the seat jitter.
    """

    def __init__(self, deadline: float, steady: float) -> None:
        self._deadline, self._steady, self._wait = deadline, steady, steady
        self._heard_at, self._returned_at = math.inf, -math.inf
        self._steady_since: float | None = None
        self.is_away = False

    def rest(self) -> None:
        """The seat has nothing to decide. Its deadline starts when it next has."""
        self._heard_at = math.inf

    def note(self, has_input: bool, now: float) -> None:
        self._heard_at = min(self._heard_at, now)
        if has_input:
            self._heard_at = now
            self._steady_since = now if self._steady_since is None else self._steady_since
            if self.is_away and now - self._steady_since >= self._wait:
                self.is_away, self._returned_at = False, now
        elif now - self._heard_at >= self._deadline:
            if not self.is_away:
                is_flapping = now - self._returned_at < CALM_SECONDS
                self._wait = min(2 * self._wait, LONGEST_WAIT * self._steady) if is_flapping else self._steady
            self.is_away, self._steady_since = True, None


class Seats:
    """Turns what a game has for its seats into a tick, and the reply into an action for each."""

    def __init__(self, count: int, deadline: float = DEADLINE, steady: float = STEADY) -> None:
        if not (deadline >= 0 and steady >= 0):
            raise InputError("deadline and steady are in seconds, and cannot be below 0.")
        self._presences = [Presence(deadline, steady) for _ in range(count)]
        self._last: list[Any] = [None] * count

    def asked(self, seats: Sequence[Entry], now: float) -> list[Entry]:
        if len(seats) != len(self._last):
            raise InputError(f"The match has {counted(len(self._last), 'seat')}, not {len(seats)}.")
        return [self._entry(number, seat, now) for number, seat in enumerate(seats)]

    def answered(
        self, asked: Sequence[Entry], replies: Sequence[Entry] | None
    ) -> list[dict[str, Any] | None]:
        """With no replies, as when the service cannot be reached, an empty seat repeats its last action."""
        decisions: list[dict[str, Any] | None] = [None] * len(asked)
        for number, seat in enumerate(asked):
            if seat is not None and "observation" in seat:
                silent = {"action": self._last[number], "by": REPEAT}
                decided = seat if seat.get("action") else (replies and replies[number]) or silent
                decisions[number] = {"action": decided["action"], "by": decided.get("by")}
                self._last[number] = decided["action"] and dict(decided["action"])
        return decisions

    def _entry(self, number: int, seat: Entry, now: float) -> Entry:
        # What is malformed goes on as it is, for the service to refuse.
        if not isinstance(seat, Mapping) or not isinstance(seat.get("action"), Mapping | None):
            self._presences[number].rest()
            return seat
        if not ("observation" in seat or "action" in seat):
            self._presences[number].rest()
            return seat or None
        presence, action, last = self._presences[number], seat.get("action"), self._last[number]
        presence.note(bool(action), now)
        seat = {"observation": {}, **seat}
        if presence.is_away:
            return {**seat, "action": None}
        if action or not last or not is_legal(last, seat.get("legal")):
            return seat
        return {**seat, "action": last, "by": REPEAT}


def is_legal(action: Mapping[str, Any], legal: Any) -> bool:
    """A plain list is for the only control."""
    if legal is None:
        return True
    by_control = legal if isinstance(legal, Mapping) else dict.fromkeys(action, legal)
    chosen = ((look_up(action, name), values) for name, values in by_control.items())
    return all((None if value is MISSING or value is ABSENT else value) in values for value, values in chosen)
