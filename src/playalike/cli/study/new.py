"""`playalike study new`"""

from pathlib import Path
from typing import Annotated

import typer

from playalike.cli.logs import LogOptions, with_log_options
from playalike.cli.output import AsJson, Seed, names_in, print_json, say
from playalike.cli.study.options import Design, Folder, People
from playalike.core.errors import counted, listing


@with_log_options
def new(
    folder: Folder,
    options: LogOptions,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CONDITION=]PATH...", help="Recordings of our games, or your own videos."),
    ] = None,
    design: Design = "pairwise",
    seconds: Annotated[float, typer.Option(help="The length of a clip.")] = 15,
    clips: Annotated[
        int | None, typer.Option(help="For each condition or player; 20 or 6 unless given.")
    ] = None,
    players: Annotated[str, typer.Option(metavar="NAMES", help="Show only these.")] = "",
    people: People = "",
    detector: Annotated[Path | None, typer.Option(metavar="DIR", help="To compare with the judges.")] = None,
    sound: Annotated[bool, typer.Option("--sound", help="Keep the videos' sound.")] = False,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="In a rating study, a bot to play against.")
    ] = None,
    interview: Annotated[bool, typer.Option("--interview", help="End with six open questions.")] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write a study's file, and prepare its clips."""
    from playalike.api.studies import new_study
    from playalike.studies.clips.wanted import ClipRequest
    from playalike.studies.plan import FILE

    each = (6 if design in ("matching", "grouping") else 20) if clips is None else clips
    wanted = ClipRequest(seconds, each, False, names_in(players), names_in(people), detector, sound, seed)
    made = new_study(folder, design, sources or [], agent or [], options, wanted, interview)
    counts = made.dealer.conditions
    if as_json:
        return print_json(
            {"study": str(folder), "design": design, "trials": made.dealer.trials, "clips": counts}
        )
    shown = [f"Clips: {listing(f'{count} of {name}' for name, count in counts.items())}."] if counts else []
    return say(
        f"A {design} study is in {folder}, with {counted(made.dealer.trials, 'trial')} for each judge.",
        [*shown, f"Put your own consent text and questions in {folder / FILE}."],
        f"Try it yourself:  playalike study serve {folder} --preview",
        f"Then run it:      playalike study serve {folder}",
    )
