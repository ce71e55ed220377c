"""Which decisions are kept from learning, so that clones can be measured on them.

Never random rows: neighbouring decisions are so alike that they would flatter any model.
"""

from typing import Literal, get_args

import numpy as np

from playalike.core.arrays import Bools, Ints, count_in_runs, runs
from playalike.core.errors import InputError, unknown
from playalike.core.plays import Plays

Split = Literal["episodes", "tail"]


def held_out(plays: Plays, decisions: Bools, share: float, split: Split, seed: int) -> Bools:
    """About `share` of each player's `decisions`, always leaving them some to learn from.

    `tail` takes the end of each episode. `episodes` takes whole episodes from players who have
    several, and the tail from the rest.
    """
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    if not 0 <= share < 1:
        raise InputError(
            f"The share to hold out must be at least 0 and below 1, not {share}. A fifth is 0.2."
        )
    rows = np.flatnonzero(decisions)
    rows = rows[np.lexsort((plays.episode_index[rows], plays.player_index[rows]))]
    players, episodes = plays.player_index[rows], plays.episode_index[rows]
    # An appearance is one player in one episode.
    bounds = runs(players, episodes)
    sizes = np.diff(bounds)
    # Fractions carry over, so that many short episodes still give the share asked for.
    kept = np.maximum(sizes - np.diff(np.floor(np.cumsum(sizes) * share + 0.5), prepend=0), 1)
    if split == "episodes" and share:
        who = players[bounds[:-1]]
        whole = _whole_appearances(who, episodes[bounds[:-1]], share, seed)
        kept = np.where(np.isin(who, who[whole]), np.where(whole, 0, sizes), kept)
    held = np.zeros(len(plays), bool)
    held[rows] = np.arange(len(rows)) - np.repeat(bounds[:-1], sizes) >= np.repeat(kept, sizes)
    return held


def _whole_appearances(players: Ints, episodes: Ints, share: float, seed: int) -> Bools:
    """Episodes go out for all their seats together, or one seat's rows would teach of the other's test."""
    played = np.bincount(players)
    spare = played - 1
    wanted = np.minimum(np.maximum(np.round(played * share), 1), spare)
    by_episode = np.argsort(episodes, kind="stable")
    matches = np.split(by_episode, runs(episodes[by_episode])[1:-1])
    np.random.default_rng(seed).shuffle(matches)
    whole = np.zeros(len(players), bool)
    # First the episodes that all their players want held out, then those that any of them does.
    for agree in (np.all, np.any):
        for appearances in matches:
            regulars = appearances[played[players[appearances]] > 1]
            who = players[regulars]
            if len(who) and not whole[regulars[0]] and agree(wanted[who] > 0) and (spare[who] > 0).all():
                whole[regulars] = True
                wanted[who] -= 1
                spare[who] -= 1
    return whole


def stretches(plays: Plays, length: int) -> Ints:
    """For each row, the number of its stretch: `length` decisions in a row by one seat."""
    order, bounds = plays.stints
    places = count_in_runs(bounds)
    numbers = np.empty(len(plays), np.int64)
    numbers[order] = np.cumsum(places % length == 0) - 1
    return numbers


def some_stretches(plays: Plays, decisions: Bools, share: float, length: int, seed: int) -> Bools:
    """About `share` of each player's `decisions`, in stretches drawn at random.

    With one seed, a larger share holds all of a smaller one.
    """
    numbers = stretches(plays, length)
    rng = np.random.default_rng(seed)
    uniforms = rng.random(numbers.max() + 1)[numbers]
    rows = np.flatnonzero(decisions)
    rows = rows[np.lexsort((uniforms[rows], plays.player_index[rows]))]
    bounds = runs(plays.player_index[rows])
    sizes = np.diff(bounds)
    # A share that rounds to nothing is one decision by chance, or a crowd of brief players would give none.
    counts = np.maximum(np.round(sizes * share), (rng.random(len(sizes)) < sizes * share) & (sizes > 1))
    taken = np.zeros(len(plays), bool)
    taken[rows] = np.arange(len(rows)) - np.repeat(bounds[:-1], sizes) < np.repeat(counts, sizes)
    return taken
