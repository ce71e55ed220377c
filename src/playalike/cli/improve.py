"""`playalike improve`: the loop between a bot and the detector."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playalike.cli.logs import LogOptions, Logs, read_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, names_in, print_json, say
from playalike.core.errors import InputError

if TYPE_CHECKING:
    from playalike.core.plays import Plays

USUAL_TUNING, LEAST_TUNING = 3_000_000, 10_000


@with_log_options
def improve(
    logs: Logs,
    options: LogOptions,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the bot and its report.")],
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The bot to improve; the people's clones unless given.")
    ] = None,
    limits: Annotated[
        str, typer.Option(metavar="NAMES", help="Those to search; all that fit unless given.")
    ] = "",
    rounds: Annotated[int, typer.Option(min=1, max=100)] = 4,
    generations: Annotated[int, typer.Option(min=1, max=1000, help="Of the search, in each round.")] = 3,
    tune: Annotated[
        int | None,
        typer.Option(min=LEAST_TUNING, metavar="STEPS", help="Let the clones practise so many decisions."),
    ] = None,
    band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="For its score; the people's quartiles."),
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Make a bot harder to tell from the people in a log, while it plays as well as they do."""
    from playalike.api import improving
    from playalike.report.improvement import summary
    from playalike.sim.registry import find_game, stored_game

    if band is not None and not -1e30 < band[0] <= band[1] < 1e30:
        raise InputError(f"--band takes the lowest score and then the highest, not {band[0]:g} {band[1]:g}.")
    if limits and not agent:
        raise InputError("--limits are put round a bot. Name one with --agent.")
    plays = improving.read_people(lambda: _read(logs, options), agent, out, overwrite, with_results=True)
    if (game := find_game(options.game) if options.game else stored_game(plays.game)) is None:
        raise InputError("The bot has to play, so this needs the game's rules. Name them with --game.")
    steps = tune or (0 if agent else USUAL_TUNING)
    found = improving.improve(
        game, plays, agent, improving.Effort(rounds, generations, steps, names_in(limits), band, seed), out
    )
    if as_json:
        return print_json(found)
    verdict = summary(found)
    seat = f'Seat it with: --agent "{agent or "random"}+fitted={out}"'
    return say(verdict.headline, verdict.sentences, seat, f"The report is in {out / improving.REPORT}")


def _read(logs: list[Path], options: LogOptions) -> "Plays":
    """The usual advice for a log that does not fit the game is to leave out --game, which is needed here."""
    from playalike.io.reading import read_plays
    from playalike.sim.registry import find_game

    if not options.game:
        return read_logs(logs, options)
    name = find_game(options.game).name
    try:
        return read_logs(logs, options)
    except InputError as error:
        try:
            own = read_plays(logs, replace(options, game=None)).game
        except InputError:
            raise error from None
        if own not in (None, name):
            raise InputError(
                f"The log is of {own}, not of {name}. Give a log of {name}, or leave out --game."
            ) from None
        cause = str(error).replace(", or leave out --game", "")
        raise InputError(
            f"The log does not fit {name}, which the bot is to play. Is it of another game? {cause}"
        ) from None
