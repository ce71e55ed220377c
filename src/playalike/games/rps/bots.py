"""The 15 bots that people faced in Brockbank and Vul's experiments.

Every one reads a few cues from the latest rounds and takes a step from some earlier move. A stable
bot looks its step up; an adaptive one counts which step its opponent takes, and plays to beat that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Spec
from playalike.games.chance import ChanceAgents
from playalike.games.rps.rules import MOVES, NO_MOVE, as_moves, outcomes

# A step up goes to the move that beats this one.
STAY, UP, DOWN = range(3)
FOLLOWS_ITS_RULE = 0.9
UNKNOWN = NO_MOVE

# Each cue has three values. `rock` never changes, so a step from it is simply a move.
Cue: TypeAlias = Literal["rock", "own", "own_step", "theirs", "their_step", "theirs_before", "outcome"]


@dataclass(frozen=True)
class Strategy:
    origin: Cue
    """The move from which steps are measured."""
    cues: tuple[Cue, ...] = ()
    steps: ArrayLike | None = None
    """A stable bot's step, indexed by the cues. An adaptive bot has none."""


# Outcomes are the bot's own, in the order win, tie, loss.
STRATEGIES = {
    "prev_move_positive": Strategy("own", steps=UP),
    "prev_move_negative": Strategy("own", steps=DOWN),
    "opponent_prev_move_positive": Strategy("theirs", steps=UP),
    "opponent_prev_move_nil": Strategy("theirs", steps=STAY),
    "win_nil_lose_positive": Strategy("own", ("outcome",), (STAY, DOWN, UP)),
    "win_positive_lose_negative": Strategy("own", ("outcome",), (UP, STAY, DOWN)),
    "outcome_transition_dual_dependency": Strategy(
        "own", ("outcome", "own_step"), ((UP, DOWN, STAY), (STAY, UP, DOWN), (DOWN, STAY, UP))
    ),
    "opponent_transitions": Strategy("theirs"),
    "opponent_courn_transitions": Strategy("own"),
    "opponent_prev_move": Strategy("rock", ("theirs",)),
    "bot_prev_move": Strategy("rock", ("own",)),
    "opponent_outcome_transitions": Strategy("theirs", ("outcome",)),
    "opponent_bot_prev_move": Strategy("rock", ("theirs", "own")),
    "opponent_prev_two_moves": Strategy("rock", ("theirs", "theirs_before")),
    "opponent_outcome_prev_transition_dual": Strategy("theirs", ("outcome", "their_step")),
}


@dataclass(frozen=True, eq=False)
class Bot(Policy):
    spec: Spec
    strategy: Strategy

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        kind = _Adaptive if self.strategy.steps is None else _Stable
        return kind(self.spec, self.strategy, len(seats), seed)


def _step(before: Ints, after: Ints) -> Ints:
    return np.where((before == UNKNOWN) | (after == UNKNOWN), UNKNOWN, (after - before) % len(MOVES))


class _Remembering(ChanceAgents):
    """Keeps the last two rounds. Where a cue is unknown, every move is as likely as the next."""

    def __init__(self, spec: Spec, strategy: Strategy, seats: int, seed: int) -> None:
        super().__init__(spec, seed)
        self._strategy = strategy
        self._own, self._own_before, self._theirs, self._theirs_before, self._outcome = np.full(
            (5, seats), UNKNOWN
        )

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._own_before[which], self._own[which] = self._own[which], as_moves(actions[:, 0])
        self._theirs_before[which], self._theirs[which] = self._theirs[which], UNKNOWN
        self._outcome[which] = UNKNOWN

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        theirs, told = as_moves(others[:, 0, 0]), ~np.isnan(afters[:, 0])
        seen = theirs != UNKNOWN
        self._theirs[which[seen]] = theirs[seen]
        self._outcome[which[seen]] = outcomes(self._own[which[seen]], theirs[seen])
        self._outcome[which[told]] = afters[told, 0]

    def _situations(self, which: Ints) -> tuple[Ints, Ints]:
        """The move that steps start from, `UNKNOWN` if it or any cue is; and the cues as one index."""
        origins = self._cue(self._strategy.origin)[which]
        situations = np.zeros(len(which), np.int64)
        for cue in self._strategy.cues:
            values = self._cue(cue)[which]
            origins[values == UNKNOWN] = UNKNOWN
            situations = situations * len(MOVES) + values.clip(min=0)
        return origins, situations

    def _cue(self, cue: Cue) -> Ints:
        cues: dict[Cue, Ints] = {
            "rock": np.zeros_like(self._own),
            "own": self._own,
            "own_step": _step(self._own_before, self._own),
            "theirs": self._theirs,
            "their_step": _step(self._theirs_before, self._theirs),
            "theirs_before": self._theirs_before,
            "outcome": self._outcome,
        }
        return cues[cue]

    @staticmethod
    def _by_move(origins: Ints, by_step: Floats) -> Floats:
        steps = (np.arange(len(MOVES)) - origins[:, None]) % len(MOVES)
        return np.where(origins[:, None] == UNKNOWN, 1.0, np.take_along_axis(by_step, steps, axis=1))


class _Stable(_Remembering):
    def weights(self, which: Ints, observations: Floats) -> Floats:
        origins, situations = self._situations(which)
        favoured = np.ravel(np.array(self._strategy.steps))[situations, None] == np.arange(len(MOVES))
        return self._by_move(origins, np.where(favoured, FOLLOWS_ITS_RULE, (1 - FOLLOWS_ITS_RULE) / 2))


class _Adaptive(_Remembering):
    def __init__(self, spec: Spec, strategy: Strategy, seats: int, seed: int) -> None:
        super().__init__(spec, strategy, seats, seed)
        self._counts = np.zeros((seats, len(MOVES) ** len(strategy.cues), len(MOVES)), np.int64)
        self._last_origins, self._last_situations = self._situations(np.arange(seats))

    def weights(self, which: Ints, observations: Floats) -> Floats:
        origins, situations = self._situations(which)
        counts = self._counts[which, situations]
        likeliest = counts == counts.max(axis=1, keepdims=True)
        return self._by_move(origins, np.roll(likeliest, UP, axis=1).astype(float))

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._last_origins[which], self._last_situations[which] = self._situations(which)
        super().watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        # A round may be reported more than once, and must count once.
        self._count_their_step(which, -1)
        super().outcome(which, afters, rewards, others)
        self._count_their_step(which, +1)

    def _count_their_step(self, which: Ints, times: int) -> None:
        steps = _step(self._last_origins[which], self._theirs[which])
        known = which[steps != UNKNOWN]
        self._counts[known, self._last_situations[known], steps[steps != UNKNOWN]] += times
