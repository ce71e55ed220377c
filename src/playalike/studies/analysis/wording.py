"""What a study found, in words. Only an equivalence test may say that two things are alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from playalike.core.errors import counted
from playalike.report import words
from playalike.report.summary import Tone
from playalike.studies.analysis.contrasts import Contrast, contrasts, named, share_chosen
from playalike.studies.analysis.figures import Comparison
from playalike.studies.analysis.findings import (
    CalledHuman,
    Item,
    JudgeScore,
    PairwiseFindings,
    StudyFindings,
    SubstitutionFindings,
)
from playalike.studies.analysis.gist import headline, people, skill
from playalike.studies.analysis.paragraphs import DRY_RUN, SIMULATED_PEOPLE, results_section

__all__ = ["conclusions", "headline", "results_section", "sentences", "tone"]

MOST_COMPARISONS = 4


def sentences(findings: StudyFindings) -> list[str]:
    """A few plain conclusions, after anything that would make them mislead."""
    cautions = {DRY_RUN: findings["is_dry_run"], SIMULATED_PEOPLE: findings["has_simulated_people"]}
    return [text for text, applies in cautions.items() if applies] + conclusions(findings)


def conclusions(findings: StudyFindings) -> list[str]:
    found: list[str] = []
    if pairwise := findings["pairwise"]:
        found += _on_pairs(pairwise, contrasts(findings))
    if sorting := findings["sorting"]:
        found += (_on_score(score, findings) for score in sorting["scores"])
    if rating := findings["rating"]:
        found += map(_on_item, rating["items"][:MOST_COMPARISONS])
    if substitution := findings["substitution"]:
        found += _on_calls(substitution, contrasts(findings))
    return found


def tone(findings: StudyFindings) -> Tone:
    """Whether the study settled anything. A bot that was found out is a result like any other."""
    compared = [one.comparison for one in contrasts(findings)]
    compared += (
        [score["comparison"] for score in findings["sorting"]["scores"]] if findings["sorting"] else []
    )
    if findings["is_dry_run"] or not compared:
        return "none"
    return "fair" if any(one["conclusion"] != "undecided" for one in compared) else "doubt"


def _on_pairs(pairwise: PairwiseFindings, compared: Sequence[Contrast]) -> Iterator[str]:
    ordered = sorted(zip(pairwise["pairs"], compared, strict=True), key=lambda both: both[1].bot is None)
    for pair, one in ordered[:MOST_COMPARISONS]:
        share = words.with_interval(share_chosen(pair), words.percent)
        margin = f"{_margin(one)} points of an even split"
        yield (
            f"{named(one.first)} was chosen over {named(one.second)} in {share} of "
            f"{counted(pair['rate']['total'], 'choice')}: {_meaning(one.comparison, margin)}."
        )
    if rest := ordered[MOST_COMPARISONS:]:
        yield f"Of {counted(len(rest), 'other pair')}, {_tally([one.comparison for _, one in rest])}."


def _on_score(score: JudgeScore, findings: StudyFindings) -> str:
    margin = f"{words.amount(score['comparison']['margin'] * score['out_of'])} points of chance"
    return (
        f"At {skill(score, people(findings))} ({score['name']}), judges scored "
        f"{words.amount(score['points']['mean']['value'])} of {score['out_of']}, where guessing would score "
        f"{words.amount(score['expected'])}: {_meaning(score['comparison'], margin)}."
    )


def _on_item(item: Item) -> str:
    means = sorted(
        ((one["rating"]["mean"]["value"], one["condition"]) for one in item["conditions"]), reverse=True
    )
    (high, best), (low, worst) = means[0], means[-1]
    opening = f"For {named(item['item'])}, {named(best)}"
    if len(means) == 1:
        return f"{opening} had a mean rating of {high:.1f} out of {item['points']}."
    ratings = (
        f"{opening} had the highest mean rating, {high:.1f} out of {item['points']}, "
        f"and {named(worst)} the lowest, {low:.1f}"
    )
    if len(item["pairs"]) == 1:
        comparison = item["pairs"][0]["comparison"]
        return f"{ratings}: {_meaning(comparison, words.amount(comparison['margin']) + ' points')}."
    pairs = [pair["comparison"] for pair in item["pairs"]]
    return f"{ratings}. Of {counted(len(pairs), 'pair')}, {_tally(pairs)}." if pairs else f"{ratings}."


def _on_calls(substitution: SubstitutionFindings, compared: Sequence[Contrast]) -> Iterator[str]:
    rates = [_called(one) for one in substitution["conditions"]]
    yield f"Taken for human: {words.series(rates, MOST_COMPARISONS)}."
    ordered = sorted(compared, key=lambda one: one.bot is None)
    for one in ordered[:MOST_COMPARISONS]:
        gap = one.comparison["difference"]
        if gap["value"] < 0:
            gap = words.scaled({"value": gap["value"], "low": gap["high"], "high": gap["low"]}, -1)
        size = words.with_interval(gap, lambda share: words.decimal(100 * share, 0))
        ahead, behind = map(named, one.order)
        meaning = _meaning(one.comparison, f"{_margin(one)} points")
        yield f"The gap from {behind} up to {ahead} is {size} percentage points: {meaning}."
    if rest := ordered[MOST_COMPARISONS:]:
        yield f"Of {counted(len(rest), 'other pair')}, {_tally([one.comparison for one in rest])}."
    if spotted := substitution["spotted"]:
        judges = counted(spotted["total"], "judge")
        yield f"Of {judges} who met a stand-in, {spotted['count']:,} called it a bot."


def _called(one: CalledHuman) -> str:
    share, total = one["rate"]["share"]["value"], one["rate"]["total"]
    return f"{named(one['name'])} in {words.percent(share)} of {counted(total, 'verdict')}"


def _margin(one: Contrast) -> str:
    return words.setting(round(100 * one.comparison["margin"], 2))


def _meaning(comparison: Comparison, margin: str) -> str:
    if comparison["basis"] is None:
        return "too few answers for a test"
    return {
        "different": "a significant difference",
        "both": f"a significant difference, but within {margin}",
        "equivalent": f"equivalent, to within {margin}",
        "undecided": "undecided, as neither a difference nor equivalence is shown",
    }[comparison["conclusion"]]


def _tally(comparisons: Sequence[Comparison]) -> str:
    counts = Counter(one["conclusion"] for one in comparisons)
    phrases = (
        (counts["different"], "differs", "differ"),
        (counts["both"], "differs by less than the margin", "differ by less than the margin"),
        (counts["equivalent"], "is equivalent", "are equivalent"),
        (counts["undecided"], "is undecided", "are undecided"),
    )
    return words.series([counted(*phrase) for phrase in phrases if phrase[0]])
