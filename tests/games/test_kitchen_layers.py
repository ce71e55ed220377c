import numpy as np
import pytest

from playalike.games.kitchen import Kitchen
from playalike.games.kitchen.layers import LATELY
from playalike.games.kitchen.layouts import HEIGHT, LAYOUTS, MOVES, WIDTH

GAME = Kitchen()
# In cramped_room, seat 0 starts at (1, 2), below the floor that is beside the onions:
#   XXPXX
#   O  2O
#   X1  X
#   XDXSX
FETCH = ["up", "left", "interact"]
ADD_AND_FETCH = ["right", "up", "interact", "left", "interact"]


def after(moves):
    state = GAME.start([{"layout": "cramped_room"}], np.zeros(1, int))
    for move in moves:
        GAME.step(state, np.array([[[MOVES.index(move)], [MOVES.index("stay")]]], np.float32))
    return state


def shades(state, seat, name):
    layer = GAME.layers(state)[0, seat, GAME.layer_names.index(name)]
    return {(int(x), int(y)): round(float(layer[y, x]), 2) for y, x in np.argwhere(layer)}


def numbers(state, seat):
    named = zip(GAME.total_names, GAME.totals(state)[0, seat].tolist(), strict=True)
    return {name: value for name, value in named if value}


def test_stations_are_where_the_layout_has_them():
    state = after([])
    assert shades(state, 0, "supplies") == {(0, 1): 1, (4, 1): 1, (1, 3): 0.5}
    assert shades(state, 0, "hatches") == {(3, 3): 1}
    assert len(shades(state, 0, "counters")) == WIDTH * HEIGHT - 6


def test_each_seat_sees_itself_as_the_own_cook_with_what_it_faces_and_holds():
    state = after(FETCH)
    assert shades(state, 0, "own cook") == shades(state, 1, "partner") == {(1, 1): 1, (0, 1): 0.5}
    assert shades(state, 1, "own cook") == shades(state, 0, "partner") == {(3, 1): 1, (3, 0): 0.5}
    assert shades(state, 1, "items") == {(1, 1): 0.33}


@pytest.mark.parametrize(("onions", "wait", "shade"), [(0, 0, 0.2), (2, 0, 0.6), (3, 7, 0.9), (3, 40, 1)])
def test_a_pot_darkens_as_it_fills_and_cooks(onions, wait, shade):
    assert shades(after(FETCH + ADD_AND_FETCH * onions + ["stay"] * wait), 0, "pots") == {(2, 0): shade}


def test_numbers_count_the_kitchens_progress_and_each_cooks_own_doings():
    state = after([*FETCH, *ADD_AND_FETCH, "interact", "up", "interact"])
    shared = {"onions cooked": 1, "items on counters": 1}
    assert numbers(state, 1) == shared
    own = {"fetches lately": 2, "deliveries lately": 1, "put-downs lately": 1, "fumbles lately": 1}
    assert numbers(state, 0) == shared | own


def test_only_the_latest_doings_are_counted():
    assert numbers(after(["interact"] * 3 * LATELY), 0) == {"fumbles lately": LATELY}


def test_layers_stay_in_range_and_change_nothing():
    state = GAME.start([{"layout": layout} for layout in LAYOUTS], np.zeros(len(LAYOUTS), int))
    for moves in np.random.default_rng(0).integers(len(MOVES), size=(400, len(state), 2, 1)):
        GAME.step(state, moves.astype(np.float32))
        before, layers = state.tobytes(), GAME.layers(state)
        assert layers.shape == (len(state), 2, len(GAME.layer_names), HEIGHT, WIDTH)
        assert 0 <= layers.min() <= layers.max() <= 1
        assert GAME.totals(state).shape == (len(state), 2, len(GAME.total_names))
        assert state.tobytes() == before
