"""The demo: clones are made from a raw log alone, and the true game referees matches that they never saw."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.api.cloning import clone, players_to_clone
from playalike.api.reading import read
from playalike.clones.collection import Clones
from playalike.clones.replays import replays
from playalike.clones.split import held_out
from playalike.clones.storage import check_replaceable
from playalike.core.errors import Note, tell
from playalike.core.game import Game
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.demo.kitchen import RawKitchen
from playalike.demo.overcooked import UnavailableError, load_trials
from playalike.io.writing import write
from playalike.judge.rematch import evaluate_rematch, warning_once
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game
from playalike.sim.replay import replay

LEFT_OUT, PROFILES = 0.2, 3


def run_demo(out: Path, seed: int, overwrite: bool) -> Clones:
    """Writes the log into `out`. The caller saves the clones."""
    game, plays = load_demo_log(seed)
    if not overwrite:
        check_replaceable(out, players_to_clone(plays))
    # Read back, so that the clones are told nothing that the file does not say.
    log = read(write(plays, out / "log.csv", overwrite=overwrite))
    return clone_and_referee(game, replace(log, notes=(*plays.notes, *log.notes)), seed)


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


def load_demo_log(seed: int) -> tuple[Game, Plays]:
    """A game and a raw log of it: real people where their trials can be fetched, and bots otherwise."""
    try:
        with stage("Fetching the Overcooked trials"):
            inputs = load_trials()
        return RawKitchen(), make_raw_log(inputs)
    except UnavailableError as error:
        message = f"{error} So this demo clones the rock-paper-scissors bots, and no real people."
    note = Note("demo-offline", message)
    tell([note])
    game = find_game("rps")
    pairs = combinations(game.bots().values(), 2)
    matches = [Match(f"match{index:03}", pair, seed=index) for index, pair in enumerate(pairs)]
    return game, replace(play(game, matches, seed), notes=(note,))


def make_raw_log(inputs: Plays) -> Plays:
    """Inputs to the kitchen with its bare state and the soups served, and nothing else from its rules."""
    replayed = replay(RawKitchen(), inputs)
    spec = replayed.spec
    columns = (*KEY_COLUMNS, *spec.columns("setup"), *spec.columns("act"), "reward", *spec.columns("obs"))
    return Plays(replayed.table.select(columns), spec)
