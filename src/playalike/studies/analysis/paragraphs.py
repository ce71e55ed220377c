"""A results section, as paragraphs to paste into a paper."""

from collections.abc import Iterator, Sequence

from playalike.core.errors import counted
from playalike.report import words
from playalike.report.words import Format
from playalike.studies.analysis import apa
from playalike.studies.analysis.apa import Levels
from playalike.studies.analysis.contrasts import inference, quote, share_chosen
from playalike.studies.analysis.findings import (
    CalledHuman,
    CalledPair,
    Comparison,
    Correlation,
    DetectorFindings,
    ExperienceFindings,
    Item,
    JudgeScore,
    ModelJudgeFindings,
    Noticed,
    PairwiseFindings,
    Rate,
    RatingFindings,
    Reasons,
    Sorting,
    StudyFindings,
    SubstitutionFindings,
)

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

MOST_PAIRS = 6
"""More than these belong in a table, and are only counted."""
_BASES = {
    "plain": "",
    "by_judge": "Allowing for repeated answers by each judge, ",
    "by_clip": "Allowing for the sampling of both judges and clips, ",
}


def write_results_section(findings: StudyFindings) -> list[str]:
    levels = Levels(findings["terms"]["alpha"])
    paragraphs = [" ".join(_describe_sample(findings))]
    if pairwise := findings["pairwise"]:
        paragraphs += _describe_pairwise(pairwise, levels)
    if sorting := findings["sorting"]:
        paragraphs += _describe_sorting(sorting, levels)
    if rating := findings["rating"]:
        paragraphs += _describe_rating(rating, levels)
    if substitution := findings["substitution"]:
        paragraphs += _describe_substitution(substitution, levels)
    paragraphs.append(" ".join(_describe_judges(findings)))
    return [paragraph for paragraph in paragraphs if paragraph]


def describe_answer_count(findings: StudyFindings) -> str:
    return counted(findings["counts"]["answers"], _ANSWERS.get(findings["design"], "answer"))


def describe_margin(findings: StudyFindings) -> str:
    size = words.setting(round(100 * findings["terms"]["margin"], 2))
    return _MARGINS.get(findings["design"], "{}% of the full score").format(size)


def _describe_sample(findings: StudyFindings) -> Iterator[str]:
    counts, alpha = findings["counts"], findings["terms"]["alpha"]
    if findings["is_dry_run"]:
        yield DRY_RUN
    if findings["has_simulated_people"]:
        yield SIMULATED_PEOPLE
    judges = f" by {counted(counts['judges'], 'judge')}" if counts["judges"] else ""
    conditions = counted(counts["conditions"], "condition")
    yield f"We analysed {describe_answer_count(findings)}{judges} on {conditions}."
    if counts["unfinished"]:
        yield f"Of the judges, {counts['unfinished']:,} did not finish."
    if counts["excluded"]:
        reasons = "; ".join(f"{one['reason']}: {one['judges']:,}" for one in counts["excluded"])
        marked = counted(sum(one["judges"] for one in counts["excluded"]), "judge")
        verb = "excluded" if counts["left_out"] else "kept"
        yield f"We {verb} {marked} who met a rule for exclusion ({reasons})."
    yield (
        f"Tests of a difference were two-sided, at a level of {f'{alpha:g}'.removeprefix('0')}. Equivalence "
        f"was tested by two one-sided tests (TOST), with a margin of {describe_margin(findings)}."
    )
    if counts["judges"] is None:
        yield "The answers name no judges, so all were taken as independent."


def _describe_judges(findings: StudyFindings) -> Iterator[str]:
    if agreement := findings["agreement"]:
        figures = [f"{apa.bounded(one['alpha'])} for {quote(one['about'])}" for one in agreement]
        if len(agreement) == 1:
            figures = [apa.bounded(agreement[0]["alpha"])]
        yield f"Agreement between judges (Krippendorff’s alpha) was {words.series(figures)}."
    if experience := findings["experience"]:
        yield from _describe_experience(experience, findings["terms"]["alpha"])
    if detector := findings["detector"]:
        yield from _describe_detector(detector, Levels(findings["terms"]["alpha"]))


def _describe_experience(experience: ExperienceFindings, alpha: float) -> Iterator[str]:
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


def _describe_detector(detector: DetectorFindings, levels: Levels) -> Iterator[str]:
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


def _describe_pairwise(pairwise: PairwiseFindings, levels: Levels) -> Iterator[str]:
    for pair in pairwise["pairs"]:
        yield (
            f"{quote(pair['first'])} was chosen as more human than {quote(pair['second'])} in "
            f"{pair['first_chosen']:,} of {counted(pair['rate']['total'], 'comparison')}, "
            f"{levels.estimate(share_chosen(pair), words.fine_percent)}. "
            + _describe_tests(
                pair["comparison"], levels, lambda gap: words.fine_percent(0.5 + gap), "from an even split"
            )
            + f" Taking every choice as independent, exact binomial {apa.p(pair['p'])}."
        )
    ranking, more = pairwise["ranking"], []
    if len(ranking) > 2 and len({one["group"] for one in ranking}) == 1:
        places = [
            f"{quote(one['condition'])} ({levels.estimate(one['strength'], apa.number)})" for one in ranking
        ]
        more.append(f"In log odds, a Bradley–Terry model ranked the conditions {words.series(places)}.")
    if accuracy := pairwise["accuracy"]:
        right = _format_rate(accuracy["right"], levels)
        more.append(f"Where only one clip was of a bot, judges chose the other in {right}.")
    if bias := pairwise["side_bias"]:
        more.append(f"The clip shown first was chosen in {_format_rate(bias['rate'], levels)}.")
    yield " ".join(more)
    if reasons := pairwise["reasons"]:
        yield " ".join(_describe_reasons(reasons))


def _describe_reasons(reasons: Reasons) -> Iterator[str]:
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
            yield f"Right verdicts of {quote(call)} most often cited {cited}."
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


def _describe_sorting(sorting: Sorting, levels: Levels) -> Iterator[str]:
    for score in sorting["scores"]:
        yield _describe_score(score, levels)
    yield _describe_calls(sorting["conditions"], levels)


def _describe_score(score: JudgeScore, levels: Levels) -> str:
    def points(share: float) -> str:
        return apa.number(share * score["out_of"])

    judges, comparison = counted(score["points"]["count"], "judge"), score["comparison"]
    return (
        f"On {score['name']} ({score['meaning']}; out of {score['out_of']}), {judges} scored "
        f"{apa.mean(score['points'])}. Random guessing scores M = {apa.number(score['chance_mean'])}, "
        f"SD = {apa.number(score['chance_sd'])}, and the judges’ own answers, shuffled, score "
        f"{apa.number(score['expected'])}. The judges’ lead over that was "
        f"{levels.estimate(comparison['difference'], points, ' points')}. "
        + _describe_tests(comparison, levels, points, "from chance")
    )


def _describe_rating(rating: RatingFindings, levels: Levels) -> Iterator[str]:
    for item in rating["items"]:
        yield " ".join(_describe_item(item, levels))


def _describe_item(item: Item, levels: Levels) -> Iterator[str]:
    means = [f"{quote(one['condition'])} ({apa.mean(one['rating'])})" for one in item["conditions"]]
    yield f"Judges rated {quote(item['item'])} from 1 to {item['points']} for {words.series(means)}."
    if friedman := item["friedman"]:
        test = friedman["chi_squared"]
        found = "a" if test["p"] < levels.alpha else "no"
        yield (
            f"A Friedman test found {found} significant difference between the conditions, "
            f"{apa.statistic('χ²', test, friedman['judges'])}, "
            f"Kendall’s W = {apa.bounded(friedman['kendalls_w'])}."
        )
    if len(item["pairs"]) > MOST_PAIRS:
        yield from _describe_many_pairs(item, levels)
        return
    for pair in item["pairs"]:
        ranks = pair["wilcoxon"]
        signed = (
            f", Wilcoxon T = {ranks['statistic']:g}, {_format_p(ranks['p'], ranks['p_holm'])}"
            if ranks
            else ""
        )
        gap = levels.estimate(pair["comparison"]["difference"], apa.number, " points")
        yield f"The difference between {quote(pair['first'])} and {quote(pair['second'])} was {gap}{signed}."
        yield _describe_tests(pair["comparison"], levels, apa.number, "in means")


def _describe_many_pairs(item: Item, levels: Levels) -> Iterator[str]:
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
        if names := [f"{quote(pair['first'])} with {quote(pair['second'])}" for pair in pairs]:
            yield f"{opening} {words.series(names, MOST_PAIRS)}."


def _describe_substitution(substitution: SubstitutionFindings, levels: Levels) -> Iterator[str]:
    totals = {one["name"]: one["rate"]["total"] for one in substitution["conditions"]}
    opening = _describe_calls(substitution["conditions"], levels)
    if (overall := substitution["overall"]) and len(totals) > 2:
        opening += (
            f" Across all conditions, {apa.statistic('χ²', overall['chi_squared'], sum(totals.values()))}, "
            f"Cramér’s V = {apa.bounded(overall['cramers_v'])} "
            f"(χ² = {apa.number(overall['chi_squared_yates']['value'])} with Yates’s correction)."
        )
    yield opening
    for pair in substitution["pairs"]:
        yield _describe_called_pair(pair, totals[pair["first"]] + totals[pair["second"]], levels)
    noticing = [_describe_scale(scale, levels) for scale in substitution["scales"]]
    if spotted := substitution["spotted"]:
        noticing.insert(
            0,
            f"Judges who had a stand-in among their opponents spotted it in {_format_rate(spotted, levels)}.",
        )
    yield " ".join(noticing)
    if models := substitution["models"]:
        yield " ".join(_describe_models(models))


def _describe_called_pair(pair: CalledPair, total: int, levels: Levels) -> str:
    gap = levels.estimate(pair["comparison"]["difference"], _hundredths, " percentage points")
    yates, phi = pair["chi_squared_yates"], pair["phi_yates"]
    test = f"; with Yates’s correction, {apa.statistic('χ²', yates, total)}" if yates else ""
    size = "" if phi is None else f", φ = {apa.bounded(phi)}"
    return (
        f"The difference between {quote(pair['first'])} and {quote(pair['second'])} was {gap}{test}{size}. "
        + _describe_tests(pair["comparison"], levels, _hundredths, "in rates")
    )


def _describe_scale(scale: Noticed, levels: Levels) -> str:
    student, holm, size = scale["student"], scale["student_p_holm"], scale["cohens_d"]
    test = f", {apa.statistic('t', student)}" if student else ""
    test += f" (Holm-adjusted {apa.p(holm)})" if student and holm is not None and holm != student["p"] else ""
    test += f", d = {levels.estimate(size, apa.number)}" if size else ""
    return (
        f"On {quote(scale['wording'] or scale['question'])}, those who spotted it answered "
        f"{apa.mean(scale['spotted'])} and those who missed it {apa.mean(scale['missed'])}{test}."
    )


def _describe_models(models: ModelJudgeFindings) -> Iterator[str]:
    yield f"We trained {counted(models['count'], 'clone')}, one for each player."
    if seconds := models["seconds"]:
        yield f"Training time in seconds was {apa.mean(seconds)}."
    if accuracy := models["accuracy"]:
        baseline = models["baseline"]
        usual = f", against {apa.mean(baseline)} for always giving the usual action" if baseline else ""
        yield f"Accuracy on held-out play was {apa.mean(accuracy)}{usual}."
    if link := models["accuracy_with_decisions"]:
        yield f"Accuracy and the amount of play had a correlation of {apa.correlation('r', link)}."


def _describe_tests(comparison: Comparison, levels: Levels, written: Format, of_what: str) -> str:
    """Both tests of a comparison, so that "not significant" never stands alone."""
    test, basis = inference(comparison), comparison["basis"]
    if test is None or basis is None:
        return "The answers were too few for a sound test of either a difference or equivalence."
    conclusion, difference = comparison["conclusion"], _format_p(test["p"], comparison["p_holm"])
    ends = f"{levels.inner} CI [{written(test['inner_low'])}, {written(test['inner_high'])}]"
    equivalence = f"TOST {apa.p(test['p_equivalence'])}, {ends}"
    rest = {
        "different": f"significant, {difference}",
        "both": f"significant, {difference}, but smaller than the margin, {equivalence}",
        "equivalent": f"not significant, {difference}, and equivalence was shown, {equivalence}",
        "undecided": f"not significant, {difference}, but nor was equivalence shown, {equivalence}",
    }[conclusion]
    return f"{_BASES[basis]}{'The' if basis == 'plain' else 'the'} difference {of_what} was {rest}."


def _format_p(p: float, holm: float | None) -> str:
    return apa.p(p) if holm is None or holm == p else f"Holm-adjusted {apa.p(holm)}"


def _describe_calls(conditions: Sequence[CalledHuman], levels: Levels) -> str:
    calls = [f"{quote(one['name'])} in {_format_rate(one['rate'], levels)}" for one in conditions]
    return f"The verdict was “human” for {words.series(calls)}." if calls else ""


def _format_rate(rate: Rate, levels: Levels) -> str:
    share = levels.estimate(rate["share"], words.fine_percent)
    return f"{rate['count']:,} of {counted(rate['total'], 'case')} ({share})"


def _hundredths(share: float) -> str:
    return words.decimal(100 * share, 1)
