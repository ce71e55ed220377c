"""Two players each keep a cursor on a drifting mark: the smallest game with a numeric control."""

from dataclasses import dataclass

import numpy as np

import playalike
from playalike.shapes import Disc, Picture

MATCH = np.dtype([("step", "i4"), ("phase", "f4"), ("cursors", "f4", 2)])
NEAR = 0.15


def _marks(state):
    return np.sin(state["step"] / 4 + state["phase"])[:, None]


class Steering(playalike.Game):
    name = "steering"
    version = 1
    spec = playalike.Spec(
        controls=(playalike.Number("push", -1, 1), playalike.Choice("horn", (False, True))),
        observations=(playalike.Number("gap", -4, 4),),
        seats=(0, 1),
    )
    length = 40

    def __init__(self, prize=1.0):
        self.prize = prize

    def start(self, setups, seeds):
        state = np.zeros(len(seeds), MATCH)
        state["phase"] = seeds % 628 / 100
        return state

    def to_move(self, state):
        return np.ones((len(state), 2), bool)

    def observe(self, state):
        return (_marks(state) - state["cursors"])[..., None].astype(np.float32)

    def step(self, state, actions):
        state["cursors"] = np.clip(state["cursors"] + np.nan_to_num(actions[..., 0]), -2, 2)
        rewards = self.prize * (np.abs(_marks(state) - state["cursors"]) < NEAR)
        state["step"] += 1
        return playalike.Outcome(rewards.astype(np.float32), np.empty((len(state), 2, 0), np.float32))

    def picture(self, match):
        return Picture(4, 1, tuple(Disc(float(x) + 2, 0.5, 0.1, "black") for x in match["cursors"]))


@dataclass(frozen=True, eq=False)
class Hand(playalike.Policy):
    """Closes the gap with some tremor, and sounds the horn now and then."""

    tremor: float
    horn: float
    spec = Steering.spec

    def agents(self, seats, seed=0):
        return _Hands(self, np.random.default_rng(seed))


@dataclass
class _Hands(playalike.Agents):
    hand: Hand
    rng: np.random.Generator

    def act(self, which, observations, masks=None):
        push = np.clip(observations[:, 0] + self.rng.normal(0, self.hand.tremor, len(which)), -1, 1)
        return np.column_stack([push.round(1), self.rng.random(len(which)) < self.hand.horn]).astype(
            np.float32
        )


def log(game, episodes=40, **hands):
    hands = hands or {"steady": Hand(0.12, 0.1), "shaky": Hand(0.4, 0.8)}
    players = [playalike.Player(name, hand, "simulated") for name, hand in hands.items()]
    return playalike.play(game, players, episodes=episodes)
