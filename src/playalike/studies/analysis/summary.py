"""A study's headline and conclusions. Only an equivalence test may say that two things are alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from playalike.core.errors import counted
from playalike.report import words
from playalike.report.page import Tone
from playalike.studies.analysis.contrasts import Contrast, list_contrasts, quote, share_chosen
from playalike.studies.analysis.findings import (
    CalledHuman,
    Comparison,
    Item,
    JudgeScore,
    PairwiseFindings,
    StudyFindings,
    SubstitutionFindings,
)
from playalike.studies.analysis.paragraphs import DRY_RUN, SIMULATED_PEOPLE, write_results_section

_MOST_NAMES = 2
_STANDINGS = {
    "ahead": "{bots} seemed more human than {people}",
    "equivalent": "{bots} passed for {people}",
    "both": "{bots} came close to {people}",
    "different": "judges told {bots} from {people}",
    "undecided": "whether {bots} can pass for {people} is undecided",
}
_WEAKEST_FIRST = ("different", "undecided", "both", "equivalent", "ahead")

__all__ = ["choose_tone", "write_conclusions", "write_headline", "write_results_section", "write_summary"]

MOST_COMPARISONS = 4


def write_headline(findings: StudyFindings) -> str:
    compared = list_contrasts(findings)
    if (sorting := findings["sorting"]) and sorting["scores"]:
        text = _headline_against_chance(sorting["scores"], name_people(findings))
    elif any(one.bot is not None for one in compared):
        text = _headline_against_people(compared, name_people(findings))
    else:
        text = _headline_among_bots(compared) if compared else "there is nothing to compare"
    return f"Dry run: {text}" if findings["is_dry_run"] else text[0].upper() + text[1:]


def name_people(findings: StudyFindings) -> str:
    return "simulated players" if findings["has_simulated_people"] else "people"


def name_skill(score: JudgeScore, crowd: str) -> str:
    return "telling players apart" if score["name"] in ("M1", "G1") else f"telling {crowd} from bots"


def _headline_against_people(compared: Sequence[Contrast], crowd: str) -> str:
    """A bot is given its worst result, so it passes only against all the people and on every item."""
    outcomes, standings = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for one in compared:
        if one.bot is not None:
            conclusion = one.comparison["conclusion"]
            is_ahead = conclusion == "different" and one.order[0] == one.bot
            outcomes[one.bot].append("ahead" if is_ahead else conclusion)
    for bot, found in outcomes.items():
        standings[min(found, key=_WEAKEST_FIRST.index)].append(bot)
    clauses = [
        clause.format(bots=_name_some(standings[standing], "{} bots"), people=crowd)
        for standing, clause in _STANDINGS.items()
        if standing in standings
    ]
    return "; ".join(clauses)


def _headline_among_bots(compared: Sequence[Contrast]) -> str:
    differing = [one for one in compared if one.comparison["conclusion"] in ("different", "both")]
    if not differing:
        if all(one.comparison["conclusion"] == "equivalent" for one in compared):
            return "the conditions seemed equally human, to within the margin"
        return "it is undecided which condition seems the most human"
    (best, wins), *runners_up = Counter(one.order[0] for one in differing).most_common(2)
    met = [one for one in compared if best in one.order]
    others = {name for one in compared for name in one.order} - {best}
    if wins == len(met) and {one.order[1] for one in met} == others:
        return f"{quote(best)} seemed more human than {_name_some(sorted(others), 'the other {} conditions')}"
    if all(count < wins for _, count in runners_up):
        return f"{quote(best)} seemed the more human in {wins:,} of its {counted(len(met), 'comparison')}"
    return f"the conditions differed in {len(differing):,} of {counted(len(compared), 'comparison')}"


def _headline_against_chance(scores: Sequence[JudgeScore], crowd: str) -> str:
    skills: defaultdict[str, list[str]] = defaultdict(list)
    for score in scores:
        better = "better" if score["comparison"]["difference"]["value"] > 0 else "worse"
        standing = {
            "different": f"did {better} than chance",
            "both": f"did slightly {better} than chance",
            "equivalent": "stayed close to chance",
            "undecided": "",
        }[score["comparison"]["conclusion"]]
        skills[standing].append(f"at {name_skill(score, crowd)}")
    undecided = skills.pop("", [])
    if not skills:
        return "it is undecided whether judges do better than chance"
    found = words.series([f"{standing} {words.series(names)}" for standing, names in skills.items()])
    return f"judges {found}" + "".join(f"; their skill {name} is undecided" for name in undecided)


def _name_some(names: Sequence[str], many: str) -> str:
    is_short = len(names) <= _MOST_NAMES
    return words.series([quote(name) for name in names]) if is_short else many.format(len(names))


def write_summary(findings: StudyFindings) -> list[str]:
    """A few plain conclusions, after anything that would make them mislead."""
    cautions = {DRY_RUN: findings["is_dry_run"], SIMULATED_PEOPLE: findings["has_simulated_people"]}
    return [text for text, applies in cautions.items() if applies] + write_conclusions(findings)


def write_conclusions(findings: StudyFindings) -> list[str]:
    found: list[str] = []
    if pairwise := findings["pairwise"]:
        found += _describe_pairs(pairwise, list_contrasts(findings))
    if sorting := findings["sorting"]:
        found += (_describe_score(score, findings) for score in sorting["scores"])
    if rating := findings["rating"]:
        found += map(_describe_item, rating["items"][:MOST_COMPARISONS])
    if substitution := findings["substitution"]:
        found += _describe_calls(substitution, list_contrasts(findings))
    return found


def choose_tone(findings: StudyFindings) -> Tone:
    """Whether the study settled anything. A bot that was found out is a result like any other."""
    compared = [one.comparison for one in list_contrasts(findings)]
    compared += (
        [score["comparison"] for score in findings["sorting"]["scores"]] if findings["sorting"] else []
    )
    if findings["is_dry_run"] or not compared:
        return "none"
    return "fair" if any(one["conclusion"] != "undecided" for one in compared) else "doubt"


def _describe_pairs(pairwise: PairwiseFindings, compared: Sequence[Contrast]) -> Iterator[str]:
    ordered = sorted(zip(pairwise["pairs"], compared, strict=True), key=lambda both: both[1].bot is None)
    for pair, one in ordered[:MOST_COMPARISONS]:
        share = words.with_interval(share_chosen(pair), words.percent)
        margin = f"{_margin(one)} points of an even split"
        yield (
            f"{quote(one.first)} was chosen over {quote(one.second)} in {share} of "
            f"{counted(pair['rate']['total'], 'choice')}: {_meaning(one.comparison, margin)}."
        )
    if rest := ordered[MOST_COMPARISONS:]:
        yield f"Of {counted(len(rest), 'other pair')}, {_tally([one.comparison for _, one in rest])}."


def _describe_score(score: JudgeScore, findings: StudyFindings) -> str:
    margin = f"{words.amount(score['comparison']['margin'] * score['out_of'])} points of chance"
    return (
        f"At {name_skill(score, name_people(findings))} ({score['name']}), judges scored "
        f"{words.amount(score['points']['mean']['value'])} of {score['out_of']}, where guessing would score "
        f"{words.amount(score['expected'])}: {_meaning(score['comparison'], margin)}."
    )


def _describe_item(item: Item) -> str:
    means = sorted(
        ((one["rating"]["mean"]["value"], one["condition"]) for one in item["conditions"]), reverse=True
    )
    (high, best), (low, worst) = means[0], means[-1]
    opening = f"For {quote(item['item'])}, {quote(best)}"
    if len(means) == 1:
        return f"{opening} had a mean rating of {high:.1f} out of {item['points']}."
    ratings = (
        f"{opening} had the highest mean rating, {high:.1f} out of {item['points']}, "
        f"and {quote(worst)} the lowest, {low:.1f}"
    )
    if len(item["pairs"]) == 1:
        comparison = item["pairs"][0]["comparison"]
        return f"{ratings}: {_meaning(comparison, words.amount(comparison['margin']) + ' points')}."
    pairs = [pair["comparison"] for pair in item["pairs"]]
    return f"{ratings}. Of {counted(len(pairs), 'pair')}, {_tally(pairs)}." if pairs else f"{ratings}."


def _describe_calls(substitution: SubstitutionFindings, compared: Sequence[Contrast]) -> Iterator[str]:
    rates = [_called(one) for one in substitution["conditions"]]
    yield f"Taken for human: {words.series(rates, MOST_COMPARISONS)}."
    ordered = sorted(compared, key=lambda one: one.bot is None)
    for one in ordered[:MOST_COMPARISONS]:
        gap = one.comparison["difference"]
        if gap["value"] < 0:
            gap = words.scaled({"value": gap["value"], "low": gap["high"], "high": gap["low"]}, -1)
        size = words.with_interval(gap, lambda share: words.decimal(100 * share, 0))
        ahead, behind = map(quote, one.order)
        meaning = _meaning(one.comparison, f"{_margin(one)} points")
        yield f"The gap from {behind} up to {ahead} is {size} percentage points: {meaning}."
    if rest := ordered[MOST_COMPARISONS:]:
        yield f"Of {counted(len(rest), 'other pair')}, {_tally([one.comparison for one in rest])}."
    if spotted := substitution["spotted"]:
        judges = counted(spotted["total"], "judge")
        yield f"Of {judges} who met a stand-in, {spotted['count']:,} called it a bot."


def _called(one: CalledHuman) -> str:
    share, total = one["rate"]["share"]["value"], one["rate"]["total"]
    return f"{quote(one['name'])} in {words.percent(share)} of {counted(total, 'verdict')}"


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
