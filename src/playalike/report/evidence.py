"""What a figure and its interval allow us to say. Every verdict and grade rests on these rules."""

import math
from typing import Literal

from playalike.clones.quality import BASELINES, Figure, Predictor, Quality, Score, Standing

FEWEST_DECISIONS = 30
"""Held-out decisions below which nothing is concluded."""
MARGIN_SHARE = 0.02
"""A gain below this share of the rival's log-loss is too small to matter, however certain."""
LEAST_MARGIN = 0.005
NEAR_PERFECT_ACCURACY = 0.97
NEAR_PERFECT_LOG_LOSS = 0.1

Rival = Literal["baseline", "population", "others"]
Lead = Literal["ahead", "behind", "level", "unclear", "unknown"]
"""level: any lead is shown to be too small to matter. unclear: the interval allows both none and a real one.
unknown: there is no interval.
"""
Gap = Literal["below", "above", "overlap", "unknown"]


def lead(standing: Standing, rival: Rival) -> Lead:
    """How the player's own clone stands against a rival on the same held-out play."""
    gain = standing["gains"].get(rival)
    if gain is None or gain["low"] is None or gain["high"] is None:
        return "unknown"
    if standing["decisions"] < FEWEST_DECISIONS:
        return "unknown"
    margin = _margin(standing["scores"]["clone"]["log_loss"]["value"] + gain["value"])
    if gain["high"] < 0 and gain["value"] <= -margin:
        return "behind"
    if gain["low"] > 0 and gain["value"] >= margin:
        return "level" if guesses_blindly(standing) else "ahead"
    return "level" if gain["high"] < margin else "unclear"


def guesses_blindly(standing: Standing) -> bool:
    """Whether equal chances for every action would do as well.

    Counts from a short log of random actions are noisy, so a clone that knows nothing can still beat them.
    """
    blind = sum(math.log(len(mix["values"])) for mix in standing["mix"].values() if mix["values"])
    return blind > 0 and standing["scores"]["clone"]["log_loss"]["value"] > blind - _margin(blind)


def best_rule_accuracy(scores: dict[Predictor, Score]) -> Figure:
    """The rule with the best log-loss need not be the most accurate, and a weaker one would flatter."""
    return max((scores[rule]["accuracy"] for rule in BASELINES), key=lambda figure: figure["value"])


def still_learning(standing: Standing) -> bool | None:
    """Whether the last step of the learning curve still gained. None where there is no curve."""
    if len(standing["curve"]) < 2:
        return None
    before, last = (point["log_loss"] for point in standing["curve"][-2:])
    return before - last >= _margin(before)


def has_giveaway(quality: Quality) -> bool:
    return any(warning["code"] == "giveaway" for warning in quality["warnings"])


def near_perfect(standing: Standing) -> bool:
    score = standing["scores"]["clone"]
    return (
        score["accuracy"]["value"] >= NEAR_PERFECT_ACCURACY
        or score["log_loss"]["value"] <= NEAR_PERFECT_LOG_LOSS
    )


def gap(clone: Figure, player: Figure) -> Gap:
    """Where the clone's figure lies. The two are not paired, so only intervals that are apart count."""
    if clone["low"] is None or clone["high"] is None or player["low"] is None or player["high"] is None:
        return "unknown"
    if clone["high"] < player["low"]:
        return "below"
    return "above" if clone["low"] > player["high"] else "overlap"


def _margin(log_loss: float) -> float:
    return max(LEAST_MARGIN, MARGIN_SHARE * log_loss)
