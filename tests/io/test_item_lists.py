"""Lists of things, through every reader and writer that can hold one."""

import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from list_logs import ARENA, arena_rows
from polars.testing import assert_frame_equal

from playalike import InputError, Recorder, read, stream, write
from playalike.core.spec import Choice, Number, Target

ROWS = list(arena_rows())


def rows_of(name, values, actions=None):
    actions = actions or [["a", "b"][step % 2] for step in range(len(values))]
    return [
        {"player": "ana", "step": step, "obs": {name: value}, "act": {"do": action}}
        for step, (value, action) in enumerate(zip(values, actions, strict=True))
    ]


def field_names(plays):
    return {items.name: [field.name for field in items.fields] for items in plays.spec.lists}


def assert_same(plays, other):
    assert (plays.spec, plays.digest()) == (other.spec, other.digest())


def test_a_list_of_records_is_one_field():
    plays = read(ROWS, **ARENA)
    (foes,) = plays.spec.lists
    assert (foes.name, foes.id, foes.slots) == ("state.foes", "id", 16)
    assert field_names(plays) == {"state.foes": ["at.0", "at.1", "hp", "type"]}
    assert foes.fields[3] == Choice("type", ("bat", "imp"))
    assert plays.table[foes.column].list.len().to_list() == [len(row["state"]["foes"]) for row in ROWS]
    assert plays.spec.targets == {0: Target.among("input.aim", foes)}
    assert plays.own_decisions.all()
    whole = np.hstack([plays.array("obs"), plays.listed()])
    np.testing.assert_array_equal(whole, [plays.spec.encode("obs", row) for row in ROWS])


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "polars", "pandas", "files", "recorder"])
def test_every_reader_gives_the_same(kind, log, tmp_path):
    frame, options = pl.DataFrame(ROWS, infer_schema_length=None), ARENA
    frame.write_parquet(tmp_path / "log.parquet")
    if kind == "recorder":
        recorder, options = Recorder(tmp_path / "own.parquet"), {}
        for row in ROWS:
            recorder.add(
                row["player"], {"input": row["input"]}, {"state": row["state"]}, episode=row["episode"]
            )
        recorder.close()
    source = {
        "jsonl": lambda: log(ROWS, "log.jsonl"),
        "json": lambda: log(json.dumps(ROWS), "log.json"),
        "parquet": lambda: tmp_path / "log.parquet",
        "polars": lambda: frame,
        "pandas": lambda: pd.DataFrame(ROWS),
        # A file of one row shows no list changing its length.
        "files": lambda: [
            log(part, f"{n}.jsonl") for n, part in enumerate([ROWS[:1], ROWS[1:30], ROWS[30:31], ROWS[31:]])
        ],
        "recorder": lambda: tmp_path / "own.parquet",
    }[kind]()
    plays, expected = read(source, **options), read(ROWS, **ARENA)
    assert plays.spec.lists == expected.spec.lists
    np.testing.assert_array_equal(plays.listed(), expected.listed())
    np.testing.assert_array_equal(plays.array("act", expected.spec), expected.array("act"))


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl"])
def test_lists_are_written_whole(suffix, tmp_path):
    plays = read(ROWS, **ARENA)
    again = read(write(plays, tmp_path / f"plays{suffix}"))
    assert_same(again, plays)
    assert_frame_equal(again.table, plays.table, check_column_order=False)
    assert_same(read(plays, pseudonymise=False, choice="state.foes.type"), plays)


def test_other_formats_say_what_they_lose(tmp_path, caplog):
    with pytest.raises(InputError, match=r'cannot hold the control "input\.aim"'):
        write(read(ROWS, **ARENA), tmp_path / "plays.demo")
    write(read(list(arena_rows(targets=False)), **ARENA), tmp_path / "plays.xml")
    assert "state.foes is left out" in caplog.text


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl"])
def test_a_streamed_log_has_the_same_lists(suffix, log, tmp_path, monkeypatch):
    rows = list(arena_rows(episodes=10))
    for row in rows[:180]:
        row["state"]["foes"], row["input"]["aim"] = [], None
    rows[-1]["state"]["foes"] = [{"id": 7, "type": "boss", "at": [1, 2], "hp": 0.5, "armour": True}]
    rows[-1]["input"]["aim"] = 7
    whole = read(rows, **ARENA)
    path, options = (
        (log(rows, "log.jsonl"), ARENA)
        if suffix == ".jsonl"
        else (write(whole, tmp_path / f"log{suffix}"), {})
    )
    monkeypatch.setattr("playalike.core.streamed.MOST_ROWS", 480)
    streamed = stream(path, **options)
    assert streamed.parts > 2
    assert (streamed.spec, streamed.spec.optional) == (whole.spec, whole.spec.optional)
    assert_frame_equal(streamed.scan().collect(), whole.table, check_column_order=False)


@pytest.mark.parametrize("seed", range(3))
def test_order_and_ids_change_nothing_that_is_learnt_from(seed):
    rows, dice = list(arena_rows(seed=seed)), random.Random(seed)
    names = {number: f"{dice.getrandbits(64):x}" for number in range(1000)} | {None: None}
    renamed = json.loads(json.dumps(rows))
    for row in renamed:
        foes = [foe | {"id": names[foe["id"]]} for foe in row["state"]["foes"]]
        row["state"]["foes"] = dice.sample(foes, len(foes))
        row["input"]["aim"] = names[row["input"]["aim"]]
    assert_same(read(renamed, **ARENA), read(rows, **ARENA))


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ([{"3,1": {"name": "pot"}}, {}, {"0,2": {"name": "dish"}}], ["key.0", "key.1", "name"]),
        ([{"3,1": {"at": [3, 1]}}, {"0,2": {"at": [0, 2]}}], ["at.0", "at.1"]),
        ([{"(3, 1)": "wall"}, {"(0, 2)": "door"}], ["key.0", "key.1", "value"]),
        ([{"17": {"x": 1}}, {"17": {"x": 2}, "23": {"x": 5}}], ["x"]),
        ([{f"orc_{n}": {"x": n}} for n in range(3)], ["x"]),
        ([["AS", "2H"], ["AS"], []], ["value"]),
        ([[[1, 2], [3, 4]], [[1, 2]]], ["0", "1"]),
        ([[4, 5, 6], [4, 5], [5]], ["value"]),
        ([[{"id": 1, "x": 1}, {"id": 2, "x": 2}], [{"id": 2, "x": 2}, {"id": 1, "x": 1}]], ["x"]),
        ([[{"x": 1}], [{"x": 1, "tags": {"hot": True}}, {"x": 2.5}], None], ["tags.hot", "x"]),
        ([[{"x": n} for n in range(2000)]] * 2, ["x"]),
    ],
)
def test_what_is_a_list(values, fields, log):
    rows = rows_of("it", values)
    plays = read(log(rows, "log.jsonl"))
    assert (field_names(plays), plays.spec.observations) == ({"it": fields}, ())
    np.testing.assert_array_equal(plays.listed(), [plays.spec.encode("obs", row) for row in rows])
    long = [row | {"step": step} for step, row in enumerate(rows * (2 if len(values[0]) > 9 else 60))]
    assert read(log(long, "long.jsonl")).spec.lists == plays.spec.lists


@pytest.mark.parametrize(
    "values",
    [
        [[3, 1], [4, 1]],
        [[3, 1], [], None],
        [["onion", 3, 13], ["onion", 1]],
        [[{"id": "a", "x": 1}, {"id": "b", "x": 2}], [{"id": "a", "x": 2}, {"id": "b", "x": 1}]],
        [{"p1": {"x": 1}, "p2": {"x": 2}}, {"p1": {"x": 1}}],
        [{"potion": 3}, {"key": 1}],
    ],
)
def test_steady_parts_stay_fields(values):
    plays = read(rows_of("it", values))
    assert not plays.spec.lists
    assert all(name.startswith("it.") for name in plays.spec.names("obs"))


def test_naming_a_part_keeps_the_places():
    plays = read(ROWS, action="input.turn", observe="state.foes.0.hp,state.foes.1.hp")
    assert (plays.spec.names("obs"), plays.spec.lists) == (["state.foes.0.hp", "state.foes.1.hp"], ())
    by_place = read(ROWS, action="input.turn", observe="state.foes.*")
    assert not by_place.spec.lists
    np.testing.assert_array_equal(read(ROWS, **ARENA).array("obs", by_place.spec), by_place.array("obs"))


def test_cells_hold_json_or_what_python_prints(log, refusal, notes):
    text = "player,act.do,obs.foes,obs.mood\nana,a,\"[{'x': 1}]\",[calm]\nana,b,[],[sad]\n"
    text += 'ana,a,"[{""x"": 2}]",[sad]\n'
    assert field_names(read(log(text))) == {"foes": ["x"]}
    broken = log(text + 'ana,b,"[{""x"": ",[sad]\n')
    assert "line 5" in refusal(broken)
    assert len(read(broken, skip_bad_rows=True)) == 3
    assert "empty list" in notes(read(log(text + "ana,b,0,[sad]\n")))["unknown-values"]


def test_files_may_differ_in_the_fields_of_things(log):
    first = log(rows_of("foes", [[{"x": 1, "type": 7}], []]), "a.jsonl")
    second = log(rows_of("foes", [[{"x": 0.5, "type": "imp", "y": 2}], []]), "b.jsonl")
    (foes,) = read([first, second]).spec.lists
    assert foes.fields == (Choice("type", ("7", "imp")), Number("x", 0.5, 1), Number("y", 2, 2, True))


@pytest.mark.parametrize(("name", "spell"), [("ent", int), ("name", "Goblin_{}".format), ("unit_id", int)])
def test_ids_are_found_by_their_values_too(name, spell):
    lists = [[{name: spell(foe["id"]), "hp": foe["hp"]} for foe in row["state"]["foes"]] for row in ROWS]
    rows = [row | {"state": {"foes": foes}} for row, foes in zip(ROWS, lists, strict=True)]
    (foes,) = read(rows, action="input.turn", observe="state").spec.lists
    assert (foes.id, [field.name for field in foes.fields]) == (name, ["hp"])
    (foes,) = read(rows, action="input.turn", observe="state", choice=f"state.foes.{name}").spec.lists
    assert (foes.id, len(foes.fields)) == (None, 2)


def test_an_id_that_things_share_is_a_kind():
    bags = [[{"id": "potion"}, {"id": "potion"}, {"id": "axe"}], [{"id": "axe"}]]
    assert field_names(read(rows_of("bag", bags))) == {"bag": ["id"]}


def test_a_control_may_pick_by_place():
    dice = random.Random(0)
    hands = [dice.choices("AKQJ", k=dice.randint(1, 6)) for _ in range(200)]
    places = [dice.randrange(len(hand)) for hand in hands]
    rows = [
        row | {"act": {"card": place, "bid": place, "move": dice.randrange(3)}}
        for row, place in zip(rows_of("hand", hands), places, strict=True)
    ]
    plays = read(rows)
    assert [(target.name, target.first_place) for target in plays.spec.targets.values()] == [("card", 0)]
    picked = plays.listed().reshape(200, -1, 2)[np.arange(200), plays.array("act")[:, 0].astype(int) - 1, 1]
    assert ["AJKQ"[int(code)] for code in picked] == [
        hand[place] for hand, place in zip(hands, places, strict=True)
    ]


@pytest.mark.parametrize("none", [-1, 0, 65535, "none"])
def test_a_target_keeps_the_logs_word_for_none(none):
    rows = [row | {"input": {"aim": row["input"]["aim"] or none, "move": row["step"] % 3}} for row in ROWS]
    assert [(target.name, target.none) for target in read(rows, **ARENA).spec.targets.values()] == [
        ("input.aim", none)
    ]
    assert not read(rows, **ARENA, choice="input.aim").spec.targets


def test_resampling_holds_lists_and_targets():
    rows = [{"time": row["step"] / 10} | {key: row[key] for key in row if key != "step"} for row in ROWS[:60]]
    plays, twice = read(rows, **ARENA), read(rows, **ARENA, tick_rate=20)
    np.testing.assert_array_equal(twice.listed(), plays.listed().repeat(2, axis=0)[:-1])
    assert twice.table["act.input.aim"].to_list()[::2] == plays.table["act.input.aim"].to_list()


def test_inspect_suggests_and_shows_lists(log, cli):
    path = log([{"player": "ana", "move": "a", "foes": row["state"]["foes"]} for row in ROWS], "log.jsonl")
    assert "--observe foes" in cli("inspect", path).err
    out = cli("inspect", log(ROWS, "log.jsonl"), "--action", "input", "--observe", "state").out
    assert "Seen as a list: state.foes (0 to " in out
    assert "one of state.foes by id" in out
