"""Naming the Overcooked player of 200 steps, on a layout that their fingerprint or clone never saw."""

from collections.abc import Iterator

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, format_figure, kitchen
from playalike.judge.evidence import PERSON, Evidence, Source
from playalike.judge.identity.fingerprints import normalise, pair_shares, single_shares
from playalike.judge.identity.identification import (
    Stretches,
    combine_scores,
    fingerprint_scores,
    tempered_likelihoods,
)
from playalike.judge.windows import Windows, segment_bounds
from playalike.stats.intervals import clip_interval, group_means, means

WINDOW, LAYOUTS, TARGET = 200, 5, 0.5
VALIDATION = (0, 1)
"""The rotations on which the settings were chosen."""
LIKELIHOOD, BOTH = "likelihood, as `identify`", "both, as `identify` with `known`"

PAIR = pl.col("episode").str.split("_").list.first().rank("dense").cast(int)
LAYOUT = pl.col("setup.layout").cast(str).rank("dense").cast(int)
ROTATION = (LAYOUT - PAIR) % LAYOUTS
"""The one rotation in which a match is tested. In the others it is learnt from."""

Trial = tuple[str, np.ndarray, np.ndarray]
"""A method, who played each test window, and [windows, players] of its scores."""


def by_shares(evidence: Evidence, rotation: int) -> Iterator[Trial]:
    windows = Windows.covering(segment_bounds(evidence), WINDOW)
    facts = evidence.stints.select("account", LAYOUT, rotation=ROTATION)[evidence.stint[windows.start]]
    owners, layouts, rotations = facts.to_numpy().T
    tested = rotations == rotation
    single, pairs = single_shares(evidence, windows), pair_shares(evidence, windows)
    for method, shares, power in [
        ("cosine of single actions", single, 1.0),
        ("cosine of action pairs", pairs, 1.0),
        ("the same with square roots", pairs, 0.5),
    ]:
        cosines = np.zeros((len(windows), owners.max() + 1))
        for layout in np.unique(layouts):
            # Shares mostly show the layout, so they do better if nobody's fingerprint holds the test's.
            here = layouts == layout
            typical = group_means(shares[~here], owners[~here])[0]
            cosines[here] = normalise(shares[here] ** power) @ normalise(typical**power).T
        yield method, owners[tested], cosines[tested]


def by_clones(plays: playalike.Plays, rotation: int) -> Iterator[Trial]:
    known = plays.filter(rotation != ROTATION)
    clones = playalike.clone(known, holdout=0, minutes=0)
    stretches = Stretches.of(plays.filter(rotation == ROTATION), clones.spec, WINDOW)
    owners = np.array([list(clones).index(name) for name in stretches.table()["player"]])
    habits, likelihoods = (
        fingerprint_scores(clones, stretches, known),
        tempered_likelihoods(clones, stretches),
    )
    yield "situational fingerprint", owners, habits
    yield LIKELIHOOD, owners, combine_scores(likelihoods)
    yield BOTH, owners, combine_scores(habits, likelihoods)


def run() -> Table:
    plays = kitchen()
    evidence = Evidence.of([Source(plays, np.full(len(plays), PERSON))], plays.spec)
    seats, pairs = evidence.stints.unique("account").sort("account").select("seat", PAIR).to_numpy().T
    trials: dict[str, list[tuple[np.ndarray, ...]]] = {}
    for rotation in range(LAYOUTS):
        for method, owners, scores in (*by_shares(evidence, rotation), *by_clones(plays, rotation)):
            trials.setdefault(method, []).append(
                (owners, scores, np.full(len(owners), rotation not in VALIDATION))
            )

    def share(hits: np.ndarray, owners: np.ndarray) -> str:
        return format_figure(clip_interval(means(hits[:, None].astype(float), pairs[owners])[0], 0, 1), ".0%")

    table = Table(
        (
            "named by",
            "of 24 players",
            "without the validation rotations",
            "of 12 in that seat",
            "mean stated probability",
        )
    )
    table.add("chance", "4%", "4%", "8%", "")
    for method, parts in trials.items():
        owners, scores, fresh = map(np.concatenate, zip(*parts, strict=True))
        hits = scores.argmax(axis=1) == owners
        in_seat = np.where(seats == seats[owners, None], scores, -np.inf).argmax(axis=1) == owners
        stated = f"{scores.max(axis=1).mean():.0%}" if method in (LIKELIHOOD, BOTH) else ""
        table.add(
            method, share(hits, owners), share(hits[fresh], owners[fresh]), share(in_seat, owners), stated
        )
        if method == BOTH:
            least = min(hits.mean(), hits[fresh].mean())
            table.require(least >= TARGET, f"Overcooked players named {TARGET:.0%} of the time")
    return table
