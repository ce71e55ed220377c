import gzip
import json

import numpy as np
import polars as pl
import pytest

from playalike.games.kitchen import Kitchen
from playalike.games.kitchen.layouts import CELLS, GRIDS, LAYOUTS, MOVES, WIDTH
from playalike.games.kitchen.rules import ITEMS
from playalike.shapes import Label
from playalike.sim.match import Match, play

GAME = Kitchen()
COOK_FIELDS, PLACE_FIELDS = ("cell", "facing", "held"), ("item", "onions", "cooked")
FACINGS = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right"}
# In cramped_room, where seat 0 starts at (1, 2) and seat 1 at (3, 1):
#   XXPXX
#   O  2O
#   X1  X
#   XDXSX
POT = (2, 1), "up"
COUNTER = (1, 1), "up"
ONIONS = (1, 1), "left"
DISHES = (1, 2), "down"
HATCH = (3, 2), "down"


class Scene:
    """One match, to be arranged and stepped by hand."""

    def __init__(self, layout="cramped_room"):
        self.state = GAME.start([{"layout": layout}], np.zeros(1, int))
        self.cooks, self.events = self.state["cooks"][0], []

    def put(self, seat, position, facing="up", held="nothing"):
        self.cooks["cell"][seat] = position[1] * WIDTH + position[0]
        self.cooks["facing"][seat], self.cooks["held"][seat] = MOVES.index(facing), ITEMS.index(held)
        return self

    def step(self, first="stay", second="stay", times=1):
        actions = np.array([[GAME.spec.encode("act", {"move": move}) for move in (first, second)]])
        for _ in range(times):
            outcome = GAME.step(self.state, actions)
            self.events += outcome.events.tolist()
        return outcome

    def place(self, x, y):
        return self.state["places"][0, y * WIDTH + x]

    def cook(self, seat):
        cook = self.cooks[seat]
        return divmod(int(cook["cell"]), WIDTH)[::-1], MOVES[cook["facing"]], ITEMS[cook["held"]]

    def held(self, seat=0):
        return self.cook(seat)[2]


def test_a_cook_walks_on_floor_and_only_turns_towards_a_counter():
    scene = Scene()
    scene.step("right", "right")
    assert scene.cook(0) == ((2, 2), "right", "nothing")
    assert scene.cook(1) == ((3, 1), "right", "nothing")


@pytest.mark.parametrize(
    ("second_x", "second_move", "ends"),
    [(3, "left", [1, 3]), (2, "left", [1, 2]), (2, "stay", [1, 2]), (2, "right", [2, 3])],
    ids=["same cell", "swap", "partner stands", "partner leaves"],
)
def test_cooks_never_meet_or_pass_through_each_other(second_x, second_move, ends):
    scene = Scene().put(0, (1, 1)).put(1, (second_x, 1))
    scene.step("right", second_move)
    assert [scene.cook(seat)[0][0] for seat in (0, 1)] == ends
    assert scene.cook(0)[1] == "right"


@pytest.mark.parametrize(
    ("spot", "before", "after"),
    [
        (ONIONS, "nothing", "onion"),
        (ONIONS, "dish", "dish"),
        (DISHES, "nothing", "dish"),
        (DISHES, "soup", "soup"),
        (HATCH, "onion", "onion"),
        (HATCH, "dish", "dish"),
        (POT, "onion", "nothing"),
        (POT, "dish", "dish"),
        (POT, "soup", "soup"),
        (((2, 2), "up"), "onion", "onion"),
    ],
)
def test_what_interact_leaves_in_the_hands(spot, before, after):
    scene = Scene().put(0, *spot, before)
    assert not scene.step("interact").rewards.any()
    assert scene.held() == after


def test_a_counter_holds_one_thing():
    scene = Scene().put(0, *COUNTER, "soup")
    scene.step("interact")
    scene.put(0, *COUNTER, "onion").step("interact")
    assert scene.held() == "onion"
    scene.put(0, *COUNTER).step("interact")
    assert (scene.held(), ITEMS[scene.place(1, 0)["item"]]) == ("soup", "nothing")


def test_a_pot_takes_three_onions_and_cooks_for_twenty_steps():
    scene = Scene()
    for _ in range(2):
        scene.put(0, *POT, "onion").step("interact", times=30)
    assert scene.place(2, 0)["cooked"] == 0
    for _ in range(2):
        scene.put(0, *POT, "onion").step("interact")
    assert scene.held() == "onion"
    scene.put(0, *POT, "dish").step("interact", times=18)
    assert scene.held() == "dish"
    scene.step("interact")
    assert (scene.held(), scene.place(2, 0)["onions"], scene.place(2, 0)["cooked"]) == ("soup", 0, 0)


def test_a_served_soup_pays_both_cooks():
    scene = Scene().put(1, *HATCH, "soup")
    assert scene.step("stay", "interact").rewards.tolist() == [[1, 1]]
    assert scene.held(1) == "nothing"
    assert "Soups: 1" in [
        shape.text for shape in GAME.picture(scene.state[0]).shapes if isinstance(shape, Label)
    ]


def test_the_first_seat_acts_first():
    scene = Scene("random0").put(0, (3, 2), "left", "dish").put(1, (1, 2), "right")
    scene.step("interact", "interact")
    assert (scene.held(0), scene.held(1)) == ("nothing", "dish")


def test_no_input_is_staying():
    silent, still = Scene(), Scene()
    silent.step(None, None)
    still.step("stay", "stay")
    assert silent.state.tobytes() == still.state.tobytes()


def test_a_served_soup_traces_back_to_its_last_onion():
    scene = Scene()
    for _ in range(3):
        scene.put(0, *ONIONS).step("interact")
        scene.put(0, *POT, "onion").step("interact")
    scene.step(times=20)
    scene.put(0, *POT, "dish").step("interact")
    scene.put(0, *HATCH, "soup").step("interact")
    chain, cause = [], len(scene.events) - 1
    while cause >= 0:
        *_, kind, _, cause = scene.events[cause]
        chain.append(GAME.event_kinds[kind])
    assert chain == ["serve", "fill_dish", "soup_ready", "add_onion", "take"]


def test_scripted_cooks_serve_soup_in_every_layout():
    cook = GAME.bots()["cook"]
    plays = play(GAME, [Match(layout, [cook, cook], {"layout": layout}, length=600) for layout in LAYOUTS])
    soups = plays.table.filter(seat=0).group_by("episode").agg(pl.col("reward").sum())
    assert soups["reward"].min() >= 4


def test_the_grids_are_those_of_the_trials(data):
    recorded = json.loads((data / "overcooked-2019/layouts.json").read_text())
    assert {name: list(grid) for name, grid in GRIDS.items()} == recorded


def as_arrays(states, grid):
    """Recorded states as [step, seat, COOK_FIELDS] and [step, cell, PLACE_FIELDS]."""
    cooks, places = np.zeros((len(states), 2, 3), int), np.zeros((len(states), CELLS, 3), int)
    for step, state in enumerate(states):
        for seat, cook in enumerate(state["players"]):
            (x, y), facing = cook["position"], FACINGS[tuple(cook["orientation"])]
            held = cook["held_object"]["name"] if "held_object" in cook else "nothing"
            cooks[step, seat] = y * WIDTH + x, MOVES.index(facing), ITEMS.index(held)
        for thing in state["objects"].values():
            x, y = thing["position"]
            in_pot = grid[y][x] == "P"
            places[step, y * WIDTH + x] = (
                (0, *thing["state"][1:]) if in_pot else (ITEMS.index(thing["name"]), 0, 0)
            )
    return cooks, places


def test_every_recorded_match_replays_to_the_recorded_state_on_every_step(data):
    folder = data / "overcooked-2019"
    inputs, episodes = pl.read_csv(folder / "inputs.csv.gz"), pl.read_csv(folder / "episodes.csv")
    assert len(episodes) == 54
    for episode in episodes.iter_rows(named=True):
        with gzip.open(folder / "episodes" / f"{episode['episode']}.jsonl.gz") as file:
            lines = [json.loads(line) for line in file]
        rows = inputs.filter(episode=episode["episode"]).sort("step", "seat")
        codes = rows["act.move"].replace_strict(MOVES, range(len(MOVES))).to_numpy()
        state = GAME.start([{"layout": episode["layout"]}], np.zeros(1, int))
        history, soups = np.repeat(state, len(lines) + 1), []
        for step, actions in enumerate(codes.reshape(-1, 1, 2, 1).astype(np.float32), 1):
            soups.append(GAME.step(state, actions).rewards[0, 0])
            history[step] = state[0]
        recorded = [line["state"] for line in lines] + [json.loads(episode["final_state"])]
        cooks, places = as_arrays(recorded, GRIDS[episode["layout"]])
        for part, names, expected in (("cooks", COOK_FIELDS, cooks), ("places", PLACE_FIELDS, places)):
            replayed = np.stack([history[part][name] for name in names], axis=-1)
            np.testing.assert_array_equal(replayed, expected, episode["episode"])
        assert soups == [line["reward"] / 5 for line in lines]
