"""One game server's connection. Its messages are answered in order, and wait for no other connection's."""

import asyncio
import logging
import time
from contextlib import suppress
from itertools import count
from typing import Any

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from pydantic_core import from_json

from playalike.core.errors import InputError
from playalike.live.client import PATH
from playalike.live.service.batcher import Batcher
from playalike.live.service.config import LONGEST_MESSAGE, ServiceConfig
from playalike.live.takeover.host import MatchHost
from playalike.live.takeover.protocol import LONGEST_NAME, Reply
from playalike.live.takeover.recorder import encode
from playalike.web.pace import RateLimiter
from playalike.web.serving import receive

PATIENCE_SECONDS = 10.0
"""For a token."""
REFUSED, BUSY = 1008, 1013
_numbers = count()
_log = logging.getLogger("playalike.live")


def add_matches(app: FastAPI, host: MatchHost, config: ServiceConfig) -> None:
    batcher = Batcher(host)

    @app.websocket(PATH)
    async def matches(socket: WebSocket) -> None:
        await socket.accept()
        if host.counts.connections >= config.connections:
            await socket.close(BUSY, "Too many connections.")
            return
        host.counts.connections += 1
        try:
            # In a task of its own, it wakes without passing through every middleware.
            await asyncio.create_task(Connection(socket, batcher, config).run())
        finally:
            host.counts.connections -= 1


class Connection:
    def __init__(self, socket: WebSocket, batcher: Batcher, config: ServiceConfig) -> None:
        self._socket, self._batcher, self._host, self._config = socket, batcher, batcher.host, config
        self._number, self._answered_at = next(_numbers), 0.0

    async def run(self) -> None:
        try:
            with suppress(WebSocketDisconnect, TimeoutError):
                await self._converse()
        finally:
            self._host.leave(self._number)

    async def _converse(self) -> None:
        if not self._config.admits(self._socket.headers.get("authorization")):
            # A browser can set no header, so its first message brings the token.
            text = await asyncio.wait_for(receive(self._socket), PATIENCE_SECONDS)
            if not self._config.admits(_part(text, "token")):
                await self._send(self._error('The first message needs the service\'s "token".', text))
                await self._socket.close(REFUSED)
                return
            await self._send(await self._answer(text))
        pace = RateLimiter(self._config.rate)
        while True:
            await self._send(await self._answer(await receive(self._socket)))
            await pace.wait()

    async def _send(self, reply: Reply) -> None:
        """A client that has stopped reading holds up only itself, until it misses a ping."""
        await self._socket.send({"type": "websocket.send", "text": encode(reply).decode()})
        self._answered_at = time.perf_counter()

    async def _answer(self, text: str | bytes) -> Reply:
        start = time.perf_counter()
        try:
            if len(text) > LONGEST_MESSAGE:
                raise InputError(
                    f"The message has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}."
                )
            if self._batcher.should_gather(start, self._answered_at):
                answer = await self._batcher.answer_with_others(text, self._number)
            else:
                answer = self._batcher.answer(text, self._number)
            if not isinstance(answer, dict):
                return await asyncio.to_thread(self._host.handle, answer, self._number)
        except InputError as error:
            return self._error(str(error), text)
        except Exception:
            _log.exception("A message could not be handled.")
            return self._error("The service failed on this message. Its log says why.", text)
        self._host.counts.time_tick(time.perf_counter() - start)
        return answer

    def _error(self, message: str, text: str | bytes) -> Reply:
        self._host.counts.errors += 1
        match = _part(text, "match")
        is_name = isinstance(match, str) and len(match) <= LONGEST_NAME
        return {"type": "error", "message": message} | ({"match": match} if is_name else {})


def _part(text: str | bytes, key: str) -> Any:
    with suppress(ValueError, AttributeError):
        return from_json(text).get(key) if len(text) <= LONGEST_MESSAGE else None
