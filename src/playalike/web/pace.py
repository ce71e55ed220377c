"""Keeps one connection from crowding out the rest."""

import asyncio
import time

BURST_SECONDS = 0.02


class RateLimiter:
    """A second's worth of messages may come at once. Any more are made to wait, and none is lost."""

    def __init__(self, rate: float) -> None:
        self._gap, self._due, self._turn_at = 1 / rate, 0.0, 0.0

    async def wait(self) -> None:
        """In a burst it gives the others a turn, which reading a message that is already there does not."""
        now = time.monotonic()
        self._due = max(self._due, now - 1) + self._gap
        if self._due > now or now - self._turn_at < BURST_SECONDS:
            await asyncio.sleep(max(self._due - now, 0))
        self._turn_at = now
