"""A user who has only a log and an environment."""

import json
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest

import playalike
from playalike.sim.registry import find_game
from playalike.sim.replay import rematches

pytestmark = pytest.mark.usefixtures("brief_training")

TINY = Path(__file__).with_name("tiny_envs.py")
HUNT, QUICK = "Hunt-v0", ("--set", "width=16", "--set", "effort=0.1")
SEEN = ["obs.observation.0", "obs.observation.1"]


@pytest.fixture
def hunt():
    kind = runpy.run_path(str(TINY))["Hunt"]
    gymnasium.register(HUNT, lambda: kind())
    yield kind
    del gymnasium.registry[HUNT]


@pytest.fixture
def log(hunt):
    env, luck, rows = hunt(), np.random.default_rng(0), []
    for episode in range(12):
        (seen, _), is_over = env.reset(seed=episode), False
        while not is_over:
            action = int((seen[0] > 0) ^ (luck.random() < 0.2))
            row = {"episode": f"e{episode:02}", "step": env.steps, "player": "ab"[episode % 2]}
            row |= {"setup.seed": episode, **dict(zip(SEEN, seen.tolist(), strict=True)), "act.shot": action}
            seen, reward, ended, stopped, _ = env.step(action)
            rows.append(row | {"reward": reward})
            is_over = ended or stopped
    env.close()
    return pl.DataFrame(rows)


def with_wrong_seeds(log):
    return log.with_columns(pl.col("setup.seed") + 100)


def assert_holds(plays, log):
    assert np.allclose(plays.table.select(*SEEN, "reward"), log.select(*SEEN, "reward"))


@pytest.mark.parametrize("seeds", [None, pl.col("setup.seed") + 100, pl.lit("abc")])
@pytest.mark.parametrize(
    "names", [SEEN, ["obs.obs_0", "obs.obs_1"], ["obs.s1", "obs.s2"], ["obs.side", "obs.misses"]]
)
def test_a_whole_log_is_used_as_it_is(log, seeds, names):
    given = log.drop("setup.seed") if seeds is None else log.with_columns(seeds.alias("setup.seed"))
    assert_holds(playalike.read(given.rename(dict(zip(SEEN, names, strict=True))), game=HUNT), log)


def test_only_a_true_replay_fills_a_log_in(log):
    assert_holds(playalike.read(log.drop(*SEEN, "reward"), game=HUNT), log)
    assert_holds(playalike.read(log.drop("reward"), game=HUNT), log)
    unpaid = playalike.read(with_wrong_seeds(log).drop("reward"), game=HUNT)
    assert np.allclose(unpaid.table.select(SEEN), log.select(SEEN))
    assert "reward" not in unpaid.table
    assert "replay-differs" in [note.code for note in unpaid.notes]


def test_inputs_that_do_not_replay_are_refused(hunt, log):
    inputs = log.drop(SEEN)
    with pytest.raises(playalike.InputError, match=r"the log's reward.*lacks obs\.observation\.0"):
        playalike.read(with_wrong_seeds(inputs).filter(pl.col("step") < 4), game=HUNT)
    with pytest.raises(playalike.InputError, match="the log has no seeds"):
        playalike.read(inputs.drop("setup.seed", "reward"), game=HUNT)
    hunt.obeys_seeds = False
    with pytest.raises(playalike.InputError, match="its seed does not fix a match"):
        playalike.read(inputs.drop("reward"), game=HUNT)


def test_turns_need_a_step_that_counts_them_all():
    table = playalike.play(f"{TINY}:Turns", ["random"] * 2, episodes=3).table
    taken = playalike.read(table.drop("setup.seed"), game=f"{TINY}:Turns")
    assert taken.table["legal.action"].equals(table["legal.action"])
    with pytest.raises(playalike.InputError, match="counts all seats' turns"):
        playalike.read(table.with_columns(pl.col("step") // 2), game=f"{TINY}:Turns")


@pytest.mark.parametrize(("kept", "length"), [(pl.col("step") < 8, 8), (pl.col("episode") == "e00", 1000)])
def test_rematches_have_fresh_seeds_and_the_recording_s_limit(log, kept, length):
    game = find_game(HUNT)
    plays = playalike.read(log.drop("setup.seed").filter(kept), game=game)
    matches = rematches(game, plays, lambda _: game.bots()["random"])
    assert len({match.seed for match in matches}) == len(matches)
    assert {match.length for match in matches} == {length}


def test_gail_keeps_to_its_copies_in_an_environment_that_ignores_seeds(cli, hunt, log, tmp_path, caplog):
    hunt.obeys_seeds = False
    log.drop("setup.seed").write_csv(tmp_path / "log.csv")
    options = ("--game", HUNT, "--method", "gail", "--steps", "1e4", "--copies", 7, "--json", *QUICK)
    run = cli("clone", tmp_path / "log.csv", "-o", tmp_path / "clones", *options)
    assert run.status == 0, run.err
    assert (hunt.most, hunt.opened, caplog.text.count("Up to 7 copies")) == (7, 0, 1)
    played = json.loads(run.out)["in_play"]["overall"]
    assert played["person"]["score"]["value"] == pytest.approx(log["reward"].sum() / 12)
    assert played["clone"]["score"]["value"] > 8
    assert playalike.load(tmp_path / "clones").quality["tuning"]["replays"] == []


def test_clones_of_the_log_alone_are_tuned_and_play(hunt, log):
    own = log.drop("setup.seed").rename(dict(zip(SEEN, ["obs.side", "obs.misses"], strict=True)))
    plays = playalike.read(own.with_columns(seat=1))
    clones = playalike.clone(plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.3})
    tuned = playalike.tune(clones, plays, game=HUNT, copies=2, settings={"steps": 10_000})
    assert (hunt.most, hunt.opened, tuned.spec) == (2, 0, clones.spec)
    assert tuned.quality["tuning"]["curve"][-1]["score"] > 8
    assert playalike.rematch(HUNT, plays, tuned).table["reward"].mean() > 0.65


@pytest.mark.parametrize(("game", "copies", "words"), [(HUNT, 0, "1 or more"), (None, 2, "Name one")])
def test_a_wrong_number_of_copies_is_refused(log, game, copies, words):
    with pytest.raises(playalike.InputError, match=words):
        playalike.clone(playalike.read(log), game=game, copies=copies)


def test_a_mask_that_was_recorded_as_an_observation_is_the_mask(tmp_path):
    env, luck, game = runpy.run_path(str(TINY))["Turns"](), np.random.default_rng(0), f"{TINY}:Turns"
    with playalike.Recorder(tmp_path) as recorder:
        for episode in range(30):
            env.reset()
            for step in range(4):
                seen, seat = env.observe(None), step % 2
                env.step(action := luck.choice(np.flatnonzero(seen["action_mask"])))
                seen["taken"], reward = seen["taken"].reshape(2, 2), (step > 1) * (2 * seat - 1)
                recorder.add("ab"[seat], action, seen, episode=episode, step=step, seat=seat, reward=reward)
    taken = playalike.read(recorder.plays, game=game)
    assert (taken.masks() == (taken.array("obs") == 0)).all()
    assert not [note for note in taken.notes if note.code in ("replay-differs", "unused-columns")]
    clones = playalike.clone(recorder.plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.1})
    assert "action_mask.0" in clones.spec.names("obs")
    tuned = playalike.tune(clones, recorder.plays, game=game, copies=9, settings={"steps": 10_000})
    assert tuned.quality["in_play"]["players"]["b"]["clone"]["score"]["value"] == 1
