"""`playalike limits`: the human limits that fit a game, and their amounts for some people."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playalike.cli.logs import LogOptions, read_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, names_in, print_json, printable, say
from playalike.core.errors import InputError, listing

if TYPE_CHECKING:
    from playalike.core.game import Game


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
        return _list(rules, as_json)
    if agent is None:
        raise InputError(f"Name the bot that they are for with --agent, such as {listing(rules.bots(), 3)}.")
    from playalike.api.improving import fit_limits, read_people

    read = partial(read_logs, fit, replace(options, game=game))
    plays = read() if out is None else read_people(read, agent, out, overwrite, with_results=False)
    fitted, before, after = fit_limits(rules, plays, agent, names_in(only), generations, seed)
    if out is not None:
        fitted.save(out, rules)
    seated = agent + (fitted.wrappers if out is None else f"+fitted={out}")
    if as_json:
        return print_json(
            {"agent": seated, "amounts": fitted.amounts, "distance": [before, after], "seed": seed}
        )
    distance = (
        f"Its play was {before:.2f} of the people's standard deviations from theirs, and is now {after:.2f}."
    )
    return say(agent + fitted.wrappers, [distance], f'Seat it with: --agent "{seated}"')


def _list(game: "Game", as_json: bool) -> None:
    from playalike.bots.limits.body import Body
    from playalike.bots.limits.catalogue import LIMITS

    lacks = {name: limit.lacking(Body(game)) for name, limit in LIMITS.items()}
    if as_json:
        rows = {
            n: {"usual": one.usual, "amount": one.meaning, "needs": lacks[n]} for n, one in LIMITS.items()
        }
        return print_json({"game": game.name, "limits": rows})
    fitting = [f"{f'+{n}={one.usual:g}':18}{one.meaning}" for n, one in LIMITS.items() if not lacks[n]]
    others = [f"{f'+{name}':18}needs {listing(needs)}" for name, needs in lacks.items() if needs]
    return print(
        printable("\n".join([*fitting, *(["", f"Not for {game.name}:", *others] if others else [])]))
    )
