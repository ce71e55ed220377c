import csv
import gzip
import io
from random import Random

import pytest

from playalike.api.reading import read, stream
from playalike.io.options import LogOptions
from playalike.io.readers.delimited import DELIMITED
from playalike.io.sources.compression import zstd

CLEAN = """\
episode,step,player,obs.x,act.move
m,0,Zoë Ng,1234.5,left
m,1,Zoë Ng,-0.25,right
m,2,Zoë Ng,3,left
"""
ROWS = [("m", 0, "Zoë Ng", 1234.5, "left"), ("m", 1, "Zoë Ng", -0.25, "right"), ("m", 2, "Zoë Ng", 3, "left")]
HEADER, *BODY = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";")

SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "stated separator": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".5", ",5").replace(".25", ",25"),
    "thousands points": SEMICOLONS.replace("1234.5", "1.234,5").replace(".25", ",25"),
    "thousands spaces": SEMICOLONS.replace("1234.5", "1\xa0234,5").replace(".25", ",25"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "whole numbers with a point": CLEAN.replace("m,1,", "m,1.0,"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-be"),
    "windows encoding": CLEAN.encode("cp1252"),
    "windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "mac line ends": CLEAN.replace("\n", "\r").encode(),
    "gzipped": gzip.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "title": "Play test,,,,\nExported:,Monday\n\n" + CLEAN,
    "comments": "# a, b, c, d, e\n" + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "no-break space": CLEAN.replace(" ", "\xa0", 1),
    "separate accent": CLEAN.replace("ë", "e\u0308", 1),
    "colour codes": CLEAN.replace("right", "\x1b[32mright\x1b[0m"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces around quotes": CLEAN.replace("Zoë Ng", ' "Zoë Ng" '),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header case": CLEAN.replace("episode,step,player,obs", "Episode,STEP,Player,OBS"),
    "value case": CLEAN.replace("3,left", "3,Left"),
    "rows out of order": "\n".join([HEADER, *reversed(BODY)]),
    "files joined": "\n".join([HEADER, BODY[0], HEADER, *BODY[1:]]),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(log, content):
    table = read(log(content)).table
    assert table.select("episode", "step", "player", "obs.x", "act.move").rows() == ROWS


@pytest.mark.parametrize(("name", "encoding"), [("Дмитрий Иванов", "cp1251"), ("さくらタロウ", "cp932")])
def test_another_script_is_decoded_with_a_note(log, notes, name, encoding):
    plays = read(log(CLEAN.replace("Zoë Ng", name).encode(encoding)))
    assert plays.players == [name]
    assert encoding in notes(plays)["guessed-encoding"]


def test_an_ambiguous_comma_is_asked_about(log, refusal):
    path = log('player,act.bet\nana,"1,234"\nana,"2,500"\n')
    assert "--decimal comma" in refusal(path)
    assert read(path, decimal="point").table["act.bet"].to_list() == [1234, 2500]
    assert read(path, decimal="comma").table["act.bet"].to_list() == [1.234, 2.5]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("m,9,ana", "has 3 cells, but the header has 5"),
        ("m,9,ana,0,5,left", "needs quotes"),
        ('m,9,"ana,0,left', "not closed"),
        ("m,9,,0,left", '"player" is empty'),
        ("m,nine,ana,0,left", '"nine" in "step" is not a whole number'),
        ("m,9,ana,1.2.3,left", '"1.2.3" in "obs.x" is not a number'),
    ],
)
def test_a_bad_row_is_refused_with_its_line_or_skipped_with_a_count(log, refusal, notes, row, cause):
    path = log("\n".join(["A title", HEADER, BODY[0], "", row, *BODY[1:]]))
    message = refusal(path)
    assert message.startswith(f"{path}, line 5: ")
    assert cause in message
    assert "--skip-bad-rows" in message
    plays = read(path, skip_bad_rows=True)
    assert plays.table["obs.x"].to_list() == [1234.5, -0.25, 3]
    assert "Skipped 1 bad row" in notes(plays)["skipped-rows"]


def test_an_unquoted_call_is_one_cell(log):
    assert read(log("player,act.m\nana,hit(1,2) twice\n")).table["act.m"].to_list() == ["hit(1,2) twice"]


def test_a_file_that_is_cut_within_a_letter_is_refused(log, refusal):
    assert "line 3" in refusal(log("act.m,player\nx,Zoë\nx,Zoë".encode()[:-1]))


def test_quotes_in_two_rows_chat_do_not_swallow_the_rows_between(log, refusal):
    assert "line 3: a quote" in refusal(log('player,chat,act.m\na,,x\na,"gg,x\na,,x\na,wp",x\na,,x\n'))


def test_spaces_may_part_the_cells(log):
    plays = read(log("# x  go\n 0.5 1\n10.5 0\n"), observe="x", action="go")
    assert plays.table.select("obs.x", "act.go").rows() == [(0.5, 1), (10.5, 0)]


def test_a_row_of_totals_is_no_player(log, refusal):
    assert 'line 4: "Total"' in refusal(log("player,act.bet\nana,5\nbo,7\nTotal,12\n"))


def test_lines_are_counted_past_a_cell_with_a_line_break(log, refusal):
    assert "line 4:" in refusal(log('player,act.say\nana,"two\nlines"\n,hello\n'))


def test_a_quote_within_a_cell_is_text(log):
    assert read(log('player,act.go\nthe "ace",a\nbo,b\n')).players == ["bo", 'the "ace"']
    assert read(log('player,act.go\nsize 5",a\nsize 7",b\n')).players == ['size 5"', 'size 7"']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"player,act.move\n", "no rows"),
        (b"player,act.move,act.move\na,b,c\n", 'columns named "act.move"'),
        (bytes(range(256)) * 4, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cut short"),
        (b"PAR1 and no more", "not a whole Parquet file"),
        (b"PK\x03\x04 and no more", "cannot be opened as a workbook"),
        ((CLEAN + "é" * 20).encode() + b"\xff", "line 5"),
    ],
)
def test_a_file_that_is_no_log_is_refused_by_name(log, refusal, content, cause):
    path = log(content)
    message = refusal(path)
    assert str(path) in message
    assert cause in message


@pytest.mark.parametrize(
    "said", ["a;b;c\n" * 9 + "d", "x\nplayer,act.go,more,yet\ny", "act.now", 'he said "hi" , then\n"bye" ']
)
def test_the_lines_within_a_quoted_cell_are_only_text(log, said):
    cell = said.replace('"', '""')
    plays = read(log(f'who,said\nana,"{cell}"\nbo, "fine" \n'.encode()), player="who", action="said")
    assert plays.table["act.said"].to_list() == [said.strip(), "fine"]


def test_a_header_may_have_a_line_break_in_a_name(log, refusal):
    assert "line 4:" in refusal(log('player,"act.first\nmove"\nana,left\n,right\n'))


@pytest.mark.parametrize(
    "rows",
    [
        ["0.25,4.99,-1.0", "0.5,4.99,-1.0"],
        ["0,0,0", "0,1,0", "1,1,0"],
        ["img/c0.jpg,0,0.01", "img/c1.jpg,0.003,0.11"],
        ["ana,red,left", "bo,red,left", "ana,blue,right"],
        ["2024-03-01T10:00:00,,left", "2024-03-01T10:00:01,true,right"],
    ],
)
def test_a_file_with_no_header_gets_numbered_columns_and_loses_no_row(log, notes, rows):
    plays = read(log("\n".join(rows)), action="column_3")
    assert len(plays) == len(rows)
    assert "column_1" in notes(plays)["no-header"]


@pytest.mark.parametrize(
    ("content", "control"),
    [
        ("0,1,2\n0.5,0.7,3\n0.1,0.2,4\n", "2"),
        ("# x,y,go\n0.5,0.7,3\n0.1,0.2,4\n", "go"),
        ("side,go\nana,go\nbo,up\n", "go"),
    ],
)
def test_a_header_may_look_like_data(log, content, control):
    assert len(read(log(content), action=control)) == 2


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łukasz", "cp1250"), ("Zoë", "cp1252"), ("王小明", "gb18030"), ("김민수", "cp949")],
)
def test_a_name_far_into_a_file_decides_its_encoding(log, name, encoding):
    text = "step,player,act.go\n" + "".join(f"{step},ana,x\n" for step in range(30_000)) + f"0,{name},x\n"
    assert set(read(log(text.encode(encoding))).players) == {"ana", name}


@pytest.mark.parametrize("opened", [read, stream])
def test_the_encoding_can_be_named(log, refusal, opened):
    path = log("player,act.go\nŞule,x\n".encode("cp1254"))
    plays = opened(path, encoding="cp1254")
    assert (plays.players, plays.notes) == (["Şule"], ())
    assert "line 2" in refusal(path, encoding="utf-8")
    assert "cp1252" in refusal(path, encoding="turkish")


def test_prose_is_not_taken_for_a_table(log, refusal):
    text = "The server has started up\nPlayer ana joined the game, at last\nThe match is now over\n" * 5
    assert "not a table" in refusal(log(text, "server.log"))


@pytest.mark.parametrize("seed", range(30))
def test_any_cells_come_back_with_their_lines(seed):
    random, content = Random(seed), io.StringIO(newline="")
    letters = random.choice(["ab", 'ab"', "ab,;", 'ab,"\n'])
    rows = [
        ["r", *("".join(random.choices(letters, k=random.randrange(4))) for _ in range(3))] for _ in range(40)
    ]
    writer, lines = csv.writer(content, lineterminator=random.choice(["\n", "\r\n"])), []
    writer.writerow(["player", "act.a", "act.b", "act.c"])
    short, faults = random.choice([None, 5, 39]), []
    for index, row in enumerate(rows):
        content.write("\n" * (seed % 2 and random.random() < 0.1))
        if index == short:
            faults.append(content.getvalue().count("\n") + 1)
            writer.writerow(row[:-1])
        lines.append(content.getvalue().count("\n") + 1)
        writer.writerow(row)
    (sheet,) = DELIMITED.read("log.csv", content.getvalue().encode(), LogOptions())
    assert sheet.table.fill_null("").rows() == list(map(tuple, rows))
    assert (sheet.lines.to_list(), [fault.line for fault in sheet.faults]) == (lines, faults)
