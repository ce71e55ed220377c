"""Clones are made from a log alone, and the true game only referees matches that they never saw."""

import numpy as np
import polars as pl

from playalike.api.cloning import clone
from playalike.clones.collection import Clones
from playalike.clones.replays import replays
from playalike.clones.split import held_out
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.rematch import evaluate_rematch, warning_once
from playalike.sim.replay import replay

LEFT_OUT, PROFILES = 0.2, 3


def clone_and_referee(game: Game, plays: Plays, seed: int) -> Clones:
    rest, unseen = leave_out(plays, seed)
    clones = clone(rest, profiles=PROFILES, seed=seed)
    with warning_once():
        referee(game, unseen, clones, seed)
    return clones


def leave_out(plays: Plays, seed: int) -> tuple[Plays, Plays]:
    """The matches to learn from, and about a fifth of each player's to leave out: one for a pair of cooks."""
    held = held_out(plays, np.ones(len(plays), bool), LEFT_OUT, "episodes", seed)
    # Someone with one match would have its end held out, and the start of that is no unseen match.
    whole = plays.table.select("episode", held=held).select(pl.col("held").all().over("episode")).to_series()
    return plays.filter(~whole.to_numpy()), plays.filter(whole.to_numpy())


def referee(game: Game, unseen: Plays, clones: Clones, seed: int) -> None:
    """Add to the clones' quality how they play these matches, before and after any practice."""
    people, quality = replay(game, unseen), clones.quality
    after = evaluate_rematch(game, people, clones, seed)
    assert after is not None
    quality["in_play"], quality["likeness"] = after.in_play | {"left_out": True}, after.likeness
    if (tuning := quality["tuning"]) and (before := evaluate_rematch(game, people, clones.plain, seed)):
        tuning["plain_in_play"], tuning["plain_likeness"] = before.in_play, before.likeness
        tuning["replays"] = replays(game, people, before.plays, after.plays)
