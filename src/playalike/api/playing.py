"""Bots and clones play a game."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from playalike.api.seating import Seating, load_clones
from playalike.core.agent import Player
from playalike.core.errors import InputError, Note, counted, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Values
from playalike.sim import match, replay
from playalike.sim.recognition import recognise_bots
from playalike.sim.registry import find_game

if TYPE_CHECKING:
    from playalike.clones.collection import Clones


def play(
    game: str | Game,
    agents: Sequence[str | Player],
    *,
    clones: "Clones | str | Path | None" = None,
    episodes: int = 10,
    setup: Values | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> Plays:
    """Play matches with one agent in each seat, in order.

    Args:
        agents: Players, or names: a player in `clones`, a stock bot, `DIR:NAME` for a saved clone,
            `simulated:N` for the simulated player drawn from seed N, or `simulated` for twelve in turn.
            A name may be followed by wrappers, as in `state-machine+reaction=0.3+slips`.
        setup: Set-up values. The episodes take in turn every combination of the choices left open.
        steps: The length of a match, where the game's own is not wanted.
    """
    rules = find_game(game)
    if episodes < 1:
        raise InputError(f"There must be at least one episode, not {episodes}.")
    seating = Seating(rules, agents, None if clones is None else load_clones(clones))
    seeds = np.random.default_rng(seed).integers(2**31, size=episodes).tolist()
    # The seed is in the names so that logs of several runs can be read together.
    names = [f"{rules.name}-{seed}-{index:0{len(str(episodes - 1))}}" for index in range(episodes)]
    matches = [
        match.Match(name, players, values, own_seed, steps)
        for name, players, values, own_seed in zip(
            names, seating.lineups(seed), cycle(setups(rules, setup or {})), seeds, strict=False
        )
    ]
    return match.play(rules, matches, seed)


def rematch(game: str | Game, plays: Plays, clones: "Clones | str | Path", seed: int = 0) -> Plays:
    """Each recorded match again, with its set-up and length, by its players' clones.

    A recorded bot that has a stock bot's name, or plays just as one does, is played by that bot.
    Anyone else without a clone is played by the population's. The result's `notes` say both.
    """
    rules, saved = find_game(game), load_clones(clones)
    bots, notes = recognise_bots(rules, plays)

    def stand_in(name: str) -> Player:
        return replace(bots[name], name=name) if name in bots else saved.stand_in(name)

    played = match.play(rules, replay.rematches(rules, plays, stand_in), seed)
    if strangers := [name for name in played.players if name not in bots and name not in saved]:
        message = f"The population's clone played for {counted(len(strangers), 'player')} with no clone: "
        notes.append(Note("no-clone", f"{message}{listing(strangers, most=5)}."))
    tell(notes)
    return replace(played, notes=tuple(notes))


def scores(plays: Plays) -> list[dict[str, Any]]:
    """Each player's number of `matches` and mean `score`: the rewards of one seat in one match."""
    totals = plays.table.group_by("player", "episode", "seat").agg(pl.col("reward").sum())
    means = totals.group_by("player").agg(matches=pl.col("episode").n_unique(), score=pl.col("reward").mean())
    return means.sort("player").to_dicts()


def setups(game: Game, given: Values) -> Iterator[Values]:
    """The given values, with each combination of the choices that they leave open."""
    choices = [item for item in game.spec.setups if isinstance(item, Choice) and item.name not in given]
    for values in product(*(item.values for item in choices)):
        yield {**given, **{item.name: value for item, value in zip(choices, values, strict=True)}}
