"""Making a study, and serving it."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI

from playalike._util.files import check_folder, write_text
from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, listing, tell
from playalike.io.options import LogOptions
from playalike.sim.registry import names, registered_game
from playalike.studies import plan
from playalike.studies.answers import Design
from playalike.studies.app import study_app
from playalike.studies.clips.clip import CATALOGUE, FOLDER
from playalike.studies.clips.wanted import ClipRequest
from playalike.studies.erasing import drop_the_unasked, forget_leavers
from playalike.studies.owner import add_owners_routes
from playalike.studies.reception import Reception
from playalike.studies.store import AnswerStore
from playalike.studies.study import MATCHES, Study
from playalike.studies.template import template

if TYPE_CHECKING:
    from playalike.core.agent import Player
    from playalike.core.game import Game
    from playalike.studies.matches import Matches

TIDYING_SECONDS = 5.0
SUBSTITUTION_GAME = "elements"
FEWEST_SEATS = {
    "rating": (2, "the judge and the bot that they rate"),
    "substitution": (3, "the judge, a player who is swapped, and one who is not, to compare them with"),
}


def new_study(
    folder: Path,
    design: Design,
    sources: Sequence[str],
    agents: Sequence[str],
    options: LogOptions,
    wanted: ClipRequest,
    interview: bool,
) -> Study:
    """If it fails, it leaves nothing behind."""
    check_folder(folder)
    if taken := [name for name in (plan.FILE, CATALOGUE, FOLDER) if (folder / name).exists()]:
        raise InputError(f"{folder} already has {listing(taken)}. Choose another folder for a new study.")
    is_played, is_new = _is_played(design, sources, agents), not folder.exists()
    try:
        if is_played:
            play, conditions = _play(design, options.game, agents), len(set(agents))
        else:
            from playalike.api.clipping import make_clips

            wanted = replace(wanted, by_player=design in ("matching", "grouping"))
            play, conditions = (
                None,
                len({clip.condition for clip in make_clips(folder, sources, options, wanted)}),
            )
        write_text(folder / plan.FILE, template(design, wanted.seed, conditions, play, interview))
        study = Study.open(folder)
        tell(study.dealer.notes)
    except BaseException:
        shutil.rmtree(folder if is_new else folder / FOLDER, ignore_errors=True)
        for name in (plan.FILE, CATALOGUE):
            (folder / name).unlink(missing_ok=True)
        raise
    return study


@contextmanager
def running(study: Study, token: str, origins: list[str], is_preview: bool = False) -> Iterator[FastAPI]:
    """The study's app. A preview keeps what it is given only while it runs."""
    tell(study.dealer.notes)
    with ExitStack() as stack:
        kept_in = Path(stack.enter_context(tempfile.TemporaryDirectory())) if is_preview else study.folder
        store = stack.enter_context(closing(AnswerStore(kept_in, study.plan.design)))
        reception = Reception(study.dealer, store, is_preview)
        # Once the matches are closed, those who left during one can be taken out of it.
        stack.callback(forget_leavers, store, kept_in / MATCHES)
        matches = None if study.plan.play is None else _matches(study, store, kept_in, stack)
        app, stop = study_app(study.folder, reception, matches, origins), threading.Event()
        add_owners_routes(app, reception, token, origins)
        tidier = threading.Thread(target=_keep_tidy, args=(reception, matches, stop), daemon=True)
        tidier.start()
        stack.callback(tidier.join)
        stack.callback(stop.set)
        yield app


def _is_played(design: Design, sources: Sequence[str], agents: Sequence[str]) -> bool:
    if agents and design != "rating":
        raise InputError(f"--agent names an opponent to be rated, and a {design} study has none.")
    is_played = design == "substitution" or bool(agents)
    if is_played and sources:
        raise InputError(f"Judges play in this study, so it takes no clips. Leave out {listing(sources, 3)}.")
    if not is_played and not sources:
        played = " To be played against, give --game and an --agent for each bot." * (design == "rating")
        raise InputError(f"Name recordings or videos, as in human=people.parquet bot=bots.parquet.{played}")
    return is_played


def _play(design: Design, game_name: str | None, agents: Sequence[str]) -> dict[str, Any]:
    from playalike.api.seating import anchored

    if design == "rating" and game_name is None:
        raise InputError(f"Say which game they play, with --game: {listing(names('game'))}.")
    game = registered_game(game_name or SUBSTITUTION_GAME)
    if fault := _check_seats(design, game):
        raise InputError(f"{fault} Choose another --game, such as {SUBSTITUTION_GAME}.")
    opponents = {agent: anchored(agent) for agent in agents}
    _rivals(game, opponents)
    has_many_rounds = game.name == SUBSTITUTION_GAME
    return {
        "game": game.name,
        "length": game.length,
        "has_many_rounds": has_many_rounds,
        "opponents": opponents,
    }


def _check_seats(design: Design, game: "Game") -> str | None:
    """Why the game is too small for the design, if it is."""
    fewest, roles = FEWEST_SEATS[design]
    if (seats := len(game.spec.seats)) >= fewest:
        return None
    return f"{game.name} has {counted(seats, 'seat')}, and a {design} study needs {fewest}: {roles}."


def _rivals(game: "Game", opponents: dict[str, str]) -> dict[str, "Player"]:
    from playalike.api.seating import Seating

    return dict(zip(opponents, next(Seating(game, list(opponents.values()), None).lineups(0)), strict=True))


def _matches(study: Study, store: AnswerStore, kept_in: Path, stack: ExitStack) -> "Matches":
    from playalike.live.takeover.manager import MatchManager
    from playalike.studies.matches import Matches

    play = study.plan.play
    assert play is not None
    try:
        game = registered_game(play.game)
        _check_fork(play)
        # A study that is under way must be able to go on, so it is not refused here.
        if fault := _check_seats(study.plan.design, game):
            tell([Note("few-seats", fault)])
        rivals = _rivals(game, play.opponents)
        # With no shared model, an empty seat gets the stock bot as in the paper, and erasing leaves nothing.
        manager = stack.enter_context(
            closing(MatchManager(kept_in / MATCHES, method=play.method, shares=False))
        )
        with stage(f"Setting up {game.name}, which is slow only the first time"):
            return Matches(play, game, rivals, store, manager, study.plan.covert)
    except InputError as error:
        raise InputError(f"{study.folder / plan.FILE}, under [play]: {error}") from None


def _check_fork(play: plan.Play) -> None:
    fork = play.fork
    if fork is not None and play.steps is not None and (fork.by == "round" or fork.last >= play.steps):
        message = f"Matches end after {play.steps:,} steps, perhaps before the fork. Then nobody is swapped."
        tell([Note("late-fork", f'{message} Fork by "step", well before the end.')])


def _keep_tidy(reception: Reception, matches: "Matches | None", stop: threading.Event) -> None:
    while True:
        try:
            drop_the_unasked(reception.store)
            if matches is not None:
                matches.forget_leavers()
        except InputError as error:
            logging.getLogger("playalike").error("%s", error)
        if stop.wait(TIDYING_SECONDS):
            return
