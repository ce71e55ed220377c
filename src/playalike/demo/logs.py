"""The play that the demo clones."""

from dataclasses import replace
from itertools import combinations

from playalike.core.errors import Note, tell
from playalike.core.match import Match, play
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.registry import find_game
from playalike.demo.overcooked import Unavailable, trials


def demo_log(seed: int) -> tuple[str, Plays]:
    """A game's name and a log of it: real people where their trials can be fetched, and bots otherwise."""
    try:
        with stage("Fetching the Overcooked trials"):
            return "kitchen", trials()
    except Unavailable as error:
        message = f"{error} So this demo clones the rock-paper-scissors bots, and no real people."
    note = Note("demo-offline", message)
    tell([note])
    game = find_game("rps")
    pairs = combinations(game.bots().values(), 2)
    matches = [Match(f"match{index:03}", pair, seed=index) for index, pair in enumerate(pairs)]
    return game.name, replace(play(game, matches, seed), notes=(note,))
