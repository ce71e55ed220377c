import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from small_models import LOCK, NIM, SECRET, nim
from tiny_game import TicTacToe

import playalike
from benchmarks.speed.connect_four import CONNECT_FOUR
from playalike.bots.search import GameSearch, Settings, TakesPrior, search
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.sim.playthrough import RandomPolicy
from playalike.sim.registry import find_game

NOUGHTS = TicTacToe()


def blank(model):
    return np.zeros(1, model.state)[0]


@pytest.mark.parametrize("heaps", [(1, 2, 4), (3, 4, 5), (2, 2, 3), (1, 3, 4)])
@pytest.mark.parametrize("side", [0, 1])
def test_it_plays_nim_perfectly(heaps, side):
    state = nim(heaps, side)
    found = search(NIM, state, 200_000)
    NIM.play(None, state, found.line[0], None)
    assert np.bitwise_xor.reduce(state["heaps"]) == 0
    assert found.value == 1 - 2 * side
    assert found.iterations < 200_000


def test_told_not_to_solve_it_uses_every_iteration():
    assert search(NIM, nim((1, 0, 0)), 50, Settings(solves=False)).iterations == 50


def test_it_proves_a_loss_and_has_no_move_at_the_end():
    assert search(NIM, nim((1, 2, 3)), 10_000).value == -1
    over = search(NIM, nim((0, 0, 0)), 10)
    assert (over.line, over.value, over.iterations) == ([], -1, 0)


@pytest.mark.parametrize("uses_weights", [False, True])
def test_it_beats_random_play_at_connect_four(uses_weights):
    random, settings = np.random.default_rng(0), Settings(uses_weights=uses_weights)
    for match in range(20):
        state, own = blank(CONNECT_FOUR), match % 2
        while (best := search(CONNECT_FOUR, state, 1000, settings, seed=match).line) != []:
            free = np.flatnonzero(state["heights"] < 6)
            CONNECT_FOUR.play(
                None, state, best[0] if state["stones"] % 2 == own else random.choice(free), None
            )
        assert CONNECT_FOUR.score(None, state) == 1 - 2 * own


def test_alone_it_gives_the_whole_plan():
    found = search(LOCK, blank(LOCK), 3000)
    assert (found.line, found.value) == (SECRET.tolist(), len(SECRET))


def test_a_simulation_is_cut_short_at_the_horizon():
    found = search(LOCK, blank(LOCK), 1, Settings(horizon=2))
    assert (len(found.line), found.iterations) == (3, 1)


def test_with_chance_it_goes_by_the_mean():
    def list_moves(world, state, options):
        options["count"], options["moves"][:2] = 2 * (state["turned"] == 0), (0, 1)

    def play(world, state, move, dice):
        state["turned"], state["right"] = 1, 10 * (random.random() < 0.1) if move == 0 else 3

    random = np.random.default_rng(0)
    gamble = replace(LOCK, list_moves=list_moves, play=play, has_chance=True)
    assert search(gamble, blank(LOCK), 300).line == [1]


def test_a_prior_sways_it_only_as_far_as_the_lean():
    def first_move(lean):
        settings = Settings(lean=lean)
        return search(LOCK, blank(LOCK), 4000, settings, prior=lambda moves: 1 + 9.0 * (moves == 0)).line[0]

    assert (first_move(0.2), first_move(1.0)) == (SECRET[0], 0)


def test_the_interpreter_runs_the_same_search():
    plain = replace(NIM, score=lambda world, state: NIM.score(world, state))
    assert search(plain, nim((3, 4, 5)), 200, seed=3) == search(NIM, nim((3, 4, 5)), 200, seed=3)


def test_the_loop_is_not_compiled_again_in_another_process():
    search(NIM, nim((1, 2, 3)), 10)
    code = (
        "from small_models import NIM, nim; from playalike.bots.search import search, tree;"
        "search(NIM, nim((1, 2, 3)), 10); print(len(tree.grow.stats.cache_misses))"
    )
    folder = Path(__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).strip() == "0"


def test_it_plays_any_game_with_choices_by_its_rules():
    searcher = Player("search", GameSearch(NOUGHTS, 60))
    table = playalike.play(NOUGHTS, [searcher, "random"], episodes=6).table
    scores = table.filter(seat=0).group_by("episode").agg("reward")["reward"].list.sum()
    assert (scores == 1).sum() >= 5


def test_a_prior_leans_the_search_of_any_game():
    def openings(policy):
        seen = dict.fromkeys(NOUGHTS.spec.names("obs"), "free")
        return [Player("search", policy).agent(seed).act(seen)["square"] for seed in range(6)]

    plain = GameSearch(NOUGHTS, 20)
    assert isinstance(plain, TakesPrior)
    assert openings(plain).count("a1") <= 3
    assert openings(plain.with_prior(NOUGHTS.bots()["tidy"])).count("a1") >= 5


def test_seats_may_move_at_once():
    game = find_game("rps")
    plays = playalike.play(game, [Player("search", GameSearch(game, 5)), "random"], episodes=1, steps=3)
    assert plays.table["act.move"].is_in(["rock", "paper", "scissors"]).sum() == 6


def test_what_cannot_be_searched_or_be_a_prior_is_refused():
    with pytest.raises(InputError, match="all choices"):
        GameSearch(find_game("dodgeball"))
    mute = GameSearch(NOUGHTS).with_prior(Player("mute", RandomPolicy(NOUGHTS.spec)))
    with pytest.raises(InputError, match='"mute" cannot state its probabilities'):
        playalike.play(NOUGHTS, [Player("search", mute), "random"], episodes=1)
