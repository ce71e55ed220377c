from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest
from tiny_game import TicTacToe

from playalike.core.agent import Agents, Player, Policy
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Number, Spec
from playalike.sim import recording
from playalike.sim.match import Match, full_setup, play

GAME = TicTacToe()
RANDOM = GAME.bots()["random"]


@dataclass
class Diarist(Policy, Agents):
    """Takes the first free square, and writes down what it is told."""

    spec: Spec = GAME.spec
    seats: list = field(default_factory=list)
    told: list = field(default_factory=list)

    def agents(self, seats, seed=0):
        self.seats += seats
        return self

    def act(self, which, observations, masks=None):
        return masks.argmax(axis=1, keepdims=True).astype(np.float32)

    def outcome(self, which, afters, rewards, others):
        self.told.append((afters[0, 0], rewards[0], others[0, 0, 0]))


def random_matches(count):
    return [Match(f"m{index:02}", [RANDOM, RANDOM], seed=index) for index in range(count)]


def test_only_the_seat_to_move_has_a_row_and_the_loser_learns_of_the_loss():
    table = play(GAME, [Match("m", [Player("x", Diarist()), Player("o", Diarist(), "simulated")])]).table
    assert table.select("step", "player", "kind", "act.square", "after.result", "reward").rows()[-3:] == [
        (4, "x", "bot", "b2", None, 0),
        (5, "o", "simulated", "c2", "loss", -1),
        (6, "x", "bot", "a3", "win", 1),
    ]
    assert table["legal.square"][-1].to_list() == ["a3", "b3", "c3"]
    assert table["obs.a1"].to_list()[:3] == ["free", "theirs", "mine"]


def test_an_agent_hears_the_other_seats_moves_and_its_own_results():
    second = Diarist()
    play(GAME, [Match("m", [Player("x", Diarist()), Player("o", second)])])
    afters, rewards, others = np.array(second.told).T
    np.testing.assert_array_equal(others, [0, np.nan, 2, np.nan, 4, np.nan, 6])
    np.testing.assert_array_equal(rewards, [np.nan, 0, 0, 0, 0, 0, -1])
    np.testing.assert_array_equal(afters, [np.nan] * 6 + [2])


def test_players_of_one_policy_share_its_agents():
    policy = Diarist()
    ana, bo = Player("ana", policy), Player("bo", policy)
    play(GAME, [Match("1", [ana, bo]), Match("2", [bo, ana])])
    assert [(seat.player, seat.number) for seat in policy.seats] == [
        ("ana", 0),
        ("bo", 1),
        ("bo", 0),
        ("ana", 1),
    ]


def test_the_seed_decides_the_play():
    first, again, other = (play(GAME, random_matches(4), seed).digest() for seed in (1, 1, 2))
    assert first == again != other


def test_each_match_has_its_own_length_and_seed():
    matches = [Match("a", [RANDOM] * 2, length=2), Match("b", [RANDOM] * 2, seed=1, length=3)]
    rows = play(GAME, matches).table.select("episode", "seat", "setup.seed").rows()
    assert rows == [("a", 0, 0), ("a", 1, 0), ("b", 1, 1), ("b", 0, 1), ("b", 1, 1)]


def test_many_matches_are_played_in_batches(monkeypatch):
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", 30)
    plays = play(GAME, random_matches(10))
    assert len(plays.episodes) == 10
    assert plays.table.select(pl.col("act.square").is_in(pl.col("legal.square")).all()).item()


def test_a_long_match_does_not_drag_many_short_ones_along(monkeypatch):
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", 100)
    assert list(recording.batches(np.array([10, 10, 500, 10, 40, 40]))) == [
        slice(0, 2),
        slice(2, 3),
        slice(3, 5),
        slice(5, 6),
    ]


@pytest.mark.parametrize(
    ("matches", "message"),
    [
        ([], "no matches"),
        ([Match("m", [RANDOM])], "has 2 seats, not 1"),
        ([Match("m", [RANDOM] * 2, {"map": "big"})], 'no tictactoe set-up "map"'),
        ([Match("m", [RANDOM] * 2, length=0)], "lasts from 1 to"),
        ([Match("m", [RANDOM] * 2, length=10**12)], "lasts from 1 to"),
    ],
)
def test_matches_that_cannot_be_played(matches, message):
    with pytest.raises(InputError, match=message):
        play(GAME, matches)


class WithSetups(TicTacToe):
    spec = Spec(
        GAME.spec.controls, setups=(Choice("map", ("small", "big")), Number("lives", 1, 5, whole=True))
    )


def test_a_setup_is_read_from_text_and_completed():
    assert full_setup(WithSetups(), {}) == {"map": "small", "lives": 1}
    assert full_setup(WithSetups(), {"map": "BIG", "lives": "3"}) == {"map": "big", "lives": 3}


@pytest.mark.parametrize(
    ("setup", "message"),
    [({"map": "bog"}, 'Did you mean "big"'), ({"lives": 9}, "from 1 to 5"), ({"lives": 1.5}, "whole number")],
)
def test_a_bad_setup_is_refused(setup, message):
    with pytest.raises(InputError, match=message):
        full_setup(WithSetups(), setup)
