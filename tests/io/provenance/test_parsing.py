import contextlib
import gzip
import tracemalloc

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pingu import FIGHT, act, edge, graph, vertex

import playalike
from playalike.core.errors import InputError
from playalike.io.building import build_plays
from playalike.io.loading.sheets import FoundSheets
from playalike.io.options import LogOptions
from playalike.io.readers.provenance import PROVENANCE
from playalike.io.readers.provenance.markup import escape, parse, unescape, write_graphs

ACCENTED = FIGHT.replace("Orc", "Órc")
LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


def swapped(text):
    start = text.index("<edge><ID>hurt-WasInfl")
    return text[:start] + text[start:].replace("type>", "X>").replace("label>", "type>").replace(
        "X>", "label>"
    )


FORMS = {
    "windows": ('<?xml version="1.0" encoding="Windows-1252"?>\n<!-- MIT -->' + ACCENTED).encode("cp1252"),
    "utf-16": ACCENTED.encode("utf-16"),
    "marked": ACCENTED.encode("utf-8-sig"),
    "zipped": gzip.compress(ACCENTED.encode()),
    "swapped": swapped(ACCENTED).encode(),
    "bare attributes": ACCENTED.replace("<attributes>", "").replace("</attributes>", "").encode(),
    "other spelling": ACCENTED.replace(">WasAssociatedWith", ">wasAssociatedTo").encode(),
    "padded": ACCENTED.replace(">", ">\r\n  ").encode(),
    "forwards": ACCENTED.replace("sourceID", "X")
    .replace("targetID", "sourceID")
    .replace("X>", "targetID>")
    .replace("</prov", "<edgesRightToLeft>false</edgesRightToLeft></prov")
    .encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_known_by_its_content_and_reads_alike(log, form):
    plain, other = playalike.read(log(ACCENTED, "log.xml")), playalike.read(log(FORMS[form], "log.txt"))
    assert (other.table.equals(plain.table), other.players) == (True, ["Player", "Órc"])


HOSTILE = {
    "DOCTYPE is refused": f'<!DOCTYPE provenancedata [<!ENTITY e0 "ha">{LAUGHS}]>' + graph("&e9;"),
    "remove it": '<!DOCTYPE provenancedata [<!ENTITY e SYSTEM "other.txt">]>' + graph("&e;"),
    "undefined entity": graph(vertex("a", "Agent", "x"), "&e;"),
    "nested deeper": graph("<a>" * 1_000_000),
    "longer than the limit": graph(vertex("a", "Agent", "x" * 30_000_000)),
    "the text between them": graph(f"<!--{'x' * 30_000_000}-->"),
    "limit of 4 MB": graph(f"<vertex note='{'x' * 30_000_000}'/>"),
    "line 3: this vertex has no ID": graph(vertex("a", "Agent", "x"), "<vertex/>" * 1_000_000),
    'line 3: a second vertex has the ID "a"': graph(vertex("a", "Agent", "x") * 2),
    "line 2: this edge has no sourceID": graph("<edge/>" * 1_000_000),
    "cut short, before any whole vertex": FIGHT[:40],
    "with --salvage": FIGHT[:-30],
    "an encoding that cannot be read": '<?xml version="1.0" encoding="shift_jis"?>' + FIGHT,
    'its root is "svg"': "<svg/>",
    "cut short": "",
}


@pytest.mark.parametrize("words", HOSTILE)
def test_a_hostile_file_is_refused_in_little_memory(words):
    content = HOSTILE[words].encode()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=words):
            parse("log.xml", content)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()


def test_attributes_that_would_make_a_vast_empty_table_are_refused(log, refusal):
    activities = (act(f"v{n}", "a", "Walk", n, **{f"a{n}": 1}) for n in range(2000))
    assert "too sparse" in refusal(log(graph(vertex("a", "Agent", "Ana"), *activities), "log.xml"))


def test_other_xml_in_a_folder_is_passed_over(log, notes):
    log("<!DOCTYPE plist><plist/>", "logs/settings.xml")
    log("<config/>", "logs/config.xml")
    assert "2 files" in notes(playalike.read(log(FIGHT, "logs/fight.xml").parent))["skipped-files"]


@settings(max_examples=60)
@given(st.integers(FIGHT.index("</vertex>") + 9, len(FIGHT) - 2), st.sampled_from(["", "\0" * 50]))
def test_salvage_keeps_exactly_what_is_whole(length, padding):
    cut = FIGHT[:length]
    saved, (note,) = parse("log.xml", (cut + padding).encode(), salvage=True)
    assert (saved.vertices.height, saved.edges.height) == (cut.count("</vertex>"), cut.count("</edge>"))
    assert note.code == "salvaged"


@settings(max_examples=60)
@given(st.text(), st.text(st.sampled_from("_x0015F\x01\r&<]>")))
def test_any_text_is_written_and_read_back(tmp_path_factory, first, second):
    path, text = tmp_path_factory.getbasetemp() / "text.xml", first + second
    fight = parse("log.xml", FIGHT.encode())[0]
    fight.vertices[0, "label"] = escape(text)
    write_graphs([fight], path)
    assert unescape(parse("log.xml", path.read_bytes())[0].vertices["label"][0]) == text


NAMES = st.sampled_from("abcde")
TEXTS = st.sampled_from(
    ["", "0", "1,5", "nan", "-1e999", "8:Tue", "(1, 2)", "(,)", "(1,2,3)", "a b", "*", "^.*$"]
)
KEYS = st.sampled_from(
    ["Health", "XInput", "Input", "ObjectID", "Name", "playalike.file", "playalike.format", "*"]
)
PARTS = st.one_of(
    st.builds(
        lambda *args: act(*args[:-1], **args[-1]),
        st.uuids(),
        NAMES,
        TEXTS,
        TEXTS,
        st.dictionaries(KEYS, TEXTS),
    ),
    st.builds(edge, NAMES, st.sampled_from(["WasInfluencedBy", "WasInformedBy", ""]), NAMES, TEXTS, TEXTS),
)
FIRST_PARTS = [vertex(name, "Agent", name) for name in "ab"] + [act(name, "a", name) for name in "cd"]


@settings(max_examples=60)
@given(st.lists(PARTS, max_size=12))
def test_any_graph_is_refused_or_gives_events_after_their_causes(parts):
    with contextlib.suppress(InputError):
        sheets = PROVENANCE.read("log.xml", graph(*FIRST_PARTS, *parts).encode(), LogOptions())
        events = build_plays(FoundSheets(list(sheets)), LogOptions()).events()
        assert events.select((pl.col("id") == pl.int_range(pl.len()).over("episode")).all()).item()
        assert (events["cause"] < events["id"]).all()
