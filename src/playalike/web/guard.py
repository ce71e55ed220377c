"""Any site that a person visits can aim requests at loopback, or point a name of its own at it."""

import re
from collections.abc import Collection

from fastapi.responses import PlainTextResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
LOOPBACK_NAMES = (LOOPBACK, "localhost", "::1")
_LOCAL_PAGE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; media-src blob:; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class OwnPagesOnly:
    """Refuses other sites' pages, except `origins` and, with `local_pages`, any on this machine.

    `any_name` accepts any Host header, which is safe only for an app that asks for a token.
    """

    def __init__(
        self, app: ASGIApp, origins: Collection[str] = (), any_name: bool = False, local_pages: bool = False
    ) -> None:
        self._app, self._origins, self._any_name = app, origins, any_name
        self._local_pages = local_pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or self._is_welcome(Headers(scope=scope)):
            await self._app(scope, receive, send_guarded if scope["type"] == "http" else send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("This is not for other sites, or for other machines.", 403)(
                scope, receive, send
            )

    def _is_welcome(self, headers: Headers) -> bool:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._any_name and name not in LOOPBACK_NAMES:
            return False
        if origin is not None:
            if self._local_pages and _LOCAL_PAGE.fullmatch(origin):
                return True
            return origin in (f"http://{host}", f"https://{host}") or origin in self._origins
        return headers.get("sec-fetch-site") != "cross-site" or headers.get("sec-fetch-dest") == "document"
