"""Simulated play in which every measure is known beforehand."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.core.schema.geometry import Geometry
from playalike.core.spec import Choice, Number, Spec
from playalike.tuning.evaluation import estimate

SPEC = Spec(
    controls=(Choice("fire", (False, True)), Number("turn", -5, 5)),
    observations=(Choice("alarm", (False, True)), Number("x", -9, 9), Number("y", -9, 9)),
    setups=(Choice("map", ("cave", "field")),),
    seats=(0, 1),
    geometry=Geometry(position=("obs.x", "obs.y")),
)
STEPS = 600


def simulate(scores, *, names=None, delay=4, shake=0.0, radius=1.0, timed=False, seed=0):
    """A match for each pair of scores. Both seats circle, and fire `delay` steps after an alarm."""
    rng, steps, parts = np.random.default_rng(seed), np.arange(STEPS), []
    for match, pair in enumerate(scores):
        name = names[match] if names else f"m{match}"
        for seat, score in enumerate(pair):
            starts = 3 * (np.arange(10, 190, 20) + rng.integers(5, size=9))
            since = steps[:, None] - starts
            columns = {
                "episode": name,
                "step": steps,
                "seat": seat,
                "player": "ab"[seat],
                "kind": "simulated",
                "setup.map": "cave" if name < "m3" else "field",
                "obs.alarm": ((since >= 0) & (since < 20)).any(axis=1),
                "obs.x": radius * np.cos(steps / 50),
                "obs.y": radius * np.sin(steps / 50),
                "act.fire": ((since >= delay) & (since < delay + 3)).any(axis=1),
                "act.turn": shake * rng.normal(size=STEPS),
                "reward": np.where(steps == STEPS - 1, float(score), 0.0),
            }
            parts.append(pl.DataFrame(columns | ({"time": steps / 20} if timed else {})))
    return Plays(pl.concat(parts), SPEC)


SCORES = [(10, 12), (8, 9), (11, 14), (9, 9), (13, 10), (10, 11)]
PEOPLE = simulate(SCORES, timed=True)


def of(played, people=PEOPLE, players=("a", "b"), error=0.0):
    return estimate(people, {"plain": played}, "plain", list(players), error)


def test_each_measure_finds_the_difference_that_was_put_in():
    plain = simulate(np.array(SCORES) / 2, delay=9, seed=1)
    found = estimate(PEOPLE, {"plain": plain, "tuned": simulate(SCORES, shake=1)}, "plain", ["a", "b"], 0.0)
    person, plain, tuned = (found["sides"][side] for side in ("person", "plain", "tuned"))
    assert (found["matches"], found["no_share"]) == (6, None)
    assert found["tick_seconds"] == pytest.approx(0.05)
    assert found["share"]["value"] == pytest.approx(0.5)
    assert found["setups"] == pytest.approx({"cave": 0.5, "field": 0.5})
    assert tuned["score"] == person["score"]
    assert found["cue"] == "obs.alarm becoming True"
    assert (person["reaction"]["value"], plain["reaction"]["value"]) == (4, 9)
    assert person["roughness"]["value"] == 0 < tuned["roughness"]["low"]
    assert person["switching"]["value"] == pytest.approx(18 / (STEPS - 1))
    assert tuned["longest_stall"]["value"] == 1
    assert person["longest_stall"]["low"] > 50
    assert len(json.dumps(found, allow_nan=False)) < 12_000


def test_a_match_counts_once_however_often_it_is_played():
    names = ["m0#0", "m0#1", "m0#2", *(f"m{match}#0" for match in range(1, 6))]
    found = of(simulate([(0, 0), (10, 12), (20, 24), *SCORES[1:]], names=names))
    assert found["matches"] == 6
    assert found["share"]["value"] == pytest.approx(1)


def test_a_recorded_name_may_look_like_a_repeat():
    names = ["m", "m#1", "m#1#1", "n", "n#0", "o"]
    people = simulate(SCORES, names=names)
    for played in (names, [f"{name}#1" for name in names]):
        assert of(simulate(SCORES, names=played), people)["share"]["low"] == pytest.approx(1)


def test_only_the_seats_of_the_players_count():
    played = simulate([(first, 0) for first, _ in SCORES])
    assert of(played, players=["a"])["share"]["value"] == pytest.approx(1)
    assert [trail["player"] for trail in of(played, players=["a"])["trails"]] == ["a"]
    with pytest.raises(InputError, match="none of their"):
        of(played, players=["c"])


def test_a_seat_that_never_had_a_turn_scores_nothing():
    found = of(simulate(SCORES).filter(pl.col("seat") == 0))
    assert found["share"]["value"] == pytest.approx(np.sum(SCORES, axis=0)[0] / np.sum(SCORES))


def test_the_worlds_error_widens_the_share_even_of_clones_that_score_nothing():
    assert of(simulate(SCORES), error=0.1)["share"] == pytest.approx({"value": 1, "low": 0.9, "high": 1.1})
    assert of(simulate(np.zeros((6, 2))), error=0.1)["share"] == {"value": 0, "low": 0, "high": 0.1}


@pytest.mark.parametrize(
    ("scores", "error", "why"),
    [
        ([(0, 0)] * 6, 0.0, "unscored"),
        (SCORES, None, "unpredictable"),
        (SCORES[:2], 0.0, "few"),
        ([(0, 0), (0, 0), (0, 30)], 0.0, "few"),
        (-np.array(SCORES), 0.0, "negative"),
    ],
)
def test_a_share_that_would_mislead_is_not_given(scores, error, why):
    found = of(simulate(scores), simulate(scores), error=error)
    assert (found["share"], found["no_share"], found["setups"]) == (None, why, {})
    assert (found["sides"]["plain"]["score"] is None) == (why in ("unscored", "unpredictable"))


def zero_sum(scale):
    return simulate([(scale * a, 0.1 - scale * a) for a, _ in SCORES])


def even_trades(scale):
    """Each seat deals a blow and takes one, so every match is a draw."""
    blows = (pl.col("step") - pl.col("seat")).replace_strict({0: scale, 9: -scale}, default=0.0)
    return Plays(PEOPLE.table.with_columns(reward=blows), SPEC)


@pytest.mark.parametrize("game", [zero_sum, even_trades])
def test_where_gains_and_losses_cancel_out_the_points_won_are_compared(game):
    found = of(game(0.4), game(1.0))
    assert (found["points_won"], found["no_share"]) == (True, None)
    assert found["share"]["value"] == pytest.approx(0.4)
    assert found["setups"] == pytest.approx({"cave": 0.4, "field": 0.4})
    assert not of(PEOPLE)["points_won"]


def test_a_log_with_no_reward_cue_or_position_still_has_stalls():
    spec = replace(SPEC, controls=SPEC.controls[:1], observations=(), geometry=None)
    bare = Plays(PEOPLE.table.drop("reward", "time"), spec)
    found = of(bare, bare, error=None)
    assert found["sides"]["plain"] == found["sides"]["person"]
    assert [name for name, figure in found["sides"]["plain"].items() if figure] == [
        "longest_stall",
        "switching",
    ]
    assert (found["trails"], found["tick_seconds"]) == ([], None)


def test_an_angle_that_wraps_round_is_smooth():
    spec = replace(SPEC, geometry=replace(SPEC.geometry, periods={"act.turn": 4.0}))
    spinning = Plays(PEOPLE.table.with_columns((pl.col("step") / 4 % 4).alias("act.turn")), spec)
    assert of(spinning, spinning)["sides"]["person"]["roughness"]["value"] == 0


def test_trails_share_one_scale():
    trail = of(simulate(SCORES, radius=0.5))["trails"][0]
    widths = {side: np.ptp(points, axis=0).max() for side, points in trail["points"].items()}
    assert widths == pytest.approx({"person": 1000, "clone": 500}, abs=2)


def test_a_small_grid_has_no_trails():
    grid = Plays(PEOPLE.table.with_columns((pl.col("obs.x", "obs.y") * 2).round()), SPEC)
    assert of(grid, grid)["trails"] == []
