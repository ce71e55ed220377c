"""Analyses answers, and writes the findings, the report and the themes to correct."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from playalike._util.files import write_text
from playalike.core.errors import Note, listing, tell
from playalike.report import charts, words
from playalike.report.page import Summary, render_page
from playalike.report.words import Format
from playalike.studies.analysis import apa, contrasts, paragraphs
from playalike.studies.analysis.analyse import NoJudgesError, analyse
from playalike.studies.analysis.corrections import FILE_NAME, assign_themes
from playalike.studies.analysis.findings import (
    Comparison,
    DetectorFindings,
    JudgeScore,
    Reasons,
    StudyFindings,
)
from playalike.studies.analysis.summary import (
    choose_tone,
    name_people,
    write_conclusions,
    write_headline,
    write_results_section,
)
from playalike.studies.analysis.terms import Terms
from playalike.studies.analysis.themes import THEMES, Rules
from playalike.studies.answers import BOT, Answers
from playalike.studies.study import FINDINGS, REPORT
from playalike.studies.tables.writing import csv_text, remove_stale

_SYMBOL = re.compile(r"\b(M|SD|N|p|t|r|d|T|V|W|H)(?= [=<>] |\(\d)")
"""What the APA sets in italics."""
_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


def analyse_and_save(answers: Answers, terms: Terms, rules: Rules | None, out: Path | None) -> StudyFindings:
    """With `out`, saves the results there and reads any corrected themes from there."""
    reasons = assign_themes(answers, THEMES if rules is None else rules, out and out / FILE_NAME)
    try:
        findings = analyse(answers, terms, reasons)
    except NoJudgesError:
        if out is not None:
            _remove_results(out)
        raise
    if out is not None:
        write_text(out / FINDINGS, json.dumps(findings, indent=1, allow_nan=False))
        write_text(out / REPORT, render_report(findings))
    return findings


def _remove_results(out: Path) -> None:
    """Removes earlier results, since they may hold the words of judges who have since been erased."""
    earlier = [path for name in (REPORT, FINDINGS) if (path := out / name).is_file()]
    for path in earlier:
        remove_stale(path)
    if earlier:
        tell([Note("stale-results", f"Removed the earlier results: {listing(earlier)}.")])


@dataclass(frozen=True)
class Axis:
    """The range of a chart of differences, with no difference in the middle."""

    reach: float
    written: Format
    """How a difference reads. Among pairs it is shown as the share that it makes."""

    def span(self, one: float, other: float) -> str:
        ends = (max(-self.reach, min(self.reach, end)) for end in (one, other))
        return charts.Scale(-self.reach, self.reach).span(*ends)

    @property
    def ticks(self) -> list[str]:
        return [re.sub(r"\.0+$", "", self.written(end)) for end in (-self.reach, 0, self.reach)]


def render_report(findings: StudyFindings) -> str:
    headline, tone = write_headline(findings), choose_tone(findings)
    return render_page(
        "study/page.html",
        styles=("study.css", "study-forest.css"),
        scripts=("study.js",),
        findings=findings,
        summary=Summary(headline, tuple(write_conclusions(findings)), findings["design"], tone),
        results=[_SYMBOL.split(paragraph) for paragraph in write_results_section(findings)],
        levels=apa.Levels(findings["terms"]["alpha"]),
        people=name_people(findings),
        apa=apa,
        paragraphs=paragraphs,
        inference=contrasts.inference,
        axis_of=_axis,
        as_share=lambda gap: words.percent(max(0.0, min(1.0, 0.5 + gap))),
        as_hundredths=lambda gap: words.signed(100 * gap, 1),
        as_points=lambda gap: words.signed(gap, 2),
        reasons_csv=_reasons_csv,
        scores_chart=_scores_chart,
        detector_chart=_detector_chart,
    )


def _axis(comparisons: Sequence[Comparison], written: Format, most: float = math.inf) -> Axis:
    """Out to a round number beyond every interval and the margin, but no further than `most`."""
    ends = [1.5 * one["margin"] for one in comparisons]
    for gap in (one["difference"] for one in comparisons):
        ends += [abs(end) for end in (gap["value"], gap["low"], gap["high"]) if end is not None]
    furthest = max(ends, default=0) or 1
    unit = 10.0 ** math.floor(math.log10(furthest))
    return Axis(min(most, next(step * unit for step in _ROUND if step * unit >= furthest)), written)


def _reasons_csv(reasons: Reasons) -> str:
    rows = [{**reason, "themes": "; ".join(reason["themes"])} for reason in reasons["texts"]]
    # The page adds a byte-order mark of its own.
    return csv_text(pl.DataFrame(rows, infer_schema_length=None)).removeprefix("\ufeff")


def _scores_chart(score: JudgeScore) -> charts.Chart:
    return {"kind": "scores", "scores": score["scores"], "most": score["out_of"], "chance": score["expected"]}


def _detector_chart(detector: DetectorFindings) -> charts.Chart:
    points = (
        charts.Point(100 * clip["detector"], 100 * clip["judges"], clip["clip"], int(clip["kind"] != BOT))
        for clip in detector["clips"]
    )
    return charts.agreement(points, x="How human to the detector (%)", y="How human to the judges (%)")
