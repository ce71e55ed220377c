import json

import pandas as pd
import polars as pl
import pytest

from playalike.api.reading import read, stream
from playalike.core.spec import Choice

RECORDS = [
    {"player": "ana", "obs": {"at": [step, 0.5]}, "act": {"move": move}} for step, move in enumerate("aba")
]
COLUMNS = {"player": ["ana"] * 3, "obs.at.0": [0, 1, 2], "obs.at.1": [0.5] * 3, "act.move": list("aba")}
STEPS = [{"obs": record["obs"], "act": record["act"]} for record in RECORDS]
LINES = "\n".join(map(json.dumps, RECORDS))
SHAPES = {
    "lines": LINES,
    "lines with commas": LINES.replace("\n", ",\n"),
    "array": json.dumps(RECORDS),
    "array, a record a line": "[" + LINES.replace("\n", ",\n") + "]",
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "lines with a comment": "// exported\n" + LINES,
    "holder": json.dumps({"player": "ana", "log": STEPS}),
    "holder, not indented": json.dumps({"player": "ana", "log": STEPS}, indent=0),
    "holder, a record a line": '{"log": [' + LINES.replace("\n", ",\n") + "]}",
    "glued": LINES.replace("\n", ""),
    "matches": json.dumps([{"player": "ana", "steps": STEPS}]),
    "columns": json.dumps(COLUMNS),
    "pandas columns": pd.DataFrame(COLUMNS).to_json(),
    "pandas split": pd.DataFrame(COLUMNS).to_json(orient="split"),
    "utf-16": LINES.encode("utf-16"),
}


@pytest.mark.parametrize("content", SHAPES.values(), ids=SHAPES)
def test_every_shape_is_recognised_by_its_content(log, content):
    table = read(log(content, "log.txt")).table
    assert table.select(*COLUMNS).to_dict(as_series=False) == COLUMNS


def steps(count):
    return [
        {"player": "ana", "obs": {"x": i / 4, "state": str(i % 3), "held": None}, "act": {"b": i % 2, "a": 0}}
        for i in range(count)
    ]


@pytest.fixture(params=[50, 500], ids=["short", "long"])
def records(request):
    """Long files take a faster road, which must end in the same place."""
    return steps(request.param)


def test_fields_keep_their_order_and_quoted_numbers_are_choices(log, records):
    records[-1]["obs"]["held"] = {"name": "onion"}
    spec = read(log(records, "log.jsonl")).spec
    assert spec.names("act") == ["b", "a"]
    assert spec.observations[1:] == (Choice("state", ("0", "1", "2")), Choice("held.name", ("onion",)))


def test_text_among_numbers_is_refused_with_its_line(log, refusal, records):
    records[-2]["act"]["b"] = "oen"
    assert f'line {len(records) - 1}: "oen"' in refusal(log(records, "log.jsonl"))


def test_a_long_id_keeps_every_digit(log, records):
    records[-1]["player"] = 2**64 + 1
    assert read(log(records, "log.jsonl")).players == [str(2**64 + 1), "ana"]


def test_a_log_cut_short_by_a_crash_loses_only_its_last_line(log, refusal, records):
    path = log("\n".join(map(json.dumps, records))[:-9], "log.jsonl")
    assert f"line {len(records)}: this is not valid JSON" in refusal(path)
    assert len(read(path, skip_bad_rows=True)) == len(records) - 1


def test_a_broken_document_is_refused_with_its_line(log, refusal):
    assert "line 3: this is not valid JSON" in refusal(
        log('[\n{"player": "a"},\n{"player" "b"}\n]', "a.json")
    )


def test_a_nested_object_is_mapped_by_its_name(log):
    record = {"who": "ana", "state": {"players": [{"position": [3, 4]}]}, "key": "a", "valid": ["a", "b"]}
    plays = read(log([record] * 2, "a.jsonl"), player="who", observe="state", action="key", legal="valid")
    assert plays.spec.names("obs") == ["state.players.0.position.0", "state.players.0.position.1"]
    assert plays.table["legal.key"].to_list() == [["a", "b"]] * 2


def test_a_field_may_be_text_on_one_line_and_an_object_on_another(log, records):
    records[-2]["obs"]["held"], records[-1]["obs"]["held"] = "nothing", {"name": "onion"}
    table = read(log(records, "log.jsonl")).table
    assert table.select("obs.held", "obs.held.name").rows()[-2:] == [("nothing", None), (None, "onion")]


def test_the_likely_command_names_a_nested_object_once(log, refusal):
    record = {"user": "ana", "move": "up", "state": {"pots": {"3,0": 1}, "at": [1, 2]}}
    assert "--player user --action move --observe state\n" in refusal(log([record] * 2, "log.jsonl"))


@pytest.mark.parametrize("ending", ["json", "jsonl", "parquet"])
@pytest.mark.parametrize(("field", "options"), [("keys", {"action": "keys"}), ("act.keys", {})])
@pytest.mark.parametrize("length", [30, 600])
def test_a_file_in_which_no_key_is_ever_held_is_idle_play(tmp_path, ending, field, options, length):
    for name, held in {"ana": [[]] * 3, "bo": [["W"], [], ["W", "A"]]}.items():
        table = pl.DataFrame(
            {"player": name, field: held * (length // 3)}, schema_overrides={field: pl.List(pl.String)}
        )
        write = {"json": table.write_json, "jsonl": table.write_ndjson, "parquet": table.write_parquet}[
            ending
        ]
        write(tmp_path / f"{name}.{ending}")
    for table in (
        read(tmp_path, **options).table,
        pl.concat(part.table for part in stream(tmp_path, **options)),
    ):
        held = table.group_by("player").agg(
            pl.len(), pl.col("act.keys.W").sum(), pl.col("act.keys.A").count()
        )
        assert held.sort("player").rows() == [
            ("ana", length, 0, length),
            ("bo", length, length * 2 // 3, length),
        ]


def test_a_list_of_controls_that_is_always_empty_is_no_control(log, records):
    for record in records:
        record["act"]["modifiers"] = []
    plays = read(log(records, "log.jsonl"))
    assert plays.spec.names("act") == ["b", "a"]
    assert plays.own_decisions.all()
    assert "empty-column" in {note.code for note in plays.notes}


def test_a_log_in_which_no_key_is_ever_held_is_refused(log, refusal):
    assert '"keys" is empty in every row' in refusal(
        log([{"player": "ana", "act": {"keys": []}}] * 3, "log.jsonl")
    )
