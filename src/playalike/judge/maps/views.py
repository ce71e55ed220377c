"""A game's layers and totals, checked as they are read, and made small."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from playalike.core.arrays import Floats, Records
from playalike.core.errors import InputError
from playalike.core.game import Game, Outcome

Shades: TypeAlias = NDArray[np.uint8]
DARKEST = 255
LONGEST_SIDE = 16
"""In cells. A larger map is shrunk."""
ROUNDING = 1e-4


class Views:
    """What one game shows the detector."""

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
        return np.moveaxis(_shrunk((layers * DARKEST + 0.5).astype(np.uint8)), 2, -1)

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


def _shrunk(shades: Shades) -> Shades:
    """Each block of cells becomes its darkest, since a mean would fade a lone unit away."""
    block = -(-max(shades.shape[-2:]) // LONGEST_SIDE)
    for axis in (-2, -1) if block > 1 else ():
        shades = np.maximum.reduceat(shades, np.arange(0, shades.shape[axis], block), axis=axis)
    return shades
