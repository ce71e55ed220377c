"""Each seat's last states, recovered by replaying its match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import Game
from playalike.judge.maps.seats import ReplayedBatch
from playalike.judge.maps.summaries import summarised
from playalike.judge.maps.views import Shades, Views

STATES = 250


@dataclass(frozen=True)
class Tapes:
    """A seat's state is the match just after one of its decisions. The seats' states lie end to end.

    No input is here, so nothing shows whether one was recorded, or how.
    """

    maps: Shades | None
    """[states, rows, columns, layers]"""
    numbers: Floats
    """[states, totals]"""
    starts: Ints
    lengths: Ints
    decisions: Ints
    """[seats]: how many there were, of which the tape has the last."""
    summaries: Floats
    """[seats, summaries], of all those decisions."""

    @classmethod
    def of(cls, game: Game, views: Views, seats: pl.DataFrame, reels: Sequence[ReplayedBatch]) -> Self:
        decisions = decisions_read(seats, reels)
        lengths = np.minimum(decisions, STATES)
        starts, count = np.cumsum(lengths) - lengths, int(lengths.sum())
        shape = views.maps(reels[0].script.start()[:1]).shape[2:] if views.has_maps else None
        maps = None if shape is None else np.zeros((count, *shape), np.uint8)
        numbers, summaries = np.zeros((count, len(views.total_names)), np.float32), {}
        for number, reel in enumerate(reels):
            if len(own := np.flatnonzero(seats["reel"].to_numpy() == number)):
                first_rows = (starts + lengths - decisions)[own]
                wholes = _replayed(game, views, reel, seats[own], first_rows, starts[own], maps)
                for seat, whole in zip(own, wholes, strict=True):
                    numbers[starts[seat] : starts[seat] + lengths[seat]] = whole[-STATES:]
                    summaries[seat] = summarised(whole)
        return cls(
            maps, numbers, starts, lengths, decisions, np.array([summaries[s] for s in sorted(summaries)])
        )

    def rows(self, seats: Ints, offsets: Ints, length: int) -> tuple[Ints, Bools]:
        """[1 + length, seats]: a stretch of each tape after the state before it; and what is not padding."""
        places = offsets + np.arange(-1, length)[:, None]
        return self.starts[seats] + places.clip(0, self.lengths[seats] - 1), places[1:] < self.lengths[seats]


def decisions_read(seats: pl.DataFrame, reels: Sequence[ReplayedBatch]) -> Ints:
    rows = seats.select("reel", "steps", "place", "seat").iter_rows()
    return np.array([reels[reel].moving[:steps, place, seat].sum() for reel, steps, place, seat in rows], int)


def _replayed(
    game: Game,
    views: Views,
    reel: ReplayedBatch,
    seats: pl.DataFrame,
    rows: Ints,
    starts: Ints,
    maps: Shades | None,
) -> list[Floats]:
    """Each seat's numbers throughout. Its maps count on from its `rows`, and are kept from its `starts`."""
    places, sitting, steps = (seats[column].to_numpy() for column in ("place", "seat", "steps"))
    moving = reel.moving[: steps.max(), places, sitting] & (np.arange(steps.max())[:, None] < steps)
    state, rows = reel.script.start(), rows.copy()
    totals = np.zeros((len(state), len(game.spec.seats), len(views.total_names)), np.float32)
    history = np.empty((*moving.shape, totals.shape[2]), np.float32)
    for step, moved in enumerate(moving):
        totals = views.totals(state, game.step(state, reel.script.actions(step)), totals)
        history[step] = totals[places, sitting]
        if maps is not None and (wanted := moved & (rows >= starts)).any():
            matches, each = np.unique(places[wanted], return_inverse=True)
            maps[rows[wanted]] = views.maps(state[matches])[each, sitting[wanted]]
        rows += moved
    return [history[moving[:, seat], seat] for seat in range(len(seats))]
