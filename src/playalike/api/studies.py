"""Making a study and serving it. Those in which judges play need agents and the live service."""

import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from urllib.parse import quote

from fastapi import FastAPI

from playalike._util.files import check_folder, write_text
from playalike._util.places import Place
from playalike._util.progress import stage
from playalike._util.settings import check_range, check_seed, split_names
from playalike.core.errors import InputError, Note, counted, listing, tell, unknown
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, in_memory
from playalike.io.options import LogOptions, Names
from playalike.sim.registry import names, registered_game
from playalike.studies import plan
from playalike.studies.answers import DESIGNS, Design
from playalike.studies.app import make_app
from playalike.studies.clips.clip import CATALOGUE, FOLDER, ClipRequest
from playalike.studies.erasing import erase_without_consent, forget_leavers
from playalike.studies.owner import add_owner_routes, load_owner_token
from playalike.studies.sessions import SessionManager
from playalike.studies.store import AnswerStore
from playalike.studies.study import MATCHES, Study
from playalike.studies.template import render_template
from playalike.web.guard import LOOPBACK
from playalike.web.serving import serving

if TYPE_CHECKING:
    from playalike.core.agent import Player
    from playalike.core.game import Game
    from playalike.studies.clips.conditions import SourcePlays
    from playalike.studies.matches import Matches

Recording: TypeAlias = Place | Plays | StreamedPlays

TIDYING_SECONDS = 5.0
SUBSTITUTION_GAME = "elements"
FEWEST_SEATS = {
    "rating": (2, "the judge and the bot that they rate"),
    "substitution": (3, "the judge, a player who is swapped, and one who is not, to compare them with"),
}


class StudyLinks(NamedTuple):
    judges: str
    results: str
    """The owner's page. It ends with the token, unless that was given."""
    is_prolific: bool
    """Whether the link for judges is one to paste into Prolific."""


def new_study(
    folder: Place,
    sources: Recording | Sequence[Place] | Mapping[str, Recording] = (),
    *,
    design: Design = "pairwise",
    game: str | None = None,
    agents: str | Sequence[str] = (),
    seconds: float = 15,
    clips: int | None = None,
    players: Names = (),
    people: Names = (),
    detector: Place | None = None,
    sound: bool = False,
    interview: bool = False,
    options: LogOptions | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Write a study's file and prepare its clips. If it fails, it leaves nothing behind.

    Args:
        sources: Recordings of our games or your own videos, by condition: {"human": plays, "bot": path}.
            Without conditions, the log's kinds of player give them. A study in which judges play has none.
        design: "pairwise", "matching", "grouping", "rating" or "substitution".
        game: The one that judges play, or that of logs which do not name theirs.
        agents: In a rating study, the bots to play against, named as for `play`.
        seconds, clips: A clip's length, and how many for each condition or player: 20 or 6 unless given.
        players: Show only these.
        people: Conditions that are people, beside "human".
        detector: The folder of a detector to compare with the judges.
        sound: Keep the videos' sound.
        interview: End with six open questions.
        options: For reading the logs that are given by path.

    Gives the `trials` for each judge, and the number of `clips` in each condition.
    """
    if design not in DESIGNS:
        raise unknown("design", design, DESIGNS)
    check_seed(seed)
    folder, agents = Path(folder), [agents] if isinstance(agents, str) else agents
    options = options or LogOptions()
    options, by_player = replace(options, game=game or options.game), design in ("matching", "grouping")
    wanted = ClipRequest(
        seconds,
        (6 if by_player else 20) if clips is None else clips,
        by_player,
        split_names(players),
        split_names(people),
        None if detector is None else Path(detector),
        sound,
        seed,
    )
    check_folder(folder)
    if taken := [name for name in (plan.FILE, CATALOGUE, FOLDER) if (folder / name).exists()]:
        raise InputError(f"{folder} already has {listing(taken)}. Choose another folder for a new study.")
    listed = _list_sources(sources, seed)
    labels = [each if isinstance(each, str) else str(each.source.path) for each in listed]
    is_played, is_new = _is_played(design, labels, agents), not folder.exists()
    try:
        if is_played:
            play, conditions = _describe_play(design, options.game, agents), len(set(agents))
        else:
            from playalike.studies.clips.making import make_clips

            made = make_clips(folder, listed, options, wanted)
            play, conditions = None, len({clip.condition for clip in made})
        write_text(folder / plan.FILE, render_template(design, seed, conditions, play, interview))
        builder = Study.open(folder).builder
        tell(builder.notes)
    except BaseException:
        shutil.rmtree(folder if is_new else folder / FOLDER, ignore_errors=True)
        for name in (plan.FILE, CATALOGUE):
            (folder / name).unlink(missing_ok=True)
        raise
    return {"study": str(folder), "design": design, "trials": builder.trials, "clips": builder.conditions}


@contextmanager
def serve_study(
    folder: Place,
    *,
    port: int = 0,
    host: str = LOOPBACK,
    origin: str | None = None,
    token: str | None = None,
    preview: bool = False,
) -> Iterator[StudyLinks]:
    """Run a study on another thread until the `with` block ends. It can be started again at any time.

    Args:
        port: 0 takes any that is free.
        host: "0.0.0.0" lets in other machines.
        origin: The address that judges use, if a proxy is between.
        token: For the results page. One is made, and kept in the folder, unless given.
        preview: Try it out. No answer is kept.
    """
    check_range("port", port, 0, 65535)
    study = Study.open(Path(folder))
    secret, origins = load_owner_token(study.folder, token), [origin.rstrip("/")] if origin else []
    # Uvicorn's log of requests would show participants' ids.
    with (
        running(study, secret, origins, preview) as app,
        serving(app, port, host, access_log=False) as address,
    ):
        root, prolific = f"{origins[0]}/" if origins else address, study.plan.prolific
        results = f"{root}results" + ("" if token else f"#{quote(secret)}")
        yield StudyLinks(prolific.build_link(root), results, prolific.is_used)


@contextmanager
def running(study: Study, token: str, origins: list[str], is_preview: bool = False) -> Iterator[FastAPI]:
    """The study's app. A preview keeps what it is given only while it runs."""
    tell(study.builder.notes)
    with ExitStack() as stack:
        kept_in = Path(stack.enter_context(tempfile.TemporaryDirectory())) if is_preview else study.folder
        store = stack.enter_context(closing(AnswerStore(kept_in, study.plan.design)))
        sessions = SessionManager(study.builder, store, is_preview)
        # Once the matches are closed, those who left during one can be taken out of it.
        stack.callback(forget_leavers, store, kept_in / MATCHES)
        matches = None if study.plan.play is None else _start_matches(study, store, kept_in, stack)
        app, stop = make_app(study.folder, sessions, matches, origins), threading.Event()
        add_owner_routes(app, sessions, token, origins)
        tidier = threading.Thread(target=_erase_periodically, args=(sessions, matches, stop), daemon=True)
        tidier.start()
        stack.callback(tidier.join)
        stack.callback(stop.set)
        yield app


def _list_sources(
    sources: Recording | Sequence[Place] | Mapping[str, Recording], seed: int
) -> "list[str | SourcePlays]":
    """Paths become `[CONDITION=]PATH`, as on the command line."""
    if isinstance(sources, Mapping):
        return [_name_source(source, str(condition), seed) for condition, source in sources.items()]
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        return [_name_source(sources, "", seed)]
    if any(isinstance(source, Plays | StreamedPlays) for source in sources):
        raise InputError('Give several Plays by condition, as in {"human": people, "bot": bots}.')
    return [_name_source(source, "", seed) for source in sources]


def _name_source(source: Recording, condition: str, seed: int) -> "str | SourcePlays":
    if isinstance(source, str | os.PathLike):
        return f"{condition}={os.fspath(source)}" if condition else os.fspath(source)
    if not isinstance(source, Plays | StreamedPlays):
        raise InputError(f"Clips are cut from paths or Plays, not from {type(source).__name__}.")
    from playalike.studies.clips.conditions import SourcePlays
    from playalike.studies.clips.sources import ClipSource

    plays = in_memory(source, "clips are cut from", seed)
    tell(note for note in plays.notes if note not in source.notes)
    return SourcePlays(ClipSource(Path(condition or "plays"), condition), plays)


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


def _describe_play(design: Design, game_name: str | None, agents: Sequence[str]) -> dict[str, Any]:
    from playalike.api.seating import make_absolute

    if design == "rating" and game_name is None:
        raise InputError(f"Say which game they play, with --game: {listing(names('game'))}.")
    game = registered_game(game_name or SUBSTITUTION_GAME)
    if fault := _check_seats(design, game):
        raise InputError(f"{fault} Choose another --game, such as {SUBSTITUTION_GAME}.")
    opponents = {agent: make_absolute(agent) for agent in agents}
    _seat_opponents(game, opponents)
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


def _seat_opponents(game: "Game", opponents: dict[str, str]) -> dict[str, "Player"]:
    from playalike.api.seating import Seating

    return dict(zip(opponents, next(Seating(game, list(opponents.values()), None).lineups(0)), strict=True))


def _start_matches(study: Study, store: AnswerStore, kept_in: Path, stack: ExitStack) -> "Matches":
    from playalike.live.manager import MatchManager
    from playalike.studies.matches import Matches

    play = study.plan.play
    assert play is not None
    try:
        game = registered_game(play.game)
        _check_fork(play)
        # A study that is under way must be able to go on, so it is not refused here.
        if fault := _check_seats(study.plan.design, game):
            tell([Note("few-seats", fault)])
        rivals = _seat_opponents(game, play.opponents)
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


def _erase_periodically(sessions: SessionManager, matches: "Matches | None", stop: threading.Event) -> None:
    while True:
        try:
            erase_without_consent(sessions.store)
            if matches is not None:
                matches.forget_leavers()
        except InputError as error:
            logging.getLogger("playalike").error("%s", error)
        if stop.wait(TIDYING_SECONDS):
            return
