"""One match with a person in it, a step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game
from playalike.core.spec import Spec, Values
from playalike.live.result import Scoreboard
from playalike.sim.match import Lineup, Match, complete_match, label_decisions
from playalike.sim.recording import DecisionBuffer, Turn


@dataclass(frozen=True, eq=False)
class Absent(Policy):
    """Gives no input. It holds a person's seat in the line-up, and stands still for a tutorial."""

    spec: Spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _AbsentAgents(len(self.spec.controls))


@dataclass
class _AbsentAgents(Agents):
    controls: int

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return np.full((len(which), self.controls), np.nan, np.float32)


class Hosted:
    def __init__(self, game: Game, match: Match, seat: int) -> None:
        self.game, self.match, self.seat = game, complete_match(game, match), seat
        self.length = match.length or game.length
        self.state = game.start([self.match.setup], np.array([match.seed]))
        self._lineup = Lineup(game, [self.match], np.random.default_rng(match.seed))
        self._rows = DecisionBuffer(game.spec, 1, self.length * len(game.spec.seats), game.event_kinds)
        self._tally = Scoreboard(len(game.spec.seats))
        self.turn, self.unsaved = self._turn(0), 0

    @property
    def names(self) -> list[str]:
        return [player.name for player in self.match.players]

    @property
    def is_over(self) -> bool:
        return not self.turn.moving.any()

    @property
    def awaits_person(self) -> bool:
        return bool(self.turn.moving[0, self.seat])

    @property
    def mask(self) -> Bools | None:
        return None if self.turn.masks is None else self.turn.masks[0, self.seat]

    def step(self, action: Values | None) -> Records:
        """Gives the step's events."""
        turn, actions = self.turn, self._lineup.decide(self.turn)
        if action is not None and self.awaits_person:
            actions[0, self.seat] = self.game.spec.encode("act", action)
        outcome = self.game.step(self.state, actions)
        self._lineup.tell(turn, actions, outcome)
        self._rows.add(turn, actions, outcome)
        self._tally.add(self.game, outcome)
        self.turn, self.unsaved = self._turn(turn.step + 1), self.unsaved + 1
        return outcome.events

    def news(self) -> pl.DataFrame:
        """The rows that are new or have changed since this was last asked."""
        self.unsaved = 0
        return label_decisions(self._rows.news(), [self.match])

    def result(self) -> dict[str, Any]:
        return self._tally.result(self.game, self.state, self.names, self.seat, self.is_over)

    def _turn(self, step: int) -> Turn:
        return Turn.of(self.game, self.state, step, self.game.to_move(self.state) & (step < self.length))
