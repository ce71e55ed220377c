"""A squad game like that of Świechowski and Ślęzak's paper on human-like agents and their detection."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player, Policy
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game, Outcome
from playalike.core.spec import Choice, Number, Spec, Values
from playalike.games.tactics import layers, observations, picture, rules
from playalike.games.tactics.bot import stock_bots
from playalike.games.tactics.controller import CONTROLLER
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, MAPS
from playalike.games.tactics.senses import SENSES
from playalike.games.tactics.simulated import SimulatedCommanders
from playalike.games.tactics.state import DECISIONS, EVENT_KINDS, ORDERS, SEATS, TURNS, UNDECIDED, openings
from playalike.games.tactics.tells import TELLS
from playalike.shapes import Picture
from playalike.sim.ledger import events_since
from playalike.sim.playthrough import RandomPolicy

__all__ = ["Tactics"]


class Tactics(Game):
    name = "tactics"
    version = 1
    spec = Spec(
        controls=(
            Choice("order", ORDERS),
            Number("x", -HALF_LENGTH, HALF_LENGTH),
            Number("y", -HALF_WIDTH, HALF_WIDTH),
        ),
        observations=observations.OBSERVATIONS,
        setups=(Choice("map", MAPS),),
        seats=(0, 1),
        hides_actions=True,
        senses=SENSES,
    )
    length = SEATS * TURNS * DECISIONS
    idle: Values | None = {"order": "wait", "x": 0.0, "y": 0.0}  # noqa: RUF012
    event_kinds = EVENT_KINDS
    tells = TELLS
    controller = CONTROLLER
    layer_names = layers.LAYER_NAMES
    total_names = layers.TOTAL_NAMES

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = openings()[[MAPS.index(str(setup["map"])) for setup in setups]]
        state["board"]["dice"]["state"] = seeds
        rules.begin_all(state)
        return state

    def to_move(self, state: Records) -> Bools:
        boards = state["board"]
        moving: Bools = (boards["seat"][:, None] == range(SEATS)) & (boards["ending"][:, None] == UNDECIDED)
        return moving

    def observe(self, state: Records) -> Floats:
        seen = np.full((len(state), SEATS, len(self.spec.observations)), np.nan, np.float32)
        observations.observe_all(state, observations.as_seen(seen))
        return seen

    def legal(self, state: Records) -> Bools:
        masks = np.empty((len(state), SEATS, len(ORDERS)), bool)
        rules.mask_all(state, masks)
        return masks

    def layers(self, state: Records) -> Floats:
        return layers.layers(state)

    def totals(self, state: Records) -> Floats:
        return layers.totals(state)

    def step(self, state: Records, actions: Floats) -> Outcome:
        logs = state["log"]
        scores, events = logs["scores"].copy(), logs["ledger"]["count"].copy()
        rules.step_all(state, np.ascontiguousarray(actions, np.float32))
        afters = np.empty((len(state), SEATS, 0), np.float32)
        return Outcome(logs["scores"] - scores, afters, events_since(logs["ledger"], events))

    def picture(self, match: np.void) -> Picture:
        return picture.draw(match)

    def picture_for(self, match: np.void, seat: int) -> Picture:
        return picture.draw(match, seat)

    def bots(self) -> Mapping[str, Player]:
        return stock_bots(self.spec) | {"random": Player("random", RandomPolicy(self.spec))}

    def population(self) -> Policy:
        return SimulatedCommanders(self)
