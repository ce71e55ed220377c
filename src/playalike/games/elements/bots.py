"""The paper's scripted movement, and its heuristic bot, which adds random elements to that."""

from dataclasses import replace
from typing import Any

import numpy as np

from playalike.bots.machine import Moment, State, StateMachine
from playalike.bots.wrappers import WrappedPolicy, make_script_wrapper
from playalike.core.agent import Policy
from playalike.core.arrays import Bools
from playalike.core.spec import Spec
from playalike.games.elements.rules import ATTACK, FIRST_SWITCH, JUMP, NONE
from playalike.games.elements.table import ELEMENTS

RANGE, LEVEL = 6.0, 1.5
PAUSE, SWITCHES = 7, 0.2
"""The steps between its actions, and the share of those that are a switch."""


def _is_above_target(moment: Moment) -> Bools:
    above: Bools = (moment.seen.target_above < -LEVEL) & (moment.seen.own_grounded == 1)
    return above


def _approach(moment: Moment) -> list[Any]:
    """Walks up to the target, and then only turns to face them."""
    seen = moment.seen
    near = np.where(seen.target_above > LEVEL, 1.0, RANGE)
    return [1 + np.sign(seen.target_right) * ((seen.target_ahead < 0) | (seen.target_ahead > near))]


MOVEMENT = {
    "approach": State(_approach, {"drop": _is_above_target}),
    "drop": State(lambda m: [1 + m.seen.own_facing], {"approach": lambda m: ~_is_above_target(m)}),
}


def _cast(moment: Moment) -> list[Any]:
    seen = moment.seen
    switch = FIRST_SWITCH + (moment.draw / SWITCHES * len(ELEMENTS)).astype(int)
    action = np.where(seen.target_above > LEVEL, JUMP, np.where(seen.target_above > -LEVEL, ATTACK, NONE))
    return [1, np.where(moment.age > 0, NONE, np.where(moment.draw < SWITCHES, switch, action))]


CASTING = {"cast": State(_cast, {"cast": lambda m: m.age >= PAUSE})}


def movement(spec: Spec) -> Policy:
    return StateMachine(replace(spec, controls=spec.controls[:1]), MOVEMENT)


def heuristic(spec: Spec) -> Policy:
    return WrappedPolicy(spec, StateMachine(spec, CASTING), make_script_wrapper(spec, movement(spec)))
