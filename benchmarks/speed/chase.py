"""The chase as a game, and a log of it by scripted players."""

import numpy as np

from benchmarks.speed import chase_rules as rules
from benchmarks.speed.terms import PLAYERS
from playalike import Agents, Choice, Game, Number, Outcome, Player, Plays, Policy, Spec
from playalike.shapes import Picture
from playalike.sim.match import Match, play

SPEC = Spec(
    controls=(Choice("move", rules.MOVES),),
    observations=tuple(Number(name, -3, 3) for name in rules.OBSERVATIONS),
    seats=(0,),
)
AIMS = np.linspace(2, 5, PLAYERS)
"""How strongly each player prefers the push that points at the coin."""


class Chase(Game):
    name, version, spec, length = "chase", 1, SPEC, rules.LENGTH

    def start(self, setups, seeds):
        return rules.start(seeds)

    def to_move(self, state):
        return np.ones((len(state), 1), bool)

    def observe(self, state):
        return rules.observe(state)[:, None]

    def step(self, state, actions):
        coins = rules.step(state, np.nan_to_num(actions[:, 0, 0]).astype(int))
        return Outcome(coins[:, None], np.empty((len(state), 1, 0), np.float32))

    def picture(self, match):
        return Picture(2, 2, ())


class _Scripted(Policy):
    spec = SPEC

    def agents(self, seats, seed=0):
        return _Chasers(AIMS[[int(seat.player) for seat in seats]], seed)


class _Chasers(Agents):
    def __init__(self, aims, seed):
        self._aims, self._rng = aims, np.random.default_rng(seed)

    def act(self, which, observations, masks=None):
        bearings = observations[:, :2] / np.maximum(observations[:, -1:], rules.REACH)
        logits = self._aims[which, None] * bearings @ rules.PUSHES.T
        return (logits + self._rng.gumbel(size=logits.shape)).argmax(axis=1)[:, None].astype(np.float32)


def played(matches: int, seed: int, policy: Policy | None = None) -> Plays:
    """By each player in turn: the scripted ones, or their clones."""
    policy, seeds = policy or _Scripted(), np.random.default_rng(seed).integers(2**20, size=matches).tolist()
    players = [Player(str(number % PLAYERS), policy, "simulated") for number in range(matches)]
    return play(Chase(), [Match(f"{n:04}", [players[n]], seed=seeds[n]) for n in range(matches)], seed)
