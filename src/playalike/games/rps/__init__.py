"""Repeated rock-paper-scissors, scored as in Brockbank and Vul's experiments."""

from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.controller import Binding, Controller, Lesson
from playalike.core.game import Game, Outcome
from playalike.core.spec import Choice, Spec, Values
from playalike.games.chance import Uniform
from playalike.games.rps import picture
from playalike.games.rps.bots import STRATEGIES, Bot
from playalike.games.rps.rules import MOVES, NO_MOVE, OUTCOMES, POINTS, as_moves, outcomes
from playalike.games.rps.tells import TELLS
from playalike.shapes import Picture

__all__ = ["RockPaperScissors"]

SEATS = 2
MATCH = np.dtype([("rounds", "i4"), ("moves", "i1", SEATS), ("points", "i4", SEATS)])
CONTROLLER = Controller(
    goal="A win is worth 3 points, a tie none, and a loss costs 1. Look for your opponent's habits.",
    bindings=tuple(
        Binding(move.capitalize(), "move", move, (f"Digit{number}", f"Key{move[0].upper()}"), pad)
        for number, move, pad in zip((1, 2, 3), MOVES, "XAB", strict=True)
    ),
    lessons=(
        Lesson(
            "Paper wraps rock, scissors cut paper, and rock blunts scissors.", ("Rock", "Paper", "Scissors")
        ),
    ),
    overlay=picture.draw_rounds,
)


class RockPaperScissors(Game):
    name = "rps"
    version = 1
    spec = Spec(controls=(Choice("move", MOVES),), afters=(Choice("outcome", OUTCOMES),), seats=(0, 1))
    length = 300
    timeouts = ("none",)
    tells = TELLS
    controller = CONTROLLER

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
        return picture.draw(match)

    def bots(self) -> Mapping[str, Player]:
        studied = {name: Player(name, Bot(self.spec, strategy)) for name, strategy in STRATEGIES.items()}
        return {**studied, "random": Player("random", Uniform(self.spec))}
