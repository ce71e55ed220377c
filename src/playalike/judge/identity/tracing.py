"""Tracing windows of play to the people whose situational fingerprints they are closest to."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl
from scipy import linalg

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence
from playalike.judge.findings import Resemblance
from playalike.judge.folds import FOLDS
from playalike.judge.identity.fingerprints import normalise
from playalike.judge.identity.situational import measure_departures
from playalike.judge.summaries.situation import choose_setups
from playalike.judge.windows import Windows, joins_matches
from playalike.stats.intervals import Figure, clip_interval, group_means, means

MATCH_WEIGHT = 2.0
"""What differs from match to match counts this many times over, since the play to be named is a new match."""
SHRINKAGE = 2.0
"""The variance added to every habit's, as a multiple of their mean, since few windows estimate it poorly."""
FEWEST_OWNERS = 4
"""With fewer in a role, what they share may be their own habits and not the role's."""
LEAST_RELIABILITY = 0.02

MOST_WINDOWS = 20_000


@dataclass(frozen=True)
class WindowFingerprints:
    """A row for each window."""

    habits: Floats
    stints: Ints
    roles: Ints
    """A number for each seat of each set-up."""

    @classmethod
    def of(cls, evidence: Evidence, habits: Floats, rows: Ints) -> Self:
        """`rows` holds a decision of each window."""
        setups = [name for name, values in choose_setups(evidence, None).items() if values]
        roles = evidence.stints.select(pl.struct("seat", *setups).rank("dense")).to_series().to_numpy()
        return cls(habits, evidence.stint[rows], roles[evidence.stint[rows]])


def measure_similarity(prints: WindowFingerprints, known: Ints, owners: Ints, asked: Ints) -> Floats:
    """[asked, owners in rising order]: cosines to the mean of each owner's `known` fingerprints.

    The ways in which one owner's fingerprints vary are discounted first. Speaker recognition calls this
    within-class covariance normalisation.
    """
    habits, stints = _standardise(prints, known, owners), prints.stints[known]
    habits *= np.sqrt(_reliability(habits[known], owners, stints) + LEAST_RELIABILITY)
    typical, owner = group_means(habits[known], owners)
    residuals = habits[known] - typical[owner]
    covariance = _covariance(residuals) + MATCH_WEIGHT * _covariance(group_means(residuals, stints)[0])
    covariance[np.diag_indices_from(covariance)] += SHRINKAGE * covariance.diagonal().mean() or 1.0
    factor = linalg.cholesky(covariance, lower=True)

    def whiten(rows: Floats) -> Floats:
        return normalise(linalg.solve_triangular(factor, rows.T, lower=True).T)

    return whiten(habits[asked]) @ whiten(typical).T


def _standardise(prints: WindowFingerprints, known: Ints, owners: Ints) -> Floats:
    """Standardises within each role, or a new map would be traced to whoever has played on it."""
    habits: Floats = prints.habits - prints.habits[known].mean(axis=0)
    variance = habits[known].var(axis=0) + 1e-6
    for role in np.unique(prints.roles[known]):
        within = prints.roles[known] == role
        if len(np.unique(owners[within])) >= FEWEST_OWNERS:
            usual, here = habits[known[within]], prints.roles == role
            habits[here] = (habits[here] - usual.mean(axis=0)) / np.sqrt(
                (1 + usual.var(axis=0) / variance) / 2
            )
    return habits


def _reliability(habits: Floats, owners: Ints, stints: Ints) -> Floats:
    """For each habit, how far one owner's matches agree, as a share of its variance."""
    matches = group_means(habits, stints)[0]
    centres, owner = group_means(matches, owners[np.unique(stints, return_index=True)[1]])
    counts = np.bincount(owner)
    products = np.square(centres * counts[:, None]).sum(axis=0) - np.square(matches).sum(axis=0)
    reliability: Floats = products / max(counts @ (counts - 1), 1) / (habits.var(axis=0) + 1e-9)
    return reliability.clip(0, 1)


def _covariance(deviations: Floats) -> Floats:
    spread: Floats = (deviations.T @ deviations).astype(float) / len(deviations)
    return spread


def trace_by_fingerprint(evidence: Evidence, windows: Windows, seed: int = 0) -> Resemblance | None:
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
    owners, real = person[evidence.stint[windows.start]], evidence.of_stint("side", windows.start) == PERSON
    usual = np.flatnonzero(evidence.of_stint("side") == PERSON)
    prints = WindowFingerprints.of(evidence, measure_departures(evidence, windows, usual), windows.start)

    folds = _assign_folds(evidence, windows, rng)
    hits, chances = np.full((2, len(windows)), np.nan)
    for fold in range(FOLDS):
        known = np.flatnonzero(real & ~_share_a_match(evidence, windows, folds == fold))
        choices = np.unique(owners[known])
        asked = np.flatnonzero((folds == fold) & np.isin(owners, choices))
        if len(choices) > 1 and len(asked):
            nearest = measure_similarity(prints, known, owners[known], asked).argmax(axis=1)
            hits[asked], chances[asked] = choices[nearest] == owners[asked], 1 / len(choices)

    traced = pl.DataFrame({"player": people.gather(owners), "hit": hits, "chance": chances, "real": real})
    traced = traced.drop_nans("hit")
    return summarise_tracing(
        "situational", traced.filter(~pl.col("real")), traced.filter("real"), len(people), seed
    )


def _assign_folds(evidence: Evidence, windows: Windows, rng: np.random.Generator) -> Ints:
    """Each window's fold, such that little of any person's play is lost with one fold's matches."""
    matches = evidence.stints["match"].to_numpy()
    count = matches.max() + 1
    if joins_matches(evidence):
        # A window then spans a run of matches, so a fold must be such a run too.
        folds: Ints = np.arange(count) * FOLDS // count
    else:
        # Matches are dealt out account by account, and those of one account in a random order.
        first_account = evidence.stints["account"].to_numpy()[np.unique(matches, return_index=True)[1]]
        folds = np.argsort(np.lexsort((rng.random(count), first_account))) % FOLDS
    middles = (windows.start + windows.stop) // 2
    return folds.take(evidence.of_stint("match", middles))


def _share_a_match(evidence: Evidence, windows: Windows, some: Bools) -> Bools:
    """The windows that hold play from any match of which `some` hold play."""
    matches = evidence.stints["match"].to_numpy()
    first, past = evidence.stint[windows.start], evidence.stint[windows.stop - 1] + 1
    size = len(matches) + 1
    covered = np.cumsum(np.bincount(first[some], minlength=size) - np.bincount(past[some], minlength=size))
    shared_so_far = np.append(0, np.cumsum(np.isin(matches, matches[covered[:-1] > 0])))
    sharing: Bools = shared_so_far[past] > shared_so_far[first]
    return sharing


def summarise_tracing(
    method: Literal["situational", "likelihood"],
    candidates: pl.DataFrame,
    people: pl.DataFrame | None,
    players: int,
    seed: int = 0,
) -> Resemblance | None:
    """Takes a row for each window: its `player`, whether it was a `hit`, and the `chance` of one."""

    def share(traced: pl.DataFrame) -> Figure:
        hits = traced["hit"].to_numpy().astype(float)
        return clip_interval(
            means(hits[:, None], traced["player"].rank("dense").to_numpy(), seed)[0], 0.0, 1.0
        )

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
