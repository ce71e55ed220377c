"""The plain path: that it answers without Numba, gives what compiled code gives, and is swapped out."""

import json
import os
import pickle
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import playalike
from playalike.clones import fast
from playalike.core.jit import compiled, plain
from playalike.core.jit.background import Tiers, exactly
from playalike.core.jit.function import Compiled, Tiered
from playalike.live.solo.jobs import Job
from playalike.sim.registry import find_game

SWAP = """
import json, sys, time
import numpy as np
from playalike.core.jit import background
from playalike.games.real_time import seconds_left

background.HEAD_START = 0
match = np.array([(1, 7)], [("phase", "i8"), ("clock", "i8")])[0]
answers, is_imported = {seconds_left(match, 100, 5)}, "numba" in sys.modules
while not seconds_left.tiers.is_ready:
    answers.add(seconds_left(match, 100, 5))
    time.sleep(0.01)
answers.add(seconds_left(match, 100, 5))
print(json.dumps([list(answers), is_imported, sum(seconds_left.stats.cache_hits.values())]))
"""


AWAITED = {"chart", "list_moves", "expand", "score"}
"""The `tactics` bot's map and its search, which are too slow in Python."""


def call_if_awaited(function, *arguments):
    assert function.__name__ in AWAITED, f"{function.__name__} has no plain path"
    return function.dispatcher(*arguments)


@contextmanager
def only_plainly():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tiered, "__call__", lambda self, *arguments: plain.call(self.py_func, *arguments))
        patch.setattr(Compiled, "__call__", call_if_awaited)
        patch.setattr(Tiers, "is_plain", lambda self, *_: True)
        patch.setattr(Tiers, "begin", lambda self, *_: None)
        yield


def test_a_child_compiles_while_python_answers_and_the_next_run_loads_its_work(tmp_path):
    def run():
        environment = os.environ | {"PLAYALIKE_CACHE": str(tmp_path)}
        return json.loads(subprocess.check_output([sys.executable, "-c", SWAP], env=environment, timeout=300))

    assert run() == [[19], False, 1]
    assert run() == [[19], True, 1]


@pytest.mark.parametrize(
    ("name", "bot", "steps"),
    [
        ("boxing", "simulated", 500),
        ("fighter", "simulated", 500),
        ("elements", "simulated", 300),
        ("dodgeball", "simulated", 500),
        ("kitchen", "cook", 150),
        ("tactics", "simulated", 40),
        ("tactics", "search:quick", 8),
    ],
)
def test_a_game_plays_and_draws_the_same_bits_in_python(name, bot, steps):
    game = find_game(name)
    agents = [bot] * len(game.spec.seats)

    def play():
        state = game.start([{field.name: field.values[0] for field in game.spec.setups}], np.array([3]))
        return playalike.play(game, agents, episodes=1, steps=steps, seed=5).table, game.picture_for(
            state[0], 0
        )

    with only_plainly():
        rows, picture = play()
    expected = play()
    assert rows.equals(expected[0])
    assert picture == expected[1]


@pytest.fixture(scope="module")
def dodgers(brief_training):
    plays = playalike.play("dodgeball", ["simulated", "simulated"], episodes=1, steps=400)
    return plays, playalike.clone(plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.02})


def test_features_have_the_same_bits_in_python(dodgers):
    plays, clones = dodgers
    frames = clones.model.encoder.architecture.inputs.framing.of_plays(plays)[::2][:150]

    def run():
        return clones.model.features.run(
            frames, np.zeros(150, np.int64), clones.model.features.blank_memory(1)
        )

    with only_plainly():
        found = run()
    np.testing.assert_array_equal(found, run())


def test_a_clone_plays_on_across_the_swap_as_if_it_had_always_been_compiled(dodgers):
    plays, clones = dodgers
    seen = plays.table.filter(seat=0).select(plays.spec.columns("obs"))[100:180].rows(named=True)
    swapped, steady = (clones.population.agent(seed=3) for _ in range(2))
    with only_plainly():
        actions = [swapped.act(each) for each in seen[:40]]
    actions += [swapped.act(each) for each in seen[40:]]
    assert actions == [pytest.approx(steady.act(each), abs=1e-3) for each in seen]


def test_work_that_a_seed_must_fix_never_takes_a_path_that_rounds_differently(monkeypatch):
    monkeypatch.setattr(Tiers, "_is_cached", False)
    rough, exact = (Tiers(fast._load_engine, lambda: None, is_exact) for is_exact in (False, True))
    rough._receipt = None
    assert rough.is_plain()
    with exactly():
        assert (rough.is_plain(), exact.is_plain()) == (False, True)


@compiled
def factorial(n, *_):
    return 1 if n < 2 else n * factorial(n - 1)


def test_a_user_s_compiled_function_is_as_good_as_numba_s_own():
    import numba

    job = Job(lambda: factorial(4))
    calls = [factorial, pickle.loads(pickle.dumps(factorial)), numba.njit(lambda n: factorial(n))]
    assert [job.future.result(), *(call(4) for call in calls)] == [24] * 4


def test_one_seat_s_shortcuts_for_watching_and_probabilities_agree_with_a_crowd(dodgers):
    plays, clones = dodgers
    own = plays.filter(plays.table["seat"] == 0)
    lone, crowd = (clones.population.policy.agents([playalike.Seat("")] * count) for count in (1, 2))
    first, seen = np.zeros(1, np.int64), own.array("obs")[100:140, None]
    for observation, action in zip(seen, own.array("act")[100:140, None], strict=True):
        lone.watch(first, observation, action)
        crowd.watch(first, observation, action)
    assert len(clones.model.code.heads) > 1
    found = np.hstack([shares for _, shares in lone.probabilities(first, seen[0])])
    expected = crowd.distribution(first, crowd.look(first, seen[0])[0], None).marginals()
    np.testing.assert_allclose(found, expected, atol=1e-4)
