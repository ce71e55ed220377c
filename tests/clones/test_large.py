"""Logs that are streamed, and training that is stopped and taken up again."""

import numpy as np
import polars as pl
import pytest
from made_up_logs import MOVES, duels

import playalike
from playalike.api.cloning import sample_to_learn_from
from playalike.clones import checkpoints
from playalike.clones.cloning import make_dataset
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core import streamed
from playalike.core.streamed import StreamedPlays
from playalike.sim.registry import find_game

FAVOURITES = {f"p{number}": MOVES[number % 3] for number in range(6)}
QUICK = {"style": {"effort": 0.03}, "dpbm": {"epochs": 3}}


def in_parts(plays):
    return StreamedPlays.of(part for _, part in plays.batches(300))


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(streamed, "MOST_ROWS", 1000)
    table = duels(episodes=36, favourites=FAVOURITES)
    return playalike.read(
        table.with_columns(kind=pl.when(player="p5").then(pl.lit("bot")).otherwise(pl.lit("human")))
    )


def test_a_pass_has_each_decision_once_in_mixed_portions(large):
    plays = in_parts(large)
    sample = plays.sample()
    dataset = StreamingDataset.beyond(
        make_dataset(sample, (sample.table["kind"] == "human").to_numpy()), plays
    )
    portions = list(dataset.portions(12, np.random.default_rng(0)))
    learnt = pl.concat(portion.plays.table.filter(portion.chosen) for portion in portions)
    assert learnt.sort("episode", "step", "seat").equals(large.table.filter(kind="human"))
    assert len(dataset) == len(learnt)
    assert max(len(portion.plays) for portion in portions) <= 500
    homes = dict(plays.census.select("episode", "part").iter_rows())
    assert np.mean([len({homes[name] for name in each.plays.episodes}) for each in portions]) > 2


def test_style_clones_learn_what_only_the_rest_of_a_streamed_log_shows(large, caplog):
    sampled = in_parts(large).sample().episodes
    at_dusk = ~pl.col("episode").is_in(sampled) & (pl.col("obs.light") == "red")
    changed = large.table.with_columns(
        pl.when(at_dusk).then(pl.lit("paper")).otherwise("act.move").alias("act.move")
    )
    plays = in_parts(playalike.read(changed))

    clones = playalike.clone(plays)

    assert "the clones are measured on 1,000 of its 4,320" in caplog.text
    assert clones.quality["decisions"] == 3600
    assert [(each["name"], each["decisions"]) for each in clones.quality["players"]] == [
        (f"p{n}", 720) for n in range(5)
    ]
    assert clones.quality["held_out"]["decisions"] < 500
    for name in clones:
        agent = clones[name].agent()
        assert agent.probabilities({"light": "green", "wind": 0})["move"][FAVOURITES[name]] > 0.5
        assert agent.probabilities({"light": "red", "wind": 0})["move"]["paper"] > 0.6


def test_other_methods_say_that_they_learn_from_a_sample(large, caplog):
    clones = playalike.clone(in_parts(large), method="graph")
    assert "the clones learn from 1,000 of its 4,320" in caplog.text
    assert clones.quality["decisions"] <= 1000
    assert list(clones) == [f"p{n}" for n in range(5)]


class Saves:
    """Counts checkpoints, and interrupts after one of them."""

    def __init__(self, monkeypatch):
        self.count, self.last = 0, None
        save = checkpoints.Checkpoint.save

        def counted(*arguments):
            save(*arguments)
            self.count += 1
            if self.count == self.last:
                raise KeyboardInterrupt

        monkeypatch.setattr(checkpoints.Checkpoint, "save", counted)
        monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
        monkeypatch.setattr(checkpoints, "SECONDS_WORTH_KEEPING", 0)


@pytest.mark.parametrize(("method", "is_streamed"), [("style", False), ("style", True), ("dpbm", False)])
def test_a_resumed_job_gives_the_very_same_clones(large, method, is_streamed, monkeypatch, tmp_path):
    plays, saves = in_parts(large) if is_streamed else playalike.read(duels()), Saves(monkeypatch)
    asked = {"method": method, "settings": QUICK[method], "checkpoints": tmp_path / "kept"}
    whole = playalike.clone(plays, **asked)
    total, saves.count = saves.count, 0
    assert not list(tmp_path.iterdir())

    for saves.last, resume in ((2, False), (total - 2, True)):
        with pytest.raises(KeyboardInterrupt):
            playalike.clone(plays, resume=resume, **asked)
    with pytest.raises(playalike.InputError, match="other options"):
        playalike.clone(plays, resume=True, seed=1, **asked)
    resumed = playalike.clone(plays, resume=True, **asked)

    assert saves.count == total
    assert resumed.quality == whole.quality
    for name, tensor in whole.model.tensors.items():
        np.testing.assert_array_equal(resumed.model.tensors[name], tensor)
    assert not list(tmp_path.iterdir())


def test_there_must_be_something_to_resume(tmp_path):
    plays = playalike.read(duels())
    with pytest.raises(playalike.InputError, match="no run to resume"):
        playalike.clone(plays, checkpoints=tmp_path, resume=True)
    with pytest.raises(playalike.InputError, match="needs a folder"):
        playalike.clone(plays, resume=True)


def test_a_sample_keeps_to_its_size_though_each_guest_needs_a_whole_episode():
    rows = pl.DataFrame(
        {"episode": np.repeat(range(20), 50), "step": np.tile(range(50), 20), "act.jump": True}
    )
    guest = pl.when(step=49).then("guest" + pl.col("episode").cast(str)).otherwise(pl.lit("host"))
    assert len(in_parts(playalike.read(rows.with_columns(player=guest, seat=0))).sample(120)) == 120


def test_streamed_inputs_are_replayed_from_the_start_of_their_match(monkeypatch):
    played = playalike.play("kitchen", ["cook", "cook"], episodes=1, steps=300)
    inputs = playalike.read(played.table.select(pl.exclude(r"^(obs|after)\..*$", "reward", "event_log")))
    cut = StreamedPlays.of(inputs.filter(pl.col("step") // 100 == third) for third in range(3))
    monkeypatch.setattr(streamed, "MOST_ROWS", 500)
    _, whole = sample_to_learn_from(cut, find_game("kitchen"), "cloning uses", 0)
    np.testing.assert_array_equal(np.vstack([part.array("obs") for part in whole]), played.array("obs"))
