"""What the models read: each seat's last maps and totals, recovered by replay, and summaries of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.errors import InputError
from playalike.core.game import Game, Outcome
from playalike.judge.maps.seats import ReplayedBatch

Shades: TypeAlias = NDArray[np.uint8]
DARKEST = 255
LONGEST_SIDE = 16
"""In cells. A larger map is shrunk."""
ROUNDING = 1e-4

STATES = 250

SUMMARIES = 20


class GameViews:
    """Reads a game's layers and totals, checking their shapes and values."""

    def __init__(self, game: Game, state: Records) -> None:
        self._game = game
        layers, totals = game.layers(state), game.totals(state)
        for method, given, names in (
            ("layer", layers, game.layer_names),
            ("total", totals, game.total_names),
        ):
            if (given is None) == bool(names):
                raise InputError(
                    f"{game.name} has only one of {method}s() and {method}_names. Give it both, or neither."
                )
        self.has_maps, self.has_totals = layers is not None, totals is not None
        self.total_names = game.total_names or (game.score_name, *game.event_kinds)
        self._size = np.shape(layers)[3:] if layers is not None else ()

    def maps(self, state: Records) -> Shades:
        """[matches, seats, rows, columns, layers]"""
        game = self._game
        layers = np.asarray(game.layers(state), np.float32)
        start = len(state), len(game.spec.seats), len(game.layer_names)
        if layers.ndim != 5 or layers.shape != (*start, *self._size) or not layers.size:
            raise InputError(
                f"{game.name}.layers() gave the shape {layers.shape}. It must be [matches, seats, layers, "
                f"rows, columns], here beginning {start}, with the same rows and columns in every state."
            )
        if not -ROUNDING <= layers.min() <= layers.max() <= 1 + ROUNDING:
            place = tuple(np.argwhere(~(np.abs(layers - 0.5) <= 0.5 + ROUNDING))[0])
            raise InputError(
                f'{game.name}.layers() gave {layers[place]:g} in the layer "{game.layer_names[place[2]]}". '
                "Scale every layer to lie from 0 to 1."
            )
        return np.moveaxis(_max_pool((layers * DARKEST + 0.5).astype(np.uint8)), 2, -1)

    def totals(self, state: Records, outcome: Outcome, before: Floats) -> Floats:
        """[matches, seats, totals] after a step. Without the game's own: each seat's rewards and events."""
        game = self._game
        if not self.has_totals:
            totals, events = before.copy(), outcome.events[outcome.events["seat"] >= 0]
            totals[..., 0] += np.nan_to_num(outcome.rewards)
            if game.event_kinds:
                np.add.at(totals, (events["match"], events["seat"], 1 + events["kind"]), 1)
            return totals
        totals = np.array(game.totals(state), np.float32)
        if totals.shape != before.shape:
            raise InputError(
                f"{game.name}.totals() gave the shape {totals.shape}. It must be [matches, seats, totals], "
                f"here {before.shape}, with a total for each of total_names."
            )
        if not np.isfinite(totals).all():
            place = tuple(np.argwhere(~np.isfinite(totals))[0])
            raise InputError(
                f'{game.name}.totals() gave {totals[place]:g} for "{game.total_names[place[2]]}". '
                "Every total must be a finite number: give 0 for a share of nothing."
            )
        return totals


def _max_pool(shades: Shades) -> Shades:
    """Max-pools large maps, since a mean would fade out a lone unit."""
    block = -(-max(shades.shape[-2:]) // LONGEST_SIDE)
    for axis in (-2, -1) if block > 1 else ():
        shades = np.maximum.reduceat(shades, np.arange(0, shades.shape[axis], block), axis=axis)
    return shades


@dataclass(frozen=True)
class SeatSequences:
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
    """[seats]: the number of decisions. Only the last `STATES` are kept."""
    summaries: Floats
    """[seats, summaries], of all those decisions."""

    @classmethod
    def of(cls, game: Game, views: GameViews, seats: pl.DataFrame, batches: Sequence[ReplayedBatch]) -> Self:
        decisions = count_decisions(seats, batches)
        lengths = np.minimum(decisions, STATES)
        starts, count = np.cumsum(lengths) - lengths, int(lengths.sum())
        shape = views.maps(batches[0].script.start()[:1]).shape[2:] if views.has_maps else None
        maps = None if shape is None else np.zeros((count, *shape), np.uint8)
        numbers, summaries = np.zeros((count, len(views.total_names)), np.float32), {}
        for number, batch in enumerate(batches):
            if len(own := np.flatnonzero(seats["batch"].to_numpy() == number)):
                first_rows = (starts + lengths - decisions)[own]
                wholes = _replay_batch(game, views, batch, seats[own], first_rows, starts[own], maps)
                for seat, whole in zip(own, wholes, strict=True):
                    numbers[starts[seat] : starts[seat] + lengths[seat]] = whole[-STATES:]
                    summaries[seat] = summarise_match(whole)
        return cls(
            maps, numbers, starts, lengths, decisions, np.array([summaries[s] for s in sorted(summaries)])
        )

    def rows(self, seats: Ints, offsets: Ints, length: int) -> tuple[Ints, Bools]:
        """[1 + length, seats]: the rows of a crop and of the state before it; and which are not padding."""
        places = offsets + np.arange(-1, length)[:, None]
        return self.starts[seats] + places.clip(0, self.lengths[seats] - 1), places[1:] < self.lengths[seats]


def count_decisions(seats: pl.DataFrame, batches: Sequence[ReplayedBatch]) -> Ints:
    rows = seats.select("batch", "steps", "place", "seat").iter_rows()
    return np.array(
        [batches[batch].moving[:steps, place, seat].sum() for batch, steps, place, seat in rows], int
    )


def _replay_batch(
    game: Game,
    views: GameViews,
    batch: ReplayedBatch,
    seats: pl.DataFrame,
    rows: Ints,
    starts: Ints,
    maps: Shades | None,
) -> list[Floats]:
    """Returns each seat's totals and fills in `maps`. Its maps count from `rows`, kept from `starts`."""
    places, sitting, steps = (seats[column].to_numpy() for column in ("place", "seat", "steps"))
    moving = batch.moving[: steps.max(), places, sitting] & (np.arange(steps.max())[:, None] < steps)
    state, rows = batch.script.start(), rows.copy()
    totals = np.zeros((len(state), len(game.spec.seats), len(views.total_names)), np.float32)
    history = np.empty((*moving.shape, totals.shape[2]), np.float32)
    for step, moved in enumerate(moving):
        totals = views.totals(state, game.step(state, batch.script.actions(step)), totals)
        history[step] = totals[places, sitting]
        if maps is not None and (wanted := moved & (rows >= starts)).any():
            matches, each = np.unique(places[wanted], return_inverse=True)
            maps[rows[wanted]] = views.maps(state[matches])[each, sitting[wanted]]
        rows += moved
    return [history[moving[:, seat], seat] for seat in range(len(seats))]


def _changes(numbers: Floats) -> Floats:
    return np.diff(numbers, axis=0, prepend=numbers[:1])


def _longest_still(numbers: Floats) -> Floats:
    states = np.arange(len(numbers))[:, None]
    waits: Floats = (states - np.maximum.accumulate(states * (_changes(numbers) != 0))).max(axis=0)
    return waits


_MEASURES: dict[str, Callable[[Floats], Floats]] = {
    "at the end": lambda numbers: numbers[-1],
    "how often it changes": lambda numbers: (_changes(numbers) != 0).mean(axis=0),
    "longest unchanged": _longest_still,
    "half-way": lambda numbers: numbers[len(numbers) // 2],
    "largest change": lambda numbers: np.abs(_changes(numbers)).max(axis=0),
}
"""Each is taken of every number in turn, until there are enough. Ten numbers need only the first two."""


def summary_names(total_names: Sequence[str]) -> list[str]:
    return [f"{name}: {measure}" for measure in _MEASURES for name in total_names][:SUMMARIES]


def summarise_match(numbers: Floats) -> Floats:
    """The summaries of one seat's running totals, which are [states, totals]."""
    return np.concatenate([measure(numbers) for measure in _MEASURES.values()], dtype=np.float32)[:SUMMARIES]
