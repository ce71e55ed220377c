"""A match's inputs from start to end, as a lane for each control of the busiest seats."""

from collections import Counter
from typing import Any

import numpy as np

from playalike.core.arrays import runs
from playalike.core.spec import Choice
from playalike.web.viewer.reel import Reel

MOST_LANES, MOST_SEATS, SHADES, SLICES = 24, 8, 8, 4000


def lanes(reel: Reel) -> list[dict[str, Any]]:
    """Each has runs of [first moment, moments, level]. The commonest value is left blank, as is silence."""
    plays, found = reel.plays, []
    moments = np.searchsorted(reel.steps, plays.table["step"].to_numpy())
    actions, seats = plays.array("act"), plays.table["seat"].to_numpy()
    # A long match has more steps than a screen has pixels.
    stride = -(-len(reel.steps) // SLICES)
    busiest = sorted(seat for seat, _ in Counter(seats.tolist()).most_common(MOST_SEATS))
    controls = list(zip(plays.spec.controls, actions.T, strict=True))[: MOST_LANES // len(busiest)]
    for seat in busiest:
        own = seats == seat
        for control, codes in controls:
            levels = np.full(len(reel.steps), -1)
            if not isinstance(control, Choice):
                edges = np.nanquantile(np.append(codes, 0), np.arange(1, SHADES) / SHADES)
                codes = np.where(np.isnan(codes), np.nan, np.searchsorted(edges, codes))
            levels[moments[own]] = np.nan_to_num(codes[own], nan=-1)
            values, counts = np.unique(levels[moments[own]], return_counts=True)
            if counts.max() > own.sum() / 2:
                levels[levels == values[counts.argmax()]] = -1
            levels = np.maximum.reduceat(levels, np.arange(0, len(levels), stride))
            bounds = runs(levels)
            spans = np.column_stack([bounds[:-1] * stride, np.diff(bounds) * stride, levels[bounds[:-1]]])
            caption = f"{reel.caption(seat)} · {control.name}"
            found.append({"caption": caption, "runs": spans[spans[:, 2] >= 0].tolist()})
    return found
