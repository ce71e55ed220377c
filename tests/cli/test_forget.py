import json
import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scripted import cycling, loose, read, sticky, table
from serving import opening, played, tick

import playalike
from playalike.clones.checkpoints import Checkpoints, digest
from playalike.io.privacy.pseudonyms import find_pseudonyms
from playalike.live.manager import MatchManager

pytestmark = pytest.mark.usefixtures("brief_training")

NAME = "gone1"


@pytest.fixture(autouse=True)
def key(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PLAYALIKE_PSEUDONYM_KEY", "key")
    config = tmp_path_factory.mktemp("config")
    monkeypatch.setattr("playalike.io.privacy.pseudonyms.user_config_path", lambda _: config)
    yield
    assert not list(config.iterdir())


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def mentions(folder, name=NAME):
    return [file.name for file, content in contents(folder).items() if name.encode() in content]


def forgotten(cli, name, place):
    run = cli("forget", name, place, "--json")
    (result,) = json.loads(run.out)["places"]
    assert (result["left"], json.loads(run.out)["done"], run.status) == ([], True, 0)
    return result


def listed(cli, name, place):
    run = cli("forget", name, place, "--json")
    left = [os.path.relpath(each["file"], place) for each in json.loads(run.out)["places"][0]["left"]]
    assert (run.status, json.loads(run.out)["done"]) == (bool(left), not left)
    return left


def duels(name):
    """Matches that are named after their two players, each of whom sees the other's name."""
    people, random = [name, "banana", *(f"p{n}" for n in range(2, 12))], np.random.default_rng(0)
    rows = [
        (f"{person}-vs-{bot}", step, own, kind, other, random.choice(moves))
        for match in range(36)
        for person, bot in [(people[match % 12], f"bot{(match + match // 12) % 12}")]
        for step in range(60)
        for own, kind, other, moves in (
            (person, "simulated", bot, [*"aabc"]),
            (bot, "bot", person, [*"abbc"]),
        )
    ]
    return read(
        pl.DataFrame(rows, ["episode", "step", "player", "kind", "obs.opponent", "act.move"], orient="row")
    )


@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_a_clone_goes_and_the_others_keep_their_ways(cli, tmp_path, method):
    plays = read(table([loose, sticky, cycling], "simulated", "gone", steps=300))
    settings = {"style": {"effort": 0.1}, "dpbm": {"epochs": 50}}.get(method)
    clones = playalike.clone(plays, method=method, holdout=0, settings=settings)
    clones.save(tmp_path)
    playalike.write_report(clones, tmp_path)
    assert mentions(tmp_path)
    (place,) = json.loads(cli("forget", NAME, tmp_path, "--json").out)["places"]
    assert (place["clones"], bool(place["remains"]), mentions(tmp_path)) == (1, method != "graph", [])
    odds = []
    for kept in (clones, playalike.load(tmp_path)):
        agent = kept["gone2"].agent()
        agent.watch({}, {"move": "left"})
        odds.append(list(agent.probabilities({})["move"].values()))
    assert np.allclose(*odds, atol=0.02 if method == "graph" else 1e-6)
    assert (list(kept), (tmp_path / "report.html").exists()) == (["gone0", "gone2"], True)


def test_our_recordings_lose_their_rows_and_other_files_are_named(cli, tmp_path):
    plays = read(table([loose, sticky], "simulated", "gone", steps=10).with_columns(episode=pl.lit("e")))
    playalike.write(plays, tmp_path / "ours.parquet")
    theirs = playalike.write(plays, tmp_path / "theirs.csv").read_bytes()
    recorder = playalike.Recorder(tmp_path)
    for player in (NAME, "gone0"):
        recorder.add(player, {"move": "left"})
    out = cli("forget", NAME, tmp_path).out
    assert ("removed 11 decisions" in out, "theirs.csv" in out, mentions(tmp_path)) == (
        True,
        True,
        ["theirs.csv"],
    )
    assert ((tmp_path / "theirs.csv").read_bytes(), playalike.read(tmp_path / "ours.parquet").players) == (
        theirs,
        ["gone0"],
    )
    assert "removed nothing" in cli("forget", NAME, tmp_path).out


def test_a_store_says_how_to_clear_its_shared_model_and_then_does(cli, tmp_path):
    with closing(MatchManager(tmp_path)) as manager:
        manager.handle(opening(players=[NAME, "bo"]), manager)
        for step in range(260):
            manager.handle(tick(step, played(step)), manager)
        manager.handle({"type": "close", "match": "m"}, manager)
        assert manager.trainer.wait(240)
    assert "--relearn" in cli("forget", NAME, tmp_path).out
    assert (mentions(tmp_path), len(list(tmp_path.rglob("shared-*")))) == ([], 1)
    cli("forget", NAME, tmp_path, "--relearn")
    assert not list(tmp_path.rglob("shared-*"))


def test_another_spelling_is_pointed_out_and_left_alone(cli, tmp_path):
    plays = read(table([loose, sticky], "simulated", "gone", steps=30))
    playalike.clone(plays, method="graph", holdout=0).save(tmp_path)
    before = contents(tmp_path)
    run = cli("forget", "Gone1", tmp_path)
    assert (run.status, 'Did you mean "gone1"?' in run.out) == (1, True)
    assert forgotten(cli, "gone2", tmp_path)["remains"] is None
    assert contents(tmp_path) == before


def test_files_that_only_bear_our_names_are_listed_and_left_alone(cli, tmp_path):
    names = ["all.onnx", "detector.safetensors", "clones.safetensors", "verdict.json", "results.json"]
    names += [
        "report.html",
        "answers.csv",
        "a.journal",
        "a.parquet",
        "answers.sqlite",
        "checkpoints/notes.md",
    ]
    (tmp_path / "checkpoints").mkdir()
    for name in names:
        (tmp_path / name).write_text(json.dumps({"player": NAME}))
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as db:
        db.executescript(f"CREATE TABLE buyers AS SELECT '{NAME}'")
    (tmp_path / f"{NAME}'s clips").mkdir()
    before = contents(tmp_path)
    assert set(listed(cli, NAME, tmp_path)) == {*names, "store.sqlite", f"{NAME}'s clips"}
    assert contents(tmp_path) == before


def test_what_a_link_leads_to_is_searched_and_not_changed(cli, tmp_path):
    playalike.write(duels(NAME), tmp_path / "outside" / "a.parquet")
    (place := tmp_path / "place").mkdir()
    (place / "logs").symlink_to(tmp_path / "outside")
    (place / "loop").symlink_to(place)
    assert listed(cli, NAME, place) == ["logs/a.parquet"]
    assert forgotten(cli, NAME, place / "logs")["decisions"]


@pytest.mark.parametrize("name", [NAME, "ana", 'Zoë "<&>"', "76561198000000001"])
def test_all_that_the_commands_make_of_a_log_loses_the_name_and_still_works(cli, tmp_path, name):
    log, out = playalike.write(duels(name), tmp_path / "log.parquet"), tmp_path / "out"
    commands = [
        ["clone", log, "--method", "graph", "--holdout", 0, "-o", out / "clones"],
        ["export", out / "clones", "--player", name, "-o", out / "theirs.onnx"],
        ["export", out / "clones", "--player", "p2", "-o", out / "other.onnx"],
        ["judge", log, "-o", out],
        ["detector", "train", log, "-o", out],
        ["detector", "score", out, log, "-o", out / "seats.csv.gz", "--accounts", out / "accounts.parquet"],
        ["convert", log, "-o", out / "plain.parquet"],
        ["convert", log, "--pseudonymise", "-o", out / "hidden" / "plays.parquet"],
    ]
    assert [cli(*command).status for command in commands] == [0] * len(commands)
    before, scores = playalike.read(log), pl.read_csv(out / "seats.csv.gz", infer_schema=False)
    (pseudonym,) = find_pseudonyms(name)
    result = forgotten(cli, name, out)
    rest = before.table.filter(pl.col("player") != name)
    assert (result["clones"], result["decisions"]) == (2, 2 * (len(before) - len(rest)))
    for file in out.rglob("*.parquet"):
        assert not re.search(rf"\b({re.escape(name)}|{pseudonym})\b", pl.read_parquet(file).write_ndjson())
    assert name == "ana" or not mentions(out, name)

    after = playalike.read(out / "plain.parquet")
    assert_frame_equal(
        *(each.drop("episode", "obs.opponent") for each in (after.table, rest)), check_row_order=False
    )
    assert (len(after.episodes), after.table["obs.opponent"].n_unique()) == (len(before.episodes), 24)
    left = pl.read_csv(out / "seats.csv.gz", infer_schema=False)
    assert_frame_equal(left.drop("episode"), scores.filter(pl.col("player") != name).drop("episode"))
    assert playalike.load(out / "clones").spec.observations == after.spec.observations
    assert cli("detector", "score", out, out / "plain.parquet", "-o", tmp_path / "again.csv").status == 0
    assert all((out / kept).exists() for kept in ("verdict.html", "detector.html", "other.onnx"))


@pytest.mark.parametrize(("name", "other"), [("player1", "player10"), ("Christian", "Christiane")])
def test_a_longer_word_is_listed_unless_it_is_another_player(cli, tmp_path, name, other):
    playalike.write(plays := duels(other), tmp_path / "log.parquet")
    playalike.write(plays, tmp_path / "log.jsonl")
    playalike.write(plays, tmp_path / "log.csv")
    assert cli("clone", tmp_path / "log.parquet", "-o", tmp_path / "clones", "--method", "graph").status == 0
    (tmp_path / f"{other}.txt").write_text(f"{other} won")
    before = contents(tmp_path)
    assert (listed(cli, name, tmp_path), contents(tmp_path)) == ([], before)
    (tmp_path / "notes.txt").write_text(f"{name}2 won")
    assert listed(cli, name, tmp_path) == ["notes.txt"]


def test_a_detector_forgets_a_bot_and_a_suspect(cli, tmp_path):
    plays = duels(NAME)
    cli("detector", "train", playalike.write(plays, tmp_path / "a.parquet"), "-o", tmp_path / "bots")
    people = playalike.write(read(plays.table.filter(kind="simulated")), tmp_path / "b.parquet")
    cli("detector", "train", people, "-o", tmp_path / "outliers")
    suspect = playalike.load_detector(tmp_path / "outliers").training["suspects"][0]["player"]
    for name, folder in (("bot11", tmp_path / "bots"), (suspect, tmp_path / "outliers")):
        assert len(forgotten(cli, name, folder)["changed"]) == 2


@pytest.mark.parametrize("name", ["left", "1"])
def test_a_name_that_is_also_a_value_changes_no_value(cli, tmp_path, name):
    rows = [(own, other, move) for move in ("left", "right") for own, other in ((name, "bo"), ("bo", name))]
    frame = pl.DataFrame(rows, ["player", "obs.opponent", "act.move"], orient="row")
    frame = frame.with_columns(pl.lit(1).alias("obs.health"), team=pl.lit(name), episode=pl.lit("1"))
    file = playalike.write(read(frame), tmp_path / "a.parquet")
    assert listed(cli, name, tmp_path) == ["a.parquet"] * (name == "left")
    after = playalike.read(file).table
    assert after.select("episode", "team", "obs.health", "act.move").rows() == [
        ("1", name, 1, move) for move in ("left", "right")
    ]
    assert name not in after["obs.opponent"]


def test_an_id_goes_from_a_column_of_numbers(cli, tmp_path):
    ids = [76561198000000001, 76561198000000222, 76561198000033333]
    frame = pl.DataFrame({"player": ids, "obs.opponent_id": [*ids[1:], ids[0]], "act.move": "left"})
    file = playalike.write(read(frame), tmp_path / "a.parquet")
    votes = pl.DataFrame({"player": ids * 40, "act.vote": [*ids[1:], ids[0]] * 40})
    playalike.write_report(clones := playalike.clone(read(votes), method="graph"), tmp_path)
    clones.save(tmp_path)
    forgotten(cli, ids[2], tmp_path)
    assert not mentions(tmp_path, str(ids[2]))
    assert {*playalike.read(file).table["obs.opponent_id"]} & {*ids} == {ids[1]}


def test_only_the_unfinished_training_that_learnt_from_them_goes(cli, tmp_path):
    for folder, players in (("a", [NAME, "bo"]), ("b", ["bo"])):
        job = Checkpoints.begin(tmp_path / folder / "checkpoints", digest(folder), False, players)
        job.of("run").save({}, {"weights": np.zeros(2)})
    forgotten(cli, NAME, tmp_path)
    assert [len(list((tmp_path / folder).rglob("*"))) for folder in "ab"] == [0, 4]


def test_a_service_forgets_them_in_others_rows_and_in_matches_names(tmp_path):
    with closing(MatchManager(tmp_path)) as manager:
        manager.handle(opening(match := f"{NAME}-vs-bo", players=[NAME, "bo"]), manager)
        for step in range(60):
            pairs = zip(played(step), ("bo", NAME), strict=True)
            seats = [seat | {"observation": {"opponent": other}} for seat, other in pairs]
            manager.handle(tick(step, seats, match), manager)
        manager.handle({"type": "close", "match": match}, manager)
        assert manager.trainer.wait(240)
        assert manager.forget(NAME) == {"decisions": 60, "clones": 1, "remains": None}
    assert not mentions(tmp_path)
    assert NAME not in playalike.read(tmp_path / "recordings").table.write_ndjson()


def test_a_journal_loses_the_name_in_others_rows(cli, tmp_path):
    recorder = playalike.Recorder(tmp_path)
    recorder.add("bo", {"move": "left"}, {"chat": f"hi {NAME.upper()}", "scores": {NAME: 1, "bo": 2}})
    forgotten(cli, NAME, tmp_path)
    assert playalike.read(tmp_path).table["obs.scores.bo"].to_list() == [2]


def test_what_a_killed_writer_left_goes(cli, tmp_path):
    (tmp_path / ".0123456789ab.part").write_text(NAME)
    forgotten(cli, NAME, tmp_path)
    assert not mentions(tmp_path)
