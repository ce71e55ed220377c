"""A co-operative cooking game, with the rules under which the 2019 Overcooked trials were played."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game, Outcome
from playalike.core.schema.tell import Tell
from playalike.core.spec import Choice, Spec, Values
from playalike.games.chance import Uniform
from playalike.games.kitchen import layers, observations, picture, rules
from playalike.games.kitchen.bots import ScriptedCook
from playalike.games.kitchen.controller import CONTROLLER
from playalike.games.kitchen.layouts import LAYOUTS, MOVES, STARTS, UP
from playalike.games.kitchen.rules import SEATS
from playalike.games.kitchen.senses import SENSES
from playalike.games.kitchen.tells import TELLS
from playalike.shapes import Picture
from playalike.sim.ledger import events_since

__all__ = ["Kitchen"]


class Kitchen(Game):
    name = "kitchen"
    version = 1
    spec = Spec(
        controls=(Choice("move", MOVES),),
        observations=observations.OBSERVATIONS,
        senses=SENSES,
        setups=(Choice("layout", LAYOUTS),),
        seats=(0, 1),
    )
    length = 1200
    tick_seconds = rules.TICK_SECONDS
    score_name = "soups"
    idle: Values | None = {"move": "stay"}  # noqa: RUF012
    event_kinds = rules.EVENT_KINDS
    is_cooperative = True
    tells: tuple[Tell, ...] = TELLS
    controller = CONTROLLER
    layer_names: tuple[str, ...] = layers.LAYER_NAMES
    total_names: tuple[str, ...] = layers.TOTAL_NAMES

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = np.zeros(len(setups), rules.MATCH)
        state["layout"] = [LAYOUTS.index(str(setup["layout"])) for setup in setups]
        state["cooks"]["cell"] = STARTS[state["layout"]]
        state["cooks"]["facing"] = UP
        return state

    def to_move(self, state: Records) -> Bools:
        return np.ones((len(state), SEATS), bool)

    def observe(self, state: Records) -> Floats:
        return observations.observe(state)

    def layers(self, state: Records) -> Floats | None:
        return layers.layers(state)

    def totals(self, state: Records) -> Floats | None:
        return layers.totals(state)

    def step(self, state: Records, actions: Floats) -> Outcome:
        soups, events = state["soups"].copy(), state["ledger"]["count"].copy()
        rules.step_all(state, np.ascontiguousarray(actions, np.float32))
        rewards = np.repeat((state["soups"] - soups).astype(np.float32)[:, None], SEATS, axis=1)
        afters = np.empty((len(state), SEATS, 0), np.float32)
        return Outcome(rewards, afters, events_since(state["ledger"], events))

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        return {
            "cook": Player("cook", ScriptedCook(self.spec)),
            "random": Player("random", Uniform(self.spec)),
        }
