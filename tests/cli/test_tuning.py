import json

import polars as pl
import pytest

import playalike

pytestmark = pytest.mark.usefixtures("brief_training")

QUICK = ("--method", "gail", "--game", "rps", "--set", "width=16", "--set", "effort=0.1")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    game = playalike.play("rps", ["opponent_prev_move", "prev_move_positive"], episodes=6, steps=50)
    ana = pl.col("seat") == 0
    table = game.table.with_columns(
        player=pl.when(ana).then(pl.lit("ana")).otherwise("player"),
        kind=pl.when(ana).then(pl.lit("simulated")).otherwise("kind"),
    )
    return playalike.write(playalike.read(table), tmp_path_factory.mktemp("log") / "log.csv")


def test_a_run_is_resumed_made_longer_and_played_with(cli, log, tmp_path):
    def tuned(*more):
        run = cli("clone", log, "-o", tmp_path, *QUICK, "--no-finish", "--json", *more)
        return json.loads(run.out)["tuning"] if run.status == 0 else run.err

    first = tuned("--steps", "3e4")
    assert first["unseen"]["matches"] == 1
    assert "replays" not in first
    assert "had tie=0.3" in tuned("--steps", "6e4", "--resume", "--set", "tie=2")
    assert "had seed=0" in tuned("--steps", "6e4", "--resume", "--seed", "1")
    assert "other --bots" in tuned("--steps", "6e4", "--resume", "--bots")
    second = tuned("--steps", "6e4", "--resume")
    assert second["steps"] >= 60_000
    assert second["curve"][: len(first["curve"])] == first["curve"]
    # It goes on from what was learnt, where a new run starts with no drift.
    assert second["curve"][len(first["curve"])]["drift"] > 0.001

    def score(*more):
        agents = ("--agent", "ana", "--agent", "prev_move_positive", "--episodes", 100, "--steps", 50)
        run = cli("play", "rps", *agents, "--clones", tmp_path, "-o", tmp_path / "again.csv", "--json", *more)
        return json.loads(run.out)["players"][0]["score"]

    assert score("--strength", "-1") < score() < score("--strength", "1")
    assert score("--plain") != score()


def test_saved_clones_are_tuned_and_the_run_goes_on(cli, log, tmp_path):
    plain, out = tmp_path / "plain", tmp_path / "tuned"
    assert cli("clone", log, "-o", plain, *QUICK[2:]).status == 0

    def tune(*more):
        run = cli("tune", plain, log, "-o", out, "--game", "rps", "--json", *more)
        warnings = [line for line in run.err.splitlines() if line.startswith("Warning")]
        assert len(warnings) == len(set(warnings))
        return json.loads(run.out)["tuning"] if run.status == 0 else run.err

    assert "no run to resume" in tune("--resume")
    assert "settled when the clones were made" in tune("--set", "width=8")
    first, second = tune("--steps", "1e4"), tune("--steps", "2e4", "--resume")
    assert second["curve"][: len(first["curve"])] == first["curve"]
    assert second["steps"] >= 20_000
    before, after = playalike.load(plain), playalike.load(out)
    assert before.tuned is None
    assert after.at_strength(1).tuned is not None
    assert after.plain["ana"].agent().probabilities({}) == before["ana"].agent().probabilities({})
    with pytest.raises(playalike.InputError, match="not learnt from the observations of kitchen"):
        playalike.tune(before, playalike.read(log), game="kitchen")
    strangers = playalike.read(playalike.read(log).table.with_columns(pl.col("player").replace("ana", "bo")))
    with pytest.raises(playalike.InputError, match="no decisions by ana"):
        playalike.tune(before, strangers, game="rps")


def test_a_time_budget_ends_the_run_after_some_learning(cli, log, tmp_path, caplog):
    (tmp_path / "checkpoints/latest").mkdir(parents=True)
    (tmp_path / "checkpoints/latest/tuning.safetensors").touch()
    tuning = json.loads(cli("clone", log, "-o", tmp_path, *QUICK, "--minutes", "0.0001", "--json").out)[
        "tuning"
    ]
    assert tuning["stopped"] == "time"
    assert "stop now and add --resume" in caplog.text
    assert tuning["curve"][-1]["drift"] != 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "gail"), "needs a simulator of your game"),
        (("--steps", "1e5", "--game", "rps"), "for --method gail"),
        (("--minutes", "2", "--method", "graph"), "cannot practise"),
        (("--resume",), "There is no run to resume"),
        ((*QUICK, "--resume"), "no run to resume"),
        ((*QUICK, "--steps", "0"), "above 0"),
        ((*QUICK, "--steps", "50"), "at least 10,000 steps"),
        ((*QUICK, "--steps", "nan"), "must be a number"),
        ((*QUICK, "--set", "tye=1"), 'Did you mean "tie"?'),
        ((*QUICK, "--set", "preset=papers"), 'Did you mean "paper"?'),
        ((*QUICK, "--set", "others=randomm"), 'Did you mean "random"?'),
        ((*QUICK, "--set", "game_reward=high"), 'a number or "match"'),
        ((*QUICK, "--set", "keep_at=soon"), "lists step counts"),
        ((*QUICK, "--set", "keep_at=[2e5]", "--steps", "1e5"), "past the last"),
        ((*QUICK, "--set", "preset=reward", "--set", "game_reward=0"), "nothing to tune for"),
    ],
)
def test_a_bad_request_is_refused_before_any_learning(cli, log, tmp_path, options, message):
    run = cli("clone", log, "-o", tmp_path, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert "Learning from" not in run.err
