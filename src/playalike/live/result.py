"""How a match ended, in the words that a person is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.game import WIN, Game


def result(
    game: Game,
    state: Records,
    names: Sequence[str],
    seat: int,
    scores: Floats,
    winners: set[int],
    is_over: bool,
) -> dict[str, Any]:
    """`winners` are the seats that had a `win` event."""
    # A game that names its winners has none in a match that it played out and left drawn.
    is_drawn = scores.min() == scores.max() or (WIN in game.event_kinds and not game.to_move(state).any())
    winners = winners or (set() if is_drawn else set(np.flatnonzero(scores == scores.max()).tolist()))
    if not is_over:
        headline = "Match stopped"
    elif len(winners) == 1:
        headline = "You win" if seat in winners else f"{names[min(winners)]} wins"
    elif game.is_cooperative or len(scores) == 1:
        headline = f"{scores[0]:g} {game.score_name}"
    else:
        headline = "A draw"
    return {"headline": headline, "scores": list(zip(names, scores.round(1).tolist(), strict=True))}
