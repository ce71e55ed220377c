"""Noughts and crosses: the smallest game with turns, masks and an early end."""

import numpy as np

from playalike.core.agent import Player
from playalike.core.game import EVENT, NO_CAUSE, Game, Outcome
from playalike.core.spec import Choice, Spec
from playalike.games.chance import ChanceAgents, Uniform
from playalike.shapes import Label, Picture

SQUARES = ("a1", "b1", "c1", "a2", "b2", "c2", "a3", "b3", "c3")
LINES = np.array([[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]])
EMPTY = NOBODY = -1
FREE, MINE, THEIRS = range(3)
WIN, DRAW, LOSS = range(3)
MARKED, WON = range(2)
SEATS = np.arange(2)
MATCH = np.dtype([("board", "i1", 9), ("turn", "i1")])


class TicTacToe(Game):
    """The seed says who starts. A player who gives no free square gets the first one."""

    name = "tictactoe"
    version = 1
    spec = Spec(
        controls=(Choice("square", SQUARES),),
        observations=tuple(Choice(square, ("free", "mine", "theirs")) for square in SQUARES),
        afters=(Choice("result", ("win", "draw", "loss")),),
        seats=(0, 1),
    )
    length = 9
    event_kinds = ("marked", "won")

    def start(self, setups, seeds):
        state = np.zeros(len(seeds), MATCH)
        state["board"], state["turn"] = EMPTY, seeds % 2
        return state

    def to_move(self, state):
        return state["turn"][:, None] == SEATS

    def observe(self, state):
        boards = state["board"][:, None]
        return np.select([boards == EMPTY, boards == SEATS[:, None]], [FREE, MINE], THEIRS).astype(np.float32)

    def legal(self, state):
        return self.observe(state) == FREE

    def step(self, state, actions):
        rewards = np.zeros((len(state), 2), np.float32)
        results = np.full((len(state), 2, 1), np.nan, np.float32)
        events = []
        for index, seat in zip(*np.nonzero(self.to_move(state)), strict=True):
            board, square = state["board"][index], actions[index, seat, 0]
            free = np.flatnonzero(board == EMPTY)
            board[int(square) if square in free else free[0]] = seat
            mark = len(SQUARES) - len(free)
            events.append((index, mark, MARKED, seat, NO_CAUSE))
            won = (board[LINES] == seat).all(axis=1).any()
            if won:
                rewards[index] = np.where(seat == SEATS, 1, -1)
                results[index, :, 0] = np.where(seat == SEATS, WIN, LOSS)
                events.append((index, mark + 1, WON, seat, mark))
            elif len(free) == 1:
                results[index] = DRAW
            state["turn"][index] = NOBODY if won or len(free) == 1 else 1 - seat
        return Outcome(rewards, results, np.array(events, EVENT))

    def picture(self, match):
        marks = [(square, "XO"[seat]) for square, seat in enumerate(match["board"]) if seat != EMPTY]
        return Picture(
            3, 3, tuple(Label(at % 3 + 0.5, at // 3 + 0.5, mark, 0.8, "black") for at, mark in marks)
        )

    def bots(self):
        return {"random": Player("random", Uniform(self.spec)), "tidy": Player("tidy", Tidy(self.spec))}


class Tidy(Uniform):
    """Nearly always takes the first free square."""

    def agents(self, seats, seed=0):
        return TidyAgents(self.spec, seed)


class TidyAgents(ChanceAgents):
    def weights(self, which, observations):
        return (observations == FREE) * 0.05 ** np.arange(len(SQUARES))
