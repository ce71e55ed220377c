"""`playalike limits`: the human limits that fit a game, and their amounts for some people."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import playalike
from playalike.cli.logs import LogOptions, read_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, printable, say
from playalike.core.errors import InputError, listing


@with_log_options
def limits(
    game: Annotated[str, typer.Argument(metavar="GAME")],
    options: LogOptions,
    fit: Annotated[
        list[Path] | None, typer.Option(metavar="LOG", help="People to fit the amounts to.")
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="The bot to fit them for.")] = None,
    only: Annotated[str, typer.Option("--limits", metavar="NAMES", help="Fit only these.")] = "",
    generations: Annotated[int, typer.Option(min=1, max=1000, help="Of the search.")] = 15,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Save them, for +fitted=DIR.")
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """List the human limits that a game's bots can be given, or fit them to a recording."""
    from playalike.sim.registry import find_game

    rules = find_game(game)
    if not fit:
        if agent or only or out:
            raise InputError("Name the people's log with --fit.")
        return _print_limits(rules.name, playalike.list_limits(rules), as_json)
    if agent is None:
        raise InputError(f"Name the bot that they are for with --agent, such as {listing(rules.bots(), 3)}.")
    from playalike.api.improving import claim_fitted
    from playalike.tuning.loop.fitted import Fitted

    with claim_fitted(out, overwrite, with_results=False).reading() if out else nullcontext():
        plays = read_logs(fit, replace(options, game=game))
    found = playalike.fit_limits(
        plays,
        out,
        agent=agent,
        game=rules,
        limits=only,
        generations=generations,
        seed=seed,
        overwrite=overwrite,
    )
    if as_json:
        return print_json(found)
    before, after = found["distance"]
    distance = (
        f"Its play was {before:.2f} of the people's standard deviations from theirs, and is now {after:.2f}."
    )
    return say(
        agent + Fitted(found["amounts"]).wrappers, [distance], f'Seat it with: --agent "{found["agent"]}"'
    )


def _print_limits(game: str, limits: dict[str, dict[str, Any]], as_json: bool) -> None:
    if as_json:
        return print_json({"game": game, "limits": limits})
    fitting, others = [], []
    for name, limit in limits.items():
        if limit["needs"]:
            others.append(f"+{name:17}needs {listing(limit['needs'])}")
        else:
            fitting.append(f"+{name}={limit['usual']:g}".ljust(18) + limit["amount"])
    return print(printable("\n".join([*fitting, *(["", f"Not for {game}:", *others] if others else [])])))
