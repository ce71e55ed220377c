"""The stock opponent: a state machine with a few set combinations, which sees at once and never slips."""

import numpy as np

from playalike.bots.machine import Moment, State
from playalike.core.arrays import Bools, Ints
from playalike.games.boxing import rules
from playalike.games.boxing.rules import BLOCK, BLOCKING, MOVES, NONE, READY, RECOVERING, TABLE, WINDING_UP

LONGEST_COMBINATION = 3
COMBINATIONS = np.array(
    [
        [MOVES.index(move) for move in combination]
        for combination in (
            ("left_jab", "right_jab", "none"),
            ("left_jab", "left_jab", "right_hook"),
            ("left_hook", "right_body_blow", "none"),
            ("left_body_blow", "right_uppercut", "none"),
        )
    ]
)
BEAT = 11
"""The steps from one punch of a combination to the next."""
DEFENDS, COUNTERS = 0.35, 0.6
"""The chances that, in one spell of sizing up, it answers the punches and takes the openings that it sees."""
PATIENCE, GUARD_STEPS = 24, 12
WINDED, RESTED = 25, 60


def _is_free(moment: Moment) -> Bools:
    return np.isin(moment.seen.own_stance, (READY, BLOCKING))


def _incoming(moment: Moment) -> Bools:
    incoming: Bools = moment.seen.other_stance == WINDING_UP
    return incoming


def _opening(moment: Moment) -> Bools:
    wide: Bools = (moment.seen.other_stance == RECOVERING) & (moment.seen.other_busy_for > 7)
    return wide & _is_free(moment)


def _defence(moment: Moment) -> list[Ints]:
    """Blocks a jab, and dodges anything else at the last moment."""
    punch = TABLE[moment.seen.other_upcoming.astype(int)]
    dodge = np.where(moment.seen.other_busy_for <= 3, rules.LEFT_DODGE + punch["side"], NONE)
    return [np.where(punch["style"] == rules.JAB, BLOCK, np.where(_is_free(moment), dodge, NONE))]


def _combination(moment: Moment) -> list[Ints]:
    chosen = (moment.draw * len(COMBINATIONS)).astype(int)
    punches = COMBINATIONS[chosen, np.minimum(moment.age // BEAT, LONGEST_COMBINATION - 1)]
    return [np.where(moment.age % BEAT == 0, punches, NONE)]


def _once(move: str) -> State:
    return State(lambda _: [MOVES.index(move)], {"size up": lambda moment: moment.age > 0})


STATES = {
    "size up": State(
        lambda _: [NONE],
        {
            "defend": lambda m: _incoming(m) & (m.draw < DEFENDS),
            "counter": lambda m: _opening(m) & (m.draw < COUNTERS),
            "rest": lambda m: m.seen.own_stamina < WINDED,
            "break guard": lambda m: (
                _is_free(m) & (m.seen.other_blocking == 1) & (m.seen.other_stance_age > 15)
            ),
            "attack": lambda m: _is_free(m) & (m.seen.fighting == 1) & (m.age >= PATIENCE),
        },
    ),
    "defend": State(_defence, {"size up": lambda m: ~_incoming(m)}),
    "counter": _once("left_hook"),
    "break guard": _once("right_uppercut"),
    "attack": State(
        _combination,
        {
            "guard": lambda m: m.seen.own_stance == rules.STUNNED,
            "size up": lambda m: m.age >= BEAT * LONGEST_COMBINATION - 1,
        },
    ),
    "guard": State(lambda _: [BLOCK], {"size up": lambda m: m.age >= GUARD_STEPS}),
    "rest": State(
        lambda m: [np.where(_incoming(m), BLOCK, NONE)], {"size up": lambda m: m.seen.own_stamina >= RESTED}
    ),
}
