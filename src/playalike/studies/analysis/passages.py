"""The paragraphs of a results section that belong to one design."""

from collections.abc import Iterator, Sequence

from playalike.core.errors import counted
from playalike.report import words
from playalike.report.words import Format
from playalike.studies.analysis import apa
from playalike.studies.analysis.apa import Levels
from playalike.studies.analysis.contrasts import inference, named, share_chosen
from playalike.studies.analysis.figures import Comparison, Rate
from playalike.studies.analysis.findings import (
    CalledHuman,
    CalledPair,
    Item,
    JudgeScore,
    ModelJudgeFindings,
    Noticed,
    PairwiseFindings,
    RatingFindings,
    Reasons,
    Sorting,
    SubstitutionFindings,
)

MOST_PAIRS = 6
"""More than these belong in a table, and are only counted."""
_BASES = {
    "plain": "",
    "by_judge": "Allowing for repeated answers by each judge, ",
    "by_clip": "Allowing for the sampling of both judges and clips, ",
}


def on_pairwise(pairwise: PairwiseFindings, levels: Levels) -> Iterator[str]:
    for pair in pairwise["pairs"]:
        yield (
            f"{named(pair['first'])} was chosen as more human than {named(pair['second'])} in "
            f"{pair['first_chosen']:,} of {counted(pair['rate']['total'], 'comparison')}, "
            f"{levels.estimate(share_chosen(pair), words.fine_percent)}. "
            + _tested(
                pair["comparison"], levels, lambda gap: words.fine_percent(0.5 + gap), "from an even split"
            )
            + f" Taking every choice as independent, exact binomial {apa.p(pair['p'])}."
        )
    ranking, more = pairwise["ranking"], []
    if len(ranking) > 2 and len({one["group"] for one in ranking}) == 1:
        places = [
            f"{named(one['condition'])} ({levels.estimate(one['strength'], apa.number)})" for one in ranking
        ]
        more.append(f"In log odds, a Bradley–Terry model ranked the conditions {words.series(places)}.")
    if accuracy := pairwise["accuracy"]:
        more.append(
            f"Where only one clip was of a bot, judges chose the other in {_rate(accuracy['right'], levels)}."
        )
    if bias := pairwise["side_bias"]:
        more.append(f"The clip shown first was chosen in {_rate(bias['rate'], levels)}.")
    yield " ".join(more)
    if reasons := pairwise["reasons"]:
        yield " ".join(_on_reasons(reasons))


def _on_reasons(reasons: Reasons) -> Iterator[str]:
    corrected, without = (f"{n:,}" if n else "none" for n in (reasons["corrected"], reasons["without_theme"]))
    yield (
        f"Judges gave {counted(reasons['total'], 'reason')}, which keyword rules sorted into themes "
        f"automatically; we corrected {corrected}, and {without} lacked a theme."
    )
    for call, counts in (
        ("human", [(one["human_right"], one["theme"]) for one in reasons["themes"]]),
        ("bot", [(one["bot_right"], one["theme"]) for one in reasons["themes"]]),
    ):
        if cited := _list_commonest(counts):
            yield f"Right verdicts of {named(call)} most often cited {cited}."
    if unstated := reasons["without_verdict"]:
        cited = _list_commonest([(one["unstated"], one["theme"]) for one in reasons["themes"]])
        yield (
            f"For {counted(unstated, 'reason')}, the judge did not say which clip was meant, "
            "so we assigned no verdict" + (f"; these most often cited {cited}." if cited else ".")
        )


def _list_commonest(counts: Sequence[tuple[int, str]]) -> str:
    commonest = sorted(counts, key=lambda one: -one[0])[:3]
    cited = [f"{theme} ({count:,})" for count, theme in commonest if count]
    return words.series(cited) if cited else ""


def on_sorting(sorting: Sorting, levels: Levels) -> Iterator[str]:
    for score in sorting["scores"]:
        yield _on_score(score, levels)
    yield _calls(sorting["conditions"], levels)


def _on_score(score: JudgeScore, levels: Levels) -> str:
    def points(share: float) -> str:
        return apa.number(share * score["out_of"])

    judges, comparison = counted(score["points"]["count"], "judge"), score["comparison"]
    return (
        f"On {score['name']} ({score['meaning']}; out of {score['out_of']}), {judges} scored "
        f"{apa.mean(score['points'])}. Random guessing scores M = {apa.number(score['chance_mean'])}, "
        f"SD = {apa.number(score['chance_sd'])}, and the judges’ own answers, shuffled, score "
        f"{apa.number(score['expected'])}. The judges’ lead over that was "
        f"{levels.estimate(comparison['difference'], points, ' points')}. "
        + _tested(comparison, levels, points, "from chance")
    )


def on_rating(rating: RatingFindings, levels: Levels) -> Iterator[str]:
    for item in rating["items"]:
        yield " ".join(_on_item(item, levels))


def _on_item(item: Item, levels: Levels) -> Iterator[str]:
    means = [f"{named(one['condition'])} ({apa.mean(one['rating'])})" for one in item["conditions"]]
    yield f"Judges rated {named(item['item'])} from 1 to {item['points']} for {words.series(means)}."
    if friedman := item["friedman"]:
        test = friedman["chi_squared"]
        found = "a" if test["p"] < levels.alpha else "no"
        yield (
            f"A Friedman test found {found} significant difference between the conditions, "
            f"{apa.statistic('χ²', test, friedman['judges'])}, "
            f"Kendall’s W = {apa.bounded(friedman['kendalls_w'])}."
        )
    if len(item["pairs"]) > MOST_PAIRS:
        yield from _on_many_pairs(item, levels)
        return
    for pair in item["pairs"]:
        ranks = pair["wilcoxon"]
        signed = (
            f", Wilcoxon T = {ranks['statistic']:g}, {_adjusted(ranks['p'], ranks['p_holm'])}"
            if ranks
            else ""
        )
        gap = levels.estimate(pair["comparison"]["difference"], apa.number, " points")
        yield f"The difference between {named(pair['first'])} and {named(pair['second'])} was {gap}{signed}."
        yield _tested(pair["comparison"], levels, apa.number, "in means")


def _on_many_pairs(item: Item, levels: Levels) -> Iterator[str]:
    if ranks := [pair["wilcoxon"] for pair in item["pairs"] if pair["wilcoxon"]]:
        count = sum(test["p_holm"] < levels.alpha for test in ranks)
        yield (
            f"Of {counted(len(ranks), 'Wilcoxon signed-rank test')} between pairs, "
            f"{counted(count, 'was', 'were')} significant after Holm’s correction."
        )
    for conclusions, opening in (
        (("equivalent", "both"), "Equivalence of the means was shown for"),
        (("undecided",), "Neither a difference in means nor equivalence was shown for"),
    ):
        pairs = [pair for pair in item["pairs"] if pair["comparison"]["conclusion"] in conclusions]
        if names := [f"{named(pair['first'])} with {named(pair['second'])}" for pair in pairs]:
            yield f"{opening} {words.series(names, MOST_PAIRS)}."


def on_substitution(substitution: SubstitutionFindings, levels: Levels) -> Iterator[str]:
    totals = {one["name"]: one["rate"]["total"] for one in substitution["conditions"]}
    opening = _calls(substitution["conditions"], levels)
    if (overall := substitution["overall"]) and len(totals) > 2:
        opening += (
            f" Across all conditions, {apa.statistic('χ²', overall['chi_squared'], sum(totals.values()))}, "
            f"Cramér’s V = {apa.bounded(overall['cramers_v'])} "
            f"(χ² = {apa.number(overall['chi_squared_yates']['value'])} with Yates’s correction)."
        )
    yield opening
    for pair in substitution["pairs"]:
        yield _on_called_pair(pair, totals[pair["first"]] + totals[pair["second"]], levels)
    noticing = [_on_scale(scale, levels) for scale in substitution["scales"]]
    if spotted := substitution["spotted"]:
        noticing.insert(
            0, f"Judges who had a stand-in among their opponents spotted it in {_rate(spotted, levels)}."
        )
    yield " ".join(noticing)
    if models := substitution["models"]:
        yield " ".join(_on_models(models))


def _on_called_pair(pair: CalledPair, total: int, levels: Levels) -> str:
    gap = levels.estimate(pair["comparison"]["difference"], _hundredths, " percentage points")
    yates, phi = pair["chi_squared_yates"], pair["phi_yates"]
    test = f"; with Yates’s correction, {apa.statistic('χ²', yates, total)}" if yates else ""
    size = "" if phi is None else f", φ = {apa.bounded(phi)}"
    return (
        f"The difference between {named(pair['first'])} and {named(pair['second'])} was {gap}{test}{size}. "
        + _tested(pair["comparison"], levels, _hundredths, "in rates")
    )


def _on_scale(scale: Noticed, levels: Levels) -> str:
    student, holm, size = scale["student"], scale["student_p_holm"], scale["cohens_d"]
    test = f", {apa.statistic('t', student)}" if student else ""
    test += f" (Holm-adjusted {apa.p(holm)})" if student and holm is not None and holm != student["p"] else ""
    test += f", d = {levels.estimate(size, apa.number)}" if size else ""
    return (
        f"On {named(scale['wording'] or scale['question'])}, those who spotted it answered "
        f"{apa.mean(scale['spotted'])} and those who missed it {apa.mean(scale['missed'])}{test}."
    )


def _on_models(models: ModelJudgeFindings) -> Iterator[str]:
    yield f"We trained {counted(models['count'], 'clone')}, one for each player."
    if seconds := models["seconds"]:
        yield f"Training time in seconds was {apa.mean(seconds)}."
    if accuracy := models["accuracy"]:
        baseline = models["baseline"]
        usual = f", against {apa.mean(baseline)} for always giving the usual action" if baseline else ""
        yield f"Accuracy on held-out play was {apa.mean(accuracy)}{usual}."
    if link := models["accuracy_with_decisions"]:
        yield f"Accuracy and the amount of play had a correlation of {apa.correlation('r', link)}."


def _tested(comparison: Comparison, levels: Levels, written: Format, of_what: str) -> str:
    """Both tests of a comparison, so that "not significant" never stands alone."""
    test, basis = inference(comparison), comparison["basis"]
    if test is None or basis is None:
        return "The answers were too few for a sound test of either a difference or equivalence."
    conclusion, difference = comparison["conclusion"], _adjusted(test["p"], comparison["p_holm"])
    ends = f"{levels.inner} CI [{written(test['inner_low'])}, {written(test['inner_high'])}]"
    equivalence = f"TOST {apa.p(test['p_equivalence'])}, {ends}"
    rest = {
        "different": f"significant, {difference}",
        "both": f"significant, {difference}, but smaller than the margin, {equivalence}",
        "equivalent": f"not significant, {difference}, and equivalence was shown, {equivalence}",
        "undecided": f"not significant, {difference}, but nor was equivalence shown, {equivalence}",
    }[conclusion]
    return f"{_BASES[basis]}{'The' if basis == 'plain' else 'the'} difference {of_what} was {rest}."


def _adjusted(p: float, holm: float | None) -> str:
    return apa.p(p) if holm is None or holm == p else f"Holm-adjusted {apa.p(holm)}"


def _calls(conditions: Sequence[CalledHuman], levels: Levels) -> str:
    calls = [f"{named(one['name'])} in {_rate(one['rate'], levels)}" for one in conditions]
    return f"The verdict was “human” for {words.series(calls)}." if calls else ""


def _rate(rate: Rate, levels: Levels) -> str:
    share = levels.estimate(rate["share"], words.fine_percent)
    return f"{rate['count']:,} of {counted(rate['total'], 'case')} ({share})"


def _hundredths(share: float) -> str:
    return words.decimal(100 * share, 1)
