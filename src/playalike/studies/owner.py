"""The researcher's page, and the token that it needs."""

import os
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse

from playalike.core.errors import InputError, Note
from playalike.live.service.config import SHORTEST_TOKEN, ServiceConfig
from playalike.studies.app import PAGES
from playalike.studies.collecting import ProgressCounter, collect_answers
from playalike.studies.erasing import erase_judge
from playalike.studies.sessions import SessionManager
from playalike.studies.study import REPORT
from playalike.studies.tables.writing import csv_texts, file_names

TOKEN_FILE = "owner.token"
INTERIM = (
    "This is an interim report. Corrected themes and the clones' figures need `playalike study analyse`."
)


def load_owner_token(folder: Path, given: str | None) -> str:
    """The given token, or else one that is made once and kept, owner-readable, in the study's folder."""
    path = folder / TOKEN_FILE
    try:
        if not given and not (path.exists() and path.read_text("utf-8").strip()):
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(24))
        token = given or path.read_text("utf-8").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"The owner's token cannot be kept in {path}: {error}. Give one with --token."
        ) from None
    if len(token) < SHORTEST_TOKEN:
        raise InputError(f"The owner's token needs at least {SHORTEST_TOKEN} characters.")
    return token


def add_owner_routes(app: FastAPI, sessions: SessionManager, token: str, origins: list[str]) -> None:
    plan, store, config = sessions.plan, sessions.store, ServiceConfig(token)
    tally = ProgressCounter(plan, store)

    def check_token(request: Request) -> None:
        if not config.admits(request.headers.get("authorization")):
            raise HTTPException(401, "This needs the owner's token.", {"WWW-Authenticate": "Bearer"})

    private = APIRouter(dependencies=[Depends(check_token)])

    @private.get("/api/results")
    def summary(request: Request) -> dict[str, Any]:
        found = tally.counts()
        counts = {name: found[name] for name in ("started", "finished", "excluded", "declined", "withdrawn")}
        about = {"title": plan.title, "design": plan.design, "is_preview": sessions.is_preview}
        files = [*file_names(found), *([REPORT] if found["analysed"] else [])]
        # The owner may have come by an address that judges cannot reach.
        link = plan.prolific.build_link(f"{origins[0]}/" if origins else str(request.base_url))
        return about | {"link": link, "is_prolific": plan.prolific.is_used, "counts": counts, "files": files}

    @private.get("/api/results/{name}")
    def download(name: str) -> Response:
        answers = collect_answers(plan, store, sessions.is_preview)
        if name == REPORT:
            # SciPy is slow to load, and judges should not wait for it after a restart.
            from playalike.studies.results import analyse_and_save, render_report

            answers = replace(answers, notes=[*answers.notes, Note("interim", INTERIM)])
            text = render_report(analyse_and_save(answers, plan.analysis, plan.themes, None))
        elif (table := csv_texts(answers).get(name)) is not None:
            text = table
        else:
            raise HTTPException(404, "There is no such file.")
        headers = {"content-disposition": f'attachment; filename="{name}"'}
        return Response(text, media_type="text/html" if name == REPORT else "text/csv", headers=headers)

    @private.delete("/api/judges/{name:path}")
    def erase(name: str) -> dict[str, bool]:
        return {"erased": erase_judge(store, name) is not None}

    app.include_router(private)
    app.get("/results")(lambda: FileResponse(PAGES / "results.html"))
