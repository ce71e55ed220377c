"""The bot's second layer: it plans the turn, a unit's part at a time, within the turn's iterations."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.blackboard import Blackboard
from playalike.bots.search import Model, Settings, search
from playalike.core.arrays import Bools, Floats, Ints
from playalike.games.tactics.bot import model
from playalike.games.tactics.bot.appraisal import appraise
from playalike.games.tactics.bot.atlas import Atlas
from playalike.games.tactics.bot.drill import drill
from playalike.games.tactics.bot.posts import MOST_BREADTH, SURVEY
from playalike.games.tactics.bot.survey import MOST_MOVES, draw_up

Leaning: TypeAlias = Callable[[Ints], Floats] | None
MODEL = Model(model.STINT, model.list_moves, model.play, model.score, SURVEY, is_alone=True)
SMALL_SHARE = 1 / 25
"""Of a turn's iterations: for a look ahead at a later unit, and for planning a unit again."""
FEWEST_ITERATIONS, THOROUGH = 100, 5_000
"""With fewer than `THOROUGH` a turn, it keeps to a few posts, and does not look ahead."""
ANY_ORDER = -1
TETHER = 1.5
"""Keeps every unit within a turn's walk of the middle control point, on a map that has one.

The search sees one turn ahead, so it would otherwise hang back in cover while the enemy takes two points.
It must then break the domination every turn, with one unit at a time, and loses each to the whole squad.
"""


class Planner:
    """With no iterations, it follows the rules of thumb in `drill.py` instead of searching."""

    def __init__(
        self, blackboard: Blackboard, atlas: Atlas, iterations: int, settings: Settings, seed: int
    ) -> None:
        self._facts, self._duties, self._atlas = blackboard.facts, blackboard.duties, atlas
        self._iterations, self._settings, self._random = iterations, settings, np.random.default_rng(seed)
        self.survey: Any = np.zeros(1, SURVEY)[0]
        """The model that the latest plan is about."""
        self.survey["breadth"] = 2 if 0 < iterations < THOROUGH else MOST_BREADTH
        self.survey["tether"] = TETHER if iterations else 0.0
        self.begin_turn()

    def begin_turn(self) -> None:
        self.searched = 0
        """The iterations of this turn so far."""
        self._budget, self._begun = self._iterations, set[int]()

    def plan(self, number: int, ready: list[int], mask: Bools, prior: Leaning) -> list[int]:
        """The sequence of the model's moves for one of the ready units."""
        appraise(self._facts, self._atlas)
        allowed = int(mask @ (1 << np.arange(len(mask))))
        if not self._iterations:
            line = np.zeros(MOST_MOVES, np.int64)
            return list(line[: drill(self.survey, self._begin(number, allowed), line)].tolist())
        if number in self._begun:
            return self._search(self._begin(number, allowed), self._iterations * SMALL_SHARE, prior)
        self._begun.add(number)
        before = self.searched
        if self._iterations >= THOROUGH:
            self._look_ahead(number, ready)
        share = (self._budget - self.searched + before) / len(ready)
        found = self._search(self._begin(number, allowed), share, prior)
        self._budget -= self.searched - before
        return found

    def _look_ahead(self, number: int, ready: list[int]) -> None:
        """Roughly plans the units that move later, so that this one can count on their damage."""
        intents = self._facts["intents"]
        intents[:] = np.nan
        for later in sorted(ready, key=self._duties["score"].__getitem__, reverse=True):
            if later != number and self._facts["firepower"][[number, later]].any(axis=1).all():
                stint = self._begin(later, ANY_ORDER)
                for move in self._search(stint, self._iterations * SMALL_SHARE):
                    model.apply(self.survey, stint, move)
                intents[later] = stint["harm"]

    def _begin(self, number: int, allowed: int) -> model.Stint:
        draw_up(self.survey, self._facts, self._atlas, self._duties, number)
        stint = np.zeros(1, model.STINT)[0]
        model.begin(stint, self._facts["board"]["units"][number])
        stint["allowed"] = allowed
        return stint

    def _search(self, stint: model.Stint, iterations: float, prior: Leaning = None) -> list[int]:
        allowed, seed = max(round(iterations), FEWEST_ITERATIONS), int(self._random.integers(2**63))
        found = search(MODEL, stint, allowed, self._settings, world=self.survey, prior=prior, seed=seed)
        self.searched += found.iterations
        return found.line
