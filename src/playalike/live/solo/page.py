"""The page at which a person plays, and the clock that steps their match. The rules stay on this side."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import FastAPI, WebSocket, WebSocketDisconnect

from playalike.live.browser import REPLACED, heard, introduction, obey, sketch_overlay, sketch_preview
from playalike.live.solo.sitting import Sitting
from playalike.sim.sketch import Sketcher
from playalike.web.serving import local_app

POLL_SECONDS = 0.05
MOST_STEPS_BEHIND = 2
"""After a longer stall the clock gives up catching up, which a person would see as a rush."""


def playing_page(sitting: Sitting) -> FastAPI:
    app, visits, door = local_app("play"), list[_Visit](), asyncio.Lock()

    @app.websocket("/play")
    async def play(socket: WebSocket) -> None:
        await socket.accept()
        async with door:
            if visits:
                await visits.pop().end()
            visits.append(visit := _Visit(sitting, socket))
        await visit.run()

    return app


class _Visit:
    """One page, for as long as it is open. Whenever it goes, the match is paused."""

    def __init__(self, sitting: Sitting, socket: WebSocket) -> None:
        self._sitting, self._socket, self._news = sitting, socket, asyncio.Event()
        self._scene: dict[str, Any] = {}
        self._pictured: tuple[object, int] = (None, 0)
        self._sketcher, self._preview = Sketcher(), list[Any]()
        self._tasks: list[asyncio.Task[None]] = []
        self._over = asyncio.Event()

    async def run(self) -> None:
        self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._keep_time())]
        try:
            done, _ = await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(WebSocketDisconnect, asyncio.CancelledError):
                done.pop().result()
        finally:
            for task in self._tasks:
                task.cancel()
            self._sitting.obey("pause")
            self._over.set()

    async def end(self) -> None:
        if not self._over.is_set():
            self._tasks[1].cancel()
            with suppress(WebSocketDisconnect, RuntimeError):
                await self._socket.close(REPLACED)
            await self._over.wait()

    async def _listen(self) -> None:
        sitting = self._sitting
        while True:
            match await heard(self._socket):
                case {"down": str(label)}:
                    sitting.press(label)
                case {"command": str(command)}:
                    sitting.obey(command)
                case message:
                    obey(sitting.hands, message)
            self._news.set()

    async def _keep_time(self) -> None:
        sitting, now = self._sitting, asyncio.get_running_loop().time
        await self._socket.send_json({"game": self._introduction()})
        due, events = now(), list[str]()
        while True:
            self._news.clear()
            await self._show(events)
            events = []
            if sitting.scene == "finished":
                sitting.finished.set()
            if sitting.is_busy:
                await asyncio.sleep(POLL_SECONDS)
                sitting.poll()
                due = now()
            elif not sitting.is_running:
                await self._news.wait()
                due = now()
            else:
                due = max(due, now() - MOST_STEPS_BEHIND * sitting.step_seconds)
                due = now() if sitting.is_waiting else due + sitting.step_seconds
                await asyncio.sleep(due - now())
                events = sitting.step() if sitting.is_running else []

    async def _show(self, events: list[str]) -> None:
        sitting, hosted, message = self._sitting, self._sitting.hosted, dict[str, Any]()
        if (scene := sitting.describe()) != self._scene:
            message["scene"] = self._scene = scene
        if (hosted, hosted.turn.step) != self._pictured:
            if hosted is not self._pictured[0]:
                self._sketcher = Sketcher(hosted.names)
            sounds = sitting.hands.controller.sounds
            message["frame"] = {
                "sketch": self._sketcher.sketch(sitting.game.picture_for(hosted.state[0], hosted.seat)),
                "overlay": sketch_overlay(
                    sitting.hands, hosted.state[0], hosted.seat, hosted.turn.step, hosted.length
                ),
                "glides": hosted is self._pictured[0],
                "sounds": sorted({sounds[kind] for kind in events if kind in sounds}),
                "allowed": sitting.allowed,
            }
            self._pictured = hosted, hosted.turn.step
        preview = sketch_preview(sitting.hands, hosted.state[0], hosted.seat, can_act=hosted.awaits_person)
        if preview != self._preview:
            message["preview"] = self._preview = preview
        if message:
            await self._socket.send_json(message)

    def _introduction(self) -> dict[str, Any]:
        sitting, controller = self._sitting, self._sitting.hands.controller
        return introduction(sitting.game, controller, sitting.hosted.seat) | {
            "has_tutorial": bool(controller.lessons),
            "out": str(sitting.out),
            "clones": str(sitting.clones_folder),
        }
