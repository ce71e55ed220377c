"""Whether a learnt world is to be trusted."""

import numpy as np
import pytest
from small_worlds import dataset_of, noughts, record

from playalike.tuning.worlds.check import check_world
from playalike.tuning.worlds.learnt import LearntWorld, learn_world
from playalike.tuning.worlds.transitions import Transitions


def ring(rng, noise=False, lottery=False):
    place = 0
    while True:
        move = str(rng.choice(["back", "on"]))
        paid = rng.random() < 0.1 if lottery else place == 3
        yield {"obs.place": place, "obs.side": "ew"[place // 4], "act.move": move, "reward": float(paid)}
        place = int(rng.integers(8)) if noise else (place + (1 if move == "on" else -1)) % 8


def check(plays):
    dataset = dataset_of(plays)
    learnt, unseen = np.split(np.arange(len(plays.episodes)), [len(plays.episodes) * 7 // 10])
    world, unseen = learn_world(dataset.episodes(learnt), 0), Transitions.of(dataset.episodes(unseen))
    return check_world(LearntWorld(world.dynamics, unseen), np.random.default_rng(0))


def test_exact_rules_pass():
    found = check(record(ring, 50))
    assert (found.state, found.score, found.bias) == pytest.approx((1, 1, 0))
    assert found.can_practise
    assert found.summary()["worst"] == []


def test_a_next_state_that_is_noise_fails():
    found = check(record(lambda rng: ring(rng, noise=True), 50))
    # Knowing only the odds halves the error of a guess that nothing changes.
    assert found.state == pytest.approx(0.5, abs=0.05)
    assert not found.can_estimate


def test_rewards_that_are_noise_are_not_practised_on():
    found = check(record(lambda rng: ring(rng, lottery=True), 50))
    assert found.state == pytest.approx(1)
    assert found.score < 0.15
    assert not found.can_practise
    assert found.summary()["worst"] == ["reward"]


def test_the_recorded_end_does_not_tell_the_world_who_won():
    """So few matches show the board's rules, and not which lines win."""
    found = check(noughts(400))
    assert found.state > 0.95
    assert not found.can_practise


def test_huge_numbers_are_checked_like_any_others():
    def game(rng):
        return (
            row | {"obs.place": row["obs.place"] * 4e37, "reward": row["reward"] * 1e37} for row in ring(rng)
        )

    found = check(record(game, 50))
    assert found.state > 0.9
    assert found.score > 0.9
