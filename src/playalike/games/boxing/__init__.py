"""The boxing game of Nakazawa's thesis on the acting graph."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.bots.machine import StateMachine
from playalike.core.agent import Player, Policy
from playalike.core.arrays import Records
from playalike.core.spec import Choice, Spec, Values
from playalike.games.boxing import bots, observations, picture, rules
from playalike.games.boxing.controller import CONTROLLER
from playalike.games.boxing.senses import SENSES
from playalike.games.boxing.simulated import SimulatedBoxers
from playalike.games.chance import Uniform
from playalike.games.real_time import RealTimeGame
from playalike.shapes import Picture

__all__ = ["Boxing"]


class Boxing(RealTimeGame):
    name = "boxing"
    version = 1
    spec = Spec(
        controls=(Choice("move", rules.MOVES),),
        observations=observations.OBSERVATIONS,
        senses=SENSES,
        seats=(0, 1),
    )
    length = rules.MOST_ROUNDS * (rules.OPENING_STEPS + rules.ROUND_STEPS + rules.CLOSING_STEPS)
    tick_seconds = 1 / rules.STEPS_A_SECOND
    score_name = "points of net damage"
    idle: Values | None = {"move": "none"}  # noqa: RUF012
    event_kinds = rules.EVENT_KINDS
    controller = CONTROLLER
    clone_settings = {"graph": {"zoom": observations.THESIS_ZOOM}}  # noqa: RUF012
    layout = rules.MATCH

    def begin(self, state: Records, setups: Sequence[Values]) -> None:
        rules.begin_all(state)

    def advance(self, state: Records, inputs: Records) -> None:
        rules.step_all(state, inputs)

    def look(self, state: Records, seen: Records) -> None:
        observations.observe_all(state, seen)

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        return {
            "state-machine": Player("state-machine", StateMachine(self.spec, bots.STATES)),
            "random": Player("random", Uniform(self.spec)),
        }

    def population(self) -> Policy:
        return SimulatedBoxers(self)
