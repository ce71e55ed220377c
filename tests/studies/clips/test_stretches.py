from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import playalike
from playalike.shapes import Group, Label, Name
from playalike.sim import registry
from playalike.studies.clips.clip import ClipRequest
from playalike.studies.clips.films import OTHER, WATCH, mark_seat
from playalike.studies.clips.stretches import ClipTiming, Stint, choose_timing, find_stints


def stint(length=40, **gaps):
    flags = {name: np.ones(length, bool) for name in ("present", "live", "busy")}
    for name, gap in gaps.items():
        flags[name][gap] = False
    return Stint("m", 0, "ana", "human", "", **flags)


@pytest.mark.parametrize(
    ("gaps", "starts"),
    [
        ({}, [0, 10, 20, 30]),
        ({"present": 12}, [0, 13, 23]),
        ({"live": slice(3)}, [3, 13, 23]),
        ({"live": slice(4, 6)}, [0, 10, 20, 30]),
        ({"live": slice(4, 9)}, [9, 19, 29]),
        ({"busy": slice(15, 40)}, [0]),
    ],
)
def test_a_stretch_is_the_players_own_and_something_happens_in_it(gaps, starts):
    assert stint(**gaps).starts(10) == starts


def test_clips_are_shortened_where_most_matches_are_shorter():
    stints = {"human": [stint(12), stint(13), stint(40)]}
    assert choose_timing(registry.find_game("rps"), stints, ClipRequest(seconds=10)).seconds == 6


def test_the_countdown_and_a_stand_ins_play_are_never_shown():
    game, plays = (
        registry.find_game("boxing"),
        playalike.play("boxing", ["random"] * 2, episodes=1, steps=200),
    )
    stood_in = (pl.col("seat") == 0) & pl.col("step").is_between(60, 99)
    plays = replace(plays, table=plays.table.with_columns(by=pl.when(stood_in).then(pl.lit("clone"))))
    replaced, whole = find_stints(game, plays)
    assert replaced.starts(80) == [100]
    assert 10 < whole.starts(80)[0] < 60


def test_a_match_that_the_rules_do_not_give_again_is_left_out():
    game, plays = (
        registry.find_game("boxing"),
        playalike.play("boxing", ["random"] * 2, episodes=2, steps=200),
    )
    part = plays.filter((pl.col("episode") == plays.episodes[1]) | (pl.col("step") > 120))
    assert {stint.episode for stint in find_stints(game, part)} == {plays.episodes[1]}


@pytest.mark.parametrize("name", ["boxing", "dodgeball", "elements", "fighter", "kitchen", "rps"])
def test_every_game_shows_whom_to_watch(name):
    game = registry.find_game(name)
    setup = {item.name: item.values[0] for item in game.spec.setups}
    picture = game.picture(game.start([setup], np.array([0]))[0])
    (place,) = [(s.x, s.y) for s in picture.flat() if isinstance(s, Name) and s.seat == 1]
    shown = mark_seat(picture, 1)
    labels = [shape for shape in shown.flat() if isinstance(shape, Label)]
    assert [(label.x, label.y) for label in labels if label.text == WATCH] == [place]
    assert sum(label.text == OTHER for label in labels) == len(game.spec.seats) - 1
    arrows = [part for part in shown.shapes if isinstance(part, Group) and part.key.startswith("arrow")]
    assert [len(arrow.shapes) for arrow in arrows] == ([] if name == "rps" else [2])
    assert ClipTiming.of(game, 15).seconds == pytest.approx(15)
