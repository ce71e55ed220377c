"""Matches that were never played: known players in set-ups that only others met.

`players` and `scores` are [matches, seats], and `setups` numbers each match's.
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from playalike.core.arrays import Floats, Ints

NOBODY = -1
MOST_IMAGINED = 0.8
"""For each recorded match."""
SHRINKAGE = 0.1


def imagined(players: Ints, setups: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of recorded matches: one lends its players, and the other a set-up that none of them met."""
    met = {(player, setup) for seated, setup in zip(players, setups, strict=True) for player in seated}
    pairs: list[tuple[int, int]] = []
    for cast, host in rng.integers(len(players), size=(20 * len(players), 2)):
        parts = {(player, setups[host]) for player in players[cast] if player != NOBODY}
        same_seats = ((players[cast] == NOBODY) == (players[host] == NOBODY)).all()
        if len(pairs) < int(MOST_IMAGINED * len(players)) and same_seats and not parts & met:
            met |= parts
            pairs.append((cast, host))
    casts, hosts = np.array(pairs, np.int64).reshape(-1, 2).T
    return casts, hosts


def expected_scores(
    players: Ints, setups: Ints, scores: Floats, new_players: Ints, new_setups: Ints
) -> Floats:
    """A player's part plus a set-up's. Where all scores are positive, the one times the other."""

    def flags(who: Ints, where: Ints) -> sparse.csr_array:
        # Seats of one set-up may differ, as a hunter's does from the hunted's.
        places = where[:, None] * who.shape[1] + np.arange(who.shape[1])
        sizes = players.max() + 2, (setups.max() + 1) * who.shape[1]
        tables = [sparse.eye_array(size, format="csr") for size in sizes]
        return sparse.hstack([tables[0][who.ravel()], tables[1][places.ravel()]], format="csr")

    if not len(new_setups):
        return np.empty(new_players.shape)
    known = (players != NOBODY).ravel()
    values = scores.ravel()[known]
    in_ratios = values.min() > 0
    fit = Ridge(SHRINKAGE).fit(flags(players, setups)[known], np.log(values) if in_ratios else values)
    guesses: Floats = fit.predict(flags(new_players, new_setups)).reshape(new_players.shape)
    return np.exp(guesses) if in_ratios else guesses
