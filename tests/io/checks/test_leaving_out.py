"""Effects of the action are left out, and cues that a player follows are kept."""

import numpy as np
import polars as pl
import pytest

from playalike.core.plays import Plays
from playalike.core.spec import Choice, Number, Spec
from playalike.io.checks.doubts import doubts
from playalike.io.checks.giveaway import leave_out_giveaways

ROWS = 2_400
INDEX = np.arange(ROWS)
MOVES = np.array(["left", "right", "wait"])
PLAYERS = INDEX * 3 // ROWS


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def left_out(acts, observations, kind="human"):
    """Of a log in which something does give the action away."""
    keys = {"episode": INDEX // 200, "step": INDEX, "seat": 0, "player": PLAYERS, "kind": kind}
    roles = {"act": acts, "obs": observations}
    table = pl.DataFrame(
        keys | {f"{role}.{name}": roles[role][name] for role in roles for name in roles[role]}
    )

    def field(role, name):
        column = table[f"{role}.{name}"]
        return Number(name, -99, 99) if column.dtype.is_float() else Choice(name, column.unique().sort())

    plays = Plays(table, Spec(*(tuple(field(role, name) for name in roles[role]) for role in roles)))
    assert "giveaway" in [note.code for note in doubts(plays)]
    return sorted({*observations} - {*leave_out_giveaways(plays).spec.names("obs")})


def slipped(rng, moves, share):
    return np.where(rng.random(ROWS) < share, rng.integers(3, size=ROWS), moves)


def held(rng, change=0.15):
    return rng.integers(3, size=ROWS)[np.cumsum(rng.random(ROWS) < change)]


def wandering(rng):
    return np.convolve(rng.normal(size=ROWS), np.hanning(15), "same") / 5


@pytest.mark.parametrize("kind", ["human", "bot"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("anim", [7, 3, 5]),
        ("animatorState", ["a", "b", "c"]),
        ("zustand", ["left_anim", "right_anim", "wait_anim"]),
        ("state", ["WalkLeft", "WalkRight", "Idle"]),
        ("last_move", MOVES),
    ],
)
def test_an_echo_in_name_or_values_is_left_out(rng, name, values, kind):
    move = held(rng)
    assert left_out({"move": MOVES[move]}, {name: np.array(values)[move], "x": rng.random(ROWS)}, kind) == [
        name
    ]


def test_what_repeats_even_the_players_slips_is_left_out(rng):
    x = rng.normal(size=ROWS)
    move = slipped(rng, (x > 0).astype(int), 0.2)
    assert left_out({"move": MOVES[move]}, {"a": x, "b": (move + 1) % 3, "c": move * 2.5}) == ["b", "c"]


def test_what_has_the_players_habits_is_left_out(rng):
    move = slipped(rng, PLAYERS, 0.5)
    assert left_out({"move": MOVES[move]}, {"b": (move + 1) % 3}) == ["b"]


def test_an_effect_that_sometimes_fails_is_left_out(rng):
    x = rng.normal(size=ROWS)
    move = slipped(rng, np.digitize(x, [-0.5, 0.5]), 0.3)
    assert left_out({"move": MOVES[move]}, {"a": x, "b": slipped(rng, move, 0.06)}) == ["b"]


def test_a_numbers_copy_or_effect_is_left_out(rng):
    stick = wandering(rng)
    assert left_out({"stick": stick}, {"a": stick, "vel_x": np.tanh(stick) * 6}) == ["a", "vel_x"]


def test_results_are_left_out_one_after_another(rng):
    own, other = rng.integers(3, size=(2, ROWS))
    seen = {"foe": other, "result": (own - other) % 3, "points": (other - own) % 3}
    assert left_out({"move": own}, seen) == ["points", "result"]


@pytest.mark.parametrize("slips", [0, 0.01, 0.05])
@pytest.mark.parametrize("change", [0.15, 0.99])
@pytest.mark.parametrize(
    ("name", "values"),
    [("light", ["red", "green", "amber"]), ("b", [4, 2, 9]), ("pfeil", MOVES), ("enemy_anim", MOVES)],
)
def test_a_cue_is_kept_however_faithfully_it_is_followed(rng, name, values, change, slips):
    cue = held(rng, change)
    move = slipped(rng, cue, slips * change)
    speed = np.convolve(move == 1, 0.8 ** np.arange(20))[:ROWS]
    seen = {name: np.array(values)[cue], "a": rng.random(ROWS), "c": np.roll(speed, 1)}
    assert left_out({"move": MOVES[move]}, seen) == []


def test_a_cue_is_kept_where_the_player_is_sometimes_late_or_distracted(rng):
    cue, x = rng.integers(3, size=ROWS), rng.random(ROWS)
    late = np.where(rng.random(ROWS) < 0.07, np.roll(cue, 1), cue)
    assert left_out({"move": late}, {"a": x, "b": cue}) == []
    for lapse in (0, 3):
        assert left_out({"move": np.where(x > 0.95, lapse, cue)}, {"a": x, "b": cue}) == []


def test_what_a_script_works_from_is_kept(rng):
    angle = wandering(rng)
    side = np.digitize(angle, [-0.2, 0.2])
    seen = {"a": angle, "b": side, "c": angle + rng.normal(0, 0.2, ROWS)}
    assert left_out({"move": MOVES[side]}, seen) == []
    assert left_out({"throttle": -angle}, {"speed": angle + 5}) == []
    assert left_out({"turn": angle}, {"target_bearing": angle}) == []
    assert left_out({"x": angle}, {"coin.x": angle + 0.5}) == []


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("gain", [-2, 2])
@pytest.mark.parametrize("name", ["road_offset", "a"])
def test_what_a_driver_steers_by_is_kept(rng, name, gain, noise):
    offset = wandering(rng)
    assert left_out({"steer": gain * offset + rng.normal(0, noise, ROWS)}, {name: offset.round(3)}) == []
