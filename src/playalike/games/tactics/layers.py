"""What the detector reads: each seat's map, turned to its own end, and its running numbers.

The detector judges a match from outside, so its maps show the enemy even where the seat could not see them.
"""

from functools import cache

import numpy as np

from playalike.core.arrays import Floats, Records
from playalike.core.jit import compiled, constants
from playalike.games.tactics import maps
from playalike.games.tactics.maps import HALF_LENGTH, HALF_WIDTH, PROPS, SIDES
from playalike.games.tactics.state import HEALTH, SEATS, SQUAD, UNITS

LAYER_NAMES = ("obstacles", "rooftops", "teleporters", "control points", "own units", "enemy units")
OBSTACLES, ROOFTOPS, TELEPORTERS, CONTROL_POINTS, OWN_UNITS, ENEMY_UNITS = constants(len(LAYER_NAMES))
ROWS, COLUMNS = 12, 16
CELL = 2 * HALF_LENGTH / COLUMNS
SAMPLES = 6
"""To a cell's side, in measuring how much of it something covers."""
PROP_SHADE = 0.5

TOTAL_NAMES = (
    *("turn", "damage dealt", "damage taken", "friendly damage", "friendly share"),
    *("grenades", "grenade share", "gadgets", "status changes", "metres walked"),
)


def layers(matches: Records) -> Floats:
    drawn: Floats = np.repeat(_bare_maps()[matches["board"]["area"], None], SEATS, axis=1)
    _draw_pieces(matches, drawn)
    return drawn


def totals(matches: Records) -> Floats:
    tallies = matches["log"]["tallies"]
    turn = np.broadcast_to(matches["board"]["turns"][:, None] // SEATS + 1, tallies.shape)
    caused = np.maximum(tallies["dealt"] + tallies["friendly"], 1)
    columns = (
        *(turn, tallies["dealt"], tallies["taken"], tallies["friendly"], tallies["friendly"] / caused),
        *(tallies["grenades"], tallies["by_grenade"] / caused),
        *(tallies["gadgets"], tallies["statuses"], tallies["walked"]),
    )
    return np.stack(columns, axis=-1, dtype=np.float32)


@cache
def _bare_maps() -> Floats:
    """[maps, layers, rows, columns]: the share of each cell that is covered. Row 0 is at the top."""
    x = (np.arange(COLUMNS * SAMPLES) + 0.5) * CELL / SAMPLES - HALF_LENGTH
    y = HALF_WIDTH - (np.arange(ROWS * SAMPLES)[:, None] + 0.5) * CELL / SAMPLES
    fine = np.zeros((len(maps.MAPS), len(LAYER_NAMES), len(y), len(x)), bool)
    for area, drawn in enumerate(fine):
        for left, right, bottom, top, is_tall in maps.BLOCKS[area, : maps.BLOCK_COUNTS[area]].tolist():
            inside = (left < x) & (x < right) & (bottom < y) & (y < top)
            drawn[OBSTACLES] |= inside
            drawn[ROOFTOPS] |= inside & is_tall
        for start, _, is_ladder in maps.LINKS[area, : maps.LINK_COUNTS[area]].tolist():
            drawn[TELEPORTERS] |= (np.abs(x + 1j * y - start) < CELL / 2) & (not is_ladder)
        for place in maps.POINT_PLACES[area]:
            drawn[CONTROL_POINTS] |= (np.abs(x + 1j * y - place) < maps.POINT_RADIUS) & maps.HAS_POINTS[area]
    shares: Floats = fine.reshape(*fine.shape[:2], ROWS, SAMPLES, COLUMNS, SAMPLES).mean((3, 5), np.float32)
    return shares


@compiled
def _draw_pieces(matches: Records, drawn: Floats) -> None:
    for match in range(len(matches)):
        board = matches[match].board
        for seat in range(SEATS):
            for index in range(UNITS):
                unit, layer = board.units[index], OWN_UNITS if index // SQUAD == seat else ENEMY_UNITS
                _shade(drawn[match, seat, layer], unit.place * SIDES[seat], unit.health / HEALTH)
            for index in range(PROPS):
                prop = board.objects[index]
                _shade(
                    drawn[match, seat, OBSTACLES], prop.place * SIDES[seat], PROP_SHADE * (prop.health > 0)
                )


@compiled
def _shade(layer: Floats, place: complex, shade: float) -> None:
    row, column = int((HALF_WIDTH - place.imag) / CELL), int((place.real + HALF_LENGTH) / CELL)
    layer[row, column] = min(layer[row, column] + shade, 1.0)
