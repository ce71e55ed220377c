"""`playalike study`: Turing tests with people as the judges."""

import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import playalike
from playalike.cli.logs import LogOptions, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, printable, say
from playalike.core.errors import InputError, counted, listing

if TYPE_CHECKING:
    from playalike.studies.workflows import StudyResults

Design = Literal["pairwise", "matching", "grouping", "rating", "substitution"]
"""As in studies/answers.py, which is too slow to import for `--help`."""
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
People = Annotated[str, typer.Option(metavar="NAMES", help="Conditions that are people, beside `human`.")]
Alpha = Annotated[
    float | None, typer.Option(min=0.0001, max=0.4999, help="The rate of false findings; 0.05.")
]
Margin = Annotated[
    float | None, typer.Option(min=0.001, max=0.4999, help="What counts as no difference; 0.1.")
]
Out = Annotated[Path | None, typer.Option("--out", "-o", metavar="DIR", help="DIR/results unless given.")]
PORT = 8766

study = typer.Typer(
    help="Turing tests: have people judge your bots.", no_args_is_help=True, rich_markup_mode=None
)


@study.command()
def size(
    design: Design = "pairwise",
    difference: Annotated[float, typer.Option(help="The smallest worth finding, as a share.")] = 0.15,
    margin: Annotated[float, typer.Option(help="What counts as no difference, as a share.")] = 0.1,
    conditions: Annotated[int, typer.Option(help="How many are compared, people among them.")] = 3,
    answers_each: Annotated[
        int | None,
        typer.Option(help="By one judge, on one pair or condition."),
    ] = None,
    likeness: Annotated[float, typer.Option(help="The correlation between one judge's answers.")] = 0.1,
    power: Annotated[float, typer.Option(help="The chance of finding what is there.")] = 0.8,
    alpha: Annotated[float, typer.Option(help="The rate of false findings.")] = 0.05,
    as_json: AsJson = False,
) -> None:
    """Work out how many judges a study needs."""
    needed = playalike.size_study(
        design,
        difference=difference,
        margin=margin,
        answers_each=answers_each,
        likeness=likeness,
        conditions=conditions,
        power=power,
        alpha=alpha,
    )
    if as_json:
        return print_json(needed)
    return say(
        f"It takes {needed['judges_for_difference']:,} judges to find a difference of {difference:g}, "
        f"and {needed['judges_for_equivalence']:,} to show that there is none beyond {margin:g}.",
        needed["assumptions"],
    )


@study.command()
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
    from playalike.studies.plan import FILE

    made = playalike.new_study(
        folder,
        sources or (),
        design=design,
        agents=agent or (),
        seconds=seconds,
        clips=clips,
        players=players,
        people=people,
        detector=detector,
        sound=sound,
        interview=interview,
        options=options,
        seed=seed,
    )
    if as_json:
        return print_json(made)
    counts = listing(f"{count} of {name}" for name, count in made["clips"].items())
    shown = [f"Clips: {counts}."] if counts else []
    return say(
        f"A {design} study is in {folder}, with {counted(made['trials'], 'trial')} for each judge.",
        [*shown, f"Put your own consent text and questions in {folder / FILE}."],
        f"Try it yourself:  playalike study serve {folder} --preview",
        f"Then run it:      playalike study serve {folder}",
    )


@study.command()
def dry_run(
    folder: Folder,
    judges: Annotated[int, typer.Option(min=1, max=10_000)] = 30,
    insight: Annotated[
        float, typer.Option(min=0, max=1, help="The share of trials in which they know; they guess the rest.")
    ] = 0.3,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """See the results that simulated judges would give. They never mix with real answers."""
    _print_results(playalike.dry_run_study(folder, judges=judges, insight=insight, seed=seed), as_json)


@study.command()
def serve(
    folder: Folder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in other machines.")
    ] = "127.0.0.1",
    origin: Annotated[
        str | None, typer.Option(metavar="URL", help="The address that judges use, if a proxy is between.")
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(envvar="PLAYALIKE_TOKEN", metavar="SECRET", help="For the results; made unless given."),
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Try it out. No answer is kept.")] = False,
) -> None:
    """Run a study, until Ctrl+C. It can be stopped and started again at any time."""
    stop = threading.Event()
    with playalike.serve_study(
        folder, port=port, host=host, origin=origin, token=token, preview=preview
    ) as links:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        label = "For Prolific" if links.is_prolific else "The link for judges"
        lines = [f"{label}: {links.judges}", f"Your results: {links.results}"]
        lines += ["This is a preview: no answer is kept."] * preview
        print(printable("\n".join([*lines, "Press Ctrl+C to stop."])), file=sys.stderr, flush=True)
        # On Windows, Ctrl+C does not interrupt a wait that has no end.
        while not stop.wait(0.5):
            pass


@study.command()
def export(folder: Folder, out: Out = None, overwrite: Overwrite = False, as_json: AsJson = False) -> None:
    """Write the answers as tidy CSV files."""
    written = playalike.export_study(folder, out, overwrite=overwrite)
    if as_json:
        return print_json(written)
    judges = counted(written["judges"], "judge")
    return print(printable(f"Wrote the answers of {judges}: {listing(written['files'])}."))


@study.command()
def analyse(
    source: Annotated[
        Path, typer.Argument(metavar="DIR|FILE", help="A study, or answers gathered elsewhere.")
    ],
    design: Annotated[
        Design | None, typer.Option(help="For a file; told by its columns unless given.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="OURS=YOURS", help="For a file, as in judge=id.")
    ] = None,
    people: People = "",
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a file whose encoding is guessed wrongly.")
    ] = None,
    alpha: Alpha = None,
    margin: Margin = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="Keep judges who failed a check.")] = False,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="DIR/results, or ./FILE-results.")
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a report and JSON from a study's answers."""
    if strange := [pair for pair in column or () if "=" not in pair]:
        raise InputError(f'--column takes our name and then yours, as in judge=id, not "{strange[0]}".')
    results = playalike.analyse_study(
        source,
        out,
        design=design,
        columns=dict(pair.split("=", 1) for pair in column or ()),
        people=people,
        encoding=encoding,
        alpha=alpha,
        margin=margin,
        everyone=everyone,
        seed=seed,
        overwrite=overwrite,
    )
    _print_results(results, as_json)


def _print_results(results: "StudyResults", as_json: bool) -> None:
    from playalike.studies.analysis.summary import write_headline, write_summary

    if as_json:
        return print_json(results.findings)
    return say(
        write_headline(results.findings),
        write_summary(results.findings),
        f"The report is in {results.report}",
    )
