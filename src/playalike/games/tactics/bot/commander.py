"""One seat of the bot: it keeps the blackboard, has a unit at a time planned, and gives the game's orders."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from playalike.bots.blackboard import Blackboard
from playalike.bots.search import Settings
from playalike.bots.utility import assign
from playalike.core.arrays import Bools, Floats, Ints
from playalike.games.tactics.bot import model
from playalike.games.tactics.bot.appraisal import appraise
from playalike.games.tactics.bot.atlas import atlas_of, next_stop, straight_fare
from playalike.games.tactics.bot.facts import FACTS, GOALS, NEVER, TAKE_COVER, notice
from playalike.games.tactics.bot.orders import DUTIES
from playalike.games.tactics.bot.planner import Planner
from playalike.games.tactics.bot.posts import MOST_POSTS
from playalike.games.tactics.geometry import NOTHING, link_at
from playalike.games.tactics.observations import as_seen
from playalike.games.tactics.orders import cost
from playalike.games.tactics.state import (
    END,
    MOVE,
    NEXT,
    OVERWATCH,
    RELOAD,
    SELECT,
    SQUAD,
    SWAP,
    USE,
    WAIT,
    openings,
)

Action: TypeAlias = tuple[int, complex]
Chances: TypeAlias = Callable[[Floats], Floats]
SURPRISE = 6.0
"""How far damage may be from what was expected, and the plan still stand."""
PATIENCE = 4
"""The decisions in a row that may spend no points, before the unit in hand is given up for the turn."""
NEAR = 0.05
NOWHERE = complex(np.nan, np.nan)


class Commander:
    """Checks its plan against each observation, so it copes with an order that was changed or dropped."""

    def __init__(self, area: int, iterations: int, settings: Settings, seed: int) -> None:
        self.blackboard = Blackboard(FACTS, SQUAD, GOALS)
        self._atlas = atlas_of(area)
        self.planner = Planner(self.blackboard, self._atlas, iterations, settings, seed)
        self._survey = self.planner.survey
        self._facts = facts = self.blackboard.facts
        facts["board"], facts["sightings"], facts["looks"] = openings()["board"][area], NEVER, NEVER
        self._board, self._units = facts["board"], facts["board"]["units"]
        self._has_news, self._number, self._line = True, NOTHING, list[int]()
        """`_line` is what is left of the plan for unit `_number`, which has got as far as `_post`."""
        self._post = self._points = self._idle = 0
        self._expected: tuple[int, complex, float] | None = None
        """The unit's points and place, and the health of all, if the last order goes as planned."""

    def look(self, observation: Floats) -> None:
        turn, left = self._facts["turn"], self._facts["decisions_left"]
        self._has_news |= notice(self._facts, self._atlas, as_seen(observation[None])[0])
        if self._facts["turn"] != turn or self._facts["decisions_left"] > left:
            self._number = NOTHING
            self.planner.begin_turn()
        points = int(self._units["points"][:SQUAD].sum())
        self._points, self._idle = points, self._idle + 1 if points == self._points else 0

    def decide(self, observation: Floats, mask: Bools, chances: Chances | None = None) -> Action:
        """`chances` gives a prior's probability of each row of actions."""
        self.look(observation)
        if self._idle >= PATIENCE and self._number != NOTHING:
            self._facts["is_resting"][self._number], self._idle = True, 0
        order, aim = self._order(mask, chances)
        return next((each for each in (order, NEXT, END, WAIT) if mask[each]), int(mask.argmax())), aim

    def _order(self, mask: Bools, chances: Chances | None) -> Action:
        while ready := self._ready():
            if self._has_news:
                self._give_orders(ready)
            if self._number not in ready:
                # Whoever has the most pressing order goes first.
                self._number = max(ready, key=self.blackboard.duties["score"].__getitem__)
                self._line, self._idle = [], 0
            if self._number != self._board["selected"][0]:
                # Noisy observations can make selecting by place fail, so then cycle through the units.
                return SELECT if self._idle < 2 else NEXT, self._units["place"][self._number]
            # A prior gives chances only for the present decision, so with one, plan again each time.
            if chances is not None or not self._plan_stands(mask):
                self._plan(ready, mask, chances)
            if self._line and self._line[0] // MOST_POSTS != END:
                return self._step()
            self._facts["is_resting"][self._number] = True
        return END, 0j

    def _ready(self) -> list[int]:
        is_ready = (self._units["points"][:SQUAD] > 0) & (self._facts["is_resting"] == 0)
        return [number for number in range(SQUAD) if is_ready[number]]

    def _give_orders(self, ready: list[int]) -> None:
        appraise(self._facts, self._atlas)
        duties = self.blackboard.duties
        duties["target"][self._units["health"][:SQUAD] == 0] = NOTHING
        assign(DUTIES, self.blackboard, np.isin(range(SQUAD), ready))
        duties["order"][duties["order"] < 0] = TAKE_COVER
        self._has_news, self._line, self._facts["intents"] = False, [], np.nan

    def _plan(self, ready: list[int], mask: Bools, chances: Chances | None) -> None:
        prior = None if chances is None else lambda moves: chances(self._actions(moves))
        self._post = 0
        self._line = self.planner.plan(self._number, ready, mask, prior)

    def _plan_stands(self, mask: Bools) -> bool:
        if self._expected is None or not self._line or not mask[self._action(self._line[0])[0]]:
            return False
        (points, place, health), unit = self._expected, self._units[self._number]
        is_there = unit["points"] == points and abs(unit["place"] - place) < NEAR
        return bool(is_there and abs(self._health() - health) < SURPRISE)

    def _health(self) -> float:
        units, props = self._units[SQUAD:], self._board["objects"]
        return float(units["health"].sum() + units["shield"].sum() + props["health"].sum())

    def _step(self) -> Action:
        """The next order of the plan. A move of the model's may take several."""
        unit, (kind, about) = self._units[self._number], divmod(self._line[0], MOST_POSTS)
        order, aim = self._action(self._line[0])
        place, health, spent = unit["place"], self._health(), cost(unit, order)
        if order == MOVE:
            place, spent = aim, straight_fare(self._board, place, aim)
        elif order == USE:
            place = self._atlas["places"][self._atlas["exits"][link_at(self._board["area"], place)]]
        elif model.is_strike(order):
            health -= self._survey["posts"][self._post]["strikes"][about]["harm"][SQUAD:].sum()
        self._expected = unit["points"] - spent, place, health
        if kind == MOVE and abs(place - self._survey["posts"][about]["place"]) < NEAR:
            self._line, self._post = self._line[1:], about
        elif kind == order != MOVE:
            self._line = self._line[1:]
        return order, place if np.isnan(aim) else aim

    def _action(self, move: int) -> Action:
        """The order that starts a move, and where to point: `NOWHERE` if that does not matter."""
        survey, unit, (order, about) = self._survey, self._units[self._number], divmod(move, MOST_POSTS)
        if order == MOVE:
            post = survey["posts"][about]
            if straight_fare(self._board, unit["place"], post["place"]) <= survey["fares"][self._post, about]:
                return MOVE, post["place"]
            stop = next_stop(self._atlas, self._board, unit["place"], post["spot"])
            return (USE, NOWHERE) if stop == NOTHING else (MOVE, self._atlas["places"][stop])
        if order == RELOAD:
            return RELOAD if survey["weapons"][about] == unit["weapon"] else SWAP, NOWHERE
        if model.is_strike(order):
            strike = survey["posts"][self._post]["strikes"][about]
            is_in_hand = strike["rounds"] == 0 or survey["weapons"][strike["slot"]] == unit["weapon"]
            return (order, strike["aim"]) if is_in_hand else (SWAP, NOWHERE)
        if order == OVERWATCH:
            threats = survey["posts"][self._post]["threats"] + 1e-3 * self._facts["goal_health"][:SQUAD]
            return OVERWATCH, self._facts["goal_places"][threats.argmax()]
        return order, NOWHERE

    def _actions(self, moves: Ints) -> Floats:
        """The moves as the game's actions, for a prior. Resting a unit while others are ready is `next`."""
        rows = [(order, aim.real, aim.imag) for order, aim in map(self._action, moves.tolist())]
        actions = np.array(rows, np.float32)
        if len(self._ready()) > 1:
            actions[actions[:, 0] == END, 0] = NEXT
        return actions
