"""On simulated cooks, so that nothing is downloaded."""

from dataclasses import replace

import numpy as np
import pytest

import playalike
from playalike.demo import run as demo
from playalike.demo.kitchen import RawKitchen
from playalike.demo.run import make_raw_log
from playalike.games.kitchen import Kitchen
from playalike.games.kitchen.layouts import LAYOUTS
from playalike.report.verdict import summarise
from playalike.sim.match import Match, play
from playalike.sim.replay import replay

pytestmark = pytest.mark.usefixtures("brief_training")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    cook = Kitchen().bots()["cook"]
    cooks = [replace(cook, name=name, kind="simulated") for name in "ab"]
    matches = [Match(layout, cooks, {"layout": layout}, length=150) for layout in LAYOUTS]
    file = tmp_path_factory.mktemp("raw") / "log.csv"
    return playalike.read(playalike.write(make_raw_log(play(Kitchen(), matches)), file))


def test_the_raw_kitchen_gives_back_a_log_under_its_own_spec(log):
    assert log.spec != RawKitchen().spec
    again = replay(RawKitchen(log.spec), log)
    assert np.array_equal(again.array("obs"), log.array("obs"))
    assert again.rewards().sum() == log.rewards().sum() > 0


def test_the_referee_plays_only_the_matches_that_cloning_was_not_given(log, monkeypatch):
    given = []

    def clone(plays, **options):
        given.extend(plays.episodes)
        return playalike.clone(plays, minutes=0, settings={"width": 16, "effort": 0.05}, **options)

    monkeypatch.setattr(demo, "clone", clone)
    monkeypatch.setattr(demo, "PROFILES", 0)
    quality = demo.clone_and_referee(RawKitchen(), log, seed=0).quality
    (unseen,) = set(log.episodes) - set(given)
    played = quality["in_play"]["overall"]
    soups = log.table.filter(episode=unseen, seat=0)["reward"].sum()
    assert (played["matches"], played["person"]["score"]["value"]) == (1, soups)
    assert quality["run"]["game"] is None
    assert "left out of all training" in summarise(quality).sentences[0]
