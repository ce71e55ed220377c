"""The public functions that size a study, try it out, and export and analyse its answers."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from playalike._util.files import check_folder
from playalike._util.outputs import PAGE, Claim, Output, opens_with
from playalike._util.places import Place
from playalike._util.settings import check_range, check_seed, split_names
from playalike.core.errors import InputError, Note, counted, listing, tell, unknown
from playalike.io.options import Names
from playalike.studies import plan
from playalike.studies.analysis.terms import Terms
from playalike.studies.answers import DESIGNS, Answers, Design
from playalike.studies.collecting import collect_answers
from playalike.studies.dry_run import dry_run
from playalike.studies.erasing import erase_without_consent, forget_leavers
from playalike.studies.study import DRY_RUN, FINDINGS, MATCHES, REPORT, RESULTS, Study

if TYPE_CHECKING:
    from playalike.studies.analysis.findings import StudyFindings
    from playalike.studies.analysis.size import SampleSize

_FINDINGS = Output("a study's result", opens_with(rb'\{\s*"design": .*"is_dry_run": '))


class StudyResults(NamedTuple):
    findings: "StudyFindings"
    """As in results.json."""
    report: Path


def size_study(
    design: Design = "pairwise",
    *,
    difference: float = 0.15,
    margin: float = 0.1,
    conditions: int = 3,
    answers_each: int | None = None,
    likeness: float = 0.1,
    power: float = 0.8,
    alpha: float = 0.05,
) -> "SampleSize":
    """How many judges a study needs: see the result's `judges_for_difference` and `judges_for_equivalence`.

    Args:
        design: "pairwise", "matching", "grouping", "rating" or "substitution".
        difference, margin: As shares: the smallest difference worth finding, and what counts as none.
        conditions: How many are compared, people among them.
        answers_each: By one judge, on one pair or condition. As in a new study unless given.
        likeness: The correlation between one judge's answers.
        power, alpha: The chance of finding what is there, and the rate of false findings.
    """
    from playalike.studies.analysis.size import plan_sample_size

    return plan_sample_size(
        design,
        difference=difference,
        margin=margin,
        answers_each=answers_each,
        likeness=likeness,
        conditions=conditions,
        power=power,
        alpha=alpha,
    )


def dry_run_study(folder: Place, *, judges: int = 30, insight: float = 0.3, seed: int = 0) -> StudyResults:
    """The results that simulated judges would give. They go into the study's `dry-run`, apart from real ones.

    `insight` is the share of trials in which a judge knows the truth. They guess in the rest.
    """
    from playalike.studies.results import analyse_and_save
    from playalike.studies.tables.writing import write_answers

    check_range("judges", judges, 1, 10_000)
    check_range("insight", insight, 0, 1, whole=False)
    check_seed(seed)
    study = Study.open(Path(folder))
    tell(study.builder.notes)
    answers, out = dry_run(study.builder, judges, insight, seed), study.folder / DRY_RUN
    write_answers(answers, out, overwrite=True)
    findings = analyse_and_save(answers, study.plan.analysis, study.plan.themes, out)
    _warn_of(findings)
    return StudyResults(findings, out / REPORT)


def export_study(folder: Place, out: Place | None = None, *, overwrite: bool = False) -> dict[str, Any]:
    """Write a study's answers as tidy CSV files, into its `results` unless `out` is given.

    The study may be running. Gives the `files`, and the numbers of `judges` and `rows`.
    """
    from playalike.studies.tables.writing import write_answers

    study = Study.open(Path(folder))
    answers = load_answers(study)
    tell(answers.notes)
    if excluded := answers.judges["excluded"].count():
        message = (
            f"The files include {counted(excluded, 'judge')} whom the report leaves out. "
            "To match it, drop those with a reason under `excluded` in judges.csv."
        )
        tell([Note("excluded-judges", message)])
    files = write_answers(answers, study.folder / RESULTS if out is None else Path(out), overwrite)
    return {"files": list(map(str, files)), "judges": len(answers.judges), "rows": len(answers.table)}


def analyse_study(
    source: Place,
    out: Place | None = None,
    *,
    design: Design | None = None,
    columns: Mapping[str, str] | None = None,
    people: Names = (),
    encoding: str | None = None,
    alpha: float | None = None,
    margin: float | None = None,
    everyone: bool = False,
    seed: int = 0,
    overwrite: bool = False,
) -> StudyResults:
    """Analyse a study's folder, or a file of answers gathered elsewhere, and write a report and JSON.

    Args:
        out: The study's `results`, or ./FILE-results, unless given.
        design: For a file; told by its columns unless given.
        columns: For a file: its name for each of our columns, as in {"judge": "id"}.
        people: For a file: conditions that are people, beside "human".
        encoding: For a file whose encoding is guessed wrongly.
        alpha, margin: The rate of false findings, and what counts as no difference. The study's unless given.
        everyone: Keep judges who failed a check.
    """
    from playalike.studies.analysis.analyse import AllExcludedError
    from playalike.studies.results import analyse_and_save
    from playalike.studies.tables.reading import read_answers

    terms = _check_terms(alpha, margin, everyone, seed)
    if design not in (None, *DESIGNS):
        raise unknown("design", design, DESIGNS)
    source, out, people = Path(source), None if out is None else Path(out), split_names(people)
    if source.suffix == ".toml" or (source / plan.FILE).is_file():
        study = Study.open(source)
        if columns or people or design not in (None, study.plan.design):
            raise InputError(
                f"{source} is a {study.plan.design} study. --design, --column and --people are for files."
            )
        _check_results(out := out or study.folder / RESULTS, overwrite)
        answers, usual, rules = load_answers(study), study.plan.analysis, study.plan.themes
    else:
        out = out or Path(f"{source.absolute().name.partition('.')[0]}-{RESULTS}")
        _check_results(out, overwrite)
        answers, usual, rules = read_answers(source, design, columns or {}, people, encoding), Terms(), None
        # An export that lies in its study is analysed on that study's terms.
        home = (source if source.is_dir() else source.parent).absolute().parent
        if (home / plan.FILE).is_file() and (own := plan.read_plan(home)).design == answers.design:
            usual, rules = own.analysis, own.themes
    tell(answers.notes)
    try:
        findings = analyse_and_save(answers, usual.model_copy(update=terms), rules, out)
    except AllExcludedError as error:
        raise InputError(f"{error} Include them with --everyone.") from None
    _warn_of(findings)
    return StudyResults(findings, out / REPORT)


def load_answers(study: Study) -> Answers:
    """The study can go on being served. If it is not, what its server would have erased is erased here."""
    with closing(study.store(writes=False)) as store:
        with suppress(InputError), closing(study.store(writes=True)) as own:
            erase_without_consent(own)
            forget_leavers(own, study.folder / MATCHES)
        answers = collect_answers(study.plan, store)
    play, matches = study.plan.play, study.folder / MATCHES
    if play is None or study.plan.design != "substitution" or not matches.exists():
        return answers
    from playalike.studies.models import measure_clones

    return replace(answers, models=measure_clones(matches, answers.judges["judge"].to_list(), play.method))


def _check_results(out: Path, overwrite: bool) -> None:
    check_folder(out)
    Claim({out / REPORT: PAGE, out / FINDINGS: _FINDINGS}, overwrite)


def _check_terms(alpha: float | None, margin: float | None, everyone: bool, seed: int) -> dict[str, Any]:
    """Those that were given, which go before the study's own."""
    if alpha is not None:
        check_range("alpha", alpha, 0.0001, 0.4999, whole=False)
    if margin is not None:
        check_range("margin", margin, 0.001, 0.4999, whole=False)
    check_seed(seed)
    given = {"alpha": alpha, "margin": margin, "everyone": everyone, "seed": seed}
    return {name: value for name, value in given.items() if value}


def _warn_of(findings: "StudyFindings") -> None:
    counts, warnings = findings["counts"], list(findings["warnings"])
    if counts["left_out"]:
        reasons = listing(one["reason"] for one in counts["excluded"])
        warnings.append(
            f"Left out: {counted(counts['left_out'], 'judge')} ({reasons}). --everyone keeps them."
        )
    tell(Note("study", warning) for warning in warnings)
