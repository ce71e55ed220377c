"""Gathers the ticks of many connections. Each costs far less in a batch, while the caches are warm."""

import asyncio
import time

from playalike.live.takeover.host import MatchHost
from playalike.live.takeover.protocol import Message, Reply, Tick

GATHERING_SECONDS = 0.004
"""The least time between the starts of two batches."""
BUSY, CALM, WATCH_SECONDS = 0.4, 0.33, 0.25
"""Shares of a core. On a busy service, batches make bursts and queues, and save next to nothing."""
Answer = Reply | Message


class Batcher:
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
