"""Recognises formats that are not read, so that none is taken for CSV and each gets advice of its own."""

import re
from pathlib import PurePath

from playalike.io.readers.text import read_ascii

_EXPORT = "Export one row for each decision, as CSV or Parquet"
_PARSE = _EXPORT + ", with a parser such as {}."
_RECORD = "Log what the players saw and did, with one row for each decision."
_RESAVE = "Save it as xlsx or CSV."
_UNPACK = "Unpack it, and name the folder."

# What a file starts with, what it then is, and the way out. No table starts like any of these.
_SIGNATURES = (
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with: git lfs pull"),
    (rb"SQLite format 3\0", "an SQLite database", "Export it with: sqlite3 -csv -header FILE QUERY"),
    (rb"\x80[\x02-\x05][\x8a\x95\]}(c)X]|PK\x03\x04.{26}[^\0]{0,200}/data\.pkl", "a Python pickle",
     "Loading one can run any code. If you trust it, load it and save its arrays with numpy.savez."),
    (rb"\x93NUMPY", "a single NumPy array", "Save all as one: numpy.savez(FILE, obs=..., actions=...)"),
    (rb"ARROW1|FEA1|\xff\xff\xff\xff..\0\0.\0\0\0", "an Arrow or Feather table", "Save it as Parquet."),
    (rb"Obj\x01.{1,40}avro\.", "an Avro file", "Save it as Parquet."),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _EXPORT + "."),
    (rb"\xd0\xcf\x11\xe0", "an old Excel workbook (.xls) or other Office file", _RESAVE),
    (rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis", "an OpenDocument file (.ods)", _RESAVE),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "an LZ4 file", "Unpack it first."),
    (rb"(HL2DEMO|PBDEMS2|PBUFDEM)\0", "a Counter-Strike or other Source demo", _PARSE.format("demoparser2")),
    (rb"MPQ\x1b", "a StarCraft II replay", _PARSE.format("sc2reader")),
    (rb".{4}\x01\0\0\0.\0\0\0[rs]eRS", "a StarCraft replay", _PARSE.format("screp")),
    (rb"[\0-\3].{4}\x0b\x20[0-9a-f]{32}", "an osu! replay", _PARSE.format("osrparse")),
    (rb".{17,21}\0\0\0TAGame\.Replay", "a Rocket League replay", _PARSE.format("boxcars")),
    (rb"%PDF-", "a PDF document", _EXPORT + "."),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}|II\*\0|MM\0\*", "an image", _RECORD),
    (rb"\0...ftyp|\x1a\x45\xdf\xa3|RIFF.{4}(AVI |WAVE)|OggS\0|FLV\x01|ID3[\2-\4]", "video or sound", _RECORD),
    (rb"\x7fELF|MZ\x90\0|#! ?/", "a program", _RECORD),
)  # fmt: skip

_TEXT_SIGNATURES = (
    (r'([%;].*+\s*+)*+\[\w+ +".*"\]\s*[\[\d]', "chess games in PGN", _PARSE.format("python-chess")),
    (r"1\. ?[a-hN]\w+ [a-hN]\w+ 2\.", "chess games in PGN", _PARSE.format("python-chess")),
    (r"(%.*+\s*+)*+(?i:@relation)\s", "a Weka table in ARFF", "Save it as CSV."),
    (r"osu file format v\d", "an osu! beatmap", _RECORD),
    (r"FileType=text/acmi", "a Tacview recording", _EXPORT + "."),
    (r"version \d+\s+emuVersion ", "an emulator's movie in FM2", _EXPORT + "."),
    (
        r"[\w ]{3,30} (Hand|Game) #\w+: .*(Hold'?em|Omaha|Stud|Limit)",
        "a poker site's hand history",
        _EXPORT + ".",
    ),
    (r"\(\s*;\s*[A-Z]+\[", "a game record in SGF", _PARSE.format("sgfmill")),
    (r"(<\?xml[^>]*>\s*)?<(?i:!doctype html|html\b|table[ >])", "an HTML page", "Download the data itself."),
    (r"<(\?xml|!--|!DOCTYPE)|<([\w:.-]+)[^<>]*>\s*<\w", "XML, but no provenance graph", _EXPORT + "."),
)

_YAML = ("YAML", "Save it as JSON, with one record for each decision.")
_ENGINE_LOG = ("a log of free-text messages", "Have the game write one row of CSV or JSON for each decision.")
_LEVEL = r"(?:TRACE|DEBUG|VERBOSE|INFO|WARN|WARNING|ERROR|FATAL)\b"

# What nine lines in ten, or over half of them, look like.
_LINES = (
    (r"(?i)\s*(INSERT INTO|CREATE TABLE) ", 0.5, "an SQL dump", "Load it, and export the table as CSV."),
    (r"\s*[\w.]+=[^=]*[\s,;|&][\w.]+=", 0.5, "a log of key=value pairs", _EXPORT + "."),
    (r"\s*\[?\{\s*(['\w.]+\s*[:=]|\[)|\s*\[.+\] = ", 0.5, "printed Python or Lua data", "Save it as JSON."),
    (
        r"\|[-a-z:]+\|p\d[a-c]?[:|]|\|(turn\|\d+|t:\|\d+|upkeep)?$",
        0.5,
        "a Pokémon Showdown log",
        _EXPORT + ".",
    ),
    (r"---|%YAML|\s*(#|- |-$|[\w.-]+:( |$))", 0.9, *_YAML),
    (
        rf"(\[[\d.: -]+\])*Log[A-Z]\w*: |\[\d[^\]]*\d\] ?[\[A-Za-z]|L \d\d/\d\d/\d{{4}} - |\[?{_LEVEL}[\]: ]"
        rf"|\d[\d/.T -]+\d:\d\d:\d\d([.,]\d+)?Z? [ \w.-]*\[?{_LEVEL}",
        0.5,
        *_ENGINE_LOG,
    ),
)


def explain_content(start: bytes) -> str | None:
    """Say what a file with these first bytes is and what to do, in words that follow its name."""
    text = read_ascii(start)
    found = [rest for mark, *rest in _SIGNATURES if re.match(mark, start, re.DOTALL)]
    found += [rest for mark, *rest in _TEXT_SIGNATURES if re.match(mark, text)]
    return _explain(*found[0]) if found else None


def explain_text(path: PurePath, start: bytes) -> str | None:
    """As `explain_content`, for text that has no signature and no log's ending."""
    text = read_ascii(start)
    if path.suffix.lower() in (".yaml", ".yml"):
        return _explain(*_YAML)
    if text.startswith(("Mono path[", "Initialize engine version", "[UnityMemory]")):
        return _explain(*_ENGINE_LOG)
    if re.search(r"(?m)^[ |+]*+[:=-]{3,}+ *+[|+][ |+:=-]*+\r?$", text):
        return _explain("a table drawn in text, as in Markdown", "Save it as CSV.")
    lines = [line[:200] for line in text.splitlines() if line.strip()]
    for mark, share, *rest in _LINES:
        if len(lines) > 1 and sum(bool(re.match(mark, line)) for line in lines) > share * len(lines):
            return _explain(*rest)
    return None


def _explain(what: str, way_out: str) -> str:
    return f"is {what}, which playalike does not read. {way_out}"
