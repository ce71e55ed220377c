"""A learnt world plays by the rules of the game that was logged, under inputs that the log does not have."""

import numpy as np
import pytest
from small_worlds import Run, dataset_of, learn, record

from playalike.core.schema.geometry import Angle
from playalike.tuning.worlds.learnt import learn_world

MOVES = {"left": -1, "right": 1, "wait": 0}
POSITION = "obs.x", "obs.y"


def test_choices_follow_their_table_and_pay_their_reward():
    doors = {"hall": ("cellar", "yard"), "cellar": ("hall", "vault"), "yard": ("yard", "hall")}
    doors["vault"] = "yard", "cellar"

    def game(rng):
        room = "hall"
        while True:
            door = str(rng.choice(["a", "b"]))
            yield {"obs.room": room, "act.door": door, "reward": 5.0 * ((room, door) == ("vault", "a"))}
            room = doors[room][door == "b"]

    run = Run(learn(record(game, 20)))
    rooms, taken = run["obs.room"], run["act.door"]
    assert (np.vectorize(lambda room, door: doors[room][door == "b"])(rooms, taken)[:-1] == rooms[1:]).all()
    assert (run.rewards == 5 * ((rooms == "vault") & (taken == "a"))).all()
    assert len(rooms) == 100
    assert run.ended[-1].all()
    assert not run.doubts.any()


def test_numbers_have_a_linear_part_wrap_round_and_jump():
    def game(rng):
        speed, angle, clip = 0.0, rng.uniform(0, 360), 9
        while True:
            push, turn, key = rng.uniform(-1, 1), rng.uniform(-40, 40), rng.choice(["fire"] * 3 + ["load"])
            acts = {"act.push": push, "act.turn": turn, "act.key": str(key)}
            yield {"obs.speed": speed, "obs.angle": angle, "obs.clip": clip, **acts}
            speed, angle = 0.8 * speed + push, (angle + turn) % 360
            clip = 9 if key == "load" else max(clip - 1, 0)

    run = Run(learn(record(game), periods={"obs.angle": 360}))
    speed, angle, clip = run["obs.speed"], run["obs.angle"], run["obs.clip"]
    assert np.quantile(np.abs((0.8 * speed + run["act.push"])[:-1] - speed[1:]), 0.99) < 0.01
    assert np.abs(((angle + run["act.turn"])[:-1] - angle[1:] + 180) % 360 - 180).max() < 0.5
    assert (np.abs(np.diff(angle, axis=0)) > 300).any()
    assert (np.where(run["act.key"] == "load", 9, np.maximum(clip - 1, 0))[:-1] == clip[1:]).all()


def walker(rng, lost=0.0):
    place, yaw = complex(*rng.uniform(-20, 20, 2)), rng.uniform(0, 360)
    while True:
        turn, walks = rng.uniform(-30, 30), bool(rng.random() < 0.6)
        x, y = (None, None) if rng.random() < lost else (place.real, place.imag)
        yield {"obs.x": x, "obs.y": y, "obs.yaw": yaw, "act.turn": turn, "act.walk": walks}
        place, yaw = place + walks * np.exp(1j * np.radians(yaw)), (yaw + turn) % 360


WALKER = {"position": POSITION, "heading": Angle("obs.yaw", 360), "periods": {"obs.yaw": 360}}


def test_a_player_with_a_heading_walks_the_way_that_it_faces():
    run = Run(learn(record(walker, 30), **WALKER))
    moves = np.diff(run["obs.x"] + 1j * run["obs.y"], axis=0)
    wanted = run["act.walk"] * np.exp(1j * np.radians(run["obs.yaw"]))
    assert np.quantile(np.abs(moves - wanted[:-1]), 0.95) < 0.01


def test_a_position_that_was_unknown_becomes_known_again():
    run = Run(learn(record(lambda rng: walker(rng, lost=0.1), 30), **WALKER))
    assert np.isnan(run["obs.x"][50:]).mean() == pytest.approx(0.1, abs=0.05)


def test_a_timer_that_the_log_does_not_show_runs_its_time():
    def game(rng):
        left = 0
        while True:
            presses = bool(rng.random() < 0.2)
            yield {"obs.oven": "hot" if left else "cold", "act.press": presses, "reward": float(left == 1)}
            left = left - 1 if left else 7 * presses

    run = Run(learn(record(game)))
    left, wanted = np.zeros(run.moving.shape[1:], int), []
    for presses in run["act.press"]:
        wanted.append(left)
        left = np.where(left > 0, left - 1, 7 * presses)
    assert ((run["obs.oven"] == "hot") == (np.array(wanted) > 0)).all()
    # The reward is told from the oven's going cold, and nothing is seen after the last decision.
    assert (run.rewards == (np.array(wanted) == 1))[:-1].all()


def test_chance_comes_at_its_rate_and_is_no_cause_for_doubt():
    rates = {"dig": 0.3, "pan": 0.05, "rest": 0.0}

    def game(rng):
        while True:
            tool = str(rng.choice(list(rates)))
            yield {"obs.sky": str(rng.choice(["sun", "rain"])), "act.tool": tool} | {
                "reward": float(rng.random() < rates[tool])
            }

    run = Run(learn(record(game, 60)), repeats=4)
    found = {tool: run.rewards[run["act.tool"] == tool].mean() for tool in rates}
    assert found == pytest.approx(rates, abs=0.025)
    assert found["rest"] == 0
    assert run.doubts.mean() < 0.01


def test_a_pointer_finds_the_element_at_hand():
    """Each lamp is switched too seldom for a rule of its own to tell its three states' order."""
    lamps, after = 30, {"off": "dim", "dim": "lit", "lit": "off"}

    def game(rng):
        states = [str(each) for each in rng.choice(list(after), lamps)]
        while True:
            lamp = int(rng.integers(lamps))
            yield {f"obs.lamp_{at}": state for at, state in enumerate(states)} | {"act.switch": f"s{lamp}"}
            states[lamp] = after[states[lamp]]

    world = learn(record(game, 10, 45))
    run = Run(world)
    assert len(world.dynamics.inputs.pointers) == 1
    for lamp in range(lamps):
        states = run[f"obs.lamp_{lamp}"]
        wanted = np.where(run["act.switch"] == f"s{lamp}", np.vectorize(after.get)(states), states)
        assert (wanted[:-1] == states[1:]).all()


def test_doubt_rises_where_the_log_never_went_and_not_elsewhere():
    def game(rng):
        place, keys = 0, next(known)
        while True:
            key = str(rng.choice(keys))
            yield {"obs.place": place, "act.key": key}
            place = int(np.clip(place + MOVES.get(key, 3), -4, 4))

    known = iter([list(MOVES)] * 20 + [[*MOVES, "leap"]])
    dataset = dataset_of(record(game, 21))
    run = Run(learn_world(dataset.episodes(np.arange(20)), 0))
    is_new, doubts = (run["act.key"] == "leap")[:-1, :, 0], run.doubts[:-1]
    assert doubts[is_new].mean() > 0.3
    assert doubts[~is_new].mean() < 0.01
