"""A puck is pushed after one coin after another. Both sides step many matches with these same functions."""

import numpy as np

LENGTH = 128
MOVES = ("east", "north", "west", "south")
PUSHES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)
OBSERVATIONS = ("across", "up", "speed_across", "speed_up", "distance")
THRUST, DRAG, REACH = 0.03, 0.7, 0.15
STRIDE = np.array([0.7548777, 0.5698403])
"""Multiples of it, less their whole parts, spread evenly over the field."""
MATCH = np.dtype([("puck", "f4", 2), ("speed", "f4", 2), ("coin", "f4", 2), ("coins", "i8")])


def start(seeds):
    state = np.zeros(len(seeds), MATCH)
    state["coins"] = seeds
    state["coin"] = _places(state["coins"])
    return state


def observe(state):
    ahead = state["coin"] - state["puck"]
    return np.column_stack([ahead, state["speed"] / (3 * THRUST), np.hypot(*ahead.T)])


def step(state, moves):
    """Advances the state in place, and gives the coins taken."""
    state["speed"] = DRAG * state["speed"] + THRUST * PUSHES[moves]
    state["puck"] = np.clip(state["puck"] + state["speed"], -1, 1)
    taken = np.hypot(*(state["coin"] - state["puck"]).T) < REACH
    state["coins"] += taken
    state["coin"] = _places(state["coins"])
    return taken.astype(np.float32)


def _places(coins):
    return coins[:, None] * STRIDE % 1 * 2 - 1
