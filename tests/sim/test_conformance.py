import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tiny_game import TicTacToe

from playalike.core.agent import Player
from playalike.shapes import Disc, Picture
from playalike.sim.conformance import ConformanceError, check_game
from playalike.sim.playthrough import RandomPolicy


class Flat(TicTacToe):
    def observe(self, state):
        return super().observe(state)[:, 0]


class Peeking(TicTacToe):
    def observe(self, state):
        state["board"][:, 8] = 0
        return super().observe(state)


class OutOfRange(TicTacToe):
    def step(self, state, actions):
        outcome = super().step(state, actions)
        return replace(outcome, afters=outcome.afters + 1)


class Stuck(TicTacToe):
    def legal(self, state):
        return super().legal(state) & (state["board"] < 0).all(axis=1)[:, None, None]


class Unseeded(TicTacToe):
    starts = itertools.count()

    def start(self, setups, seeds):
        return super().start(setups, seeds + next(self.starts))


class KeepsItsOwnClock(TicTacToe):
    def start(self, setups, seeds):
        self.clock = 0
        return super().start(setups, seeds)

    def step(self, state, actions):
        self.clock += 1
        outcome = super().step(state, actions)
        return replace(outcome, rewards=outcome.rewards * self.clock)


class SeedsByPlace(TicTacToe):
    def start(self, setups, seeds):
        return super().start(setups, np.arange(len(seeds)))


class Restless(TicTacToe):
    def step(self, state, actions):
        state["board"][state["turn"] < 0] ^= 1
        return super().step(state, actions)


class Heckled(TicTacToe):
    def step(self, state, actions):
        return super().step(state, np.fmax(actions, actions[:, ::-1]))


class NeedsInput(TicTacToe):
    def step(self, state, actions):
        for square in actions[self.to_move(state)].ravel():
            int(square)
        return super().step(state, actions)


class Prophetic(TicTacToe):
    def step(self, state, actions):
        outcome = super().step(state, actions)
        outcome.events["cause"] = outcome.events["id"] + 1
        return outcome


class Shapeless(TicTacToe):
    def picture(self, match):
        return Picture(3, 3, (Disc(np.nan, 0, 1, "red"),))


class Careless(RandomPolicy):
    def agents(self, seats, seed=0):
        agents = super().agents(seats, seed)
        heedful = agents.act
        agents.act = lambda which, observations, masks=None: heedful(which, observations)
        return agents


class Cheating(TicTacToe):
    def bots(self):
        return {"cheat": Player("cheat", Careless(self.spec))}


class MistakesAMoveForSilence(TicTacToe):
    timeouts = ("b2",)


@pytest.mark.parametrize(
    ("broken", "rule"),
    [
        (Flat, "arrays have the stated shapes"),
        (Peeking, "looking changes nothing"),
        (OutOfRange, "values are within the spec"),
        (Stuck, "masks allow something"),
        (Unseeded, "the same seed and inputs give the same match"),
        (KeepsItsOwnClock, "a copied state continues as the original does"),
        (SeedsByPlace, "matches in a batch are independent"),
        (Restless, "a match that is over stays as it is"),
        (Heckled, "seats that are not to move are ignored"),
        (NeedsInput, "NaN means that no input came"),
        (Prophetic, "events count up and follow their causes"),
        (Shapeless, "the picture is plain shapes"),
        (Cheating, "stock bots play legally"),
        (MistakesAMoveForSilence, "a log of inputs replays to the same observations"),
    ],
)
def test_a_broken_game_is_told_which_rule_it_breaks(broken, rule):
    with pytest.raises(ConformanceError, match=f'tictactoe breaks the rule "{rule}"') as caught:
        check_game(broken())
    assert caught.value.rule == rule


def test_a_turn_based_game_with_masks_conforms():
    assert check_game(TicTacToe()) is None


def test_the_game_in_the_manual_conforms():
    manual = (Path(__file__).parents[2] / "docs/reference/writing-games.md").read_text("utf-8")
    example = next(block for block in manual.split("```python") if "class Nim" in block).partition("```")[0]
    exec(example, names := {})
    assert check_game(names["Nim"]()) is None
