"""Made-up play in one world, logged in many conventions."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from playalike.clones.geometry import find_geometry
from playalike.core.plays import Plays
from playalike.core.schema.geometry import PARTS, Angle, Geometry
from playalike.core.spec import Choice, Items, Number, Spec

EPISODES, STEPS = 6, 400
QUARTER = math.pi / 2


def wrapped(angle):
    return (angle + math.pi) % math.tau - math.pi


@cache
def world(manner="walks", seed=0):
    """A player turns to a wandering target and shoots it. Places are complex, and angles in radians."""
    rng, rows = np.random.default_rng(seed), []
    keys = {"walks": "ffflrb-", "retreats": "lrbb-", "stands": "-", "drives": "f", "slides": "fblr-"}[manner]
    ways = {"f": 1, "b": -1, "l": 1j, "r": -1j, "-": 0}
    for _ in range(EPISODES):
        place = 3 + 5j if manner == "stands" else complex(*rng.uniform(-20, 20, 2))
        heading, pitch, velocity, turn, key, foe = rng.uniform(-3, 3), 0.0, 0j, 0.0, keys[0], None
        for _ in range(STEPS):
            if foe is None:
                foe = place + rng.uniform(8, 25) * np.exp(1j * rng.uniform(0, math.tau))
                drift, height = complex(*rng.normal(0, 0.05, 2)), rng.uniform(-3, 3)
            error = wrapped(np.angle(foe - place) - heading)
            turn = 0.5 * turn + np.clip(0.1 * error, -0.06, 0.06) + rng.normal(0, 0.004)
            tilt = 0.2 * (math.atan2(height, abs(foe - place)) - pitch) + rng.normal(0, 0.003)
            key = rng.choice(list(keys)) if rng.random() < 0.08 else key
            fire = abs(error) < 0.1 and rng.random() < 0.5
            rows.append((place, velocity, heading, pitch, foe, height, turn, tilt, key, fire))
            heading, pitch = heading + turn, pitch + tilt
            push = ways[key] * (1 if manner == "slides" else np.exp(1j * heading))
            velocity = 0.7 * velocity + 0.06 * push
            place, foe = place + velocity, None if fire and rng.random() < 0.1 else foe + drift
    names = ("place", "velocity", "heading", "pitch", "foe", "height", "turn", "tilt", "key", "fire")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def field(name, column):
    if column.dtype.is_float():
        return Number(name, -math.inf, math.inf)
    return Choice(name, tuple(column.drop_nulls().unique().sort()))


def log(acts, observations, things=None):
    """`things` are the fields of a list's items, each [rows, items]."""
    index = np.arange(len(next(iter(acts.values()))))
    columns = {"episode": index // STEPS, "step": index, "seat": 0, "player": "ana", "kind": "human"}
    columns |= {f"act.{name}": values for name, values in acts.items()}
    table = pl.DataFrame(columns | {f"obs.{name}": values for name, values in observations.items()})
    spec = Spec(
        tuple(field(name, table[f"act.{name}"]) for name in acts),
        tuple(field(name, table[f"obs.{name}"]) for name in observations),
    )
    if things:
        rows = zip(*things.values(), strict=True)
        lists = [[dict(zip(things, item, strict=True)) for item in zip(*row, strict=True)] for row in rows]
        table = table.with_columns(pl.Series("obs.things", lists))
        fields = tuple(Number(name, -math.inf, math.inf) for name in things)
        spec = replace(spec, lists=(Items("things", fields, 16),))
    return Plays(table, spec)


def inputs(play, names=("mouse", "fire", "forward", "back", "left", "right")):
    values = (play["turn"] * -500, play["fire"], *(play["key"] == key for key in "fblr"))
    return dict(zip(names, values, strict=True))


def nameless(play):
    return inputs(play, [f"in_{letter}" for letter in "ghijkl"])


def plane(places, first, second):
    return {first: places.real, second: places.imag}


def logged(heading, period=360.0, zero=0.0, sign=1, low=0.0):
    """From `low` turns, or never wrapped if that is None."""
    turns = sign * (heading - zero) / math.tau
    return period * (turns if low is None else (turns - low) % 1 + low)


def obs(*names):
    return tuple(f"obs.{name}" for name in names)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("manner", ["walks", "retreats", "stands", "drives"])
@pytest.mark.parametrize("low", [0.0, -0.5, None])
@pytest.mark.parametrize(
    ("period", "zero", "sign"),
    [
        (360.0, 0.0, 1),
        (360.0, QUARTER, -1),
        (math.tau, -QUARTER, -1),
        (math.tau, math.pi, 1),
        (1.0, QUARTER, 1),
        (65_536.0, 0.0, -1),
    ],
)
def test_a_heading_is_found_in_any_convention(seed, manner, low, period, zero, sign):
    play = world(manner, seed)
    seen = plane(play["place"], "a.x", "a.y") | plane(play["foe"], "b.x", "b.y")
    if manner == "stands":
        seen = plane(play["place"], "x", "y") | plane(play["foe"], "b.x", "b.y")
    found = find_geometry(log(nameless(play), seen | {"q": logged(play["heading"], period, zero, sign, low)}))
    assert (found.position, found.others) == (obs(*seen)[:2], (obs("b.x", "b.y"),))
    assert found.heading == Angle("obs.q", period, zero, sign)
    assert found.periods == ({} if low is None else {"obs.q": period})
    assert found.pitch is None


@pytest.mark.parametrize("manner", ["walks", "retreats", "drives"])
@pytest.mark.parametrize(("zero", "sign"), [(0.0, 1), (QUARTER, -1), (-QUARTER, 1), (math.pi, -1)])
def test_movement_alone_gives_the_convention(manner, zero, sign):
    play = world(manner)
    seen = plane(play["place"], "x", "y") | {"yaw": logged(play["heading"], 360, zero, sign)}
    assert find_geometry(log(inputs(play), seen)).heading == Angle("obs.yaw", 360, zero, sign)


def test_aim_alone_gives_the_convention_where_keys_move_along_the_map():
    play = world("slides")
    seen = plane(play["place"], "x", "y") | plane(play["foe"], "enemy_x", "enemy_y")
    found = find_geometry(log(inputs(play), seen | {"aim": logged(play["heading"], 360, 1.0, -1)}))
    assert (found.heading.sign, found.heading.zero) == (-1, pytest.approx(1.0, abs=0.05))


def test_a_turret_with_no_position_stands_at_the_origin():
    play = world("stands")
    seen = plane(play["foe"] - play["place"], "target_x", "target_y")
    found = find_geometry(log(inputs(play), seen | {"turret": logged(play["heading"], 360, QUARTER, -1)}))
    assert (found.position, found.others) == ((), (obs(*seen),))
    assert found.heading == Angle("obs.turret", 360, QUARTER, -1)


@pytest.mark.parametrize(
    "names",
    [
        "px py vx vy ex ey",
        "X Y VelX VelY EnemyX EnemyY",
        "position.0 position.1 velocity.0 velocity.1 boss.position.0 boss.position.1",
        "playerLocX playerLocY playerSpeedX playerSpeedY ballLocX ballLocY",
        "xpos ypos xvel yvel xgoal ygoal",
        "x1 y1 u v x2 y2",
        "ort_x ort_y tempo_x tempo_y gegner_x gegner_y",
        "玩家x 玩家y 速度x 速度y 敌人x 敌人y",
        "f3 f4 f5 f6 f7 f8",
        "sensor.0 sensor.1 sensor.2 sensor.3 sensor.4 sensor.5",
        "alpha beta gamma kappa sigma omega",
    ],
)
@pytest.mark.parametrize("manner", ["walks", "slides"])
def test_vectors_are_found_under_any_names(names, manner):
    play, names = world(manner), names.split()
    seen = plane(play["foe"], *names[4:]) | plane(play["velocity"] * 60, *names[2:4])
    seen |= plane(play["place"], *names[:2]) | {"k": logged(play["heading"])}
    found = find_geometry(log(nameless(play), seen))
    assert (found.position, found.velocity) == (obs(*names[:2]), obs(*names[2:4]))
    assert (found.others, found.heading) == ((obs(*names[4:]),), Angle("obs.k", 360))


@pytest.mark.parametrize("manner", ["walks", "stands"])
@pytest.mark.parametrize("up", ["y", "z"])
def test_three_dimensions_with_either_axis_up_and_a_list_of_things(up, manner):
    play, ahead = world(manner), "z" if up == "y" else "y"
    level = np.zeros(len(play["place"]))
    own = [f"transform.position.{axis}" for axis in ("x", ahead, up)]
    seen = plane(play["place"], *own[:2]) | {own[2]: level + 1}
    seen |= {
        "transform.eulerAngles.x": logged(play["pitch"], sign=-1),
        f"transform.eulerAngles.{ahead}": level,
    }
    seen[f"transform.eulerAngles.{up}"] = logged(play["heading"], 360, QUARTER, -1)
    places = np.stack([play["foe"], np.roll(play["foe"], 900), level + 9j], axis=1)
    things = plane(places, "loc.x", f"loc.{ahead}") | {f"loc.{up}": np.tile(play["height"] + 1, (3, 1)).T}
    found = find_geometry(log(inputs(play) | {"look": play["tilt"]}, dict(sorted(seen.items())), things))
    assert (found.position, found.listed) == (obs(*own), {"things": tuple(things)})
    assert found.heading == Angle(f"obs.transform.eulerAngles.{up}", 360, QUARTER, -1)
    assert found.pitch == Angle("obs.transform.eulerAngles.x", 360, 0, -1)


def test_a_direction_vector_is_the_facing():
    play = world()
    seen = plane(np.exp(1j * play["heading"]), "fwd.x", "fwd.z") | plane(play["place"], "pos.x", "pos.z")
    assert find_geometry(log(inputs(play), seen)) == Geometry(
        obs("pos.x", "pos.z"), facing=obs("fwd.x", "fwd.z")
    )


def test_a_view_angle_may_be_a_control_unless_an_observation_repeats_it():
    play = world()
    acts = inputs(play) | {"yaw": logged(play["heading"] + play["turn"], low=-0.5)}
    del acts["mouse"]
    seen = plane(play["place"], "x", "y")
    assert find_geometry(log(acts, seen)).heading == Angle("act.yaw", 360)
    found = find_geometry(log(acts, seen | {"view": logged(play["heading"])}))
    assert (found.heading, found.periods) == (Angle("obs.view", 360), {"act.yaw": 360, "obs.view": 360})


def test_a_cursor_is_a_position_and_a_mouse_movement_or_a_stick_is_not():
    play = world()
    cursor = plane(play["place"] * 9 + 500 + 400j, "mouse_x", "mouse_y")
    assert find_geometry(log(cursor, {})).position == ("act.mouse_x", "act.mouse_y")
    assert find_geometry(log(plane(play["velocity"] * 9, "mouse_x", "mouse_y"), {})) == Geometry()
    assert find_geometry(log(plane(play["velocity"] * 5, "x", "y") | {"yaw": play["turn"]}, {})) == Geometry()


def test_what_is_relative_already_or_belongs_to_another_is_not_taken_for_the_players():
    play = world()
    seen = plane(play["foe"] - play["place"], "enemy_x", "enemy_y") | plane(play["foe"], "ball_x", "ball_y")
    seen["angle"] = logged(np.angle(play["foe"] - play["place"]))
    seen |= plane(play["place"], "x", "y") | {"rot": logged(play["heading"])}
    things = plane((play["foe"] - play["place"])[:, None], "x", "y")
    found = find_geometry(log(inputs(play), seen, things))
    assert (found.others, found.listed, found.heading) == (
        (obs("ball_x", "ball_y"),),
        {},
        Angle("obs.rot", 360),
    )


def test_a_screen_whose_edges_join_wraps():
    play = world("slides")
    seen = {"x": play["place"].real * 20 % 320, "y": play["place"].imag * 20 % 240}
    found = find_geometry(log(inputs(play), seen))
    assert found == Geometry(obs("x", "y"), periods={"obs.x": 320, "obs.y": 240})


def test_timers_meters_sticks_and_noise_are_no_geometry():
    play, rng = world(), np.random.default_rng(0)
    steps = np.arange(len(play["turn"]))
    seen = {
        "a": steps % 50 / 49,
        "b": np.clip(1 - steps % 90 / 80 + rng.normal(0, 0.01, len(steps)) * (steps % 90 > 0), 0, 1),
        "c": np.clip(play["turn"] * 20 * np.sign(np.sin(steps / 40)), -1, 1),
        "d": steps % 360.0,
        **plane(rng.normal(size=len(steps)) + 1j * rng.normal(size=len(steps)), "x", "y"),
    }
    assert find_geometry(log(inputs(play), seen)) == Geometry()


@pytest.mark.parametrize("rows", [0, 1, 2, 25, 300])
@pytest.mark.parametrize("value", [None, 0.0, math.nan, math.inf, 1e300])
def test_odd_logs_raise_nothing(rows, value, recwarn):
    play = world()
    seen = plane(play["place"], "x", "y") | plane(play["foe"], "foe.x", "foe.y")
    seen |= {"z": play["height"], "yaw": logged(play["heading"]), "pitch": play["pitch"]}
    plays = log(inputs(play), seen, plane(play["foe"][:, None], "x", "y")).filter(pl.col("step") < rows)
    for names in (obs("x"), obs("yaw", "pitch"), obs(*seen), ("act.mouse",)):
        spoilt = plays.table.with_columns(pl.lit(value, pl.Float64).alias(name) for name in names)
        for stated in (None, Geometry(obs("x", "y"), heading=Angle("obs.yaw", 0, sign=0))):
            found = find_geometry(Plays(spoilt, replace(plays.spec, geometry=stated)))
            assert Geometry.from_json(found.to_json()) == found
    assert not recwarn


def test_what_is_stated_is_kept_and_the_rest_is_found():
    play = world()
    seen = plane(play["place"], "x", "y") | plane(play["foe"], "foe_x", "foe_y")
    plays = log(inputs(play), seen | {"yaw": logged(play["heading"])})

    def complete(stated):
        return find_geometry(replace(plays, spec=replace(plays.spec, geometry=stated)))

    swapped = complete(Geometry(obs("y", "x"), heading=Angle("obs.yaw", 0, sign=0)))
    assert (swapped.others, swapped.heading) == ((obs("foe_y", "foe_x"),), Angle("obs.yaw", 360, QUARTER, -1))
    assert complete(Geometry(heading=Angle("obs.yaw", 400))).heading == Angle("obs.yaw", 400)
    assert complete(Geometry(absent=("heading", "others"))) == Geometry(
        obs("x", "y"), periods={"obs.yaw": 360}
    )
    assert complete(Geometry(absent=PARTS)) == Geometry()
    assert complete(Geometry(obs("gone", "y"))) == complete(None) == complete(complete(None))


def test_a_sine_and_a_cosine_are_put_in_the_order_of_the_axes():
    play = world()
    compass = np.radians(logged(play["heading"], 360, QUARTER, -1))
    seen = plane(play["place"], "x", "y") | {"yaw_cos": np.cos(compass), "yaw_sin": np.sin(compass)}
    assert find_geometry(log(inputs(play), seen)).facing == obs("yaw_sin", "yaw_cos")


@pytest.mark.parametrize("names", ["a b c d", "wieza.x wieza.y wrog.x wrog.y"])
def test_a_turrets_aim_shows_which_constant_place_is_its_own(names):
    play, names = world("stands"), names.split()
    seen = plane(play["place"], *names[:2]) | plane(play["foe"], *names[2:])
    acts = {"fire": play["fire"], "g": logged(play["heading"] + play["turn"], math.tau, QUARTER, -1, None)}
    found = find_geometry(log(acts, seen))
    assert (found.position, found.heading) == (obs(*names[:2]), Angle("act.g", math.tau, QUARTER, -1))


def test_places_that_are_logged_as_the_player_sees_them_are_left_alone():
    play = world()
    seen_ahead = (play["foe"] - play["place"]) * np.exp(-1j * play["heading"])
    seen = plane(play["place"], "x", "y") | plane(seen_ahead, "foe_x", "foe_y")
    things = plane(seen_ahead[:, None], "x", "y")
    found = find_geometry(log(inputs(play), seen | {"yaw": logged(play["heading"])}, things))
    assert (found.others, found.listed, found.heading) == ((), {}, Angle("obs.yaw", 360))
