"""The page that replays a log."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import polars as pl
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from playalike.clones.collection import Clones
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.io.readers.provenance.graph import Graph
from playalike.sim.sketch import Sketcher
from playalike.web.serving import local_app
from playalike.web.viewer.causes import Causes
from playalike.web.viewer.clips import save_clip
from playalike.web.viewer.lanes import lanes
from playalike.web.viewer.opinions import Opinions
from playalike.web.viewer.reel import Reel
from playalike.web.viewer.trace import trace_of

MOST_MOMENTS, MOST_COLUMNS, REELS_KEPT = 200, 60, 4
Count = Annotated[int, Query(ge=0)]


class _Match(NamedTuple):
    reel: Reel
    causes: Causes
    opinions: Opinions | None


def viewing_page(
    plays: Plays,
    game: Game | None,
    clones: Clones | None,
    title: str,
    first: int = 0,
    graphs: Sequence[Graph] = (),
) -> FastAPI:
    """Matches are asked for by their place in the log. `graphs` is any provenance that it was read from."""
    app, lock = local_app("view"), threading.Lock()

    @lru_cache(REELS_KEPT)
    def opened(match: int) -> _Match:
        if match >= len(plays.episodes):
            raise InputError(f"The log has no match {match + 1}.")
        reel = Reel(plays, plays.episodes[match], game)
        causes = Causes(reel, trace_of(reel.plays, graphs))
        return _Match(reel, causes, None if clones is None else Opinions(clones, reel))

    def answer(match: int, work: Callable[[_Match], Any]) -> Response:
        # Another library's game may keep something outside its state.
        with lock:
            return Response(to_json(work(opened(match)), inf_nan_mode="null"), media_type="application/json")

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
        return answer(match, lambda it: _outline(it.reel) | {"has_causes": bool(it.causes)})

    @app.get("/moments")
    def moments(match: Count, start: Count, count: Annotated[int, Query(ge=1, le=MOST_MOMENTS)]) -> Response:
        return answer(match, lambda it: _moments(it.reel, range(len(it.reel))[start : start + count]))

    @app.get("/causes")
    def causes(match: Count, moment: Count, columns: Annotated[int, Query(ge=1)]) -> Response:
        return answer(
            match, lambda it: it.causes.around(moment, min(columns, MOST_COLUMNS)) if it.causes else None
        )

    @app.get("/opinions")
    def opinions(match: Count, moment: Count) -> Response:
        return answer(match, lambda it: [] if it.opinions is None else it.opinions.at(moment))

    @app.get("/clip")
    def clip(match: Count, start: Count, stop: Count, kind: Literal["mp4", "gif"]) -> Response:
        with lock, tempfile.TemporaryDirectory() as folder:
            reel, path = opened(match).reel, Path(folder) / f"clip.{kind}"
            save_clip(reel, range(len(reel))[start:stop], path)
            return Response(path.read_bytes(), media_type="video/mp4" if kind == "mp4" else "image/gif")

    return app


def _outline(reel: Reel) -> dict[str, Any]:
    first = reel.plays.table.row(0, named=True)
    return {
        "moments": len(reel),
        "step_seconds": reel.step_seconds,
        "seats": reel.seats,
        "setup": {name: first[f"setup.{name}"] for name in reel.plays.spec.names("setup")},
        "has_picture": reel.has_picture,
        "caveat": reel.caveat,
        "lanes": lanes(reel),
    }


def _moments(reel: Reel, moments: range) -> list[dict[str, Any]]:
    """Each sketch leaves out what is as in the one before it."""
    found: list[dict[str, Any]] = [
        {"step": reel.step(moment), "seconds": reel.seconds(moment), "decisions": reel.decisions(moment)}
        for moment in moments
    ]
    if reel.has_picture and moments:
        sketcher = Sketcher(reel.names)
        for moment, picture in zip(found, reel.pictures(moments), strict=True):
            moment["sketch"] = sketcher.sketch(picture)
    return found
