"""The platform fighter of Pfau and others' paper on replacing a player who drops out."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player, Policy
from playalike.core.arrays import Bools, Records
from playalike.core.spec import Choice, Spec, Values
from playalike.games.elements import bots, observations, picture, rules
from playalike.games.elements.controller import CONTROLLER
from playalike.games.elements.senses import SENSES
from playalike.games.elements.simulated import SimulatedWizards
from playalike.games.real_time import CLOSING, RealTimeGame
from playalike.shapes import Picture
from playalike.sim.playthrough import RandomPolicy

__all__ = ["Elements"]


class Elements(RealTimeGame):
    name = "elements"
    version = 2
    spec = Spec(
        controls=(Choice("move", rules.MOVES), Choice("action", rules.ACTIONS)),
        observations=observations.OBSERVATIONS,
        senses=SENSES,
        seats=tuple(range(rules.SEATS)),
    )
    length = rules.ROUNDS * (rules.OPENING_STEPS + rules.STORM_FROM + rules.FULL + rules.CLOSING_STEPS)
    tick_seconds = 1 / rules.STEPS_A_SECOND
    score_name = "rounds"
    idle: Values | None = {"move": "none", "action": "none"}  # noqa: RUF012
    event_kinds = rules.EVENT_KINDS
    controller = CONTROLLER
    clone_settings = {"dpbm": {"inputs": observations.DPBM_INPUTS, "timed": "action=none"}}  # noqa: RUF012
    layout = rules.MATCH

    def begin(self, state: Records, setups: Sequence[Values]) -> None:
        rules.begin_all(state)

    def to_move(self, state: Records) -> Bools:
        """A wizard who is out has nothing to decide until the round is over."""
        in_play: Bools = state["wizards"]["standing"] | (state["phase"] == CLOSING)[:, None]
        return super().to_move(state) & in_play

    def advance(self, state: Records, inputs: Records) -> None:
        rules.step_all(state, inputs)

    def look(self, state: Records, seen: Records) -> None:
        observations.observe_all(state, seen)

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        return {
            "heuristic": Player("heuristic", bots.heuristic(self.spec)),
            "random": Player("random", RandomPolicy(self.spec)),
        }

    def population(self) -> Policy:
        return SimulatedWizards(self)

    def scripts(self) -> Mapping[str, Policy]:
        return {"scripted-movement": bots.movement(self.spec)}
