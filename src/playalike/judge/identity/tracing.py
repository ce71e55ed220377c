"""Tracing windows of play to the people whose situational fingerprints they are closest to."""

from typing import Literal

import numpy as np
import polars as pl
from scipy import linalg

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.intervals import Figure, means, within
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence
from playalike.judge.findings import Resemblance
from playalike.judge.identity.shares import unit
from playalike.judge.identity.situational import departures
from playalike.judge.windows import Windows, joins_matches

FOLDS = 5
MOST_WINDOWS = 20_000
SHRINKAGE = 0.5
"""The variance added to every habit's, as a share of their mean, since few windows estimate it poorly."""


def closeness(known: Floats, owners: Ints, asked: Floats) -> Floats:
    """[asked, owners in rising order]: cosines to each owner's mean fingerprint.

    Whatever varies between one owner's own windows is discounted first, as in speaker recognition, where
    it is called within-class covariance normalisation.
    """
    _, owners, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    typical = np.add.reduceat(known[np.argsort(owners)], np.cumsum(sizes) - sizes) / sizes[:, None]
    wobble = known - typical.astype(np.float32)[owners]
    covariance = (wobble.T @ wobble).astype(float) / len(known)
    covariance[np.diag_indices_from(covariance)] += SHRINKAGE * covariance.diagonal().mean() or 1.0
    factor, centre = linalg.cholesky(covariance, lower=True), known.mean(axis=0)

    def steadied(prints: Floats) -> Floats:
        return unit(linalg.solve_triangular(factor, (prints - centre).T, lower=True).T)

    return steadied(asked) @ steadied(typical).T


def resemblance(evidence: Evidence, windows: Windows, seed: int = 0) -> Resemblance | None:
    """How often candidates that bear a person's name are traced to that person, among all the people.

    No window is traced with fingerprints that hold any of its match, or of the match that it replays.
    None where fewer than two such names can be traced.
    """
    stints, rng = evidence.stints, np.random.default_rng(seed)
    people = stints.filter(side=PERSON)["player"].unique().sort()
    if stints.filter(pl.col("player").is_in(people.implode()), side=CANDIDATE)["player"].n_unique() < 2:
        return None
    person = stints["player"].replace_strict(people, range(len(people)), default=-1).to_numpy()
    windows = windows[person[evidence.stint[windows.start]] >= 0]
    windows = windows[np.sort(rng.permutation(len(windows))[:MOST_WINDOWS])]
    stint = evidence.stint[windows.start]
    owners, real = person[stint], evidence.of_stint("side", windows.start) == PERSON
    prints = departures(evidence, windows, np.flatnonzero(evidence.of_stint("side") == PERSON))

    folds = _folds(evidence, windows, rng)
    hits, chances = np.full((2, len(windows)), np.nan)
    for fold in range(FOLDS):
        known = real & ~_sharing_a_match(evidence, windows, folds == fold)
        choices = np.unique(owners[known])
        asked = (folds == fold) & np.isin(owners, choices)
        if len(choices) > 1 and asked.any():
            nearest = closeness(prints[known], owners[known], prints[asked]).argmax(axis=1)
            hits[asked], chances[asked] = choices[nearest] == owners[asked], 1 / len(choices)

    traced = pl.DataFrame({"player": people.gather(owners), "hit": hits, "chance": chances, "real": real})
    traced = traced.drop_nans("hit")
    return summed_up("situational", traced.filter(~pl.col("real")), traced.filter("real"), len(people), seed)


def summed_up(
    method: Literal["situational", "likelihood"],
    candidates: pl.DataFrame,
    people: pl.DataFrame | None,
    players: int,
    seed: int = 0,
) -> Resemblance | None:
    """From a row for each window, with its `player`, whether it was a `hit`, and the `chance` of one."""

    def share(traced: pl.DataFrame) -> Figure:
        hits = traced["hit"].to_numpy().astype(float)
        return within(means(hits[:, None], traced["player"].rank("dense").to_numpy(), seed)[0], 0, 1)

    each = dict(candidates.group_by("player").agg(pl.col("hit").mean()).sort("player").iter_rows())
    if len(each) < 2:
        return None
    # Some people are easier to trace than others, so both figures are of the same ones.
    namesakes = None if people is None else people.filter(pl.col("player").is_in(list(each)))
    return Resemblance(
        method=method,
        players=players,
        chance=float(candidates["chance"].to_numpy().mean()),
        candidates=share(candidates),
        people=None if namesakes is None or namesakes.is_empty() else share(namesakes),
        each=each,
    )


def _folds(evidence: Evidence, windows: Windows, rng: np.random.Generator) -> Ints:
    """Each window's fold, such that little of any person's play is lost with one fold's matches."""
    matches = evidence.stints["match"].to_numpy()
    count = matches.max() + 1
    match: Ints = evidence.of_stint("match", (windows.start + windows.stop) // 2)
    if joins_matches(evidence):
        return match * FOLDS // count
    # Matches are dealt out account by account, and those of one account in a random order.
    first_account = evidence.stints["account"].to_numpy()[np.unique(matches, return_index=True)[1]]
    return np.argsort(np.lexsort((rng.random(count), first_account)))[match] % FOLDS


def _sharing_a_match(evidence: Evidence, windows: Windows, some: Bools) -> Bools:
    """The windows that hold play from any match of which `some` hold play."""
    matches = evidence.stints["match"].to_numpy()
    first, past = evidence.stint[windows.start], evidence.stint[windows.stop - 1] + 1
    size = len(matches) + 1
    covered = np.cumsum(np.bincount(first[some], minlength=size) - np.bincount(past[some], minlength=size))
    shared_so_far = np.append(0, np.cumsum(np.isin(matches, matches[covered[:-1] > 0])))
    sharing: Bools = shared_so_far[past] > shared_so_far[first]
    return sharing
