"""The play that the demo clones."""

from dataclasses import replace
from itertools import combinations

from playalike._util.progress import stage
from playalike.core.errors import Note, tell
from playalike.core.game import Game
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.demo.kitchen import RawKitchen
from playalike.demo.overcooked import Unavailable, trials
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game
from playalike.sim.replay import replay


def demo_log(seed: int) -> tuple[Game, Plays]:
    """A game and a raw log of it: real people where their trials can be fetched, and bots otherwise."""
    try:
        with stage("Fetching the Overcooked trials"):
            inputs = trials()
        return RawKitchen(), raw_log(inputs)
    except Unavailable as error:
        message = f"{error} So this demo clones the rock-paper-scissors bots, and no real people."
    note = Note("demo-offline", message)
    tell([note])
    game = find_game("rps")
    pairs = combinations(game.bots().values(), 2)
    matches = [Match(f"match{index:03}", pair, seed=index) for index, pair in enumerate(pairs)]
    return game, replace(play(game, matches, seed), notes=(note,))


def raw_log(inputs: Plays) -> Plays:
    """Inputs to the kitchen with its bare state and the soups served, and nothing else from its rules."""
    replayed = replay(RawKitchen(), inputs)
    spec = replayed.spec
    columns = (*KEY_COLUMNS, *spec.columns("setup"), *spec.columns("act"), "reward", *spec.columns("obs"))
    return Plays(replayed.table.select(columns), spec)
