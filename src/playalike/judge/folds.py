"""Five folds, with no player and no match on both sides of any."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playalike.core.arrays import Bools, Ints
from playalike.core.errors import InputError, Note, counted, listing
from playalike.judge.evidence import CANDIDATE, PERSON

FOLDS = 5
LARGEST_COMPONENT = 0.4
NOTHING_TO_HOLD_OUT = (
    "The same few players meet in nearly every match, so none can be held out from the rest. "
    "Record more matches between different players."
)


@dataclass(frozen=True)
class Folds:
    """For each stint, the fold of its player and the fold of its match.

    Where players form groups that never meet, the two are the same. In a population that is
    all connected they cannot be, and a stint whose two folds differ is not counted in any figure.
    """

    player: Ints
    match: Ints
    group: Ints
    """What to resample for an interval: the connected group, or else the player."""

    @classmethod
    def of(cls, stints: pl.DataFrame, sides: Ints, seed: int, in_order: bool = False) -> Self:
        """With `in_order`, neighbouring matches share a fold, so that short ones can be joined."""
        rng, matches = np.random.default_rng(seed), stints["match"].to_numpy()
        fifths = _split_in_fifths(matches, sides)
        # Where a side has few players, each counts as new in each match, or each run of joined matches.
        are_few = np.array([_are_few(stints, sides == side) for side in (PERSON, CANDIDATE)])
        identities, by_match = matches, are_few[sides]
        if in_order:
            has_people = np.isin(matches, matches[(sides == PERSON) & ~by_match])
            identities = np.where(has_people, matches + FOLDS, fifths[matches])
        # A clone has its person's name, and so their fold. Names are numbered as they come, not by spelling.
        names = (
            stints.with_row_index().select(pl.col("index").first().over("player").rank("dense")).to_series()
        )
        who = np.where(by_match, len(names) + 1 + identities, names.cast(pl.Int64).to_numpy())
        links = coo_array(
            (np.ones(len(who)), (who, matches + who.max() + 1)), shape=(who.max() + matches.max() + 2,) * 2
        )
        components = connected_components(links, directed=False)[1][who]
        if all(_are_spread_out(components[sides == side]) for side in np.unique(sides)):
            folds = _assign_folds(components, sides, rng)
            return cls(folds, folds, components)
        players = np.zeros(len(who), np.int64)
        if not by_match.all():
            players[~by_match] = _assign_folds(who[~by_match], sides[~by_match], rng)
        match_folds = fifths
        if not in_order:
            # A match follows one of its players: one of the rarer side, where it has any.
            rarity = np.bincount(sides)[sides] + by_match * len(sides)
            order = np.lexsort((rng.random(len(who)), -rarity))
            players[by_match] = rng.integers(FOLDS, size=by_match.sum())
            match_folds[matches[order]] = players[order]
        return cls(np.where(by_match, match_folds[matches], players), match_folds[matches], who)

    @property
    def counted(self) -> Bools:
        same: Bools = self.player == self.match
        return same

    def learns(self, fold: int) -> Bools:
        apart: Bools = (self.player != fold) & (self.match != fold)
        return apart


def check_enough(stints: pl.DataFrame, allows_few_people: bool = False) -> list[Note]:
    """Refuses too little data for five folds, and warns where a player must be in several folds."""
    sides, notes = stints["side"].to_numpy(), []
    people, candidates = stints.filter(side=PERSON), stints.filter(side=CANDIDATE)
    if (count := people["player"].n_unique()) < FOLDS:
        has = f"The log has only {counted(count, 'person', 'people')}"
        if not allows_few_people:
            raise InputError(
                f"{has}. Five folds need at least {FOLDS}, and a sound result needs about 20. "
                "Record more people."
            )
        if (matches := people["match"].n_unique()) < FOLDS:
            raise InputError(
                f"{has}, in {counted(matches, 'match', 'matches')}. "
                f"Five folds need at least {FOLDS} people, or {FOLDS} matches of fewer. Record more."
            )
        message = (
            f"{has}, so their folds go by match. The detector may know just them, and the interval is wider."
        )
        notes.append(Note("very-few-people", message))
    if not _are_few(stints, sides == CANDIDATE):
        return notes
    if (matches := candidates["match"].n_unique()) < FOLDS:
        raise InputError(
            f"The candidates played only {counted(matches, 'match', 'matches')}. "
            f"Five folds need at least {FOLDS} candidates, or {FOLDS} matches of fewer. Let them play more."
        )
    names = listing(f'"{name}"' for name in candidates["player"].unique().sort())
    message = f"The candidates are only {names}, so their folds go by match. This says nothing of other bots."
    return [*notes, Note("few-bots", message)]


def _are_few(stints: pl.DataFrame, side: Bools) -> bool:
    return 0 < stints["player"].filter(side).n_unique() < FOLDS


def _split_in_fifths(matches: Ints, sides: Ints) -> Ints:
    """Each match's fifth of the log. Those with no person count apart, as their names may sort apart."""
    fifths, with_people = np.zeros(matches.max() + 1, np.int64), np.unique(matches[sides == PERSON])
    for part in (with_people, np.setdiff1d(matches, with_people)):
        fifths[part] = np.arange(len(part)) * FOLDS // max(len(part), 1)
    return fifths


def _are_spread_out(components: Ints) -> bool:
    sizes = np.bincount(components)
    return bool(np.count_nonzero(sizes) >= FOLDS and sizes.max() <= LARGEST_COMPONENT * len(components))


def _assign_folds(units: Ints, sides: Ints, rng: np.random.Generator) -> Ints:
    """Assigns each unit, largest first, to the fold that has least of its sides."""
    shares = np.zeros((units.max() + 1, 2))
    np.add.at(shares, (units, sides), 1 / np.bincount(sides)[sides])
    filled, folds = np.zeros((FOLDS, 2)), np.zeros(len(shares), np.int64)
    for unit in np.lexsort((rng.random(len(shares)), -shares.sum(axis=1))):
        folds[unit] = np.argmin(filled @ shares[unit])
        filled[folds[unit]] += shares[unit]
    return folds[units]
