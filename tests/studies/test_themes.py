import csv
import io

import polars as pl
import pytest

from playalike.core.errors import InputError
from playalike.studies.analysis.corrections import assign_themes
from playalike.studies.analysis.themes import THEMES, ReasonKey, make_theme_finder, tag_reasons
from playalike.studies.answers import ANSWERS, Answers

PAIR = {"trial": "1", "first": "ana", "second": "fsm", "chosen": "ana", "first_kind": "human"}
REASONS = {"007": "Très fast,\nand it won", "b": "=1/2", "123456789012": "just a feeling", "d": "missed"}


def study(*rows):
    whole = [PAIR | {"second_kind": "bot"} | row for row in rows]
    return Answers("pairwise", pl.DataFrame(whole, schema=ANSWERS["pairwise"]))


def of_judges(*without):
    return study(
        *({"judge": judge, "reason": text} for judge, text in REASONS.items() if judge not in without)
    )


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def save(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def corrected(path, *cells):
    assign_themes(of_judges(), THEMES, path)
    return [row | {"corrected": cell} for row, cell in zip(rows_of(path), cells, strict=True)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "themes.csv"


@pytest.mark.parametrize(
    ("text", "themes"),
    [
        ("Very ACCURATE", ["accuracy"]),
        ("inaccurate", ["inaccuracy"]),
        ("not accurate", ["inaccuracy"]),
        ("It wasn’t very accurate", ["inaccuracy"]),
        ("Human? No. Accurate.", ["accuracy"]),
        ("never missed", ["accuracy"]),
        ("didn't make any mistakes", ["accuracy"]),
        ("no variety at all", ["repetition"]),
        ("unpredictable", ["variety"]),
        ("précise, and it reacted instantly", ["speed", "accuracy"]),
        ("it won't do; a window on the mission", []),
    ],
)
def test_the_default_keywords(text, themes):
    assert make_theme_finder(THEMES)(text) == themes


def test_keywords_in_other_languages():
    themes_of = make_theme_finder({"speed": ["反応", "Rápid*"], "style": ["body-blow"]})
    assert [themes_of(text) for text in ("反応が速い", "muy rapido", "a body blow")] == [
        ["speed"],
        ["speed"],
        ["style"],
    ]


@pytest.mark.parametrize("keyword", ["*", "a*b", "?"])
def test_a_keyword_must_be_words(keyword):
    with pytest.raises(InputError, match='The theme "speed" has the keyword'):
        make_theme_finder({"speed": [keyword]})


def test_a_reason_has_a_verdict_that_is_right_or_wrong():
    answers = study(
        {"judge": "a", "reason": "fast and precise", "reason_for": "bot"},
        {"judge": "b", "reason": "hm", "chosen": "fsm", "first_kind": "simulated"},
        {"judge": "c", "reason": "slow", "first_kind": "bot", "reason_for": "human"},
        {"judge": "d", "reason": " "},
        {"judge": "e"},
    )
    table = tag_reasons(answers, THEMES, {ReasonKey("c", "1", "slow"): []})
    assert table.drop("trial", "reason").rows() == [
        ("a", "speed", "bot", True, False),
        ("a", "accuracy", "bot", True, False),
        ("b", None, None, False, False),
        ("c", None, "human", None, True),
    ]


def test_the_file_lists_each_reason(path):
    assert assign_themes(of_judges(), THEMES, path).equals(assign_themes(of_judges(), THEMES, None))
    assert [list(row.values()) for row in rows_of(path)[:2]] == [
        ["007", "1", REASONS["007"], "speed; result", ""],
        ["b", "1", "'=1/2", "none", ""],
    ]


def test_no_reasons_make_no_file(path):
    assert assign_themes(study({"judge": "a"}), THEMES, path) is None
    assert not path.exists()


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("ascii", ";"), ("utf-16", "\t")])
def test_corrections_survive_a_spreadsheet(path, encoding, delimiter):
    rows = corrected(path, "Variety; style", "speed, Style", "strategy", "None")
    rows[0]["judge"], rows[1]["reason"], rows[2]["judge"] = "7", "0.5", "1.23457E+11"
    save(path, [row | {"my notes": "seen"} for row in reversed(rows)], encoding, delimiter)
    for _ in range(2):
        table = assign_themes(of_judges(), THEMES, path)
        assert table["theme"].str.to_lowercase().to_list() == [
            *("variety", "style", "speed", "style", "strategy", None)
        ]
        assert (table["theme"].n_unique(), table["is_corrected"].all()) == (5, True)
    assert [(row["judge"], row["my notes"]) for row in rows_of(path)] == [
        (judge, "seen") for judge in REASONS
    ]


def test_a_likely_typo_is_pointed_out(path, caplog):
    save(path, corrected(path, "stratgy", "movement", "", ""))
    assert assign_themes(of_judges(), THEMES, path)["theme"][0] == "stratgy"
    assert [message.split(": ")[1] for message in caplog.messages] == [
        '"stratgy" counts as a theme of its own. Did you mean "strategy"?'
    ]


def test_a_judge_who_withdraws_leaves_the_file(path, caplog):
    save(path, corrected(path, "speed", "", "", "variety"))
    assign_themes(of_judges("d"), THEMES, path)
    assert [row["corrected"] for row in rows_of(path)] == ["speed", "", ""]
    assert "dropped 1 correction" in caplog.text
    assert assign_themes(of_judges(*REASONS), THEMES, path) is None
    assert rows_of(path) == []


def test_corrections_to_another_study_are_kept(path):
    save(path, corrected(path, "speed", "", "", ""))
    with pytest.raises(InputError, match="1 correction to other answers"):
        assign_themes(study({"judge": "007", "reason": "slow"}), THEMES, path)
    assert len(rows_of(path)) == 4


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\0\1\2\3" * 50,
        b"judge,trial,reason\na,1,x\n",
        b"judge,trial,reason,corrected\nd,1,missed,a,b\n",
    ],
)
def test_an_unreadable_file_is_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="left as it is"):
        assign_themes(of_judges(), THEMES, path)
    assert path.read_bytes() == content
