"""The field from above, with a squad's cards on either side. A seat is shown only what its units see."""

import numpy as np

from playalike.games.tactics.picture import marks, panels, pieces, scenery
from playalike.games.tactics.picture.view import HEIGHT, WIDTH, SeatView
from playalike.shapes import Picture


def draw(match: np.void, seat: int | None = None) -> Picture:
    """With no seat, as a spectator sees it."""
    view = SeatView(match, seat)
    parts = (
        *scenery.ground(view),
        *scenery.buildings(view),
        *marks.underfoot(view),
        *pieces.objects(view),
        *pieces.units(view),
        *marks.overhead(view),
        *panels.around(view),
    )
    return Picture(WIDTH, HEIGHT, parts)
