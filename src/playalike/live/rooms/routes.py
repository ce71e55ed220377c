"""Making a lobby, and the pages of those who follow its link."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response, WebSocket, WebSocketDisconnect

from playalike.core.errors import InputError
from playalike.live.browser import REPLACED, heard, introduction, obey, sketch_overlay, sketch_preview
from playalike.live.manager import MatchManager
from playalike.live.rooms.guests import SILENCE_SECONDS, Guest, NoSeatError
from playalike.live.rooms.plan import RoomPlan
from playalike.live.rooms.room import Room
from playalike.web.serving import RateLimiter, static_page

MOST_ROOMS, SHORTEST_TOKEN = 50, 16
PATIENCE_SECONDS, MESSAGES_A_SECOND, AFTERWARDS_SECONDS = 10.0, 500, 600.0


class Lobbies:
    """The rooms that are open, each with a WebSocket at `/lobby/KEY`."""

    def __init__(self, app: FastAPI) -> None:
        self._rooms: dict[str, tuple[Room, asyncio.Task[None]]] = {}
        self._visits: dict[Guest, asyncio.Task[None]] = {}
        app.websocket("/lobby/{key}")(self._visit)

    @property
    def rooms(self) -> list[Room]:
        """Those that are waiting or playing, from the oldest. Any thread may ask."""
        return [room for room, _ in self._rooms.copy().values() if room.scene != "over"]

    @property
    def is_full(self) -> bool:
        return len(self.rooms) >= MOST_ROOMS

    def open(self, room: Room) -> None:
        """Its result can be seen for a while after the match."""
        running = asyncio.create_task(room.run())
        self._rooms[room.key], later = (room, running), asyncio.get_running_loop().call_later
        running.add_done_callback(
            lambda _: later(AFTERWARDS_SECONDS if room.scene == "over" else 0, self._rooms.pop, room.key)
        )

    async def _visit(self, socket: WebSocket, key: str) -> None:
        visits = self._visits
        await socket.accept()
        with suppress(WebSocketDisconnect, TimeoutError):
            try:
                if key not in self._rooms:
                    raise NoSeatError("Its match is over, or the service was restarted.", "gone")
                guest = await _admitted(socket, room := self._rooms[key][0])
            except InputError as error:
                cause = error.cause if isinstance(error, NoSeatError) else "name"
                await socket.send_json({"refused": str(error), "cause": cause})
                await socket.close()
                return
            if earlier := visits.get(guest):
                earlier.cancel()
            showing = visits[guest] = asyncio.create_task(_show(socket, room, guest))
            listening = asyncio.create_task(_listen(socket, guest))
            try:
                await asyncio.wait((showing, listening), return_when=asyncio.FIRST_COMPLETED)
            finally:
                showing.cancel()
                listening.cancel()
            if visits.get(guest) is showing:
                del visits[guest]
                guest.heard_at = min(guest.heard_at, time.monotonic() - SILENCE_SECONDS)
            else:
                await socket.close(REPLACED)


def link_to(room: Room, request: Request) -> str:
    return f"{request.base_url}lobby/{room.key}"


def add_rooms(app: FastAPI, private: APIRouter, manager: MatchManager, lobbies: Lobbies) -> None:
    @private.post("/v1/lobbies", status_code=201)
    async def host(plan: RoomPlan, request: Request) -> dict[str, str]:
        """Open a lobby for one of our games. Anyone who has its link can take a seat."""
        if lobbies.is_full:
            raise HTTPException(429, f"{MOST_ROOMS} lobbies and matches are open, which is the limit.")
        lobbies.open(room := await asyncio.to_thread(Room, manager, plan, is_covert=False))
        return {"link": link_to(room, request), "match": room.match}

    @app.get("/lobby/{key}", include_in_schema=False)
    def page(key: str) -> Response:
        return static_page("lobby")


async def _admitted(socket: WebSocket, room: Room) -> Guest:
    used: str | None
    match await asyncio.wait_for(heard(socket), PATIENCE_SECONDS):
        case {"join": str(name), "token": str(token)}:
            if len(token) < SHORTEST_TOKEN:
                raise InputError(f"A token needs {SHORTEST_TOKEN} characters or more.")
            guest, used = room.admit(name, token), token
        case {"token": str(token)}:
            guest, used = room.admit(None, token), token
        case {"join": str(name)}:
            guest, used = room.admit(name, None), None
        case _:
            raise InputError("The request to join is too long, or has no name in it.")
    guest.hands.let_go()
    about = introduction(room.game, guest.hands.controller, guest.seat) | {
        "names": room.table_of(guest).names
    }
    await socket.send_json({"token": guest.new_token(used), "game": about})
    return guest


async def _listen(socket: WebSocket, guest: Guest) -> None:
    pace = RateLimiter(MESSAGES_A_SECOND)
    with suppress(WebSocketDisconnect):
        while True:
            obey(guest.hands, await heard(socket))
            guest.heard(time.monotonic())
            await pace.wait()


async def _show(socket: WebSocket, room: Room, guest: Guest) -> None:
    """A page that falls behind skips steps, and holds up nobody."""
    scene: dict[str, Any] = {}
    step = notice = None
    preview: list[Any] = []
    with suppress(WebSocketDisconnect, RuntimeError):
        while not guest.is_turned_out:
            changed, table, parts = room.changed, room.table_of(guest), []
            hands, state, seat = guest.hands, table.state[0], guest.seat
            if (frame := table.frame).step != step:
                follows = step == frame.step - 1
                allowed, overlay = (
                    table.allowed(guest),
                    sketch_overlay(hands, state, seat, frame.step, table.length),
                )
                rest = json.dumps(
                    {"overlay": overlay, "glides": follows, "sounds": frame.sounds, "allowed": allowed}
                )
                sketch = frame.sketch_for(seat, follows=follows)
                parts.append(f'"frame":{{"sketch":{sketch},{rest[1:]}')
                step = frame.step
            if preview != (preview := sketch_preview(hands, state, seat, can_act=table.turn.moving[0, seat])):
                parts.append(f'"preview":{json.dumps(preview)}')
            if scene != (scene := room.describe(guest)):
                parts.append(f'"scene":{json.dumps(scene)}')
            if notice != (notice := room.notice(guest)):
                parts.append(f'"notice":{json.dumps(notice)}')
            if parts:
                await socket.send_text(f"{{{','.join(parts)}}}")
            await changed.wait()
        await socket.send_json(
            {"refused": "You have been forgotten, and so have left this lobby.", "cause": "name"}
        )
        await socket.close()
