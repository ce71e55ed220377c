"""The routes that judges' pages call."""

import asyncio
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from pydantic import BaseModel

from playalike.core.errors import InputError
from playalike.studies.clips.clip import FOLDER, VIDEO
from playalike.studies.plan import Prolific
from playalike.studies.sessions import SessionManager, State, Visitor
from playalike.studies.store import StoreError
from playalike.web.serving import STATIC, local_app

if TYPE_CHECKING:
    from playalike.studies.matches import Matches

LONGEST_BODY, LONGEST_ID, CHUNK = 2**19, 200, 2**18
PAGES = STATIC / "study"
_log = logging.getLogger("playalike")


class Answer(BaseModel):
    number: int
    values: dict[str, Any] = {}


def identify_visitor(request: Request) -> Visitor:
    key = re.fullmatch(r"Bearer ([\w-]{32,200})", request.headers.get("authorization", ""))
    if key is None:
        raise HTTPException(401, "This browser has no key. Open the study's link again.")
    prolific: Prolific = request.app.state.prolific

    def given(name: str) -> str | None:
        value = request.query_params.get(name, "").strip()[:LONGEST_ID]
        # A link that Prolific has not filled in still has its placeholders.
        return value if value and not value.startswith("{{") else None

    participant = given(prolific.participant) or given("participant")
    return Visitor(key[1], participant, given(prolific.study), given(prolific.session))


Visiting = Annotated[Visitor, Depends(identify_visitor)]


def make_app(
    folder: Path, sessions: SessionManager, matches: "Matches | None", origins: list[str]
) -> FastAPI:
    # It may go by any name, as behind a tunnel: nothing is given out without a judge's key or the token.
    app = local_app("study", origins, any_name=True)
    app.state.prolific = sessions.plan.prolific

    @app.exception_handler(InputError)
    def refuse(request: Request, error: InputError) -> Response:
        if not isinstance(error, StoreError):
            return JSONResponse({"detail": str(error)}, 422)
        _log.error("%s", error)
        return JSONResponse({"detail": "Answers cannot be saved just now. Please wait a little."}, 503)

    @app.get("/api/state")
    async def state(visitor: Visiting) -> State:
        if matches is not None and (judge := await asyncio.to_thread(sessions.judge, visitor)):
            await matches.settled(judge)
        return await asyncio.to_thread(sessions.state, visitor)

    @app.post("/api/answer")
    async def answer(visitor: Visiting, request: Request) -> State:
        given = await _read_answer(request)
        return await asyncio.to_thread(sessions.answer, visitor, given.number, given.values)

    @app.post("/api/withdraw")
    def withdraw(visitor: Visiting) -> State:
        return sessions.withdraw(visitor)

    @app.get("/api/clips/{number}/{place}")
    def clip(visitor: Visiting, number: int, place: int) -> Response:
        """A clip's URL and headers must not tell it from other clips."""
        present = sessions.present(visitor)
        if present is None or present[0].answered != number or not 0 <= place < len(present[1].clips):
            raise HTTPException(404, "That clip is not on your page. Reload it.")
        return _stream_clip(folder / FOLDER / present[1].clips[place].name)

    if matches is not None:
        _add_matches(app, sessions, matches)
    return app


def _add_matches(app: FastAPI, sessions: SessionManager, matches: "Matches") -> None:
    matches.add_to(app)
    app.get("/match")(lambda: FileResponse(PAGES / "match.html"))

    @app.post("/api/match")
    async def seat(visitor: Visiting) -> dict[str, str]:
        if judge := await asyncio.to_thread(sessions.judge, visitor):
            await matches.settled(judge)
        present = await asyncio.to_thread(sessions.present, visitor)
        if present is None or present[1].kind != "match":
            raise HTTPException(409, "There is no match to play now.")
        return await matches.seat(*present)


async def _read_answer(request: Request) -> Answer:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > LONGEST_BODY:
            raise HTTPException(413, "That answer is too long.")
    try:
        # Pydantic's own parser refuses half a surrogate pair, which a browser's text may hold.
        answer = Answer.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        raise InputError('An answer is JSON, with the page\'s "number" and its "values".') from None
    if not 0 <= answer.number < 2**31:
        raise InputError("There is no such page.")
    return answer


def _stream_clip(path: Path) -> Response:
    """Unlike a FileResponse, it has no date and no tag, by which clips could be told apart."""

    def chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(CHUNK), b"")

    try:
        size = path.stat().st_size
    except OSError as error:
        _log.error("%s cannot be read: %s.", path, error.strerror)
        raise HTTPException(410, "A clip is missing. Please tell the researcher.") from None
    kind = "video/mp4" if path.name.endswith(VIDEO) else "application/octet-stream"
    return StreamingResponse(chunks(), media_type=kind, headers={"content-length": str(size)})
