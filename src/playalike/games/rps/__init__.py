"""Repeated rock-paper-scissors, scored as in Brockbank and Vul's experiments."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import Game, Outcome
from playalike.core.shapes import Box, Disc, Label, Picture, Shape
from playalike.core.spec import Choice, Spec, Values
from playalike.games.chance import Uniform
from playalike.games.rps.bots import STRATEGIES, Bot
from playalike.games.rps.rules import MOVES, NO_MOVE, OUTCOMES, POINTS, as_moves, outcomes
from playalike.games.rps.tells import TELLS

__all__ = ["RockPaperScissors"]

SEATS = 2
MATCH = np.dtype([("rounds", "i4"), ("moves", "i1", SEATS), ("points", "i4", SEATS)])
PAPER, INK, SEAT_COLOURS = "#f6f4ef", "#2f3136", ("#2f6fde", "#1a9a6c")


class RockPaperScissors(Game):
    name = "rps"
    version = 1
    spec = Spec(controls=(Choice("move", MOVES),), afters=(Choice("outcome", OUTCOMES),), seats=(0, 1))
    length = 300
    timeouts = ("none",)
    tells = TELLS

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = np.zeros(len(setups), MATCH)
        state["moves"] = NO_MOVE
        return state

    def to_move(self, state: Records) -> Bools:
        return np.ones((len(state), SEATS), bool)

    def observe(self, state: Records) -> Floats:
        return np.empty((len(state), SEATS, 0), np.float32)

    def step(self, state: Records, actions: Floats) -> Outcome:
        moves = as_moves(actions[..., 0])
        results = outcomes(moves, moves[:, ::-1])
        state["rounds"] += 1
        state["moves"] = moves
        state["points"] += POINTS[results].astype(np.int32)
        return Outcome(POINTS[results], results[..., None].astype(np.float32))

    def picture(self, match: np.void) -> Picture:
        shapes: list[Shape] = [Box(0, 0, 8, 5, PAPER), Label(4, 0.6, f"Round {match['rounds']}", 0.45, INK)]
        for x, colour, move, points in zip(
            (2, 6), SEAT_COLOURS, match["moves"], match["points"], strict=True
        ):
            shapes += [
                Disc(x, 2.5, 1.3, colour),
                Label(x, 2.5, "" if move == NO_MOVE else MOVES[move], 0.5, PAPER),
                Label(x, 4.4, f"Points: {points}", 0.4, INK),
            ]
        return Picture(8, 5, tuple(shapes))

    def bots(self) -> Mapping[str, Player]:
        studied = {name: Player(name, Bot(self.spec, strategy)) for name, strategy in STRATEGIES.items()}
        return {**studied, "random": Player("random", Uniform(self.spec))}
