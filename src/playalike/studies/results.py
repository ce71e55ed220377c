"""Answers in; findings, a report and the themes to correct, out."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from playalike._util.files import write_text
from playalike.core.errors import Note, listing, tell
from playalike.studies.analysis.admission import NoJudgesError
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.corrections import FILE_NAME, themed
from playalike.studies.analysis.findings import StudyFindings
from playalike.studies.analysis.terms import Terms
from playalike.studies.analysis.themes import THEMES
from playalike.studies.answers import Answers
from playalike.studies.report import study_report
from playalike.studies.tables.writing import remove_stale

REPORT, FINDINGS = "report.html", "results.json"
Rules = Mapping[str, Sequence[str]] | None


def findings_of(answers: Answers, terms: Terms, rules: Rules, out: Path | None) -> StudyFindings:
    """With `out`, the results are saved there, and any corrections to the themes are read from there."""
    reasons = themed(answers, THEMES if rules is None else rules, out and out / FILE_NAME)
    try:
        findings = analyse(answers, terms, reasons)
    except NoJudgesError:
        if out is not None:
            _remove_results(out)
        raise
    if out is not None:
        write_text(out / FINDINGS, json.dumps(findings, indent=1, allow_nan=False))
        write_text(out / REPORT, study_report(findings))
    return findings


def _remove_results(out: Path) -> None:
    """Nothing replaces them, and they may hold the words of judges who have since been erased."""
    earlier = [path for name in (REPORT, FINDINGS) if (path := out / name).is_file()]
    for path in earlier:
        remove_stale(path)
    if earlier:
        tell([Note("stale-results", f"Removed the earlier results: {listing(earlier)}.")])
