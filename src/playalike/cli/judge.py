import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from playalike._util.files import check_place, write_text
from playalike._util.outputs import PAGE, Claim, Output, opens_with
from playalike._util.places import shown
from playalike.cli.judging import Against, Controls, Keep, Window, read_both, speaking_of
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, say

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

    with speaking_of(plays if people is None else people):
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
            f"Report: {shown(out / 'verdict.html', absolute=True)}"
            if out
            else "For the full report, add -o DIR."
        )
        say(said.headline, said.sentences, page)
    if failure:
        sys.stdout.flush()
        print(failure, file=sys.stderr)
        raise typer.Exit(CHECK_FAILED)
