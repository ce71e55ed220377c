"""The dodgeball game of Cavadas and others' paper on training a bot from provenance."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.bots.machine import StateMachine
from playalike.core.agent import Player, Policy
from playalike.core.arrays import Records
from playalike.core.spec import Choice, Number, Spec, Values
from playalike.games.dodgeball import bots, observations, picture, rules
from playalike.games.dodgeball.arenas import ARENAS
from playalike.games.dodgeball.controller import CONTROLLER
from playalike.games.dodgeball.senses import SENSES
from playalike.games.dodgeball.simulated import SimulatedDodgers
from playalike.games.real_time import RealTimeGame
from playalike.shapes import Picture
from playalike.sim.playthrough import RandomPolicy

__all__ = ["Dodgeball"]


class Dodgeball(RealTimeGame):
    name = "dodgeball"
    version = 1
    spec = Spec(
        controls=(
            Choice("x", (-1, 0, 1)),
            Choice("z", (-1, 0, 1)),
            Number("rotate", -1, 1),
            Choice("shoot", (False, True)),
            Choice("dash", (False, True)),
        ),
        observations=observations.OBSERVATIONS,
        senses=SENSES,
        setups=(Choice("arena", ARENAS),),
        seats=(0, 1),
    )
    length = rules.OPENING_STEPS + rules.MATCH_STEPS + rules.CLOSING_STEPS
    tick_seconds = 1 / rules.STEPS_A_SECOND
    score_name = "net hits"
    idle: Values | None = {"x": 0, "z": 0, "rotate": 0.0, "shoot": False, "dash": False}  # noqa: RUF012
    event_kinds = rules.EVENT_KINDS
    controller = CONTROLLER
    layout = rules.MATCH

    def begin(self, state: Records, setups: Sequence[Values]) -> None:
        rules.begin_all(state, [ARENAS.index(str(setup["arena"])) for setup in setups])

    def advance(self, state: Records, inputs: Records) -> None:
        rules.step_all(state, inputs)

    def look(self, state: Records, seen: Records) -> None:
        observations.observe_all(state, seen)

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        return {
            "scripted": Player("scripted", StateMachine(self.spec, bots.STATES)),
            "random": Player("random", RandomPolicy(self.spec)),
        }

    def population(self) -> Policy:
        return SimulatedDodgers(self)
