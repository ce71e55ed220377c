"""A results section, as paragraphs to paste into a paper."""

from collections.abc import Iterator

from playalike.core.errors import counted
from playalike.report import words
from playalike.studies.analysis import apa
from playalike.studies.analysis.apa import Levels
from playalike.studies.analysis.contrasts import named
from playalike.studies.analysis.figures import Correlation
from playalike.studies.analysis.findings import DetectorFindings, ExperienceFindings, StudyFindings
from playalike.studies.analysis.passages import on_pairwise, on_rating, on_sorting, on_substitution

DRY_RUN = "This is a dry run: the judges were simulated, so nothing here says how people judge."
SIMULATED_PEOPLE = (
    "Play that stood for people was by scripted imitations, so nothing here shows that a bot passes for a "
    "real person."
)
_ANSWERS = {"pairwise": "choice", "rating": "rating", "substitution": "verdict"}
_MARGINS = {
    "pairwise": "{} percentage points on either side of an even split",
    "rating": "{}% of the scale’s range",
    "substitution": "{} percentage points",
}


def results_section(findings: StudyFindings) -> list[str]:
    levels = Levels(findings["terms"]["alpha"])
    paragraphs = [" ".join(_sample(findings))]
    if pairwise := findings["pairwise"]:
        paragraphs += on_pairwise(pairwise, levels)
    if sorting := findings["sorting"]:
        paragraphs += on_sorting(sorting, levels)
    if rating := findings["rating"]:
        paragraphs += on_rating(rating, levels)
    if substitution := findings["substitution"]:
        paragraphs += on_substitution(substitution, levels)
    paragraphs.append(" ".join(_on_judges(findings)))
    return [paragraph for paragraph in paragraphs if paragraph]


def answers_counted(findings: StudyFindings) -> str:
    return counted(findings["counts"]["answers"], _ANSWERS.get(findings["design"], "answer"))


def margin_in_words(findings: StudyFindings) -> str:
    size = words.setting(round(100 * findings["terms"]["margin"], 2))
    return _MARGINS.get(findings["design"], "{}% of the full score").format(size)


def _sample(findings: StudyFindings) -> Iterator[str]:
    counts, alpha = findings["counts"], findings["terms"]["alpha"]
    if findings["is_dry_run"]:
        yield DRY_RUN
    if findings["has_simulated_people"]:
        yield SIMULATED_PEOPLE
    judges = f" by {counted(counts['judges'], 'judge')}" if counts["judges"] else ""
    yield f"We analysed {answers_counted(findings)}{judges} on {counted(counts['conditions'], 'condition')}."
    if counts["unfinished"]:
        yield f"Of the judges, {counts['unfinished']:,} did not finish."
    if counts["excluded"]:
        reasons = "; ".join(f"{one['reason']}: {one['judges']:,}" for one in counts["excluded"])
        marked = counted(sum(one["judges"] for one in counts["excluded"]), "judge")
        verb = "excluded" if counts["left_out"] else "kept"
        yield f"We {verb} {marked} who met a rule for exclusion ({reasons})."
    yield (
        f"Tests of a difference were two-sided, at a level of {f'{alpha:g}'.removeprefix('0')}. Equivalence "
        f"was tested by two one-sided tests (TOST), with a margin of {margin_in_words(findings)}."
    )
    if counts["judges"] is None:
        yield "The answers name no judges, so all were taken as independent."


def _on_judges(findings: StudyFindings) -> Iterator[str]:
    if agreement := findings["agreement"]:
        figures = [f"{apa.bounded(one['alpha'])} for {named(one['about'])}" for one in agreement]
        if len(agreement) == 1:
            figures = [apa.bounded(agreement[0]["alpha"])]
        yield f"Agreement between judges (Krippendorff’s alpha) was {words.series(figures)}."
    if experience := findings["experience"]:
        yield from _on_experience(experience, findings["terms"]["alpha"])
    if detector := findings["detector"]:
        yield from _on_detector(detector, Levels(findings["terms"]["alpha"]))


def _on_experience(experience: ExperienceFindings, alpha: float) -> Iterator[str]:
    if spearman := experience["spearman"]:
        p, test = spearman["p"], _spearman(spearman, Levels(alpha))
    elif kruskal := experience["kruskal"]:
        p, test = kruskal["p"], "Kruskal–Wallis " + apa.statistic("H", kruskal)
    else:
        return
    if p < alpha:
        yield f"A judge’s share of right verdicts was related to their experience, {test}."
    else:
        yield (
            f"We found no significant relation between experience and right verdicts, {test}, "
            "which does not rule one out."
        )


def _on_detector(detector: DetectorFindings, levels: Levels) -> Iterator[str]:
    if spearman := detector["spearman"]:
        test = _spearman(spearman, levels)
        yield f"Over clips, the correlation of the judges with an automatic detector was {test}."
    judges, machine = detector["judges_accuracy"], detector["detector_accuracy"]
    if judges is not None and machine is not None:
        yield (
            f"The judges were right in {words.fine_percent(judges)} of verdicts, and the detector in "
            f"{words.fine_percent(machine)} of the same cases."
        )


def _spearman(found: Correlation, levels: Levels) -> str:
    estimate = levels.estimate(found["r"], apa.bounded)
    return f"Spearman’s r({found['count'] - 2}) = {estimate}, {apa.p(found['p'])}"
