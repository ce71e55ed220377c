import numpy as np
import pytest

from playalike.games.kitchen import Kitchen
from playalike.games.kitchen.layouts import FAR, LAYOUTS, MOVES, STAY

GAME = Kitchen()
NAMES = GAME.spec.names("obs")


def seen_at_the_start(layout, seat):
    state = GAME.start([{"layout": layout}], np.zeros(1, int))
    return GAME.spec.decode("obs", GAME.observe(state)[0, seat])


def test_the_start_of_cramped_room():
    expected = {
        "own_x": 1,
        "own_y": 2,
        "own_facing": "up",
        "own_held": "nothing",
        "own_errand": "onion",
        "own_use": "nothing",
        "offset_x": 2,
        "offset_y": -1,
        "cell_down": "dish_rack",
        "cell_right": "floor",
        "dish_distance": 1,
        "dish_way": "down",
        "onion_distance": 2,
        "soup_distance": FAR,
        "soup_way": "stay",
        "far_pot_distance": FAR,
    }
    seen = seen_at_the_start("cramped_room", 0)
    assert {name: seen[name] for name in expected} == expected


def test_each_cook_is_the_others_partner():
    first, second = (seen_at_the_start("random0", seat) for seat in (0, 1))
    for name in ("x", "y", "facing", "held", "use", "errand", "distance", "way"):
        assert first[f"own_{name}"] == second[f"partner_{name}"]
    assert (first["onion_distance"], second["hatch_distance"]) == (FAR, FAR)


@pytest.mark.parametrize("target", ["onion", "dish", "open_pot", "hatch", "counter"])
def test_following_a_way_shortens_it_by_one(target):
    state = GAME.start([{"layout": layout} for layout in LAYOUTS], np.zeros(len(LAYOUTS), int))
    distance, way = NAMES.index(f"{target}_distance"), NAMES.index(f"{target}_way")
    steps_checked = 0
    for _ in range(8):
        seen, actions = GAME.observe(state)[:, 0], np.full((len(state), 2, 1), STAY, np.float32)
        walking = seen[:, way] < STAY
        actions[walking, 0, 0] = seen[walking, way]
        walking[GAME.step(state, actions).events["match"]] = False  # bumped into the partner
        assert (GAME.observe(state)[walking, 0, distance] == seen[walking, distance] - 1).all()
        assert (seen[seen[:, distance] == 0, way] == MOVES.index("interact")).all()
        steps_checked += walking.sum()
    assert steps_checked >= 3
