"""`playalike judge`, and the options and reading of logs that `detector` shares with it."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playalike._util.files import check_place, write_text
from playalike._util.outputs import PAGE, Claim, Output, opens_with
from playalike._util.places import format_place
from playalike.cli.logs import LogOptions, Logs, open_logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, say
from playalike.core.errors import InputError, listing
from playalike.io.options import flag

if TYPE_CHECKING:
    from playalike.core.plays import Plays
    from playalike.core.streamed import StreamedPlays
    from playalike.judge.wording import SideNames


Against = Annotated[
    list[Path] | None, typer.Option("--against", metavar="LOG", help="The people, if they are not in LOG.")
]
Controls = Annotated[str | None, typer.Option(metavar="NAMES", help="Use only these controls.")]
Keep = Annotated[str, typer.Option(metavar="NAMES", help="Use these columns even if they look like leaks.")]
Window = Annotated[
    int | None, typer.Option(metavar="N", help="The decisions that a detector sees at a time.")
]
CHECK_FAILED = 1
_FILES = {
    "verdict.html": PAGE,
    "verdict.json": Output("a verdict", opens_with(rb'\{\s*"headline": .*"human_likeness": ')),
}


@with_log_options
def judge(
    logs: Logs,
    options: LogOptions,
    against: Against = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="For verdict.html and verdict.json.")
    ] = None,
    controls: Controls = None,
    keep: Keep = "",
    window: Window = None,
    detector: Annotated[
        str, typer.Option(metavar="NAME", help="trees, recurrent, or all for the strongest.")
    ] = "trees",
    clones: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Trace candidates to their people by these clones.")
    ] = None,
    min_likeness: Annotated[
        float | None,
        typer.Option(metavar="X", min=0, max=1, help="Exit with status 1 unless the play shows this score."),
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Say how human-like the bots in a log are, and what gives them away."""
    if out is not None:
        check_place(out)
    with Claim({out / name: kind for name, kind in _FILES.items()} if out else {}, overwrite).reading():
        plays, people = read_both(logs, against, options)

    from playalike.api.judging import judge_bots
    from playalike.judge.wording import name_sides
    from playalike.report.judgement import render, summarise
    from playalike.report.likeness import explain_failure

    with naming_sides_by(plays if people is None else people):
        verdict = judge_bots(
            plays,
            people,
            controls=controls,
            keep=keep,
            window=window,
            detector=detector,
            clones=clones,
            seed=seed,
        )
    said, score = summarise(verdict), verdict["likeness"]["score"]["value"]
    strongest = next(
        found for found in verdict["detectors"] if found["detector"] == verdict["likeness"]["detector"]
    )
    failure = None if min_likeness is None else explain_failure(verdict, min_likeness, name_sides(verdict))
    result = {
        "headline": said.headline,
        "human_likeness": score,
        "auc": strongest["window_auc"]["value"],
        "passed": None if min_likeness is None else failure is None,
        **verdict,
    }
    if out is not None:
        write_text(out / "verdict.html", render(verdict))
        write_text(out / "verdict.json", json.dumps(result, allow_nan=False, indent=1))
    if as_json:
        print_json(result)
    else:
        page = (
            f"Report: {format_place(out / 'verdict.html', absolute=True)}"
            if out
            else "For the full report, add -o DIR."
        )
        say(said.headline, said.sentences, page)
    if failure:
        sys.stdout.flush()
        print(failure, file=sys.stderr)
        raise typer.Exit(CHECK_FAILED)


def read_both(
    logs: Sequence[Path], against: Sequence[Path] | None, options: LogOptions, bot_kind: str | None = None
) -> "tuple[Plays | StreamedPlays, Plays | StreamedPlays | None]":
    """The column options are for both logs, unless one of them is a flat table that needs none.

    The column `bot_kind` is read as a set-up, from `logs` alone.
    """
    if not against:
        return _read(logs, options, bot_kind), None
    plain = LogOptions(
        game=options.game, skip_bad_rows=options.skip_bad_rows, pseudonymise=options.pseudonymise
    )
    both, failures = [], []
    for paths, extra in ((logs, bot_kind), (against, None)):
        try:
            both.append(_read(paths, options, extra))
        except InputError as error:
            failures.append(error)
            if len(failures) > 1 or options == plain:
                raise failures[0] from None
            try:
                both.append(_read(paths, plain, extra))
            except InputError:
                raise error from None
    return both[0], both[1]


def open_as_before(
    logs: Sequence[Path], options: LogOptions, remembered: Mapping[str, Any]
) -> "Plays | StreamedPlays":
    """With an earlier log's options under those given, unless this log reads only without them."""
    before = LogOptions.of(dict(remembered) | {name: value for name, value in vars(options).items() if value})
    try:
        return open_logs(logs, before)
    except InputError as error:
        if before == options:
            raise
        try:
            return open_logs(logs, options)
        except InputError:
            flags = listing(flag(name) for name in remembered if not getattr(options, name))
            raise InputError(
                f"{error} The detector was trained with {flags}; give others to overrule them."
            ) from None


def _read(paths: Sequence[Path], options: LogOptions, setup: str | None) -> "Plays | StreamedPlays":
    if setup is None or setup in options.setup:
        return _open(paths, options)
    try:
        return _open(paths, replace(options, setup=(*options.setup, setup)))
    except InputError:
        # A flat table may have it already, as setup.NAME.
        plays = _open(paths, options)
        if setup.removeprefix("setup.") not in plays.spec.names("setup"):
            raise
        return plays


def _open(paths: Sequence[Path], options: LogOptions) -> "Plays | StreamedPlays":
    from playalike.core.plays import Plays
    from playalike.judge.evidence import shrink_columns

    plays = open_logs(paths, options)
    return shrink_columns(plays) if isinstance(plays, Plays) else plays


@contextmanager
def naming_sides_by(reference: "Plays | StreamedPlays", candidate: str = "candidate") -> Iterator[None]:
    """Have the judge's warnings and errors call this log's players what its pages call them."""
    from playalike.core.plays import Plays
    from playalike.judge.wording import name_sides_by_kind

    kinds = set((reference.table if isinstance(reference, Plays) else reference.census)["kind"].unique())
    kind = next((kind for kind in ("human", "simulated", "unknown") if kind in kinds), "human")
    who = name_sides_by_kind(kind, candidate)
    try:
        with rewording_warnings(who):
            yield
    except InputError as error:
        # Where the kinds are unknown, an error says how to mark the people, and means people.
        if kind != "simulated":
            raise
        raise InputError(who.reworded(str(error))) from None


@contextmanager
def rewording_warnings(who: "SideNames") -> Iterator[None]:
    """Have the judge's warnings call the sides by these names."""

    def reword(record: logging.LogRecord) -> bool:
        record.msg, record.args = who.reworded(record.getMessage()), ()
        return True

    logger = logging.getLogger("playalike")
    logger.addFilter(reword)
    try:
        yield
    finally:
        logger.removeFilter(reword)
