from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tiny_game import SQUARES, TicTacToe

from playalike.core.agent import Agents, Player
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Number, Spec
from playalike.sim.match import Match, play
from playalike.sim.playthrough import RandomPolicy
from playalike.sim.translation import Translated

NAN = np.nan
GAME = Spec(
    controls=(Choice("move", ("rock", "paper", "scissors")),),
    observations=(
        Number("clock", 0, 9),
        Choice("side", ("left", "right")),
        Number("lives", 0, 3, whole=True),
    ),
    afters=(Choice("outcome", ("win", "tie", "loss")),),
    seats=(0, 1),
)
OWN = Spec(
    controls=(Choice("throw", ("none", "paper", "rock")),),
    observations=(Choice("lives", (2, 3)), Choice("side", ("right", "left"))),
    afters=(Choice("result", ("loss", "win")),),
    seats=(0, 1),
)
BOTH = np.arange(2)
SEEN = np.array([[5, 0, 3], [5, NAN, 1]], np.float32)


class Spy(Agents):
    def act(self, which, observations, masks=None):
        self.given = observations, masks
        return np.array([[1], [2]], np.float32)

    def watch(self, which, observations, actions):
        self.given = observations, actions

    def outcome(self, which, afters, rewards, others):
        self.given = afters, others

    def probabilities(self, which, observations, masks=None):
        shares = masks * [1, 1, 3]
        return [(OWN.controls[0].values, shares / shares.sum(axis=1, keepdims=True))]


@pytest.fixture
def spy():
    return Spy()


def test_fields_match_by_name_and_choices_by_value(spy):
    actions = Translated(spy, OWN, GAME, "ana").act(BOTH, SEEN)
    assert_array_equal(spy.given[0], [[1, 1], [NAN, NAN]])
    assert [GAME.decode("act", codes)["move"] for codes in actions] == ["paper", "rock"]


def test_masks_rule_out_what_is_illegal_and_what_the_game_lacks(spy):
    Translated(spy, OWN, GAME, "ana").act(BOTH, SEEN, np.array([[1, 1, 1], [1, 0, 1]], bool))
    assert_array_equal(spy.given[1], [[0, 1, 1], [0, 0, 1]])


def test_probabilities_are_of_the_games_own_values(spy):
    masks = np.array([[1, 1, 1], [0, 1, 1]], bool)
    [(values, shares)] = Translated(spy, OWN, GAME, "ana").probabilities(BOTH, SEEN, masks)
    assert values == ("rock", "paper", "scissors")
    assert_array_equal(shares, [[0.75, 0.25, 0], [0, 1, 0]])


def test_watched_actions_and_outcomes_are_translated(spy):
    agents, rock_and_scissors = Translated(spy, OWN, GAME, "ana"), np.array([[0], [2]], np.float32)
    agents.watch(BOTH, SEEN, rock_and_scissors)
    assert_array_equal(spy.given[1], [[2], [NAN]])
    agents.outcome(BOTH, np.array([[0], [1]], np.float32), np.zeros(2), rock_and_scissors[:, None])
    assert_array_equal(spy.given[0], [[1], [NAN]])
    assert_array_equal(spy.given[1], [[[2]], [[NAN]]])


def test_an_agent_that_knows_no_legal_value_is_named(spy):
    with pytest.raises(InputError, match='ana knows no value of "move"'):
        Translated(spy, OWN, GAME, "ana").act(BOTH, SEEN, np.array([[1, 1, 1], [0, 0, 1]], bool))


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (replace(OWN, observations=(Number("ammo", 0, 1),)), r"does not give \(ammo\)"),
        (replace(OWN, controls=(*OWN.controls, Number("aim", 0, 1))), "has the controls throw, aim"),
    ],
)
def test_an_agent_made_for_another_game_is_refused(spy, own, message):
    with pytest.raises(InputError, match=message):
        Translated(spy, own, GAME, "ana")


def test_a_player_with_its_own_spec_plays_legally():
    player = Player("ana", RandomPolicy(Spec((Choice("cell", ("pass", *SQUARES[::-1])),))))
    table = play(TicTacToe(), [Match(str(index), [player, player]) for index in range(5)]).table
    assert all(square in legal for square, legal in table.select("act.square", "legal.square").rows())
