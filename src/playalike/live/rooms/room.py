"""A hosted match, from its lobby to its end."""

import asyncio
import logging
import random
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.live.manager import MatchManager
from playalike.live.rooms.guests import NOBODY, Guest, NoSeatError, aliases, check_name
from playalike.live.rooms.plan import RoomPlan
from playalike.live.rooms.table import HOST, Table
from playalike.live.takeover.roster import find_bot
from playalike.sim.match import Lineup, Match, full_setup
from playalike.sim.registry import registered_game

EMPTY_LOBBY_SECONDS, DESERTED_SECONDS = 3600.0, 120.0
POLL_SECONDS, MOST_STEPS_BEHIND = 0.05, 2
LATEST_IN_A_ROUND = 10.0
"""Seconds. A fork that is due in a round comes within this long of its start, or as it ends."""
_log = logging.getLogger("playalike.live")


class Room:
    """Making one may compile the game, so that is done off the event loop.

    A `rival` plays the seats that stay empty, in place of stand-ins. Its link admits only those whom the
    host has seated if it `is_private`. While it `is_covert`, nobody is told that a stand-in has their seat.
    """

    def __init__(
        self,
        manager: MatchManager,
        plan: RoomPlan,
        rival: Player | None = None,
        is_private: bool = False,
        is_covert: bool = True,
    ) -> None:
        game = registered_game(plan.game)
        self.key, self.game, self._manager, self._plan = secrets.token_urlsafe(12), game, manager, plan
        self._rival, self._is_private, self._is_covert = rival, is_private, is_covert
        self._dice, self._guests = random.Random(secrets.randbits(64)), list[Guest]()
        seed, count = self._dice.getrandbits(31), len(game.spec.seats)
        self._setup = {**full_setup(game, plan.setup), "seed": seed}
        # The key lets anyone join, so it stays out of recordings and logs.
        self.match = f"hosted-{secrets.token_hex(4)}"
        self._tables = [
            Table(
                manager,
                self.match,
                game,
                aliases(count, self._dice),
                self._setup,
                seed,
                plan.steps or game.length,
            )
        ]
        self._rehearse(self._tables[0])
        self._free_seats = self._dice.sample(range(count), count)
        self._fork_due = self._drawn_fork()
        self._fork_step: float | None = None
        self.scene, self._starts_at = "lobby", time.monotonic() + EMPTY_LOBBY_SECONDS
        self.changed = asyncio.Event()
        """Set, and then replaced, whenever there is something new to show."""
        self._door, self._is_starting = threading.Lock(), False
        manager.add_lobby(self)

    def _rehearse(self, table: Table) -> None:
        """The rules and a stand-in that searches are compiled on first use, which no step must wait for."""
        game, count = self.game, len(table.names)
        game.step(table.state.copy(), np.full((1, count, len(game.spec.controls)), np.nan, np.float32))
        if bot := find_bot(game.name):
            match = Match(self.match, [bot] * count, self._setup)
            Lineup(game, [match], np.random.default_rng(0)).decide(table.turn)

    @property
    def has_a_seat(self) -> bool:
        return self.scene == "lobby" and bool(self._free_seats)

    def admit(self, name: str | None, token: str | None) -> Guest:
        """The token's own seat if it has one, whatever the name. Otherwise a name gets a free seat."""
        with self._door:
            if guest := next((guest for guest in self._guests if guest.holds(token or "")), None):
                return guest
            # A request to join can arrive after a later one, by when its token has been replaced.
            if any(guest.joined_with(token or "") for guest in self._guests):
                raise NoSeatError("This browser already has a seat in the match.", "seated")
            if self._is_private:
                raise NoSeatError("This browser no longer has a seat in the match.", "closed")
            # Only asking for a seat shows that a lobby is full, since that says who is a person.
            if name is None and self.scene == "lobby":
                raise NoSeatError("This browser has no seat in the match.", "unseated")
            return self._seat(name or "", token)

    def seat(self, name: str) -> Guest:
        with self._door:
            return self._seat(name, None)

    def summary(self) -> dict[str, Any]:
        """For the host alone, as it says how many people there are."""
        is_counting = self.scene == "lobby" and bool(self._guests)
        return {
            "match": self.match,
            "game": self.game.name,
            "is_waiting": self.scene == "lobby",
            "seats": len(self.game.spec.seats),
            "joined": len(self._guests),
            "starts_in": max(round(self._starts_at - time.monotonic()), 0) if is_counting else None,
        }

    def turn_out(self, is_leaving: Callable[[str], bool]) -> bool:
        """From any thread. Once the match is open, it is the manager that knows of its players."""
        with self._door:
            leaving = [guest for guest in self._guests if self.scene == "lobby" and is_leaving(guest.name)]
            if self._is_starting:
                return not leaving
            for guest in leaving:
                guest.is_turned_out = True
                self._guests = [other for other in self._guests if other is not guest]
                del self._tables[0].guests[guest.seat]
                self._free_seats.append(guest.seat)
                if not self._guests:
                    self._starts_at = time.monotonic() + EMPTY_LOBBY_SECONDS
        return True

    def _seat(self, name: str, token: str | None) -> Guest:
        if not self.has_a_seat:
            refusals = {"lobby": "Every seat is taken.", "match": "The match has begun without you."}
            raise NoSeatError(refusals.get(self.scene, "The match is over."), "closed")
        if (name := check_name(name)) in (guest.name for guest in self._guests):
            raise InputError("That name is taken. Give another.")
        if not self._guests:
            self._starts_at = time.monotonic() + self._plan.wait
        self._guests.append(guest := Guest(name, self._free_seats.pop(), self.game, token))
        self._tables[0].guests[guest.seat] = guest
        return guest

    def table_of(self, guest: Guest) -> Table:
        return next(
            (table for table in self._tables if table.guests.get(guest.seat) is guest), self._tables[0]
        )

    def is_over_for(self, guest: Guest) -> bool:
        return guest.is_turned_out or self.scene == "over" or self.table_of(guest).is_over

    def describe(self, guest: Guest) -> dict[str, Any]:
        """Nothing in it depends on who else is a person, or on which copy the guest is in."""
        table = self.table_of(guest)
        if self.scene == "lobby":
            return {"scene": "lobby"}
        if self.is_over_for(guest):
            return {"scene": "result", "result": table.result(guest.seat)}
        return {"scene": "match"}

    def notice(self, guest: Guest) -> str | None:
        """It is about their own seat in their own copy, so it shows neither other seats nor a fork."""
        if self._is_covert or self.is_over_for(guest) or not self.table_of(guest).stood_in[guest.seat]:
            return None
        if self.game.tick_seconds:
            return "A stand-in is playing for you. Keep this page in view, and your seat will come back."
        return "A stand-in is playing for you. Make a move to take your seat back."

    async def run(self) -> None:
        while (self._free_seats or not self._plan.start_when_full) and time.monotonic() < self._starts_at:
            self._show()
            await asyncio.sleep(4 * POLL_SECONDS)
        with self._door:
            if not self._guests:
                return
            self._is_starting = True
            self._free_seats.clear()
        try:
            await asyncio.to_thread(self._manager.handle, self._opening(), HOST)
            self.scene = "match"
            await self._play()
        except Exception:
            _log.exception("A hosted match failed.", extra={"match": self.match})
        self.scene = "over"
        self._show()
        for table in self._tables:
            await self._close(table.closing())

    def _opening(self) -> Any:
        guests, seats = self._tables[0].guests, self.game.spec.seats
        other = NOBODY if self._rival is None else self._rival.name
        return {
            "type": "open",
            "match": self.match,
            "game": self.game.name,
            "players": [guests[seat].name if seat in guests else other for seat in seats],
            "kinds": ["human" if seat in guests else "bot" for seat in seats],
            "setup": self._setup,
        }

    async def _play(self) -> None:
        due = began = time.monotonic()
        self._tables[0].start(began, self._rival)
        tick, copying = self.game.tick_seconds or POLL_SECONDS, None
        while tables := [table for table in self._tables if not table.is_over]:
            due = max(due, time.monotonic() - MOST_STEPS_BEHIND * tick) + tick
            await asyncio.sleep(due - (now := time.monotonic()))
            if now - max(began, *(guest.heard_at for guest in self._guests)) > DESERTED_SECONDS:
                break
            for table in tables:
                if table.is_due(now := time.monotonic()):
                    table.step(now)
            # The recording so far is copied while play goes on, so that nobody sees a hitch.
            if copying is None and self._is_fork_due():
                copying = asyncio.create_task(
                    asyncio.to_thread(self._manager.host.open_copy, self.match, self._copy, HOST)
                )
            elif copying and copying.done() and not copying.exception() and len(self._tables) == 1:
                present = [guest for guest in self._guests if guest.is_heard(now)] or self._guests
                self._tables.append(self._tables[0].forked(self._copy, self._dice.choice(present)))
            self._show()
        if copying is not None and len(self._tables) == 1:
            if error := (await asyncio.gather(copying, return_exceptions=True))[0]:
                _log.error("The match could not be forked: %s", error, extra={"match": self.match})
            await self._close({"type": "close", "match": self._copy})

    @property
    def _copy(self) -> str:
        return f"{self.match}-fork"

    def _drawn_fork(self) -> int | None:
        if (fork := self._plan.fork) is None:
            return None
        if fork.first > fork.last:
            raise InputError('A fork\'s "first" cannot come after its "last".')
        if fork.by == "round" and self._tables[0].round is None:
            raise InputError(f'{self.game.name} has no rounds. Fork "by": "step".')
        return self._dice.randint(fork.first, fork.last)

    def _is_fork_due(self) -> bool:
        table, fork, due = self._tables[0], self._plan.fork, self._fork_due
        if fork is None or due is None:
            return False
        if fork.by == "step":
            return table.turn.step >= due
        if self._fork_step is None and table.round == due:
            self._fork_step = table.turn.step + self._dice.uniform(
                0, LATEST_IN_A_ROUND / (self.game.tick_seconds or 1)
            )
        return self._fork_step is not None and (table.turn.step >= self._fork_step or table.round != due)

    async def _close(self, message: Any) -> None:
        with suppress(InputError):
            await asyncio.to_thread(self._manager.handle, message, HOST)

    def _show(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()
