"""`playalike tune`: saved clones practise in a game."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from playalike._util.files import check_place
from playalike._util.places import is_url, local
from playalike.cli.clone import claim_clones, parse_budget, parse_setting, save_and_summarise
from playalike.cli.logs import LogOptions, Logs, open_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed


@with_log_options
def tune(
    folder: Annotated[Path, typer.Argument(metavar="CLONES", help="The folder that `clone` made.")],
    logs: Logs,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the clones and their report.")],
    options: LogOptions,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="One of gail's settings.")
    ] = None,
    steps: Annotated[
        float | None, typer.Option(metavar="N", help="Decisions to practise, as in 2e6.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="How long to tune.")] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", help="Tune in a running game, which connects here. 0 takes any."),
    ] = None,
    protocol: Annotated[
        Literal["playalike", "godot", "unity"],
        typer.Option(help="What it speaks: that of `serve`, of Godot RL Agents or of ML-Agents."),
    ] = "playalike",
    launch: Annotated[str | None, typer.Option(metavar="COMMAND", help="Start that game too.")] = None,
    copies: Annotated[
        int | None, typer.Option(metavar="N", help="Copies to launch, or the most of an environment at once.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Let saved clones practise in --game or in a running game, until they play as their players did."""
    if resume:
        local(out, "checkpoints are kept only on a local disk, so there is nothing to resume")
    check_place(out)
    given, budget = dict(map(parse_setting, settings or ())), parse_budget(steps, minutes)

    from playalike.api import cloning, tuning
    from playalike.clones.collection import load
    from playalike.clones.storage import CHECKPOINTS, check_replaceable
    from playalike.core.game import Game

    cloning.check_budget(budget, cloning.TUNED, has_game=True)
    with tuning.open_world(options.game, port, protocol, launch, copies) as world:
        clones = load(folder)
        if not overwrite:
            check_replaceable(out, clones)
        with claim_clones(out, overwrite).reading():
            plays = open_logs(logs, options, world if isinstance(world, Game) else None)
        checkpoints = None if is_url(out) else out / CHECKPOINTS
        tuned = tuning.tune_in(world, clones, plays, given | budget, checkpoints, resume, seed)
    save_and_summarise(tuned, out, overwrite, as_json)
