"""`playalike clone`, and the saving of clones that `tune` and `demo` share with it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from playalike._util.files import check_place
from playalike._util.outputs import BUNDLE, PAGE, Claim
from playalike._util.places import format_place, is_url, local
from playalike.cli.logs import LogOptions, Logs, open_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, printable, say
from playalike.core.errors import InputError, counted, listing

if TYPE_CHECKING:
    from playalike.clones.collection import Clones
    from playalike.clones.quality import Quality

Copies = Annotated[
    int | None, typer.Option(metavar="N", help="The most copies of an environment to run at once.")
]


@with_log_options
def clone(
    logs: Logs,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the clones and their report.")],
    options: LogOptions,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="style, dpbm, graph, or gail, which tunes by playing --game.")
    ] = "style",
    holdout: Annotated[float, typer.Option(metavar="SHARE", help="How much play to measure on.")] = 0.2,
    split: Annotated[
        Literal["episodes", "tail"],
        typer.Option(help="Hold out whole episodes where a player has several, or the end of each."),
    ] = "episodes",
    finish: Annotated[bool, typer.Option(help="After measuring, learn from the held-out play too.")] = True,
    curve: Annotated[bool, typer.Option("--curve", help="Also measure how quality grows with data.")] = False,
    bots: Annotated[bool, typer.Option("--bots", help="Clone the log's bots as well.")] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Learn from this observation, though it gives the action away."),
    ] = None,
    profiles: Annotated[int, typer.Option(metavar="N", help="Group the players into N profiles.")] = 0,
    profiles_by: Annotated[Literal["style", "skill"], typer.Option(help="What a profile shares.")] = "style",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="One of the method's settings.")
    ] = None,
    steps: Annotated[
        float | None, typer.Option(metavar="N", help="Decisions to practise, as in 2e6.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="How long to practise. 0 skips it.")
    ] = None,
    copies: Copies = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    add: Annotated[bool, typer.Option("--add", help="Add new players to the clones already in DIR.")] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Learn a clone of every player, and report how good each is."""
    if resume:
        local(out, "checkpoints are kept only on a local disk, so there is nothing to resume")
    check_place(out)
    if add:
        if settings or keep or profiles or resume or steps or minutes or method != "style":
            raise InputError(
                "--add keeps the saved clones' method and observations. "
                "Leave out --method, its settings, --keep and --profiles."
            )
        return _add_players(logs, out, options, copies, seed, bots, as_json)
    given = dict(map(parse_setting, settings or ()))
    budget = parse_budget(steps, minutes)

    from playalike.api import cloning
    from playalike.clones.storage import CHECKPOINTS, check_replaceable
    from playalike.sim.registry import open_game

    cloning.check_method(method, options.game is not None)
    cloning.check_budget(budget, method, options.game is not None)
    with open_game(options.game, copies) as game:
        with claim_clones(out, overwrite).reading():
            plays = open_logs(logs, options, game)
        if not overwrite:
            check_replaceable(out, cloning.players_to_clone(plays, bots))
        clones = cloning.clone(
            plays,
            method=method,
            game=game,
            holdout=holdout,
            split=split,
            finish=finish,
            curve=curve,
            bots=bots,
            keep=keep or (),
            profiles=profiles,
            profiles_by=profiles_by,
            settings=given | budget,
            checkpoints=None if is_url(out) else out / CHECKPOINTS,
            resume=resume,
            seed=seed,
        )
    return save_and_summarise(clones, out, overwrite, as_json)


def claim_clones(out: Path, overwrite: bool) -> Claim:
    from playalike.api.cloning import REPORT
    from playalike.clones.storage import FORMAT

    return Claim({out / FORMAT.file: BUNDLE, out / REPORT: PAGE}, overwrite)


def save_and_summarise(clones: "Clones", out: Path, overwrite: bool, as_json: bool) -> None:
    """Save the clones and their report, and say how they did."""
    from playalike.api.cloning import write_report
    from playalike.report.forecast import describe_practice
    from playalike.report.remarks import Voice
    from playalike.report.verdict import summarise

    clones.save(out, overwrite=overwrite)
    report = write_report(clones, out, overwrite=overwrite)
    said, quality = summarise(clones.quality), clones.quality
    if as_json:
        own = quality["held_out"]["scores"]["clone"] if quality["held_out"] else None
        return print_json(
            {
                "clones": format_place(out),
                "report": format_place(report),
                "verdict": asdict(said),
                "log_loss": own and own["log_loss"]["value"],
                "accuracy": own and own["accuracy"]["value"],
                **_drop_pictures(quality),
            }
        )
    profiles = [f"Profile {name}: {listing(members, 6)}" for name, members in clones.profiles.items()]
    saved = f"Saved {counted(len(clones), 'clone')} in {format_place(out)}"
    forecast = quality.get("forecast")
    practice = (
        [describe_practice(quality, forecast, Voice.of(quality))] if forecast and forecast["check"] else []
    )
    return say(
        said.headline,
        said.sentences,
        *practice,
        *profiles,
        saved,
        f"Report: {format_place(report, absolute=True)}",
    )


def _drop_pictures(quality: "Quality") -> dict[str, Any]:
    """Replays and trails are long, and only for the page."""
    figures: dict[str, Any] = dict(quality)
    if tuning := quality["tuning"]:
        figures["tuning"] = {k: v for k, v in tuning.items() if k != "replays"}
    if (forecast := quality.get("forecast")) and (estimate := forecast["estimate"]):
        figures["forecast"] = {**forecast, "estimate": {k: v for k, v in estimate.items() if k != "trails"}}
    return figures


def _add_players(
    logs: list[Path], out: Path, options: LogOptions, copies: int | None, seed: int, bots: bool, as_json: bool
) -> None:
    from playalike.clones.collection import load
    from playalike.sim.registry import open_game

    clones = load(out)
    with open_game(options.game, copies) as game, claim_clones(out, overwrite=True).reading():
        plays = open_logs(logs, options, game)
    added = clones.add(plays, seed, bots)
    clones.save(out)
    if as_json:
        print_json({"clones": format_place(out), "added": added})
    else:
        said = f"Added {listing(added) or 'nobody'} to {format_place(out)}."
        print(printable(f"{said} The report does not cover added players."))


def parse_budget(steps: float | None, minutes: float | None) -> dict[str, float]:
    return {name: value for name, value in (("steps", steps), ("minutes", minutes)) if value is not None}


def parse_setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f'--set takes NAME=VALUE, such as epochs=20, not "{text}".')
    try:
        return name.strip().replace("-", "_"), json.loads(value)
    except ValueError:
        return name.strip().replace("-", "_"), value
