"""The page that says how far a bot detector can be trusted."""

import math
from collections.abc import Iterator
from typing import Literal

from playalike.core.errors import counted
from playalike.judge.findings import AmountResult, Training
from playalike.judge.performance import describe_too_few
from playalike.judge.wording import SideNames, name_sides
from playalike.report import words
from playalike.report.cautions import describe_kept_leaks, kept_leaks, list_cautions
from playalike.report.page import Summary, Tone, render_page

MOST_CAUGHT = 0.9
SOME_CAUGHT = 0.5
WELL_RANKED = 0.95
TYPICAL_BOT_SHARE = 0.01

Outcome = Literal["leak", "outliers", "thin", "chance", "overshoots", "strong", "partial", "wary", "weak"]


def render(training: Training) -> str:
    """One HTML file that works offline."""
    return render_page(
        "detector/page.html",
        styles=["judge.css"],
        findings=training,
        summary=summarise(training),
        sides=name_sides(training, "bot"),
        rung=_pick_amount(training),
        overshoots=_overshoots,
    )


def summarise(training: Training) -> Summary:
    who, rung = name_sides(training, "bot"), _pick_amount(training)
    outcome = _classify(training, rung)
    headline, tone = _headline(outcome, who)
    if outcome == "partial" and rung and rung["caught"] and rung["caught"]["value"] >= MOST_CAUGHT:
        headline = "This detector seems to catch nearly all of these bots"
    if outcome == "overshoots" and rung and _suspects_explain(training, rung):
        headline, tone = f"{headline}, unless some are mislabelled bots", "doubt"
    if outcome in ("strong", "partial") and any(
        kind["caught"] < SOME_CAUGHT for kind in training["unseen_kinds"]
    ):
        headline, tone = f"{headline}, but can miss a kind that it has not seen", "doubt"
    sentences = (
        *describe_kept_leaks(training),
        *_describe_rates(training, rung, who),
        *(
            [describe_too_few(rung["people"], training["false_accusations"])]
            if outcome == "wary" and rung
            else ()
        ),
        *_describe_precision(training),
        *_describe_unseen_kinds(training),
        *_describe_suspects(training, who),
        *list_cautions(training),
    )
    return Summary(f"{headline}.", sentences, outcome, tone)


def _pick_amount(training: Training) -> AmountResult | None:
    """The result for the most play that gets a verdict, with an interval if possible. Never the best one."""
    enough = [rung for rung in training["rungs"] if rung["enough"]]
    return max(
        enough, key=lambda rung: (rung["accused"]["high"] is not None, rung["decisions"]), default=None
    )


def _overshoots(training: Training, rung: AmountResult) -> bool:
    low = rung["accused"]["low"]
    return low is not None and low > training["false_accusations"]


def _suspects_explain(training: Training, rung: AmountResult) -> bool:
    """Whether the rate could hold once the suspects are no longer counted as falsely accused."""
    suspected = len(training["suspects"]) / training["people"]["players"]
    return (rung["accused"]["low"] or 0) - suspected <= training["false_accusations"]


def _classify(training: Training, rung: AmountResult | None) -> Outcome:
    if kept_leaks(training):
        return "leak"
    if training["performance"] is None:
        return "outliers"
    least_auc = training["performance"]["auc"]["low"]
    if least_auc is not None and least_auc <= 0.5:
        return "chance"
    if rung is None or rung["caught"] is None or rung["caught"]["low"] is None:
        return "thin"
    if _overshoots(training, rung):
        return "overshoots"
    if rung["caught"]["low"] >= MOST_CAUGHT:
        return "strong"
    if rung["caught"]["value"] > SOME_CAUGHT:
        return "partial"
    are_few = (rung.get("people") or math.inf) * training["false_accusations"] < 1
    return "wary" if are_few and rung["auc"] and rung["auc"]["value"] >= WELL_RANKED else "weak"


def _headline(outcome: Outcome, who: SideNames) -> tuple[str, Tone]:
    headlines: dict[Outcome, tuple[str, Tone]] = {
        "leak": ("Do not trust this detector: a leak was kept in the data", "bad"),
        "outliers": ("With no bots to learn from, this detector only ranks unusual play", "none"),
        "thin": ("There is too little play to say how good this detector is", "none"),
        "chance": (f"This detector is not shown to tell bots from {who.people}", "bad"),
        "overshoots": (f"This detector accuses more {who.people} than was asked", "bad"),
        "strong": ("This detector catches nearly all of these bots", "good"),
        "partial": ("This detector catches more of these bots than it misses", "fair"),
        "wary": (
            f"This detector ranks these bots well, but has seen too few {who.people} to accuse them",
            "doubt",
        ),
        "weak": ("This detector misses at least half of these bots", "doubt"),
    }
    return headlines[outcome]


def _describe_rates(training: Training, rung: AmountResult | None, who: SideNames) -> Iterator[str]:
    if training["performance"] is None:
        yield f"It learnt from {who.people} alone. Odd play need not be a bot’s, and a bot may look ordinary."
    if rung is None:
        yield "No account had enough play for a verdict. Record more, and train again."
        return
    accused = f"{words.with_interval(rung['accused'], words.fine_percent)} of the {who.people}"
    does = (
        f"catches {words.with_interval(rung['caught'], words.fine_percent)} of the bots "
        f"and falsely accuses {accused}"
        if rung["caught"]
        else f"flags {accused}"
    )
    are_few = any(warning["code"] == "few-bots" for warning in training["warnings"])
    unseen = (
        f"new {who.people}, and new matches of the same few bots"
        if are_few
        else "an account that it has not seen"
    )
    yield (
        f"On {counted(rung['decisions'], 'decision')} of {unseen}, it {does}. "
        f"The rate asked for was {words.rate(training['false_accusations'])}."
    )
    if (used := rung.get("people")) and used < training["people"]["players"]:
        yield (
            f"That rests on {used:,} of the {training['people']['players']:,} {who.people}. The others "
            "played less, or only in matches that could not be held out with them."
        )
    least = min(one["decisions"] for one in training["rungs"] if one["enough"])
    yield f"It gives no verdict on fewer than {counted(least, 'decision')}."


def _describe_precision(training: Training) -> Iterator[str]:
    if not training["precision"]:
        return
    row = min(training["precision"], key=lambda row: abs(row["bot_share"] - TYPICAL_BOT_SHARE))
    opening = f"If {words.rate(row['bot_share'])} of accounts are bots"
    if "low" not in row:
        yield f"{opening} and the rate holds, {words.percent(row['precision'])} of the accused are bots."
        return
    yield (
        f"{opening}, those figures allow anything from {words.fine_percent(row['low'])} to "
        f"{words.fine_percent(row['high'])} of the accused to be bots. Look before you act."
    )


def _describe_unseen_kinds(training: Training) -> Iterator[str]:
    if training["unseen_kinds"]:
        worst = min(training["unseen_kinds"], key=lambda kind: kind["caught"])
        count, caught = len(training["unseen_kinds"]), words.percent(worst["caught"])
        opening = f"Of {count} kinds of bot left out of training in turn, it"
        if count == 1:
            yield f"Only “{worst['kind']}” could be left out of training, and it caught {caught} of that."
        elif all(kind["caught"] == worst["caught"] for kind in training["unseen_kinds"]):
            yield f"{opening} caught {caught} of each."
        else:
            yield f"{opening} did worst on “{worst['kind']}”, catching {caught}."
    elif training["performance"]:
        yield "It was not tried on a kind of bot left out of its training, and may miss a new one."


def _describe_suspects(training: Training, who: SideNames) -> Iterator[str]:
    count = len(training["suspects"])
    if count and training["performance"]:
        labelled = f"a {who.person} plays" if count == 1 else f"{who.people} play"
        yield (
            f"{counted(count, 'account')} labelled as {labelled} like the bots. The figures take the labels "
            "as given, so correct any that are wrong and train again."
        )
