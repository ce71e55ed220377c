"""What becomes of a study's answers."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playalike._util.files import check_folder
from playalike._util.outputs import PAGE, Claim, Output, opens_with
from playalike.core.errors import InputError, tell
from playalike.studies import plan
from playalike.studies.analysis.terms import Terms
from playalike.studies.answers import Answers, Design
from playalike.studies.dry_run import dry_run
from playalike.studies.erasing import drop_the_unasked, forget_leavers
from playalike.studies.gathering import gathered
from playalike.studies.study import DRY_RUN, MATCHES, RESULTS, Study

if TYPE_CHECKING:
    from playalike.studies.analysis.findings import StudyFindings

_FINDINGS = Output("a study's result", opens_with(rb'\{\s*"design": .*"is_dry_run": '))


def answers_of(study: Study) -> Answers:
    """The study can go on being served. If it is not, what its server would have erased is erased here."""
    with closing(study.store(writes=False)) as store:
        with suppress(InputError), closing(study.store(writes=True)) as own:
            drop_the_unasked(own)
            forget_leavers(own, study.folder / MATCHES)
        answers = gathered(study.plan, store)
    play, matches = study.plan.play, study.folder / MATCHES
    if play is None or study.plan.design != "substitution" or not matches.exists():
        return answers
    from playalike.studies.models import measured

    return replace(answers, models=measured(matches, answers.judges["judge"].to_list(), play.method))


def analysed(
    source: Path,
    design: Design | None,
    columns: Mapping[str, str],
    people: Sequence[str],
    terms: Mapping[str, Any],
    out: Path | None,
    overwrite: bool = False,
    encoding: str | None = None,
) -> tuple["StudyFindings", Path]:
    """The findings and their report. `terms` go before the study's own."""
    from playalike.studies.results import REPORT, findings_of
    from playalike.studies.tables.reading import read_answers

    if source.suffix == ".toml" or (source / plan.FILE).is_file():
        study = Study.open(source)
        if columns or people or design not in (None, study.plan.design):
            raise InputError(
                f"{source} is a {study.plan.design} study. --design, --column and --people are for files."
            )
        _check_results(out := out or study.folder / RESULTS, overwrite)
        answers, usual, rules = answers_of(study), study.plan.analysis, study.plan.themes
    else:
        out = out or Path(f"{source.absolute().name.partition('.')[0]}-{RESULTS}")
        _check_results(out, overwrite)
        answers, usual, rules = read_answers(source, design, columns, people, encoding), Terms(), None
        # An export that lies in its study is analysed on that study's terms.
        home = (source if source.is_dir() else source.parent).absolute().parent
        if (home / plan.FILE).is_file() and (own := plan.read_plan(home)).design == answers.design:
            usual, rules = own.analysis, own.themes
    tell(answers.notes)
    return findings_of(answers, usual.model_copy(update=terms), rules, out), out / REPORT


def _check_results(out: Path, overwrite: bool) -> None:
    from playalike.studies.results import FINDINGS, REPORT

    check_folder(out)
    Claim({out / REPORT: PAGE, out / FINDINGS: _FINDINGS}, overwrite)


def rehearsed(folder: Path, judges: int, insight: float, seed: int) -> tuple["StudyFindings", Path]:
    from playalike.studies.results import REPORT, findings_of
    from playalike.studies.tables.writing import write_answers

    study = Study.open(folder)
    tell(study.dealer.notes)
    answers, out = dry_run(study.dealer, judges, insight, seed), study.folder / DRY_RUN
    write_answers(answers, out, overwrite=True)
    return findings_of(answers, study.plan.analysis, study.plan.themes, out), out / REPORT
