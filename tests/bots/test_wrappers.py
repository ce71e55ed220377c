import numpy as np
import polars as pl
import pytest

import playalike
from playalike.bots.fuzzy import FuzzyRule, Rater, Term
from playalike.bots.limits.motor import InputSlips
from playalike.bots.limits.reaction import ReactionDelay
from playalike.core.errors import InputError
from playalike.games.boxing.rules import MOVES

SPEC = playalike.Spec(
    (playalike.Number("far", 0, 1e4), playalike.Number("near", 0, 1e4)),
    (playalike.Number("clock", 0, 1e4), playalike.Number("own_clock", 0, 1e4)),
)
KEYS = playalike.Spec((playalike.Choice("key", tuple("abcde")),), (playalike.Number("wanted", 0, 4),))


class Echo(playalike.Agents):
    def act(self, which, observations, masks=None):
        return observations.copy()


def test_reaction_delays_the_world_by_each_seat_s_time_but_not_the_body():
    agents = ReactionDelay(Echo(), SPEC, 0.01, np.array([0.2, 0.4]), seed=0)
    seen = np.array([agents.act(np.arange(2), np.full((2, 2), step, np.float32)) for step in range(6000)])
    delays = np.arange(6000)[:, None] - seen[..., 0]
    assert delays[100:].mean(axis=0) == pytest.approx([20, 40], rel=0.1)
    assert delays[100:].std(axis=0).min() > 2
    assert (np.diff(seen[..., 0], axis=0) >= 0).all()
    assert (seen[..., 1] == np.arange(6000)[:, None]).all()


def test_slips_hit_a_share_of_presses_and_land_on_a_legal_neighbour():
    agents = InputSlips(Echo(), KEYS, None, None, np.full(4000, 0.1), seed=0)
    wanted, masks = np.full((4000, 1), 2, np.float32), np.tile([True, True, True, False, True], (4000, 1))
    free, masked = (agents.act(np.arange(4000), wanted, mask) for mask in (None, masks))
    assert (set(free.ravel()), set(masked.ravel())) == ({1, 2, 3}, {1, 2})
    assert (free != 2).mean() == pytest.approx(0.1, abs=0.015)


def test_a_wrapper_of_nothing_changes_nothing():
    plain, wrapped = (
        playalike.play("boxing", [name, "random"], episodes=2, steps=200).table
        for name in ("state-machine", "state-machine+reaction=0+slips=0")
    )
    assert plain.drop("player").equals(wrapped.drop("player"))


def test_limits_weaken_a_bot():
    plays = playalike.play("fighter", ["fuzzy:impossible", "fuzzy:impossible+reaction+slips"], steps=900)
    assert plays.table.filter(seat=0)["reward"].sum() > 200


def test_a_simulated_player_is_the_same_in_every_run_and_unlike_the_next():
    def habits(name, seed):
        table = playalike.play("boxing", [name, "state-machine"], seed=seed, steps=1200).table.filter(seat=0)
        punches = table.filter(pl.col("act.move").str.contains("jab|hook|upper|body"))["act.move"]
        return np.array([(punches == move).mean() for move in MOVES])

    first, again, other = habits("simulated:1", 0), habits("simulated:1", 1), habits("simulated:2", 0)
    assert 2 * np.abs(first - again).sum() < np.abs(first - other).sum()


@pytest.mark.parametrize(
    ("game", "agent", "words"),
    [
        ("boxing", "random+reaction=soon", "a time in seconds"),
        ("boxing", "random+slip", 'Did you mean "slips"'),
        ("boxing", "random+scripted-movement", "no boxing wrapper"),
        ("rps", "random+reaction", "needs a clock, which rps lacks"),
        ("rps", "simulated", "no simulated players"),
    ],
)
def test_a_wrong_wrapper_is_explained(game, agent, words):
    with pytest.raises(InputError, match=words):
        playalike.play(game, [agent, "random"])


def test_a_fuzzy_plan_is_rated_by_its_best_rule_and_a_rule_by_its_weakest_term():
    late, early = Term("clock", (0, 10)), Term("own_clock", falling=(0, 4))
    rules = [FuzzyRule("run", 1, [late, early]), FuzzyRule("run", 0.3, [late]), FuzzyRule("hide", 2, [early])]
    seen = np.array([[5, 1], [10, 4], [np.nan, 0]], np.float32)
    assert Rater(SPEC, ["run", "hide"], rules).ratings(seen).tolist() == [[0.5, 1.5], [0.3, 0], [0, 2]]
