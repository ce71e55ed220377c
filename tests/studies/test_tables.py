import zipfile
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playalike.core.errors import InputError
from playalike.studies.answers import ANSWERS, DESIGNS, FILES, JUDGES, MODELS, QUESTIONS, Answers
from playalike.studies.tables.reading import read_answers
from playalike.studies.tables.writing import csv_texts, write_answers

AWKWARD = [
    '=HYPERLINK("x")',
    'two\nlines, with "quotes"\n\n# and more',
    " café; 日本語 ",
    "'=already",
    "-5",
    "NA",
    "@you",
]
CLIP = {"condition": "clone", "player": "007", "kind": "simulated", "clip": "c1", "detector": 0.125}
ROWS = {
    "pairwise": [
        {"first": "A", "second": "a", "chosen": "a", "sureness": 3, "reason": text, "reason_for": "bot"}
        for text in AWKWARD
    ],
    "matching": [CLIP | {"paired_with": "-1", "call": "bot"}],
    "grouping": [CLIP | {"group": "1", "call": "human"}],
    "rating": [CLIP | {"item": "total", "rating": 6.0, "points": 7}],
    "substitution": [{"condition": "people", "kind": "human", "call": "human", "swapped": False}] * 30,
}


def table(schema, rows):
    return pl.DataFrame([{"judge": "012", "trial": "1"} | row for row in rows], schema=schema)


def whole(design, **changes):
    answers = Answers(
        design,
        table(ANSWERS[design], ROWS[design]),
        table(
            QUESTIONS, [{"question": "q", "wording": "Why?", "form": "text", "answer": t} for t in AWKWARD]
        ),
        table(JUDGES, [{"seconds": 61.5, "finished": True, "checks_passed": 1}]),
        table(MODELS, [{"decisions": 1200, "accuracy": 1e-7}]),
    )
    return replace(answers, **changes)


def assert_same(read, written):
    assert (read.design, read.is_dry_run, list(read.notes)) == (written.design, written.is_dry_run, [])
    for part in FILES:
        assert_frame_equal(getattr(read, part), getattr(written, part), check_exact=True)


@pytest.fixture
def read(tmp_path):
    def reading(text, *arguments, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_answers(tmp_path / "t.csv", *arguments, **options)

    return reading


def tally(answers, *columns):
    return {row[:-1]: row[-1] for row in answers.table.group_by(columns).len().iter_rows()}


def notes(answers):
    return {note.code: note.message for note in answers.notes}


@pytest.mark.parametrize("is_dry_run", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_an_export_reads_back_unchanged(design, is_dry_run, tmp_path):
    answers = whole(design, is_dry_run=is_dry_run)
    assert [path.name for path in write_answers(answers, tmp_path / "out")] == list(FILES.values())
    assert_same(read_answers(tmp_path / "out"), answers)
    assert_same(read_answers(tmp_path / "out" / "answers.csv", design), answers)


@pytest.mark.parametrize("text", ["a;b\n" * 300, 'it said "hi" , \r\n"so" \n', " \nact. 1,2,3,4,5,6,7,8,9"])
def test_no_reason_can_mislead_the_reader(text, tmp_path):
    answers = whole("pairwise", table=table(ANSWERS["pairwise"], [ROWS["pairwise"][0] | {"reason": text}]))
    write_answers(answers, tmp_path)
    assert_same(read_answers(tmp_path), answers)


@pytest.mark.parametrize(
    ("ending", "message"), [('"3","1"\n', "the row has 2 cells"), (None, '"x" in "sureness"')]
)
def test_a_fault_in_an_export_is_found_by_its_line(ending, message, tmp_path):
    text = csv_texts(whole("pairwise"))["answers.csv"]
    faulty = text + (ending or text.splitlines()[-1].replace(",3,", ",x,"))
    (tmp_path / "answers.csv").write_text(faulty, encoding="utf-8")
    with pytest.raises(InputError, match=f"line 12: {message}"):
        read_answers(tmp_path)


def test_an_export_reads_from_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        for name, text in csv_texts(whole("rating")).items():
            archive.writestr(name, text)
    assert_same(read_answers(tmp_path / "study.zip"), whole("rating"))


@pytest.mark.parametrize("design", DESIGNS)
def test_an_empty_export_replaces_a_full_one(design, tmp_path):
    write_answers(whole(design), tmp_path)
    empty = Answers(design, pl.DataFrame(schema=ANSWERS[design]), is_dry_run=True)
    write_answers(empty, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["answers.csv"]
    assert_same(read_answers(tmp_path), empty)


def test_a_spreadsheet_gets_text_and_its_encoding(tmp_path):
    content = write_answers(whole("pairwise"), tmp_path)[0].read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert b"\"'=HYPERLINK" in content
    assert b"\"'@you" in content


def test_a_dry_run_never_mixes_with_real_answers(read, tmp_path):
    with pytest.raises(InputError, match=r"line 3: answers of simulated judges"):
        read("condition,call,dry_run\na,bot,true\na,bot,\n")
    write_answers(whole("rating"), tmp_path)
    (tmp_path / "judges.csv").write_text(csv_texts(whole("rating", is_dry_run=True))["judges.csv"])
    with pytest.raises(InputError, match=r"judges\.csv is from a dry run and .*answers\.csv is not"):
        read_answers(tmp_path)


def test_an_export_is_not_read_as_another_design(tmp_path):
    write_answers(whole("grouping"), tmp_path)
    with pytest.raises(InputError, match="holds a grouping study"):
        read_answers(tmp_path, "substitution")


def test_the_papers_tables(data):
    folder = data.parent / "papers" / "tables"
    pairs = read_answers(folder / "pairwise_choices.csv")
    assert tally(pairs, "first", "second", "chosen")["human", "acting_graph", "human"] == 14
    assert tally(pairs, "judge", "trial", "first_kind") == {
        (None, None, "human"): 60,
        (None, None, "bot"): 30,
    }
    guesses = tally(read_answers(folder / "substitution_guesses.csv"), "condition", "kind", "call")
    assert (guesses["human", "human", "bot"], guesses["dpbm", "bot", "human"]) == (10, 53)
    ratings = read_answers(folder / "believability_ratings.csv")
    assert (ratings.design, tally(ratings, "points", "kind")) == ("rating", {(10, "bot"): 144})


@pytest.mark.parametrize("design", [None, "substitution"])
def test_a_verdict_on_every_round_counts_once(data, design):
    answers = read_answers(data / "llm-repeated-games" / "repgames.csv", design)
    assert tally(answers, "condition", "call") == {
        ("Base", "human"): 52,
        ("Base", "bot"): 70,
        ("Prompted", "human"): 83,
        ("Prompted", "bot"): 67,
    }
    assert "272 verdicts in 2,720 rows" in notes(answers)["repeated-verdicts"]
    assert '"id" as judge' in notes(answers)["assumed-columns"]


def rounds(trials=24, header="id,game,opponent,guess"):
    rows = [f"{trial},g,gpt,{'AI' if trial % 2 else 'Person'}\n" * 8 for trial in range(trials)]
    return f"{header}\n{''.join(rows)}"


def test_a_slip_among_repeated_verdicts_is_found(read):
    with pytest.raises(InputError, match="line 2: the verdict is not that of the other rows"):
        read(rounds().replace("Person", "AI", 1))


@pytest.mark.parametrize(
    "text", ["id,game,opponent,guess\n1,1,a,bot\n1,1,a,bot\n", rounds(header="id,x,opponent,guess")]
)
def test_repeats_that_could_be_either_are_refused(read, text):
    with pytest.raises(InputError, match="line 3: an earlier row has the same"):
        read(text)


def test_repeats_need_the_column_of_their_trial(read):
    with pytest.raises(InputError, match="--column trial=NAME"):
        read("id,game,opponent,guess\n" + "1,,a,bot\n" * 10 + "1,,a,human\n" * 10)


def test_a_slip_in_the_name_of_a_trial_is_pointed_out(read):
    assert "those on line 2 have one" in notes(read(rounds().replace("0,g,", "0,gg,", 1)))["lone-rows"]


def test_several_opponents_in_a_match_each_count(read):
    answers = read("player,match,actual,verdict\n" + "1,1,human,human\n1,1,human,human\n1,1,dpbm,bot\n")
    assert tally(answers, "judge", "kind") == {("1", "human"): 2, ("1", "bot"): 1}
    assert "several-verdicts" in notes(answers)
    assert read("id,game,opponent,guess,count\n1,1,a,bot,1\n1,1,a,bot,2\n").table.height == 3


def test_columns_and_people_can_be_named(read):
    text = "who,vs,is_bot\n1,Ana,no\n2,human-like,yes\n3,Player 2,\n4,Player 2,0\n"
    answers = read(text, columns={"judge": "who", "condition": "VS", "call": "is_bot"}, people=["ana"])
    assert answers.table.select("judge", "kind", "call").rows() == [
        ("1", "human", "human"),
        ("2", "bot", "bot"),
        ("4", "human", "human"),
    ]
    assert "line 4" in notes(answers)["no-answer"]


def test_a_choice_may_name_a_side(read):
    answers = read("Participant ID,left,right,choice,why\n1,human,fsm,Right,fast\n1,FSM,human,left,\n")
    assert answers.table.select("trial", "chosen", "reason").rows() == [
        ("1", "fsm", "fast"),
        ("2", "fsm", None),
    ]


def test_names_and_counts_as_people_type_them(read):
    answers = read(
        "first,second,first_chosen,second_chosen\nana,fsm,1.2E+01,0\nana,fsm.,1.0,1\nana,fsm,0,0\n"
    )
    assert tally(answers, "second", "chosen") == {("fsm", "ana"): 13, ("fsm", "fsm"): 1}
    assert notes(answers)["merged-spellings"] == 't.csv: read "fsm." as "fsm".'


def test_a_spreadsheets_habits(read):
    answers = read("My study\n\nRater;Bot;Score\nA;x;4,5\nB; X ;6\nC;x;n/a\nMean;;5,25\n")
    assert answers.table.select("condition", "item", "rating", "points").rows() == [
        ("x", "Score", 4.5, 7),
        ("x", "Score", 6, 7),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("condition,call\na,bot\na,maybe\n", {}, 'line 3: "maybe" in "call" could mean a person or a bot'),
        ("condition,call\na,1\n", {}, 'line 2: "1" in "call" could mean'),
        ("condition,call\n,bot\n", {}, 'line 2: "condition" is empty'),
        ("condition,call\n", {}, "has column names but no answers"),
        ("condition,call\na,bot\nb,bot,x\n", {}, "line 3: the row has 3 cells"),
        ("first,second,chosen\nx,y,x\nx,y,z\n", {}, 'line 3: "z" in "chosen" is neither "x" nor "y"'),
        ("actual,guessed_human,guessed_bot\na,0.4,0.6\n", {}, '"0.4" in "guessed_human" is not a whole'),
        ("actual;guessed_human;guessed_bot\na;1.000;6\n", {}, '"1.000" in "guessed_human" is not a whole'),
        ("actual,guessed_human,guessed_bot\na,4,-6\n", {}, '"-6" in "guessed_bot" is not a count'),
        ("actual,guessed_human,guessed_bot\na,4,9999999999\n", {}, "more than 1,000,000 verdicts"),
        ("actual,guessed_human,guessed_bot\na,0,0\n", {}, "every count is 0"),
        ("condition,rating\na,good\n", {}, 'line 2: "good" in "rating" is not a number'),
        ("condition,rating\na,0\n", {}, '"0" in "rating" is below 1'),
        ("condition,rating,points\na,8,7\n", {}, '"8" in "rating" is above the top'),
        ("condition,rating\n" + "a,7\n" * 60 + "a,77\n", {}, 'line 62: "77" in "rating" is far above'),
        ("condition,rating,call\na,7,bot\n", {}, "could be a rating or a substitution study"),
        ("judge,bot_a,bot_b\nA,1,2\n", {}, "not a column for each bot"),
        ("judge,bot_a,bot_b\nA,1,2\n", {"design": "rating"}, "must be made long first"),
        ("condition,call\na,bot\n", {"columns": {"judge": "who"}}, 'There is no column "who"'),
        ("condition,call\na,bot\n", {"columns": {"jugde": "call"}}, 'Did you mean "judge"'),
        ("condition,call\nana,bot\n", {"people": ["anna"]}, 'Did you mean "ana"'),
    ],
)
def test_bad_tables_are_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_folder_needs_answers(tmp_path):
    with pytest.raises(InputError, match=r"has no answers\.csv"):
        read_answers(tmp_path)
