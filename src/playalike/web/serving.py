"""Pages for the person at this machine, and for nobody else."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playalike.core.errors import InputError

LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
LONGEST_MESSAGE = 2**16
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def local_app(page: str) -> FastAPI:
    """An app that has `static/PAGE/index.html` at its root."""
    # FastAPI's own pages would load scripts from the internet.
    app = FastAPI(openapi_url=None)
    app.add_middleware(_OwnPagesOnly)
    app.mount("/static", _Scripts(directory=STATIC))
    app.get("/")(lambda: FileResponse(STATIC / page / "index.html"))
    return app


@contextmanager
def serving(app: FastAPI, port: int = 0) -> Iterator[str]:
    """Serve on another thread, and give the address. Port 0 takes any that is free."""
    config = uvicorn.Config(
        app, log_level="warning", ws_max_size=LONGEST_MESSAGE, timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    with _listener(port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def _listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used: {error.strerror}"
        raise InputError(f"Port {port} {cause}. Choose another, or leave out --port.") from error
    # Connections inherit this. Without it, a small message can wait 40 ms for company.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Scripts(StaticFiles):
    """Windows may list `.js` as plain text, which browsers refuse to run as a module."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


class _OwnPagesOnly:
    """Any site that the person visits can aim requests at loopback, or point a name of its own at it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self._app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(f"This page is only for {LOOPBACK}.", 403)(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    host = headers.get("host", "")
    return (
        host.partition(":")[0] in (LOOPBACK, "localhost")
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (headers.get("sec-fetch-site") != "cross-site" or headers.get("sec-fetch-dest") == "document")
    )
