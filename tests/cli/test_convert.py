import json

import polars as pl
import pytest

import playalike


def test_a_mapped_log_becomes_a_flat_table(cli, tmp_path):
    path, out = tmp_path / "log.csv", tmp_path / "out" / "flat.jsonl"
    path.write_text("who;key\nana;left\n")
    run = cli("convert", path, "--player", "who", "--action", "key", "-o", out, "--json")
    assert json.loads(run.out) == {
        "decisions": 1,
        "episodes": 1,
        "players": 1,
        "output": str(out),
        "warnings": [],
    }
    assert pl.read_ndjson(out).to_dicts() == [
        {"episode": "log", "step": 0, "seat": 0, "player": "ana", "kind": "unknown", "act.key": "left"}
    ]


@pytest.mark.parametrize(
    ("name", "to"), [("log.parquet", ["--to", "godot"]), ("log.demo", []), ("log.demo", ["--to", "godot"])]
)
@pytest.mark.parametrize("by_folder", [False, True])
def test_a_log_is_not_replaced_by_a_format_that_holds_less(name, to, by_folder, cli, tmp_path):
    path = playalike.write(playalike.play("rps", ["random", "random"], episodes=1), tmp_path / name)
    content = path.read_bytes()
    run = cli("convert", tmp_path if by_folder else path, *to, "-o", path)
    assert (run.status, "is the log itself" in run.err, path.read_bytes()) == (2, True, content)


def test_a_failed_conversion_leaves_its_own_input_whole(cli, tmp_path):
    path, content = tmp_path / "log.csv", "player,act.move\nana,left\nana\n"
    path.write_text(content)
    run = cli("convert", path, "-o", path)
    assert (run.status, run.out) == (2, "")
    assert "line 3" in run.err
    assert path.read_text() == content


def test_a_bad_ending_is_refused_before_reading(cli, tmp_path):
    run = cli("convert", tmp_path / "absent.csv", "-o", tmp_path / "out.doc")
    assert run.status == 2
    assert "Use .parquet" in run.err


def test_a_log_is_not_replaced_by_less_than_it_held(cli, tmp_path):
    path, content = tmp_path / "log.csv", "player,ping,act.move\nana,31,left\n"
    path.write_text(content)
    assert (cli("convert", path, "-o", path).status, path.read_text()) == (2, content)


def test_a_large_log_goes_from_one_url_to_another_in_parts(cli, tmp_path, monkeypatch):
    rows = "".join(f"m{row % 4},p{row % 4},{row},{row % 7},{row % 3}\n" for row in range(600))
    (tmp_path / "log.csv").write_text(f"episode,player,obs.x,obs.y,act.go\n{rows}")
    log, out = f"file://{tmp_path}/log.csv", f"file://{tmp_path}/flat.csv"
    assert cli("convert", log, "--state", "y", "-o", tmp_path / "whole.csv").status == 0
    monkeypatch.setattr("playalike.core.streamed.MOST_ROWS", 500)
    assert f"600 decisions by 4 players to {out}" in cli("convert", log, "--state", "y", "-o", out).out
    assert (tmp_path / "flat.csv").read_text() == (tmp_path / "whole.csv").read_text()
    assert "is the log itself" in cli("convert", tmp_path / "log.csv", "--state", "y", "-o", log).err
