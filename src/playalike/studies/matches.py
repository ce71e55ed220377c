"""The matches that judges play. The server answers a match's page, once it has seen the match played."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from fastapi import FastAPI, HTTPException

from playalike.core import match as matches
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.playthrough import RandomPolicy
from playalike.live.rooms.guests import Guest
from playalike.live.rooms.plan import Plan as RoomPlan
from playalike.live.rooms.room import Room
from playalike.live.rooms.routes import Lobbies
from playalike.live.rooms.table import Table
from playalike.live.takeover import match as takeover
from playalike.live.takeover.desk import Desk, InPlayError
from playalike.studies.answers import BOT, HUMAN
from playalike.studies.designs.substitution import about_the_match
from playalike.studies.pages import Opponent, Page
from playalike.studies.plan import Play
from playalike.studies.store import PRACTISING, PREFIX, Judge, Store

PRACTICE_SECONDS, PRACTICE_TURNS, READING_SECONDS = 30, 5, 6
PRESENT_SHARE, PERSON_SHARE = 0.5, 0.9
"""Of a seat's decisions made in person: for a match to count, and for an opponent to count as a person."""
_log = logging.getLogger("playalike.live")


@dataclass
class _Place:
    room: Room
    guest: Guest
    watching: asyncio.Task[None]


class Matches:
    def __init__(
        self, play: Play, game: Game, rivals: Mapping[str, Player], store: Store, desk: Desk
    ) -> None:
        """It compiles whatever will play, so that no match waits for that."""
        self._play, self._store, self._desk, self._rivals = play, store, desk, rivals
        self._dummy = Player("random", RandomPolicy(game.spec))
        self._practice_steps = (
            round(PRACTICE_SECONDS / game.tick_seconds) if game.tick_seconds else PRACTICE_TURNS
        )
        self._names = {takeover.CLONE: play.method, takeover.BOT: next(iter(game.bots()), BOT)}
        self._places: dict[str, _Place] = {}
        self._lobby: Room | None = None
        self._door = asyncio.Lock()
        Room(desk, play)
        for player in [*rivals.values(), self._dummy, *list(game.bots().values())[:1]]:
            matches.play(game, [matches.Match("", [player] * len(game.spec.seats), play.setup, length=3)])

    def add_to(self, app: FastAPI) -> None:
        self._lobbies = Lobbies(app)

    async def seat(self, judge: Judge, page: Page) -> dict[str, str]:
        """Whoever asks again, as after a reload, gets the same seat."""
        async with self._door:
            if (place := self._places.get(judge.name)) is None:
                room = await self._room_for(page)
                guest = room.seat(judge.name + PRACTISING * page.is_practice)
                watching = asyncio.create_task(self._watch(judge, page, room, guest))
                place = self._places[judge.name] = _Place(room, guest, watching)
        return {"socket": f"/lobby/{place.room.key}", "token": place.guest.new_token(None)}

    async def settled(self, judge: Judge) -> None:
        """A match that is over for them has been recorded by the time that this returns."""
        if (place := self._places.get(judge.name)) and place.room.is_over_for(place.guest):
            await asyncio.wait([place.watching])

    def forget_leavers(self) -> None:
        """Anyone who is still in a match is left until the next time."""
        for (player,) in self._desk.store.rows("SELECT DISTINCT name FROM players"):
            if player.startswith(PREFIX) and self._store.judge(player.removesuffix(PRACTISING)) is None:
                with suppress(InPlayError):
                    self._desk.forget(player)

    async def _room_for(self, page: Page) -> Room:
        plan: RoomPlan = self._play
        rival = None
        if page.is_practice or page.opponents:
            steps = (
                min(self._practice_steps, plan.steps or self._practice_steps)
                if page.is_practice
                else plan.steps
            )
            plan = plan.model_copy(
                update={"wait": min(plan.wait, READING_SECONDS), "steps": steps, "fork": None}
            )
            rival = self._dummy if page.is_practice else self._rivals.get(page.opponents[0].condition)
            if rival is None:
                raise HTTPException(
                    410, "This opponent is no longer in the study. Please tell the researcher."
                )
        elif self._lobby is not None and self._lobby.has_a_seat:
            return self._lobby
        if self._lobbies.is_full:
            raise HTTPException(503, "Every table is taken. Please wait a little.")
        self._lobbies.open(room := await asyncio.to_thread(Room, self._desk, plan, rival, True))
        self._lobby = room if rival is None else self._lobby
        return room

    async def _watch(self, judge: Judge, page: Page, room: Room, guest: Guest) -> None:
        try:
            while not room.is_over_for(guest):
                await room.changed.wait()
            table = room.table_of(guest)
            if table.is_over and (page.is_practice or _in_person(table, guest.seat) >= PRESENT_SHARE):
                await asyncio.to_thread(self._record, judge, table, guest.seat)
        except InputError as error:
            _log.error("The end of a match could not be saved: %s", error)
        finally:
            del self._places[judge.name]

    def _record(self, judge: Judge, table: Table, seat: int) -> None:
        with self._store.held():
            if self._store.judge(judge.name) is None:
                return
            following = self._store.page(judge.name, judge.answered + 1)[0]
            if following.kind == "guesses":
                others = [other for other in table.game.spec.seats if other != seat]
                opponents = {table.names[other]: self._opponent(table, other) for other in others}
                following = about_the_match(following, opponents, json.loads(table.frame.whole))
            self._store.answer(judge.name, judge.answered, {"match": table.match}, following)

    def _opponent(self, table: Table, seat: int) -> Opponent:
        stand_ins = {by: count for by, count in table.deciders[seat].items() if by is not None}
        # After a fork a seat is no longer its person's, however much of the match they had played.
        if not stand_ins or (seat in table.guests and _in_person(table, seat) >= PERSON_SHARE):
            return Opponent(condition=HUMAN, kind=HUMAN)
        chief = max(stand_ins, key=stand_ins.__getitem__)
        return Opponent(
            condition=self._names.get(chief, chief), kind=BOT, swapped=_in_person(table, seat) > 0
        )


def _in_person(table: Table, seat: int) -> float:
    return table.deciders[seat][None] / max(table.deciders[seat].total(), 1)
