"""The page that replays a log."""

import tempfile
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from playalike.clones.collection import Clones
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.sketch import Sketcher
from playalike.viewer.clips import save_clip
from playalike.viewer.lanes import lanes
from playalike.viewer.opinions import Opinions
from playalike.viewer.reel import Reel
from playalike.web.serving import local_app

MOST_MOMENTS, REELS_KEPT = 200, 4
Count = Annotated[int, Query(ge=0)]


def viewing_page(
    plays: Plays, game: Game | None, clones: Clones | None, title: str, first: int = 0
) -> FastAPI:
    """Matches are asked for by their place in the log."""
    app, lock = local_app("view"), threading.Lock()

    @lru_cache(REELS_KEPT)
    def opened(match: int) -> tuple[Reel, Opinions | None]:
        if match >= len(plays.episodes):
            raise InputError(f"The log has no match {match + 1}.")
        reel = Reel(plays, plays.episodes[match], game)
        return reel, None if clones is None else Opinions(clones, reel)

    def answer(match: int, work: Callable[[Reel, Opinions | None], Any]) -> Response:
        # Another library's game may keep something outside its state.
        with lock:
            return Response(to_json(work(*opened(match)), inf_nan_mode="null"), media_type="application/json")

    @app.exception_handler(InputError)
    def refuse(request: Request, error: InputError) -> Response:
        return JSONResponse({"error": str(error)}, 400)

    @app.get("/log")
    def log() -> dict[str, Any]:
        seats = plays.table.unique(["episode", "seat"], keep="first").sort("episode", "seat")
        matches = seats.group_by("episode", maintain_order=True).agg(pl.col("player").head(4)).rows()
        return {"title": title, "matches": matches, "first": first, "has_clones": clones is not None}

    @app.get("/match")
    def outline(match: Count) -> Response:
        return answer(match, lambda reel, _: _outline(reel))

    @app.get("/moments")
    def moments(match: Count, start: Count, count: Annotated[int, Query(ge=1, le=MOST_MOMENTS)]) -> Response:
        return answer(match, lambda reel, _: _moments(reel, range(len(reel))[start : start + count]))

    @app.get("/opinions")
    def opinions(match: Count, moment: Count) -> Response:
        return answer(match, lambda _, opinions: [] if opinions is None else opinions.at(moment))

    @app.get("/clip")
    def clip(match: Count, start: Count, stop: Count, kind: Literal["mp4", "gif"]) -> Response:
        with lock, tempfile.TemporaryDirectory() as folder:
            reel, path = opened(match)[0], Path(folder) / f"clip.{kind}"
            save_clip(reel, range(len(reel))[start:stop], path)
            return Response(path.read_bytes(), media_type="video/mp4" if kind == "mp4" else "image/gif")

    return app


def _outline(reel: Reel) -> dict[str, Any]:
    first = reel.plays.table.row(0, named=True)
    return {
        "moments": len(reel),
        "step_seconds": reel.step_seconds,
        "is_timed": reel.tick_seconds is not None,
        "seats": reel.seats,
        "setup": {name: first[f"setup.{name}"] for name in reel.plays.spec.names("setup")},
        "has_picture": reel.has_picture,
        "caveat": reel.caveat,
        "lanes": lanes(reel),
    }


def _moments(reel: Reel, moments: range) -> list[dict[str, Any]]:
    """Each sketch leaves out what is as in the one before it."""
    found: list[dict[str, Any]] = [
        {"step": reel.step(moment), "decisions": reel.decisions(moment)} for moment in moments
    ]
    if reel.has_picture and moments:
        sketcher = Sketcher(reel.names)
        for moment, picture in zip(found, reel.pictures(moments), strict=True):
            moment["sketch"] = sketcher.sketch(picture)
    return found
