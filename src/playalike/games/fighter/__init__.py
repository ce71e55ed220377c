"""The arcade fighter of Mola Bogdan and others' paper on telling play styles apart."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player, Policy
from playalike.core.arrays import Floats, Records
from playalike.core.spec import Choice, Spec, Values
from playalike.games.fighter import bots, moves, observations, picture, rules
from playalike.games.fighter.controller import CONTROLLER
from playalike.games.fighter.senses import SENSES
from playalike.games.fighter.simulated import SimulatedFighters
from playalike.games.real_time import LONG_AGO, RealTimeGame
from playalike.shapes import Picture
from playalike.sim.playthrough import RandomPolicy

__all__ = ["Fighter"]


class Fighter(RealTimeGame):
    name = "fighter"
    version = 2
    spec = Spec(
        controls=(
            Choice("horizontal", moves.HORIZONTALS),
            Choice("vertical", moves.VERTICALS),
            Choice("button", moves.BUTTONS),
        ),
        observations=observations.OBSERVATIONS,
        senses=SENSES,
        afters=(Choice("action", moves.ACTIONS),),
        seats=(0, 1),
    )
    length = rules.MOST_ROUNDS * (rules.OPENING_STEPS + rules.ROUND_STEPS + rules.CLOSING_STEPS)
    tick_seconds = 1 / rules.STEPS_A_SECOND
    score_name = "points of net damage"
    idle: Values | None = {"horizontal": "none", "vertical": "none", "button": "none"}  # noqa: RUF012
    event_kinds = rules.EVENT_KINDS
    controller = CONTROLLER
    layout = rules.MATCH

    def begin(self, state: Records, setups: Sequence[Values]) -> None:
        state["fighters"]["keys"]["since"] = LONG_AGO
        rules.begin_all(state)

    def advance(self, state: Records, inputs: Records) -> None:
        rules.step_all(state, inputs)

    def look(self, state: Records, seen: Records) -> None:
        observations.observe_all(state, seen)

    def afters(self, state: Records) -> Floats:
        """The action that the step's keys began, if any."""
        begun = state["fighters"]["begun"][..., None]
        return np.where(begun == rules.NOTHING, np.nan, begun).astype(np.float32)

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        return bots.stock(self.spec) | {"random": Player("random", RandomPolicy(self.spec))}

    def population(self) -> Policy:
        return SimulatedFighters(self)
