"""Made-up raw logs that call for every part of the policy, and small clones of them."""

import math
import random
from functools import cache

import numpy as np
from list_logs import ARENA
from xla import briefly

import playalike
from playalike.clones.methods.style.tuned import TunedModel

PLAYER = "ana"
QUICK = {"width": 16, "vector": 4, "effort": 0.05}
QUICKEST = QUICK | {"effort": 0.01}
STATIONS = [(0, 0), (6, 1), (2, 6)]


def row(episode, step, state, action):
    return {"episode": episode, "step": step, "player": PLAYER, "state": state, "input": action}


def hunt_rows(sees_yaw=True):
    """She circles among foes with a view angle that wraps round, and aims at the weakest."""
    dice = random.Random(0)
    for episode in range(8):
        x, y, yaw, turn, push, foes = 0.0, 0.0, dice.uniform(0, 360), 6.0, 0.5, []
        for step in range(280):
            foes = [foe | {"hp": foe["hp"] - 1} for foe in foes if foe["hp"] > 1]
            if dice.random() < 0.3:
                at = {axis: round(dice.uniform(-20, 20), 2) for axis in "xy"}
                foes.append({"id": 1000 + step, "kind": dice.choice(["bat", "imp"]), "pos": at, "hp": 12})
            dice.shuffle(foes)
            state = {"pos": {"x": round(x, 2), "y": round(y, 2)}, "foes": foes}
            state |= {"yaw": round(yaw, 1)} if sees_yaw else {}
            weakest = min(foes, key=lambda foe: foe["hp"], default={"hp": 99})
            aim = weakest["id"] if weakest["hp"] < 8 else None
            turn, push = 0.9 * turn + dice.gauss(0.6, 0.5), 0.95 * push + dice.gauss(0.025, 0.03)
            yaw = round(yaw + turn, 1) % 360
            keys = ["fire"] * (aim is not None and dice.random() < 0.7)
            yield row(episode, step, state, {"aim": aim, "keys": keys, "yaw": round(yaw, 1), "push": push})
            x, y = x + push * math.cos(math.radians(yaw)), y + push * math.sin(math.radians(yaw))


def errand_rows():
    """She walks over a grid from one station to another, to pick something up or put it down."""
    dice = random.Random(0)
    for episode in range(12):
        (x, y), goal, held = STATIONS[0], STATIONS[1], "nothing"
        for step in range(300):
            ways = {"east": goal[0] > x, "west": goal[0] < x, "north": goal[1] > y, "south": goal[1] < y}
            move = dice.choice([way for way, leads_there in ways.items() if leads_there] or ["use"])
            yield row(episode, step, {"pos": {"x": x, "y": y}, "held": held}, {"move": move})
            x, y = x + (move == "east") - (move == "west"), y + (move == "north") - (move == "south")
            if move == "use":
                held = "nothing" if held == "box" else "box"
                goal = dice.choice([station for station in STATIONS if station != goal])


@cache
def rows_of(log):
    return list(errand_rows() if log == "errands" else hunt_rows(sees_yaw=log == "hunt"))


@cache
def read(log):
    """In a "blind hunt" only her own last action tells her heading."""
    geometry = ["heading=act.input.yaw"] if log == "blind hunt" else []
    return playalike.read(rows_of(log), **ARENA, geometry=geometry)


def clone_briefly(plays, settings=QUICKEST, method="style"):
    """By default, of weights that need only exist."""
    with briefly():
        return playalike.clone(plays, method=method, holdout=0, minutes=0, settings=settings)


def stir(model):
    """So little play leaves most of a network unused, and all of it is to be compared."""
    rng = np.random.default_rng(0)
    for name, tensor in model.tensors.items():
        if name.startswith("reach"):
            tensor[:] = 1
        elif name in ("first", "first.context") or name.endswith(".earlier"):
            tensor += rng.normal(0, 0.05, tensor.shape)


def tune(model):
    tuned = TunedModel.starting_from(model, 300).following(model)
    tuned.details = {"found": [[1, [0.0] * len(model.spec.setups), 0.7]], "span": 1.0}
    tuned.tensors["head0"] += np.random.default_rng(0).normal(0, 0.05, tuned.tensors["head0"].shape)
    return tuned


def with_tuned(plain):
    return playalike.Clones(plain.model, plain.quality, plain.profiles, tune(plain.model))


def cloned(log, method="style"):
    return _clone_once(log, method)


@cache
def _clone_once(log, method):
    if method == "tuned":
        return with_tuned(cloned(log))
    settings = {"style": QUICKEST, "dpbm": {"epochs": 2}}.get(method, {})
    clones = clone_briefly(read(log), settings, method)
    if method == "style":
        stir(clones.model)
    return clones
