"""Players who pick one of several things, steer to it with a stick and collect it."""

import cmath
import json
import random

import numpy as np
import pytest
from xla import briefly

import playalike
from playalike.clones.geometry import find_geometry


def point(place):
    return {"x": place.real, "y": place.imag}


def collect(seed, is_relative=False):
    dice, me, things, target = random.Random(seed), 0j, {}, None
    for step in range(400):
        if len(things) < 3:
            things |= {10 * step + n: complex(dice.uniform(-9, 9), dice.uniform(-9, 9)) for n in range(2)}
        # A change of mind that nothing in the state foretells.
        target = target if target in things and dice.random() < 0.7 else dice.choice(list(things))
        stick = cmath.rect(0.8, cmath.phase(things[target] - me) + dice.gauss(0, 0.05))
        listed = [{"id": id_, "pos": point(place - me * is_relative)} for id_, place in things.items()]
        seen, done = {"pos": point(me), "things": listed}, {"stick": point(stick), "target": target}
        yield {"episode": seed, "step": step, "player": "ana", "obs": seen, "act": done}
        me += stick
        things = {id_: place for id_, place in things.items() if abs(place - me) > 2}


def read(folder, episodes, is_relative=False):
    rows = (row for seed in range(episodes) for row in collect(seed, is_relative))
    (log := folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return playalike.read(log)


@pytest.mark.parametrize("is_relative", [False, True])
def test_things_that_vanish_as_the_player_turns_away_are_still_on_the_map(tmp_path, is_relative):
    listed = find_geometry(read(tmp_path, 4, is_relative)).listed
    assert listed == ({} if is_relative else {"things": ("pos.x", "pos.y")})


def test_the_stick_steers_towards_the_thing_that_was_just_picked(tmp_path):
    with briefly():
        clones = playalike.clone(
            read(tmp_path, 6), holdout=0, minutes=0, settings={"width": 32, "effort": 0.15}
        )
    agent, errors = clones["ana"].agent(), []
    for row in collect(99):
        action, seen = agent.act(row["obs"], nested=True), row["obs"]
        (thing,) = (thing for thing in seen["things"] if thing["id"] == action["target"])
        stick, there, here = (complex(x["x"], x["y"]) for x in (action["stick"], thing["pos"], seen["pos"]))
        errors.append(cmath.phase(stick / (there - here)))
    assert agent.probabilities(seen)["target"][None] < 1e-8
    assert np.cos(errors).mean() > 0.7
