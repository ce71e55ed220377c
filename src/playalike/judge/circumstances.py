"""The circumstances in which people were seen, and how to keep a detector from learning those of bots."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.ranges import format_value
from playalike.judge.sample import WindowSample
from playalike.judge.summaries import INPUTS, Summaries
from playalike.judge.summaries.situation import CLOCK, MATCH
from playalike.stats.intervals import column_quantiles, group_means, intraclass_correlation

CUTS = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 1.0)
ODDS, SURE = 3.0, 3.0
"""Circumstances count as the bots' where bots are `ODDS` times as common, by `SURE` standard errors."""
MARGIN, SHARE_MARGIN = 0.5, 0.1
"""Circumstances are new this far beyond the people's range: as part of its width, and extra for shares."""
CLOCK_MARGIN = 0.15
STEADY = 0.8
"""A measure with this intraclass correlation within a match is not the player's doing."""
RARE = 0.02
MOST_BORROWED = 0.75
RISK, LEAST_WEIGHT = 0.01, 1e-3
MOST_WINDOWS = 4_000


@dataclass(frozen=True)
class Circumstances:
    """Each is [lengths of window, the low end or the high, measures of the situation]."""

    seen: Floats
    """The range that people covered."""
    shared: Floats
    """Outside this, play was mostly by bots."""
    known: Floats
    """Outside this, it is unlike any by people."""

    @classmethod
    def fit(cls, sample: WindowSample, situation: Summaries) -> Self:
        margin = SHARE_MARGIN * np.array([name.startswith("share") for name in situation.names])
        usual = np.nan_to_num(np.fmax.reduce(situation.values[~sample.bots]))
        margin = np.where(np.array(situation.about) == CLOCK, CLOCK_MARGIN * usual, margin)
        seats = [len(np.unique(sample.stint[side])) for side in (~sample.bots, sample.bots)]
        ends = []
        for scale in range(len(sample.lengths)):
            sides = [_pick_rows(sample, side, scale) for side in (~sample.bots, sample.bots)]
            people, bots = (situation.values[rows] for rows in sides)
            low, high = (_find_upper_ends(sign * people, sign * bots, seats, margin) for sign in (-1, 1))
            ends.append([-low, high])
        return cls(*np.moveaxis(np.array(ends, np.float32), 2, 0))

    def are_new(self, sample: WindowSample, situation: Summaries) -> Bools:
        """[windows, measures of the situation]"""
        return _are_outside(self.known, sample, situation)

    def are_off_clock(self, sample: WindowSample, situation: Summaries) -> Bools:
        """[windows]: those at another tick rate, whose very inputs cannot be compared with the people's."""
        return np.asarray(self.are_new(sample, situation)[:, np.array(situation.about) == CLOCK].any(axis=1))

    def are_untrusted(self, sample: WindowSample, situation: Summaries) -> Bools:
        """[windows, summaries]: the answers to situations in which too few people were seen."""
        skewed, about = _are_outside(self.shared, sample, situation), np.array(sample.summaries.about)
        outcomes = _are_outcomes(sample, situation)
        new = self.are_new(sample, situation)[:, ~outcomes]
        # An answer to an outcome is measured beyond chance, and so stands for as long as the outcome varies.
        is_share = np.char.startswith(situation.names, "share")
        skewed &= ~(outcomes & is_share) | (np.abs(situation.values - 0.5) > 0.5 - RARE)
        untrusted: Bools = new.any(axis=1, keepdims=True) & (about != INPUTS)
        for part in set(about) - {INPUTS}:
            bears = np.isin(situation.about, [part, MATCH])
            untrusted[:, about == part] |= skewed[:, bears].any(axis=1, keepdims=True)
        return untrusted

    def neutralise(self, sample: WindowSample, situation: Summaries, folds: Ints, seed: int) -> WindowSample:
        """The training sample, with each untrusted response replaced by that of a random person.

        A fixed replacement would itself reveal the bots' circumstances.
        """
        rng, donors = np.random.default_rng(seed), np.arange(len(sample))
        cells = folds * len(sample.lengths) + sample.scale
        for cell in np.unique(cells):
            people = np.flatnonzero(~sample.bots & (cells == cell))
            donors[cells == cell] = rng.choice(
                people if len(people) else np.flatnonzero(~sample.bots), (cells == cell).sum()
            )
        values, untrusted = sample.summaries.values, self.are_untrusted(sample, situation)
        values = np.where(untrusted, values[donors], values)
        if sample.bots.any():
            # With so few real values from bots, a detector would only learn to spot the replaced ones.
            values[:, untrusted[sample.bots].mean(axis=0) > MOST_BORROWED] = 0
        levelled = sample.with_values(values)
        return replace(levelled, weights=self._overlap_weights(levelled, situation))

    def _overlap_weights(self, sample: WindowSample, situation: Summaries) -> Floats:
        """Overlap weights: play under a map or a ping counts only as far as the other side shares it."""
        is_fixed = np.array(situation.about) == MATCH
        is_fixed |= intraclass_correlation(situation.values, sample.stint) > STEADY
        is_fixed &= [not name.endswith("has changed") for name in situation.names]
        is_fixed &= ~_are_outcomes(sample, situation)
        skewed = np.asarray(_are_outside(self.shared, sample, situation)[:, is_fixed].any(axis=1))
        if not sample.bots.any() or not any(
            _differ(sample, side, skewed) for side in (sample.bots, ~sample.bots)
        ):
            return sample.weights
        shares = np.array(
            [np.bincount(skewed[side], minlength=2) / side.sum() for side in (~sample.bots, sample.bots)]
        )
        own, other = (shares[side.astype(int), skewed.astype(int)] for side in (sample.bots, ~sample.bots))
        weights: Floats = np.maximum(other / (own + other), LEAST_WEIGHT)
        return weights

    def explain(self, sample: WindowSample, situation: Summaries, which: Ints) -> str:
        """Describes the most unfamiliar circumstance of these windows, preferring a set-up."""
        rows = replace(situation, values=situation.values[which])
        counts = _are_outside(self.known, sample, rows, which).sum(axis=0)
        # Ties go to the last, which names the value that a set-up has rather than one that it lacks.
        is_plain, is_clock = (np.array(situation.about) == part for part in (MATCH, CLOCK))
        index = int(np.lexsort((np.fmax.reduce(rows.values) == 1, is_plain, counts, is_clock * counts))[-1])
        why = "so the inputs cannot be compared" if is_clock[index] else "and the inputs alone do not convict"
        name, ends = situation.names[index], self.seen[sample.scale[which[0]], :, index]
        middle = float(np.nanmedian(rows.values[:, index]))
        value, low, high = (format_value(name, x) for x in (middle, *ends.tolist()))
        return (
            f"No person in training played in such circumstances, {why}. "
            f"{name[0].upper()}{name[1:]}: {value} (people: {low if low == high else f'{low} to {high}'})."
        )


def _are_outcomes(sample: WindowSample, situation: Summaries) -> Bools:
    """Flags outcomes. They follow from the play, so an odd one casts doubt only on responses to itself."""
    return np.isin(situation.about, [*sample.signals.evidence.spec.names("after"), "reward"])


def _pick_rows(sample: WindowSample, side: Bools, scale: int) -> Ints:
    rows = np.flatnonzero(side & (sample.scale == scale))
    rows = rows if len(rows) else np.flatnonzero(side)
    return rows[:: len(rows) // MOST_WINDOWS + 1]


def _find_upper_ends(people: Floats, bots: Floats, seats: list[int], margin: Floats) -> Floats:
    """[seen or shared or known, measures]. NaN, which nothing is beyond, where people have no value."""
    cuts = column_quantiles(people, CUTS)
    most = cuts[-1]
    known = most + MARGIN * (most - cuts[0]) + margin + 1e-5 * np.abs(most)
    if not len(bots):
        return np.array([most, known, known])
    p, b = (np.array([(side > cut).mean(axis=0) for cut in cuts]) for side in (people, bots))
    error = np.sqrt((p + b) / 2 * (1 - (p + b) / 2) * (1 / seats[0] + 1 / seats[1]))
    lead = np.where(b - p > SURE * error, b - ODDS * p, 0)
    shared = np.where(lead.max(axis=0) > 0, np.take_along_axis(cuts, lead.argmax(axis=0)[None], 0)[0], known)
    beyond = np.array(
        [np.median(x[x > end]) if (x > end).any() else np.inf for x, end in zip(bots.T, most, strict=True)]
    )
    known = np.where(lead[-1] > 0, np.minimum(known, (most + beyond) / 2), known)
    return np.array([most, shared, known])


def _are_outside(
    ends: Floats, sample: WindowSample, situation: Summaries, which: Ints | slice = slice(None)
) -> Bools:
    scale = sample.scale[which]
    outside: Bools = (situation.values < ends[scale, 0]) | (situation.values > ends[scale, 1])
    return outside


def _differ(sample: WindowSample, side: Bools, skewed: Bools) -> bool:
    """Whether some summary of one side's inputs clearly goes with the circumstances."""
    inputs = np.array(sample.summaries.about) == INPUTS
    parts = [np.flatnonzero(side & sample.main & (skewed == flag)) for flag in (False, True)]
    if min(len(np.unique(sample.stint[rows])) for rows in parts) < 2:
        return False
    first, second = (
        group_means(np.nan_to_num(sample.summaries.values[rows][:, inputs]), sample.stint[rows])[0]
        for rows in parts
    )
    return bool(stats.mannwhitneyu(first, second, method="asymptotic").pvalue.min() * inputs.sum() < RISK)
