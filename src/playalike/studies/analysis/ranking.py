"""Bradley and Terry's ranking of conditions from choices between pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy import special
from scipy.sparse.csgraph import connected_components

from playalike.core.arrays import Floats, Ints
from playalike.studies.analysis.context import AnalysisContext
from playalike.studies.analysis.estimates import student
from playalike.studies.analysis.findings import Ranked
from playalike.studies.analysis.sample import FEWEST_JUDGES

STEPS = 100


def rank(rows: pl.DataFrame, kinds: Mapping[str, str | None], context: AnalysisContext) -> list[Ranked]:
    """`rows` has the conditions `chosen` and `other`, and `judge`."""
    names = list(kinds)
    winners, losers = (
        rows[side].cast(pl.Enum(names)).to_physical().to_numpy() for side in ("chosen", "other")
    )
    wins = np.zeros((len(names), len(names)))
    np.add.at(wins, (winners, losers), 1)
    count, groups = connected_components(wins, directed=False)
    if count > 1:
        context.warn(
            f"The conditions fall into {count} groups that were never compared, so each is ranked alone."
        )
    # Half a choice each way keeps a condition that always won, or always lost, at a finite strength.
    strengths, doubt = _fit(wins + (wins + wins.T > 0) / 2, groups)
    variances, df = np.diag(doubt), np.inf
    judges = np.unique(rows["judge"].hash().to_numpy(), return_inverse=True)[1]
    if judges.max() + 1 >= FEWEST_JUDGES:
        df = float(judges.max())
        surprises = special.expit(strengths[losers] - strengths[winners])
        pulls = np.zeros((judges.max() + 1, len(names)))
        np.add.at(pulls, (judges, winners), surprises)
        np.add.at(pulls, (judges, losers), -surprises)
        # Unanimous judges show no spread, so the model's own doubt is the least that is allowed.
        variances = np.maximum(
            variances, (((pulls - pulls.mean(axis=0)) @ doubt) ** 2).sum(axis=0) * (df + 1) / df
        )
    ranking = [
        Ranked(
            condition=name,
            kind=kinds[name],
            group=int(group) + 1,
            strength=student(float(strength), float(variance), df).interval(context.terms.alpha),
        )
        for name, group, strength, variance in zip(names, groups, strengths, variances, strict=True)
    ]
    return sorted(ranking, key=lambda ranked: (ranked["group"], -ranked["strength"]["value"]))


def _fit(wins: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Strengths that average nought in each group, and their covariance, by Newton's method."""
    meetings, strengths = wins + wins.T, np.zeros(len(wins))
    together = groups[:, None] == groups
    averaging = together / together.sum(axis=1)
    for _ in range(STEPS):
        chances = special.expit(strengths[:, None] - strengths)
        weights = meetings * chances * (1 - chances)
        # Only differences within a group are known, so the matrix is inverted with the averages pinned.
        doubt = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + averaging) - averaging
        step = doubt @ (wins - meetings * chances).sum(axis=1)
        longest = np.abs(step).max()
        strengths = strengths + step / max(longest, 1)
        if longest < 1e-9:
            break
    return strengths, doubt
