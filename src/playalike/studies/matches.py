"""The matches that judges play. The server answers a match's page, once it has seen the match played."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from fastapi import FastAPI, HTTPException

from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.live.manager import MatchManager
from playalike.live.rooms.guests import Guest
from playalike.live.rooms.plan import RoomPlan
from playalike.live.rooms.room import Room
from playalike.live.rooms.routes import Lobbies
from playalike.live.rooms.table import Table
from playalike.live.takeover import fairness
from playalike.live.takeover.forgetting import InPlayError
from playalike.sim import match as matches
from playalike.sim.playthrough import RandomPolicy
from playalike.studies.answers import BOT, HUMAN
from playalike.studies.designs.substitution import fill_in_guesses
from playalike.studies.erasing import find_leavers
from playalike.studies.pages import Opponent, Page
from playalike.studies.plan import Play
from playalike.studies.store import PRACTISING, AnswerStore, Judge

PRACTICE_SECONDS, PRACTICE_TURNS, READING_SECONDS = 30, 5, 6
PRESENT_SHARE = 0.5
"""Of a judge's decisions, the share to be made in person for their match to count."""
PERSON_SHARE, BOT_SHARE, MIXED = 0.1, 0.2, "mixed"
"""Stand-ins make at most the first share of a person's decisions, and at least the second of a bot's."""
_log = logging.getLogger("playalike.live")


@dataclass
class _Place:
    room: Room
    guest: Guest
    watching: asyncio.Task[None]


class Matches:
    def __init__(
        self,
        play: Play,
        game: Game,
        rivals: Mapping[str, Player],
        store: AnswerStore,
        manager: MatchManager,
        is_covert: bool,
    ) -> None:
        """Compiles every agent that will play, so that no match waits for that."""
        self._play, self._store, self._manager, self._rivals = play, store, manager, rivals
        self._is_covert = is_covert
        self._dummy = Player("random", RandomPolicy(game.spec))
        self._practice_steps = (
            round(PRACTICE_SECONDS / game.tick_seconds) if game.tick_seconds else PRACTICE_TURNS
        )
        self._names = {fairness.CLONE: play.method, fairness.BOT: next(iter(game.bots()), BOT)}
        self._places: dict[str, _Place] = {}
        self._lobby: Room | None = None
        self._seating = asyncio.Lock()
        Room(manager, play)
        for player in [*rivals.values(), self._dummy, *list(game.bots().values())[:1]]:
            matches.play(game, [matches.Match("", [player] * len(game.spec.seats), play.setup, length=3)])

    def add_to(self, app: FastAPI) -> None:
        self._lobbies = Lobbies(app)

    async def seat(self, judge: Judge, page: Page) -> dict[str, str]:
        """Whoever asks again, as after a reload, gets the same seat."""
        async with self._seating:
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
        players = self._manager.store.rows("SELECT DISTINCT name FROM players")
        for player in find_leavers(players, self._store):
            with suppress(InPlayError):
                self._manager.forget(player)

    async def _room_for(self, page: Page) -> Room:
        plan: RoomPlan = self._play
        rival = None
        if page.is_practice or page.opponents:
            steps = plan.steps
            if page.is_practice:
                steps = min(self._practice_steps, steps or self._practice_steps)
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
        room = await asyncio.to_thread(Room, self._manager, plan, rival, True, self._is_covert)
        self._lobbies.open(room)
        self._lobby = room if rival is None else self._lobby
        return room

    async def _watch(self, judge: Judge, page: Page, room: Room, guest: Guest) -> None:
        try:
            while not room.is_over_for(guest):
                await room.changed.wait()
            table = room.table_of(guest)
            has_played = table.inputs[guest.seat] and 1 - _stand_in_share(table, guest.seat) >= PRESENT_SHARE
            if table.is_over and (page.is_practice or has_played):
                await asyncio.to_thread(self._record, judge, page, table, guest.seat)
        except InputError as error:
            _log.error("The end of a match could not be saved: %s", error)
        finally:
            del self._places[judge.name]

    def _record(self, judge: Judge, page: Page, table: Table, seat: int) -> None:
        others = [other for other in table.game.spec.seats if other != seat]
        opponents = {table.names[other]: classify_opponent(table, other, self._names) for other in others}
        with self._store.transaction():
            if self._store.judge(judge.name) is None:
                return
            if not page.is_practice:
                picture = json.loads(table.frame.whole)
                self._store.revise(
                    judge, "guesses", lambda guesses: fill_in_guesses(guesses, opponents, picture)
                )
            self._store.answer(judge.name, judge.answered, {"match": table.match})


def classify_opponent(table: Table, seat: int, names: Mapping[str, str]) -> Opponent:
    """A bot that played only a moment would pass on its person's credit, so such a seat is neither."""
    share = round(_stand_in_share(table, seat), 3)
    if share >= BOT_SHARE:
        chief = next(by for by, _ in table.deciders[seat].most_common() if by is not None)
        swapped = table.deciders[seat][None] > 0
        return Opponent(condition=names.get(chief, chief), kind=BOT, swapped=swapped, stood_in=share)
    if share <= PERSON_SHARE and seat in table.guests and table.inputs[seat]:
        return Opponent(condition=HUMAN, kind=HUMAN, stood_in=share)
    return Opponent(condition=MIXED, kind=None, stood_in=share)


def _stand_in_share(table: Table, seat: int) -> float:
    return 1 - table.deciders[seat][None] / max(table.deciders[seat].total(), 1)
