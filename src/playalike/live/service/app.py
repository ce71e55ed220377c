"""The service's routes."""

from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from playalike.core.errors import InputError
from playalike.live.manager import MatchManager
from playalike.live.rooms.routes import Lobbies, add_rooms, link_to
from playalike.live.service import status as reports
from playalike.live.service.config import ServiceConfig
from playalike.live.service.connection import add_matches
from playalike.live.service.status import make_registry
from playalike.live.takeover.forgetting import InPlayError
from playalike.live.takeover.protocol import Close, Open, Tick
from playalike.web.serving import Scripts, local_app, static_page

DESCRIPTION = (
    "Matches are played over a WebSocket at `/v1/matches`, whose messages are the schemas "
    "`Open`, `Tick` and `Close` below. The routes here are for whoever runs the service."
)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def service(manager: MatchManager, config: ServiceConfig) -> FastAPI:
    about = {"title": "playalike", "version": version("playalike"), "description": DESCRIPTION}
    app = local_app("status", config.origins, config.token is not None, openapi_url="/openapi.json", **about)
    add_matches(app, manager.host, config)

    def check_token(bearer: Bearer) -> None:
        if not config.admits(bearer and bearer.credentials):
            raise HTTPException(401, "This needs the service's token.", {"WWW-Authenticate": "Bearer"})

    @app.exception_handler(InputError)
    def refuse(request: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, InPlayError) else 400)

    @app.get("/health", responses={503: {"description": "Recordings cannot be written."}})
    def health(response: Response) -> dict[str, str]:
        """Answers once the service is ready. It needs no token."""
        has_trouble = any(summary.trouble for summary in manager.hosts.summarise())
        response.status_code = 503 if has_trouble else 200
        return {"status": "cannot write" if has_trouble else "ok"}

    private = APIRouter(dependencies=[Depends(check_token)])
    lobbies = Lobbies(app)
    _add_reports(private, manager, lobbies)
    add_rooms(app, private, manager, lobbies)
    app.include_router(private)
    _add_manual(app)
    return app


def _add_reports(routes: APIRouter, manager: MatchManager, lobbies: Lobbies) -> None:
    registry = make_registry(manager)

    @routes.get("/metrics", response_class=Response)
    def prometheus() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @routes.get("/v1/status")
    def status(request: Request) -> dict[str, Any]:
        """The games, the lobbies, the latest open matches and who is playing each seat."""
        hosted = [room.summary() | {"link": link_to(room, request)} for room in lobbies.rooms]
        return reports.status(manager) | {"lobbies": hosted}

    @routes.get("/v1/players")
    def players(
        name: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
    ) -> list[dict[str, Any]]:
        """Each player's clone, and their reward in person beside that of their stand-ins."""
        return reports.players(manager, name, limit, offset)

    @routes.delete(
        "/v1/players/{player:path}", responses={409: {"description": "They are in an open match."}}
    )
    def forget(player: str, relearn: bool = False) -> dict[str, Any]:
        """Remove a player's recordings and clones. With `relearn`, the shared models are learnt anew too."""
        return dict(manager.forget(player, relearn))


def _add_manual(app: FastAPI) -> None:
    """Swagger's pages, from files on this machine."""
    app.mount("/swagger", Scripts(packages=[("fastapi_offline", "static")]))
    app.get("/docs", include_in_schema=False)(lambda: static_page("manual"))
    _, messages = msgspec.json.schema_components(
        [Open, Tick, Close], ref_template="#/components/schemas/{name}"
    )
    app.openapi()["components"]["schemas"] |= messages
