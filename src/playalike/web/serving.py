"""Serving our pages: to the person at this machine, unless more is asked for."""

import asyncio
import errno
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

import uvicorn
from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from playalike.core.errors import InputError
from playalike.web.guard import LOOPBACK, OwnPagesOnly

STATIC = Path(__file__).parent / "static"
LONGEST_MESSAGE = 2**16
BURST_SECONDS = 0.02


def local_app(page: str, origins: Collection[str] = (), any_name: bool = False, **described: Any) -> FastAPI:
    """An app that has `static/PAGE/index.html` at its root."""
    # FastAPI's own pages would load scripts from the internet.
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=described.pop("openapi_url", None), **described)
    app.add_middleware(OwnPagesOnly, origins=origins, any_name=any_name)
    app.mount("/static", Scripts(directory=STATIC))
    app.get("/", include_in_schema=False)(lambda: static_page(page))
    return app


def static_page(name: str) -> FileResponse:
    return FileResponse(STATIC / name / "index.html")


class Server(uvicorn.Server):
    """It can also be given connections that were accepted elsewhere."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._loop = Future[asyncio.AbstractEventLoop]()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._loop.set_result(asyncio.get_running_loop())

    def call_soon(self, function: Callable[..., None], *arguments: Any) -> None:
        """On the thread that serves."""
        self._loop.result().call_soon_threadsafe(function, *arguments)

    def adopt(self, connection: socket.socket) -> None:
        """From any thread."""
        loop, protocol = self._loop.result(), cast(Any, self.config.http_protocol_class)
        connect = partial(
            protocol, config=self.config, server_state=self.server_state, app_state=self.lifespan.state
        )
        asyncio.run_coroutine_threadsafe(loop.connect_accepted_socket(connect, connection), loop)


@contextmanager
def serving(app: FastAPI, port: int = 0, host: str = LOOPBACK, **settings: Any) -> Iterator[str]:
    """Serve on another thread, and give the address. Port 0 takes any that is free."""
    with listen(host, port) as listener:
        address = address_of(listener, host)
        with running(app, [listener], **settings):
            yield address


@contextmanager
def running(app: FastAPI, listeners: list[socket.socket], **settings: Any) -> Iterator[Server]:
    usual: dict[str, Any] = {
        # Uvicorn's own set-up of logging would close every handler that the program has.
        "log_config": None,
        "log_level": "warning",
        "ws_max_size": LONGEST_MESSAGE,
        "timeout_graceful_shutdown": 2,
    }
    server = Server(uvicorn.Config(app, **usual | settings))
    thread = threading.Thread(target=server.run, args=(listeners,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.should_exit = True
        thread.join()


def address_of(listener: socket.socket, host: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = (
            "is in use" if error.errno == errno.EADDRINUSE else f"of {host} cannot be used: {error.strerror}"
        )
        raise InputError(f"Port {port} {cause}. Choose another with --port.") from error
    # Connections inherit this. Without it, a small message can wait 40 ms for company.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Scripts(StaticFiles):
    """Windows may list `.js` as plain text, which browsers refuse to run as a module."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


async def receive(connection: WebSocket) -> str | bytes:
    """The next message, whether it came as text or as bytes."""
    event = await connection.receive()
    if event["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return event.get("text") or event.get("bytes") or ""


class RateLimiter:
    """Keeps one connection from crowding out the rest.

    A second's worth of messages may come at once. Any more are made to wait, and none is lost.
    """

    def __init__(self, rate: float) -> None:
        self._gap, self._due, self._turn_at = 1 / rate, 0.0, 0.0

    async def wait(self) -> None:
        """In a burst it gives the others a turn, which reading a message that is already there does not."""
        now = time.monotonic()
        self._due = max(self._due, now - 1) + self._gap
        if self._due > now or now - self._turn_at < BURST_SECONDS:
            await asyncio.sleep(max(self._due - now, 0))
        self._turn_at = now
