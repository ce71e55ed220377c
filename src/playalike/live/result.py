"""How a match ended, in the words that a person is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import WIN, Game, Outcome


class Scoreboard:
    """One match's scores so far, and the seats that have had a `win` event."""

    def __init__(self, seats: int) -> None:
        self._scores, self._winners = np.zeros(seats), set[int]()

    def add(self, game: Game, outcome: Outcome) -> None:
        self._scores += outcome.rewards[0]
        self._winners |= {int(e["seat"]) for e in outcome.events if game.event_kinds[e["kind"]] == WIN}

    def result(
        self, game: Game, state: Records, names: Sequence[str], seat: int, is_over: bool
    ) -> dict[str, Any]:
        scores = self._scores
        # A game that names its winners has none in a match that it played out and left drawn.
        is_drawn = scores.min() == scores.max() or (WIN in game.event_kinds and not game.to_move(state).any())
        winners = self._winners or (
            set() if is_drawn else set(np.flatnonzero(scores == scores.max()).tolist())
        )
        if not is_over:
            headline = "Match stopped"
        elif len(winners) == 1:
            headline = "You win" if seat in winners else f"{names[min(winners)]} wins"
        elif game.is_cooperative or len(scores) == 1:
            headline = f"{scores[0]:g} {game.score_name}"
        else:
            headline = "A draw"
        return {"headline": headline, "scores": list(zip(names, scores.round(1).tolist(), strict=True))}
