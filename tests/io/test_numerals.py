"""A number reads as its value, however it is written."""

import json

import numpy as np
import polars as pl
import pytest

from playalike import read
from playalike.core.spec import Choice, Number
from playalike.io.checks.doubts import doubts

TO_GERMAN = str.maketrans(",.", ".,")
STYLES = {
    "plain": lambda n: f"{n:.2f}",
    "exponent": lambda n: f"{n:.10E}",
    "plus": lambda n: f"{n:+.2f}",
    "thousands": lambda n: f"{n:,.2f}",
    "german": lambda n: f"{n:,.2f}".translate(TO_GERMAN),
    "french": lambda n: f"{n:,.2f}".replace(",", "\u202f").replace(".", ","),
    "swiss": lambda n: f"{n:,.2f}".replace(",", "’"),
    "per cent": lambda n: f"{n:.2f}%",
    "per cent, german": lambda n: f"{n:.2f}\xa0%".translate(TO_GERMAN),
    "dollars": lambda n: f"{'-' * (n < 0)}${abs(n):,.2f}",
    "dollars, sign inside": lambda n: f"${n:.2f}",
    "euros": lambda n: f"{n:,.2f} €".translate(TO_GERMAN),
    "accounts": lambda n: f"(${-n:,.2f})" if n < 0 else f"${n:,.2f}",
    "brackets": lambda n: f"({-n:.2f})" if n < 0 else f"{n:.2f}",
    "minus last": lambda n: f"{-n:.2f}-" if n < 0 else f"{n:.2f}",
    "typographic minus": lambda n: f"{n:.2f}".replace("-", "−"),
    "degrees": lambda n: f"{n:.2f}°",
    "unit": lambda n: f"{n:.2f} km/h",
    "złoty": lambda n: f"{n:.2f} zł".translate(TO_GERMAN),
    "numpy": lambda n: f"np.float32({n:.2f})",
    "float literal": lambda n: f"{n:.2f}f",
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("separator", ",;")
def test_every_style_gives_the_numbers(tmp_path, style, separator, seed):
    random = np.random.default_rng(seed)
    numbers = (random.normal(size=(2, 20, 200)[seed]) * 10 ** random.uniform(0, 5)).round(2) + 0.005
    numbers = [float(f"{number:.2f}") for number in numbers]
    cells = list(map(STYLES[style], numbers))
    pl.DataFrame({"player": "a", "obs.x": cells, "act.x": cells, "reward": cells}).write_csv(
        path := tmp_path / "log.csv", separator=separator
    )
    plays = read(path)
    assert [plays.table[name].to_list() for name in ("obs.x", "act.x", "reward")] == [numbers] * 3
    assert type(plays.spec.observations[0]) is Number


def test_signs_make_numbers_of_json_strings_too(log):
    records = [{"player": "a", "obs": {"hp": hp, "n": 1.5}, "act": {"go": "x"}} for hp in ("7.5%", "80%")]
    assert read(log(records, "log.jsonl")).table["obs.hp"].to_list() == [7.5, 80]


@pytest.mark.parametrize(
    "cells",
    [
        ["2s", "5s"],
        ["10%", "max", "min"],
        ["1v1", "2v2"],
        ["(1)", "(2)"],
        ["50%", "$50"],
        ["50%", "75%", "33%", "fold"],
        ["4,1", "4,10"],
        ["(0, 1)", "(1, 0)"],
    ],
)
def test_values_that_only_look_like_numbers_stay_choices(cells):
    assert read(pl.DataFrame({"player": "a", "act.x": cells})).spec.controls == (
        Choice("x", tuple(sorted(cells))),
    )


def test_a_sign_is_kept_where_the_column_is_named_a_choice():
    plays = read(pl.DataFrame({"player": "a", "act.bet": ["$5", "$9"]}), choice="bet")
    assert plays.spec.controls == (Choice("bet", ("$5", "$9")),)


VECTORS = {
    "unity": lambda x, y: f"({x:.2f}, {y:.2f})",
    "unity, german": lambda x, y: f"({x:.2f}_ {y:.2f})".replace(".", ",").replace("_", ","),
    "godot": lambda x, y: f"Vector2({x}, {y})",
    "unreal": lambda x, y: f"X={x:.3f} Y={y:.3f}",
    "unreal, exported": lambda x, y: f"(X={x:f},Y={y:f})",
    "dotnet": lambda x, y: f"<{x}, {y}>",
    "monogame": lambda x, y: f"{{X:{x} Y:{y}}}",
    "numpy": lambda x, y: str(np.array([x, y])),
    "roblox": lambda x, y: f"{x:.2f}, {y:.2f}",
    "pygame": lambda x, y: f"<Vector2({x}, {y})>",
    "bevy": lambda x, y: f"Vec2 {{ x: {x}, y: {y} }}",
    "python": lambda x, y: str({"x": x, "y": y}),
    "numpy's scalars": lambda x, y: str((np.float64(x), np.float64(y))),
    "numpy's repr": lambda x, y: repr(np.array([x, y], np.float32)),
    "json": lambda x, y: json.dumps([x, y]),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("style", VECTORS)
def test_a_vector_in_a_cell_gives_a_field_for_each_part(tmp_path, style, seed):
    parts = np.random.default_rng(seed).normal(0, 50, (30, 2)).round(2).tolist()
    cells = [VECTORS[style](*each) for each in parts]
    pl.DataFrame({"player": "a", "obs.at": cells, "act.stick": cells}).write_csv(path := tmp_path / "log.csv")
    plays = read(path)
    first, second = "xy" if "x" in cells[0].lower() else "01"
    assert plays.spec.names("obs") == [f"at.{first}", f"at.{second}"]
    for name in ("obs.at", "act.stick"):
        assert plays.table.select(f"{name}.{first}", f"{name}.{second}").rows() == list(map(tuple, parts))


def test_a_list_that_is_nearly_always_one_length_is_no_vector():
    table = pl.DataFrame(
        {"player": "a", "obs.hand": ["[1, 2]"] * 30 + ["[3]", "[]", "[4, 5, 6]"], "act.m": "x"}
    )
    assert [items.name for items in read(table).spec.lists] == ["hand"]


def test_labelled_parts_go_by_their_labels():
    cells = ['{"x": 1, "y": 2}', '{"y": 2, "x": 1}', "z=3 x=1"]
    plays = read(pl.DataFrame({"player": "a", "after.at": cells, "act.m": "x"}))
    assert plays.table.select("^after.*$").rows() == [(1, 2, None), (1, 2, None), (1, None, 3)]


def test_a_vector_may_be_in_parts_in_one_file_and_in_a_cell_in_another(log):
    files = (
        log("player,obs.at.0,obs.at.1,act.m\na,1.5,2,x\n", "a.csv"),
        log('player,obs.at,act.m\na,"(0.5, 1)",x\n'),
    )
    assert read(files).table.select("obs.at.0", "obs.at.1").rows() == [(1.5, 2), (0.5, 1)]


def test_numbers_among_another_file_s_words_stay_as_written(log):
    files = [
        log("player,act.v\n" + "".join(f"a,{v}\n" for v in vs), f"{vs[0]}.csv")
        for vs in (["1.10", "1.1"], "pqr")
    ]
    assert read(files).spec.controls == (Choice("v", ("1.1", "1.10", "p", "q", "r")),)


@pytest.mark.parametrize(
    "content",
    ['player,act.a,obs.x\na,"1,2",1.250\na,"3,4",527\n', "player;act.a;obs.x\na;x;1.250\na;y;527\n"],
)
def test_a_point_that_may_mark_thousands_is_asked_about(log, refusal, content):
    assert "--decimal" in refusal(path := log(content))
    assert read(path, decimal="point").table["obs.x"].to_list() == [1.25, 527]
    assert read(path, decimal="comma").table["obs.x"].to_list() == [1250, 527]


def test_per_cents_among_shares_are_shares(log):
    assert read(log("player,obs.x,act.a\na,39%,x\na,0.24,x\n")).table["obs.x"].to_list() == [0.39, 0.24]


def test_numbers_in_several_units_are_pointed_out():
    cells = [f"{n} ms" for n in range(20)] + [f"{n / 10} s" for n in range(20)]
    assert "many-values" in {
        note.code for note in doubts(read(pl.DataFrame({"player": "a", "obs.x": cells, "act.m": "x"})))
    }


def test_a_vector_need_not_be_quoted(log):
    plays = read(log("player,obs.at,act.m\nana,(0.5, 1.0, -2.0),a\nana,(0.7, 1.2, 3.0),b\n"))
    assert plays.table.select("^obs.*$", "act.m").rows() == [(0.5, 1, -2, "a"), (0.7, 1.2, 3, "b")]


def test_a_broken_vector_is_a_bad_row(refusal):
    table = pl.DataFrame({"player": "a", "obs.at": ["(0.5, 1.0)"] * 30 + ["(0.5, 1"], "act.m": "x"})
    assert 'row 31: "(0.5, 1" in "obs.at" is not a vector' in refusal(table)


@pytest.mark.parametrize("rows", [20, 5000])
def test_a_few_wild_values_are_pointed_out(rows):
    random = np.random.default_rng(rows)
    speed, flicks = random.normal(30, 5, rows), random.standard_t(3, rows)
    speed[[7, 11]] = 30_000, -9999
    hits = 100.5 * (np.arange(rows) % 500 == 3)
    plays = read(pl.DataFrame({"player": "a", "obs.speed": speed, "obs.hit": hits, "act.dx": flicks}))
    (message,) = (note.message for note in doubts(plays) if note.code == "outliers")
    assert "in 2 rows as far off as 30,000" in message
    assert "step 7" in message
    assert ("obs.hit" in message, "act.dx" in message) == (False, False)
