"""`playalike play`: a person, bots and clones play a game."""

import secrets
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playalike._util.places import format_place
from playalike.cli.logs import LogOptions, read_logs, with_log_options
from playalike.cli.output import AsJson, NoBrowser, Overwrite, Port, print_json, printable, show_page
from playalike.core.errors import InputError, counted, listing, tell

if TYPE_CHECKING:
    from playalike.clones.collection import Clones
    from playalike.core.game import Game
    from playalike.core.plays import Plays
    from playalike.live.solo.sitting import Sitting

ME = "me"
DEFAULT_EPISODES = 10
MOST_EPISODES = 1_000_000


@with_log_options
def play(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="boxing, dodgeball, elements, fighter, kitchen, rps, tactics, FILE.py or another library's.",
        ),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The log to write: a folder, or any file that convert writes.")
    ],
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="One for each seat: me, a stock bot, simulated, or a clone as DIR:NAME."
        ),
    ] = None,
    clones: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Saved clones, for --agent to name and for --rematch.")
    ] = None,
    rematch: Annotated[
        list[Path] | None,
        typer.Option(metavar="LOG", help="Play each recorded match again, by its players' clones."),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_EPISODES, help=f"How many matches; {DEFAULT_EPISODES} unless given."),
    ] = None,
    setup: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="Fix part of the set-up; the rest varies. With --rematch: the log's set-up columns.",
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of a match, if not the game's own.")
    ] = None,
    strength: Annotated[
        float | None,
        typer.Option(metavar="N", help="From -1 to 1, for every seat filled from the tuned --clones."),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Play the --clones as they were before tuning.")
    ] = False,
    name: Annotated[str, typer.Option(help="With --agent me: your name in the recording.")] = ME,
    port: Port = 0,
    no_browser: NoBrowser = False,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31 - 1, help="0 unless given; with --agent me, drawn afresh.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    *,
    options: LogOptions,
) -> None:
    """Play a game in your browser, or let bots and clones play it, and record it."""
    from playalike.api import playing
    from playalike.io.writing import check_target, write_to
    from playalike.sim.registry import find_game

    rules, seated = find_game(game), _clones(clones, strength, plain)
    is_in_person = any(one.partition("+")[0] == ME for one in agent or ())
    seed = secrets.randbelow(2**31) * is_in_person if seed is None else seed
    if is_in_person and overwrite:
        raise InputError("A person's recording never replaces a file. Leave out --overwrite.")
    if not is_in_person and (name != ME or port or no_browser):
        raise InputError(f"--name, --port and --no-browser apply only with --agent {ME}.")
    # A person's recording finds a new name for itself.
    target = check_target(out, overwrite=overwrite or is_in_person, logs=rematch or ())
    target.check_no_people()
    if rematch:
        _check_rematch({"--agent": agent, "--episodes": episodes, "--steps": steps}, setup or [])
        if seated is None:
            raise InputError("--rematch needs the players' clones. Add --clones DIR.")
        columns = LogOptions.of({"setup": ",".join(setup or [])}).setup or options.setup
        with target.reading():
            recorded = read_logs(rematch, replace(options, game=game, setup=columns))
        plays = playing.rematch(rules, recorded, seated, seed)
    else:
        if options != LogOptions():
            raise InputError("The options for reading logs apply only with --rematch LOG.")
        if not agent:
            raise InputError(
                f"Say who plays: --agent once for each of the {counted(len(rules.spec.seats), 'seat')}, "
                f"or --rematch LOG. The stock bots are: {listing(rules.bots(), most=30) or 'none'}."
            )
        values = setup_values(setup or [])
        if is_in_person:
            from playalike.api.hosting import hosted

            sitting = hosted(rules, agent, out, name, seated, episodes, values, steps, seed)
            return _play_in_person(sitting, port, no_browser, seed, as_json)
        episodes = episodes or DEFAULT_EPISODES
        plays = playing.play(
            rules, agent, clones=seated, episodes=episodes, setup=values, steps=steps, seed=seed
        )
    tell(write_to(target, plays))
    return _say_scores(rules, plays, target.path, seed, as_json)


def _play_in_person(sitting: "Sitting", port: int, no_browser: bool, seed: int, as_json: bool) -> None:
    from playalike.live.solo.cloning import compile_ahead
    from playalike.live.solo.page import playing_page

    if len(sitting.game.spec.seats) > 1:
        sitting.rehearsal.future.add_done_callback(lambda _: compile_ahead())
    try:
        show_page(playing_page(sitting), port, no_browser, sitting.finished)
    finally:
        plays = sitting.close()
    if plays is not None:
        _say_scores(sitting.game, plays, sitting.out, seed, as_json)
    elif as_json:
        print_json({"game": sitting.game.name, "episodes": 0, "decisions": 0, "players": [], "out": None})
    else:
        print("No match was played, so nothing was written.")


def _say_scores(rules: "Game", plays: "Plays", path: Path, seed: int, as_json: bool) -> None:
    from playalike.api import playing

    result = {
        "game": rules.name,
        "version": rules.version,
        "seed": seed,
        "episodes": len(plays.episodes),
        "decisions": len(plays),
        "score_name": rules.score_name,
        "players": playing.scores(plays),
        "out": format_place(path),
    }
    (print_json if as_json else _print_scores)(result)


def _clones(folder: Path | None, strength: float | None, plain: bool) -> "Clones | None":
    if folder is None:
        if plain or strength is not None:
            raise InputError("--strength and --plain apply to the clones named by --clones DIR. Add that.")
        return None
    if plain and strength is not None:
        raise InputError("Only tuned clones have a strength. Give --plain or --strength, not both.")
    from playalike.api.seating import load_clones

    clones = load_clones(folder).plain if plain else load_clones(folder)
    return clones if strength is None else clones.at_strength(strength)


def _check_rematch(fixed: dict[str, object], setup: list[str]) -> None:
    given = [flag for flag, value in fixed.items() if value] + [
        f"--setup {item}" for item in setup if "=" in item
    ]
    if given:
        raise InputError(
            f"A rematch takes its players, set-ups and lengths from the log. Leave out {listing(given)}."
        )


def setup_values(items: list[str]) -> dict[str, str]:
    values = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f'--setup takes NAME=VALUE, as in layout=cramped_room, not "{item}".')
        if name.strip() in values:
            raise InputError(
                f'--setup gives "{name}" twice. Give one value, or none to play every one in turn.'
            )
        values[name.strip()] = value.strip()
    return values


def _print_scores(result: dict[str, Any]) -> None:
    rows = [("player", "matches", f"{result['score_name']} a match")]
    rows += [
        (printable(row["player"]), f"{row['matches']:,}", f"{row['score']:z,.1f}")
        for row in result["players"]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for player, matches, score in rows:
        print(f"{player:<{widths[0]}}  {matches:>{widths[1]}}  {score:>{widths[2]}}")
    print(f"\nWrote {counted(result['episodes'], 'match', 'matches')} to {printable(result['out'])}.")
