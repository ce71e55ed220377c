"""What a clone's figures and their intervals allow us to say, and the grade that follows."""

import math
from enum import Enum
from typing import Literal

from playalike.clones.quality import BASELINES, Figure, Metrics, Predictor, Quality, Score
from playalike.report.page import Tone

FEWEST_DECISIONS = 30
"""Held-out decisions below which nothing is concluded."""
MARGIN_SHARE = 0.02
"""A gain below this share of the rival's log-loss is too small to matter, however certain."""
LEAST_MARGIN = 0.005
LEAST_ACCURACY_LEAD = 0.01
NEAR_PERFECT_ACCURACY = 0.97
NEAR_PERFECT_LOG_LOSS = 0.1

Rival = Literal["baseline", "population", "others"]
Lead = Literal["ahead", "slight", "behind", "level", "blind", "unclear", "unknown"]
"""slight: real, but under the margin. level: any lead is shown to be under the margin.
blind: ahead of the rival, but not of equal chances for every action.
unclear: the interval allows both no lead and one that matters. unknown: there is too little play.
"""
Gap = Literal["below", "above", "unclear", "unknown"]


def classify_lead(metrics: Metrics, rival: Rival) -> Lead:
    """How the player's own clone stands against a rival on the same held-out play."""
    gain = metrics["gains"].get(rival)
    if gain is None or gain["low"] is None or gain["high"] is None:
        return "unknown"
    if metrics["decisions"] < FEWEST_DECISIONS:
        return "unknown"
    margin = _margin(metrics["scores"]["clone"]["log_loss"]["value"] + gain["value"])
    if gain["high"] < 0 and gain["value"] <= -margin:
        return "behind"
    if gain["low"] > 0:
        if guesses_blindly(metrics):
            return "blind"
        return "ahead" if gain["value"] >= margin else "slight"
    return "level" if gain["high"] < margin else "unclear"


def guesses_blindly(metrics: Metrics) -> bool:
    """Whether equal chances for every action would do as well.

    Counts from a short log of random actions are noisy, so a clone that knows nothing can still beat them.
    """
    blind = sum(math.log(len(mix["values"])) for mix in metrics["mix"].values() if mix["values"])
    return blind > 0 and metrics["scores"]["clone"]["log_loss"]["value"] > blind - _margin(blind)


def best_rule_accuracy(scores: dict[Predictor, Score]) -> Figure:
    """The rule with the best log-loss need not be the most accurate, and a weaker one would flatter."""
    return max((scores[rule]["accuracy"] for rule in BASELINES), key=lambda figure: figure["value"])


def still_learning(metrics: Metrics) -> bool | None:
    """Whether the last step of the learning curve still gained. None where there is no curve."""
    if len(metrics["curve"]) < 2:
        return None
    before, last = (point["log_loss"] for point in metrics["curve"][-2:])
    return before - last >= _margin(before)


def has_giveaway(quality: Quality) -> bool:
    """Whether the clones learnt from a giveaway column. One that was left out has a second warning."""
    codes = [warning["code"] for warning in quality["warnings"]]
    return codes.count("giveaway") > codes.count("left-out")


def near_perfect(metrics: Metrics) -> bool:
    score = metrics["scores"]["clone"]
    return (
        score["accuracy"]["value"] >= NEAR_PERFECT_ACCURACY
        or score["log_loss"]["value"] <= NEAR_PERFECT_LOG_LOSS
    )


def classify_gap(clone: Figure, player: Figure) -> Gap:
    """Whether the clone's figure is clearly below or above the player's.

    The two errors are added as if independent. Both come from the same matches, so this is cautious.
    """
    if clone["low"] is None or clone["high"] is None or player["low"] is None or player["high"] is None:
        return "unknown"
    difference = clone["value"] - player["value"]
    if -difference > math.hypot(clone["high"] - clone["value"], player["value"] - player["low"]):
        return "below"
    if difference > math.hypot(clone["value"] - clone["low"], player["high"] - player["value"]):
        return "above"
    return "unclear"


def _margin(log_loss: float) -> float:
    return max(LEAST_MARGIN, MARGIN_SHARE * log_loss)


class Grade(Enum):
    """From best to worst, then those that say nothing."""

    PERSONAL = (
        "Has their style",
        "good",
        "Predicts this player better than the simple rules do, and better than everyone’s clone.",
    )
    SOUND = (
        "Beats simple rules",
        "fair",
        "Predicts this player better than the simple rules do, "
        "but is not shown to do better than a clone of everyone.",
    )
    UNCLEAR = (
        "Too close to call",
        "doubt",
        "May or may not predict better than the simple rules. More play would tell.",
    )
    LEVEL = (
        "No better than simple rules",
        "doubt",
        "Has no lead that matters over the best simple rule, or none over blind guessing.",
    )
    WORSE = ("Worse than simple rules", "bad", "A simple rule predicts this player better.")
    LEAK = (
        "Too good to trust",
        "bad",
        "Nearly perfect, and an observation in the log seems to give the action away.",
    )
    THIN = ("Too little data", "none", "Too little of their play was held out to tell.")
    UNMEASURED = ("Not measured", "none", "None of their play was held out, so the clone is untested.")

    def __init__(self, label: str, tone: Tone, meaning: str) -> None:
        self.label = label
        self.tone = tone
        self.meaning = meaning


_BY_LEAD: dict[Lead, Grade] = {
    "ahead": Grade.SOUND,
    "unclear": Grade.UNCLEAR,
    "slight": Grade.LEVEL,
    "level": Grade.LEVEL,
    "blind": Grade.LEVEL,
    "behind": Grade.WORSE,
    "unknown": Grade.THIN,
}


def grade_clone(metrics: Metrics | None, *, giveaway: bool = False) -> Grade:
    if metrics is None:
        return Grade.UNMEASURED
    if giveaway and near_perfect(metrics):
        return Grade.LEAK
    against_rules = classify_lead(metrics, "baseline")
    if (
        against_rules == "ahead"
        and "others" in metrics["scores"]
        and classify_lead(metrics, "population") == "ahead"
    ):
        return Grade.PERSONAL
    return _BY_LEAD[against_rules]


def grade_players(quality: Quality) -> dict[str, Grade]:
    """Each player's, by name."""
    giveaway = has_giveaway(quality)
    return {
        player["name"]: grade_clone(player["held_out"], giveaway=giveaway) for player in quality["players"]
    }
