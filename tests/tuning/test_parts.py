import math

import numpy as np
import polars as pl
import pytest

import playalike
from playalike.clones.methods.style.drives import Drives
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.agent import Player
from playalike.tuning.buffer import CUT, ENDED, advantages
from playalike.tuning.practice import Budget
from playalike.tuning.settings import TuningSettings

pytestmark = pytest.mark.usefixtures("brief_training")


def test_advantages_follow_each_seat_and_stop_at_its_end():
    rewards, values = np.array([[1, 0, 2, 5], [0.5, 1, 1, 4]], np.float32)
    found = advantages(rewards, values, np.array([2, 3, ENDED, CUT]), 0.5, 0.5)
    assert found.tolist() == [1 + 0.5 * (1 + 0.5 * 1) - 0.5, 0 + 0.5 * 4 - 1, 2 - 1, 0]


def test_an_unmet_setup_gets_its_usual_drive_and_half_the_players_excess():
    drives = Drives({(1, (0.0,)): 3.0, (2, (0.0,)): 1.0, (2, (1.0,)): 5.0}, span=2.0)
    drives = Drives.from_json(drives.to_json())
    players, setups = np.array([1, 1, 0, 0]), [(0.0,), (1.0,), (0.0,), (7.0,)]
    assert drives.of(players, setups, 0).tolist() == [3, 5.5, 2, 3.5]
    assert drives.of(players, setups, -0.5).tolist() == [2, 4.5, 1, 2.5]


def test_widening_a_network_of_several_heads_for_tuning_changes_no_probability():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({f"act.{name}": rng.choice(list("abcdefghijkl"), 600) for name in "xyz"})
    plays = playalike.read(table.with_columns(player=pl.lit("ana")))
    plain = playalike.clone(plays, holdout=0, settings={"width": 16, "effort": 0.05}).model
    assert len(plain.code.heads) > 1
    agents = [Player("ana", model).agent() for model in (plain, TunedModel.starting_from(plain, 100))]
    for action in table.rename(lambda name: name[4:]).head(5).iter_rows(named=True):
        assert agents[1].likelihood({}, action) == pytest.approx(agents[0].likelihood({}, action), rel=1e-4)
        for agent in agents:
            agent.watch({}, action)


def test_a_run_that_ends_in_time_does_not_depend_on_the_clock():
    budget = Budget(steps=1000, seconds=100)
    assert [budget.spent(steps, steps * 0.08) for steps in (100, 500, 900)] == [0.1, 0.5, 0.9]
    assert budget.spent(100, 100) == 1
    assert 0.4 < Budget(math.inf, 100).spent(10**9, 44) < 0.6


def test_a_given_budget_is_the_only_limit():
    assert Budget.of(TuningSettings(steps=10**8), 500) == Budget(10**8, math.inf)
    assert Budget.of(TuningSettings(minutes=2), 500) == Budget(math.inf, 120)
    assert Budget.of(TuningSettings(keep_at=[6e6, 3e6]), 500) == Budget(6e6, math.inf)
