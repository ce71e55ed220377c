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
from playalike.live.service.config import LONGEST_MESSAGE, ServiceConfig
from playalike.live.takeover.host import MatchHost
from playalike.live.takeover.protocol import LONGEST_NAME, Message, Reply, Tick
from playalike.live.takeover.recorder import encode
from playalike.web.serving import RateLimiter, receive

GATHERING_SECONDS = 0.004
"""The least time between the starts of two batches."""
Answer = Reply | Message
BUSY, CALM, WATCH_SECONDS = 0.4, 0.33, 0.25
"""Shares of a core. On a busy service, batches make bursts and queues, and save next to nothing."""
PATIENCE_SECONDS = 10.0
"""For a token."""
REFUSED, TRY_LATER = 1008, 1013
_numbers = count()
_log = logging.getLogger("playalike.live")


class Batcher:
    """Gathers the ticks of many connections. Each costs far less in a batch, while the caches are warm."""

    def __init__(self, host: MatchHost) -> None:
        self.host, self._began_at = host, 0.0
        self._is_busy, self._watched_at, self._spent = False, 0.0, 0.0
        self._waiting: list[tuple[str | bytes, int, asyncio.Future[Answer]]] = []

    def should_gather(self, now: float, answered_at: float) -> bool:
        """`answered_at` is when the connection got its last reply."""
        if now - self._watched_at > WATCH_SECONDS:
            share = (time.thread_time() - self._spent) / (now - self._watched_at)
            self._is_busy = share > (CALM if self._is_busy else BUSY)
            self._watched_at, self._spent = now, time.thread_time()
        # Any wait would slow down a client that sends as fast as it can.
        return not self._is_busy and now - answered_at > GATHERING_SECONDS

    def answer(self, text: str | bytes, owner: int) -> Answer:
        """A message that must wait for the disk is given back, to be handled on another thread."""
        message = self.host.read(text)
        if isinstance(message, Tick) and not self.host.must_wait(message):
            return self.host.tick(message, owner)
        return message

    def answer_with_others(self, text: str | bytes, owner: int) -> asyncio.Future[Answer]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(self._began_at + GATHERING_SECONDS - time.perf_counter(), self._answer_all)
        future = loop.create_future()
        self._waiting.append((text, owner, future))
        return future

    def _answer_all(self) -> None:
        waiting, self._waiting, self._began_at = self._waiting, [], time.perf_counter()
        for text, owner, future in waiting:
            if not future.done():
                try:
                    future.set_result(self.answer(text, owner))
                except Exception as error:
                    future.set_exception(error)


def add_matches(app: FastAPI, host: MatchHost, config: ServiceConfig) -> None:
    batcher = Batcher(host)

    @app.websocket(PATH)
    async def matches(socket: WebSocket) -> None:
        await socket.accept()
        if host.counts.connections >= config.connections:
            await socket.close(TRY_LATER, "Too many connections.")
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
        limiter = RateLimiter(self._config.rate)
        while True:
            await self._send(await self._answer(await receive(self._socket)))
            await limiter.wait()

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
