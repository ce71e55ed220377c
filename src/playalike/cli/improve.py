"""`playalike improve`: the loop between a bot and the detector."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import playalike
from playalike.cli.logs import LogOptions, Logs, read_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, say
from playalike.core.errors import InputError

if TYPE_CHECKING:
    from playalike.core.plays import Plays

LEAST_TUNING = 10_000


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
    from playalike.api.improving import REPORT, check_search, claim_fitted
    from playalike.report.improvement import summarise

    check_search(agent, limits, band)
    with claim_fitted(out, overwrite, with_results=True).reading():
        plays = _read(logs, options)
    found = playalike.improve(
        plays,
        out,
        agent=agent,
        game=options.game,
        limits=limits,
        rounds=rounds,
        generations=generations,
        tune=tune,
        band=band,
        seed=seed,
        overwrite=overwrite,
    )
    if as_json:
        return print_json(found)
    verdict = summarise(found)
    seat = f'Seat it with: --agent "{agent or "random"}+fitted={out}"'
    return say(verdict.headline, verdict.sentences, seat, f"The report is in {out / REPORT}")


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
