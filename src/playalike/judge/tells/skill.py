"""How well each side does."""

import numpy as np

from playalike.core.arrays import Floats, only
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence
from playalike.judge.findings import SkillGap
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.scene import TellContext
from playalike.stats.intervals import Figure, means


@measure("skill", "How well a player does in a match.", more="do better", less="do worse")
def skill(scene: TellContext) -> Measurement:
    evidence, spells = scene.evidence, scene.spells
    if not np.isnan(evidence.rewards).all():
        scores = np.full(len(evidence), np.nan)
        scores[evidence.opens] = _scores(evidence)
        return Measurement(spells, spells.means(scores), scene.game.score_name if scene.game else "points")
    if (outcomes := scene.outcomes) is None:
        raise UnsupportedError("The log has no rewards and no outcomes.")
    lead = only(outcomes.known, outcomes.successes.astype(int) - outcomes.setbacks)
    return Measurement(
        spells, spells.means(lead), "share", f"Successes less setbacks, from {outcomes.column}."
    )


def skill_gap(evidence: Evidence, score_name: str, seed: int = 0) -> SkillGap | None:
    """None unless both sides have rewards."""
    scores = _scores(evidence)
    scored = ~np.isnan(scores)
    scores, origins = scores[scored], evidence.origins(np.flatnonzero(evidence.opens)[scored])
    if not origins.has_both_sides:
        return None
    people, candidates = (
        means(scores[origins.sides == side, None], origins.groups(side), seed)[0]
        for side in (PERSON, CANDIDATE)
    )
    value = candidates["value"] - people["value"]
    deviations = np.where(origins.sides == PERSON, people["value"] - scores, scores - candidates["value"])
    gap = Figure(value=value, low=None, high=None)
    if error := origins.error(deviations, seed):
        gap = Figure(value=value, low=value - error.margin(), high=value + error.margin())
    return SkillGap(score_name=score_name, people=people, candidates=candidates, gap=gap)


def _scores(evidence: Evidence) -> Floats:
    """Each stint's total reward. A stint with none scored nothing, unless its whole side has none."""
    totals = np.bincount(evidence.stint, np.nan_to_num(evidence.rewards))
    sides = evidence.stints["side"].to_numpy()
    rewarded = np.bincount(evidence.stint, ~np.isnan(evidence.rewards)) > 0
    return np.where(np.isin(sides, sides[rewarded]), totals, np.nan)
