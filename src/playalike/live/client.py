"""How one match of a Python game reaches a match manager."""

import json
import logging
import threading
import time
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING, Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from playalike.core.errors import InputError

if TYPE_CHECKING:
    from playalike.live.manager import MatchManager

PATH = "/v1/matches"
PATIENCE_SECONDS = 10.0
RETRY_SECONDS = (0.1, 2.0)
"""The first wait before connecting again, and the longest."""
Message = dict[str, Any]
_log = logging.getLogger("playalike")


class _Warnings:
    """The service repeats a warning with every tick, so only a new one is logged."""

    def __init__(self) -> None:
        self._latest = ""

    def log_new(self, reply: Message) -> Message:
        if (warning := reply.get("warning", self._latest)) != self._latest:
            _log.warning("%s", warning)
            self._latest = warning
        return reply


class LocalConnection:
    """Messages go through JSON all the same, which checks them and leaves the game its own dicts."""

    def __init__(self, manager: "MatchManager", opening: Message) -> None:
        self._manager, self._warnings = manager, _Warnings()
        self._ask(opening)

    def tick(self, message: Message) -> list[Any] | None:
        seats: list[Any] = self._ask(message)["seats"]
        return seats

    def close(self, message: Message) -> Message:
        return self._ask(message)

    def _ask(self, message: Message) -> Message:
        return self._warnings.log_new(self._manager.handle(_text(message), self))


class RemoteConnection:
    """A connection that is lost is made again in the background. Ticks meanwhile get no answer."""

    def __init__(self, address: str, opening: Message, token: str | None, timeout: float) -> None:
        self._address = (
            address.replace("http", "ws", address.startswith("http")).rstrip("/").removesuffix(PATH) + PATH
        )
        self._opening, self._timeout = opening | ({"token": token} if token else {}), timeout
        self._ready, self._ended, self._unanswered = threading.Event(), threading.Event(), 0
        self._heard_at, self._warnings = 0.0, _Warnings()
        try:
            self._connect(self._opening)
        except (OSError, WebSocketException) as error:
            raise InputError(
                f"No service answers at {self._address}: {error}. Is playalike serve running?"
            ) from error

    def tick(self, message: Message) -> list[Any] | None:
        if not self._ready.is_set():
            return None
        try:
            seats: list[Any] = self._ask(message, self._timeout)["seats"]
        except TimeoutError:
            if time.monotonic() - self._heard_at > PATIENCE_SECONDS:
                self._start_reconnecting()
        except (OSError, WebSocketException):
            self._start_reconnecting()
        else:
            return seats
        return None

    def close(self, message: Message) -> Message:
        for _ in range(2):
            if self._ready.wait(PATIENCE_SECONDS):
                try:
                    reply = self._ask(message, PATIENCE_SECONDS)
                except (OSError, WebSocketException):
                    self._start_reconnecting()
                else:
                    self._ended.set()
                    self._socket.close()
                    return reply
        self._ended.set()
        raise InputError("The service cannot be reached, so it has not confirmed that the match is saved.")

    def _connect(self, opening: Message) -> None:
        self._socket: ClientConnection = connect(
            self._address, proxy=None, compression=None, close_timeout=1
        ).__enter__()
        self._unanswered = 0
        try:
            self._ask(opening, PATIENCE_SECONDS)
        except BaseException:
            self._socket.close()
            raise
        self._ready.set()

    def _ask(self, message: Message, seconds: float) -> Message:
        """Replies come in order, so those to ticks that were given up on are passed over."""
        end = time.monotonic() + seconds
        text, self._heard_at = _text(message), self._heard_at if self._unanswered else time.monotonic()
        self._socket.send(text)
        self._unanswered += 1
        while self._unanswered:
            reply: Message = json.loads(self._socket.recv(max(end - time.monotonic(), 0)))
            self._unanswered, self._heard_at = self._unanswered - 1, time.monotonic()
        if reply["type"] == "error":
            raise InputError(reply["message"])
        return self._warnings.log_new(reply)

    def _start_reconnecting(self) -> None:
        self._ready.clear()
        _log.warning(
            "The line to %s is down. Empty seats repeat their last action until it is back.", self._address
        )
        threading.Thread(target=self._reconnect, daemon=True).start()

    def _reconnect(self) -> None:
        self._socket.close()
        wait, longest = RETRY_SECONDS
        while not self._ready.is_set() and not self._ended.wait(wait):
            with suppress(OSError, WebSocketException, InputError):
                self._connect(self._opening | {"resume": True})
            wait = min(2 * wait, longest)


def _text(message: Message) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Enum):
            return value.name
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, set | frozenset | range):
            return list(value)
        raise InputError(f"A {type(value).__name__} cannot be sent. Use numbers, text, lists and dicts.")

    return json.dumps(message, default=plain)
