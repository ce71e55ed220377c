"""OpenSpiel's C++ search on its C++ Connect Four, in its own environment."""

import random
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pyspiel

from benchmarks.speed import terms
from benchmarks.speed.laps import Lap

GAME = pyspiel.load_game("connect_four")
MEGABYTES = 1000


def search(folder: Path) -> Iterator[Lap]:
    positions, chance = [_position(moves) for moves in terms.openings()], random.Random(0)
    for seed in count():
        bot = _bot(terms.SIMULATIONS, seed)
        with Lap() as lap:
            for state in positions:
                lap.count += bot.mcts_search(state).explore_count
        lap.check = sum(_beats_random(duel % 2, duel, chance) for duel in range(terms.DUELS)) / terms.DUELS
        yield lap


def _bot(simulations: int, seed: int) -> pyspiel.MCTSBot:
    one_rollout = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        GAME, one_rollout, terms.EXPLORATION, simulations, MEGABYTES, solve=False, seed=seed, verbose=False
    )


def _position(moves: list[int]) -> pyspiel.State:
    state = GAME.new_initial_state()
    for move in moves:
        state.apply_action(move)
    return state


def _beats_random(side: int, seed: int, chance: random.Random) -> bool:
    state, bot = _position([]), _bot(terms.DUEL_SIMULATIONS, seed)
    while not state.is_terminal():
        state.apply_action(
            bot.step(state) if state.current_player() == side else chance.choice(state.legal_actions())
        )
    return state.returns()[side] > 0
