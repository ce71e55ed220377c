"""Every way to a clone does without an observation that is an effect of the action."""

from dataclasses import replace

import numpy as np
import onnxruntime
import polars as pl
import pytest

import playalike
from playalike.core import streamed
from playalike.core.spec import Sensor
from playalike.live.takeover import learning, model_files
from playalike.report.grades import has_giveaway


def log(players=("ana", "bo"), rows=600):
    """They go the way that `x` says, but for a slip now and then."""
    rng, index = np.random.default_rng(0), np.arange(rows)
    x = rng.normal(size=rows)
    move = np.where(rng.random(rows) < 0.15, rng.integers(2, size=rows), x > 0)
    keys = {"episode": index // 100, "player": np.array(players)[index // 100 % len(players)]}
    return pl.DataFrame(keys | {"obs.anim": move + 7.0, "obs.x": x, "act.move": move})


def chance_of_right(player, observation):
    return player.agent().probabilities(observation)["move"][1]


def test_the_clone_plays_by_what_is_left_and_ignores_the_rest(caplog):
    clones = playalike.clone(playalike.read(log()), holdout=0)
    assert clones.spec.names("obs") == ["x"]
    assert "--keep anim" in caplog.text
    assert not has_giveaway(clones.quality)
    chances = {chance_of_right(clones["ana"], {"x": 1.0} | rest) for rest in ({}, {"anim": 7}, {"anim": 8})}
    assert len(chances) == 1
    assert chances.pop() > 0.75
    assert clones.add(playalike.read(log(["cy"]))) == ["cy"]
    assert clones.add(playalike.read(log(["dee"]).drop("obs.anim"))) == ["dee"]


@pytest.mark.parametrize("keep", ["anim", ["obs.anim"], "x, an*"])
def test_the_user_can_keep_it(keep):
    clones = playalike.clone(playalike.read(log()), method="graph", holdout=0, keep=keep)
    assert clones.spec.names("obs") == ["anim", "x"]
    assert has_giveaway(clones.quality)
    assert "Cloning leaves" not in str(clones.quality["warnings"])


def test_a_misspelt_name_is_refused():
    with pytest.raises(playalike.InputError, match='Did you mean "anim"'):
        playalike.clone(playalike.read(log()), keep="anmi")


def test_a_streamed_log_does_without_it_too(monkeypatch):
    plays = playalike.stream(log(rows=1_200))
    monkeypatch.setattr(streamed, "MOST_ROWS", 600)
    clones = playalike.clone(plays, settings={"effort": 0.05})
    assert "sampled" in [warning["code"] for warning in clones.quality["warnings"]]
    assert clones.spec.names("obs") == ["x"]


def test_a_clone_that_is_learnt_during_play_does_without_it_too(tmp_path):
    log().write_parquet(recording := tmp_path / "match.parquet")
    learning.refresh([str(recording)], {"ana": str(tmp_path / "ana")}, None, "personal")
    assert model_files.load(tmp_path / "ana").spec.names("obs") == ["x"]


def test_an_exported_model_still_takes_all_that_the_engine_sends(tmp_path):
    plays = playalike.read(log().rename({"obs.anim": "obs.body.0", "obs.x": "obs.body.1"}))
    clones = playalike.clone(replace(plays, spec=replace(plays.spec, sensors=(Sensor("body", (2,)),))))
    assert clones.spec.names("obs") == ["body.1"]
    for target in ("unity", "godot"):
        playalike.export(clones, path := tmp_path / f"{target}.onnx", player="ana", target=target)
        session = onnxruntime.InferenceSession(path)
        assert session.get_inputs()[0].shape[1] == 2
    seen = np.tile(np.float32([7, 1.5]), (200, 1))
    [logits, _] = session.run(None, {"obs": seen, "state_ins": np.zeros(200, np.float32)})
    assert logits.argmax(axis=1).mean() > 0.7
