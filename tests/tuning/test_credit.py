import numpy as np
import pytest

import playalike
from playalike import EVENT, NO_CAUSE, NO_SEAT, Outcome
from playalike.games.dodgeball import Dodgeball
from playalike.tuning.buffer import CUT
from playalike.tuning.practice import Practice
from playalike.tuning.rollout import Credit
from playalike.tuning.settings import TuningSettings

pytestmark = pytest.mark.usefixtures("brief_training")


def paid(steps, **settings):
    """Each step is its rewards and its events as (id and kind, seat, cause). Gives [steps, seats]."""
    rewards = np.array([earned for earned, _ in steps], np.float32)
    credit = Credit(Dodgeball.event_kinds, TuningSettings(**settings), buffer := rewards.flatten())
    for step, (_, events) in enumerate(steps):
        records = np.array([(0, number, number, seat, cause) for number, seat, cause in events], EVENT)
        outcome = Outcome(rewards[step, None], np.empty((1, 2, 0)), records)
        credit.pay(outcome, np.array([[2 * step, 2 * step + 1]]))
    return buffer.reshape(-1, 2).tolist()


def test_a_hit_pays_the_throw_and_the_picking_up_and_the_victim_keeps_their_loss():
    steps = [
        ((0, 0), [(0, NO_SEAT, NO_CAUSE), (1, 0, 0)]),
        ((0, 0), [(2, 0, 1), (3, 1, NO_CAUSE)]),
        ((0, 0), [(4, 0, NO_CAUSE)]),
        ((1, -1), [(5, 0, 2), (6, 0, 5)]),
    ]
    assert paid(steps, credit=0.5) == [[0.25, 0], [0.25, 0], [0, 0], [0.5, -1]]


def test_a_reward_whose_cause_is_not_in_the_buffer_stays_put():
    assert paid([((0, 0), []), ((1, 0), [(9, 0, 4)])], credit=1.0) == [[0, 0], [1, 0]]


def test_an_objective_earns_its_own_seat_a_point():
    steps = [((0, 0), [(0, NO_SEAT, NO_CAUSE), (1, 1, NO_CAUSE), (2, 0, NO_CAUSE)])]
    assert paid(steps, objectives="whistle, pick_up") == [[0, 1]]


def test_in_practice_a_throw_is_paid_for_its_hit(monkeypatch):
    rewards, play_a_round = set(), Practice.round

    def play_and_note(*given):
        """At once, since a round's buffer is soon filled again."""
        played = play_a_round(*given)
        rewards.update(played.rewards[played.successors != CUT].tolist())
        return played

    monkeypatch.setattr(Practice, "round", play_and_note)
    plays = playalike.play("dodgeball", ["scripted", "scripted"], episodes=4, steps=300)
    settings = {
        "steps": 10_000,
        "credit": 0.5,
        "game_reward": 1,
        "width": 16,
        "effort": 0.05,
        "memory": False,
    }
    playalike.clone(plays, method="gail", game="dodgeball", holdout=0, settings=settings)
    assert {0.25, 0.5, -1} <= rewards
