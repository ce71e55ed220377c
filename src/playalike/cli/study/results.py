"""`playalike study export`, `analyse` and `dry-run`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from playalike.cli.output import AsJson, Overwrite, Seed, names_in, print_json, printable, say
from playalike.cli.study.options import Design, Folder, People
from playalike.core.errors import InputError, Note, counted, listing, tell

if TYPE_CHECKING:
    from playalike.studies.analysis.findings import StudyFindings

Alpha = Annotated[
    float | None, typer.Option(min=0.0001, max=0.4999, help="The rate of false findings; 0.05.")
]
Margin = Annotated[
    float | None, typer.Option(min=0.001, max=0.4999, help="What counts as no difference; 0.1.")
]
Out = Annotated[Path | None, typer.Option("--out", "-o", metavar="DIR", help="DIR/results unless given.")]


def export(folder: Folder, out: Out = None, overwrite: Overwrite = False, as_json: AsJson = False) -> None:
    """Write the answers as tidy CSV files."""
    from playalike.api.study_results import answers_of
    from playalike.studies.study import RESULTS, Study
    from playalike.studies.tables.writing import write_answers

    opened = Study.open(folder)
    answers = answers_of(opened)
    tell(answers.notes)
    if excluded := answers.judges["excluded"].count():
        message = (
            f"The files include {counted(excluded, 'judge')} whom the report leaves out. "
            "To match it, drop those with a reason under `excluded` in judges.csv."
        )
        tell([Note("excluded-judges", message)])
    files = [str(path) for path in write_answers(answers, out or opened.folder / RESULTS, overwrite)]
    if as_json:
        return print_json({"files": files, "judges": len(answers.judges), "rows": len(answers.table)})
    return print(
        printable(f"Wrote the answers of {counted(len(answers.judges), 'judge')}: {listing(files)}.")
    )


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
    from playalike.api.study_results import analysed
    from playalike.studies.analysis.admission import AllExcludedError

    given = {"alpha": alpha, "margin": margin, "everyone": everyone or None, "seed": seed or None}
    terms = {name: value for name, value in given.items() if value is not None}
    if strange := [pair for pair in column or () if "=" not in pair]:
        raise InputError(f'--column takes our name and then yours, as in judge=id, not "{strange[0]}".')
    columns = dict(pair.split("=", 1) for pair in column or ())
    try:
        _show(*analysed(source, design, columns, names_in(people), terms, out, overwrite, encoding), as_json)
    except AllExcludedError as error:
        raise InputError(f"{error} Include them with --everyone.") from None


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
    from playalike.api.study_results import rehearsed

    _show(*rehearsed(folder, judges, insight, seed), as_json)


def _show(findings: "StudyFindings", report: Path, as_json: bool) -> None:
    from playalike.studies.analysis.wording import headline, sentences

    counts, warnings = findings["counts"], list(findings["warnings"])
    if counts["left_out"]:
        reasons = listing(one["reason"] for one in counts["excluded"])
        warnings.append(
            f"Left out: {counted(counts['left_out'], 'judge')} ({reasons}). --everyone keeps them."
        )
    tell(Note("study", warning) for warning in warnings)
    if as_json:
        return print_json(findings)
    return say(headline(findings), sentences(findings), f"The report is in {report}")
