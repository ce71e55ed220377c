import json
import subprocess
import sys
from functools import partial

import pytest
from made_up_logs import duels

import playalike
from playalike.demo import run as demo
from playalike.demo import run as logs
from playalike.demo.overcooked import UnavailableError

pytestmark = pytest.mark.usefixtures("brief_training")


@pytest.fixture
def log(tmp_path):
    duels().write_csv(tmp_path / "log.csv")
    return tmp_path / "log.csv"


def test_a_csv_becomes_clones_and_a_report(cli, log, tmp_path):
    run = cli("clone", log, "-o", tmp_path / "out")
    assert run.status == 0
    assert f"Report: {tmp_path / 'out/report.html'}" in run.out
    assert "Learning from" in run.err
    assert "<html" in (tmp_path / "out/report.html").read_text()
    assert list(playalike.load(tmp_path / "out")) == ["ana", "bo", "cy"]


def test_json_is_one_object_and_warnings_go_to_standard_error(cli, tmp_path):
    table = duels()
    table.with_columns(table["act.move"].alias("obs.choice")).write_csv(tmp_path / "leaky.csv")
    run = cli(
        "clone", tmp_path / "leaky.csv", "-o", tmp_path, "--method", "graph", "--split", "tail", "--json"
    )
    result = json.loads(run.out)
    assert result["held_out"]["decisions"] == 144
    assert result["log_loss"] == result["held_out"]["scores"]["clone"]["log_loss"]["value"]
    [leak] = [warning for warning in result["warnings"] if warning["code"] == "giveaway"]
    assert run.err.count(f"Warning: {leak['message']}") == 1


def test_settings_reach_the_method_and_players_can_be_added(cli, log, tmp_path):
    assert (
        cli("clone", log, "-o", tmp_path, "--holdout", 0, "--set", "width=16", "--set", "effort=0.1").status
        == 0
    )
    duels(episodes=1, favourites={"dee": "rock", "eli": "paper"}).write_csv(log)
    assert json.loads(cli("clone", log, "-o", tmp_path, "--add", "--json").out)["added"] == ["dee", "eli"]
    clones = playalike.load(tmp_path)
    assert (len(clones), clones.model.settings.width) == (5, 16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "width"], "NAME=VALUE"),
        (["--set", "effort=0"], "above 0"),
        (["--game", "chess"], "kitchen"),
    ],
)
def test_bad_usage_exits_2_and_leaves_earlier_output_alone(cli, log, tmp_path, options, message):
    (tmp_path / "clones.safetensors").write_text("earlier")
    run = cli("clone", log, "-o", tmp_path, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert (tmp_path / "clones.safetensors").read_text() == "earlier"


def test_an_output_that_is_a_file_is_refused_first(cli, log):
    run = cli("clone", log, "-o", log)
    assert run.status == 2
    assert "is a file" in run.err


def test_with_no_network_the_demo_clones_bots_and_says_so(cli, tmp_path, monkeypatch):
    def offline():
        raise UnavailableError("No network.")

    monkeypatch.setattr(logs, "load_trials", offline)
    monkeypatch.setattr(demo, "clone", partial(demo.clone, minutes=0, settings={"width": 16, "effort": 0.02}))
    run = cli("demo", "-o", tmp_path, "--json")
    result = json.loads(run.out)
    assert "clones the rock-paper-scissors bots" in run.err
    assert result["held_out"]["gains"]["baseline"]["low"] > 0
    assert (result["in_play"]["game"], result["in_play"]["left_out"]) == ("rps", True)
    assert "rock-paper-scissors bots" in (tmp_path / "report.html").read_text()


def test_help_imports_no_heavy_package():
    program = (
        "import sys, playalike.cli; print(*{'numpy', 'polars', 'numba', 'jax', 'scipy'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
    )


def test_an_effect_of_the_action_is_left_out_unless_it_is_kept(cli, tmp_path):
    table = duels()
    table.with_columns(table["act.move"].alias("obs.anim")).write_csv(tmp_path / "leaky.csv")
    command = ("clone", tmp_path / "leaky.csv", "-o", tmp_path, "--method", "graph", "--holdout", 0)
    assert "keep it with --keep anim" in cli(*command).err
    assert "anim" not in playalike.load(tmp_path).spec.names("obs")
    assert cli(*command, "--keep", "anim").status == 0
    assert "anim" in playalike.load(tmp_path).spec.names("obs")
