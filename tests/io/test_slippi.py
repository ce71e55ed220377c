import gzip
import struct
import sys
from contextlib import nullcontext, suppress

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playalike.api.reading import read
from playalike.core.errors import InputError
from playalike.io.loading.sheets import load
from playalike.io.options import LogOptions
from playalike.io.readers.slippi.decoding import SIGNATURE, open_decoder, repair_replay

pytestmark = pytest.mark.skipif(sys.version_info >= (3, 14), reason="peppi-py cannot be installed.")

BUTTONS = {"z": 0x10, "r": 0x20, "l": 0x40, "a": 0x100, "b": 0x200, "x": 0x400, "y": 0x800}
HUMAN, CPU, EMPTY = 0, 1, 3
SIZES = {0x36: 0x1A4, 0x37: 0x3F, 0x38: 0x48, 0x39: 2, 0x3A: 8, 0x3B: 0x2A, 0x3C: 8}
"""Of each event in format 3.7."""
FIRST = -123


@pytest.fixture(scope="module")
def shared_decoder():
    with open_decoder("game.slp") as decode:
        yield decode


@pytest.fixture
def one_worker(shared_decoder, monkeypatch):
    """Reads share one peppi process, whose start would be nearly all of their time."""
    monkeypatch.setattr("playalike.io.readers.slippi.open_decoder", lambda _: nullcontext(shared_decoder))


def event(kind, *fields):
    """Each field is an offset in the event, a struct code and a value."""
    content = bytearray([kind]) + bytes(SIZES[kind])
    for offset, code, value in fields:
        struct.pack_into(f">{code}", content, offset, value)
    return bytes(content)


def frame(number, places, stick=0.0):
    ports = [[(1, "i", number), (5, "B", port)] for port in range(len(places))]
    return b"".join(
        [
            event(0x3A, (1, "i", number)),
            *(event(0x37, *port, (0x19, "f", stick)) for port in ports),
            *(
                event(0x38, *port, (0xA, "f", x), (0x21, "B", 4))
                for port, x in zip(ports, places, strict=True)
            ),
            event(0x3C, (1, "i", number)),
        ]
    )


def ubjson(value):
    if isinstance(value, str):
        return b"SU" + bytes([len(value.encode())]) + value.encode()
    return b"{" + b"".join(ubjson(key)[1:] + ubjson(item) for key, item in value.items()) + b"}"


def replay(frames, kinds=(HUMAN, CPU), teams=(), metadata=b"{}", minor=7):
    types = [
        (0x66 + 0x24 * port, "B", kind) for port, kind in enumerate([*kinds, *[EMPTY] * (6 - len(kinds))])
    ]
    levels = [(0x74 + 0x24 * port, "B", 9) for port in range(len(kinds))]
    colours = [(0x6E + 0x24 * port, "B", team) for port, team in enumerate(teams)]
    sizes = b"".join(struct.pack(">BH", *entry) for entry in SIZES.items())
    start = event(
        0x36,
        (1, "B", 3),
        (2, "B", minor),
        (0xD, "?", bool(teams)),
        (0x13, "H", 31),
        *types,
        *levels,
        *colours,
    )
    events = (
        bytes([0x35, len(sizes) + 1])
        + sizes
        + start
        + b"".join(frames)
        + event(0x39, (1, "B", 2), (2, "b", -1))
    )
    return SIGNATURE + len(events).to_bytes(4) + events + b"U\x08metadata" + metadata + b"}"


FRAMES = [frame(FIRST + n, (n, 10 + n), stick=n / 8) for n in range(6)]


@pytest.mark.parametrize("game", ["cpu00", "cpu04"])
def test_a_real_replay_agrees_with_its_parquet_twin(data, game):
    path = data / "melee-slippi" / "raw" / f"{game}.slp.gz"
    table = read(path).table
    twin = pl.read_parquet(data / "melee-slippi" / "games" / f"{game}.parquet").sort("frame", "port")
    assert table.select("step", pl.col("seat") + 1).rows() == twin.select("frame", "port").rows()
    for name in ("stick_x", "stick_y", "cstick_x", "cstick_y", "trigger"):
        assert table[f"act.{name}"].to_list() == twin[name].to_list()
    for name, bit in BUTTONS.items():
        assert table[f"act.{name}"].to_list() == (twin["buttons"] & bit != 0).to_list()
    before = twin.select(pl.col("^post_.*$").shift().over("port"), "frame")
    for name in ("x", "y", "percent", "stocks", "action_state"):
        own, foe = pl.col(f"post_{name}"), pl.col(f"post_{name}").reverse().over("frame")
        seen = table.select(pl.col(f"obs.{name}", f"obs.foe_{name}").cast(pl.Float32))
        assert seen.rows() == before.select(own, foe.alias("foe")).rows()
    assert table.select("player", "kind").head(2).rows() == [(f"{game}/P1", "human"), ("CPU level 1", "bot")]
    assert load(path, LogOptions()).counts() == {"frames": twin.height // 2}


@pytest.mark.parametrize("game", ["cpu00", "cpu04"])
def test_a_real_replay_that_a_crash_cut_short_is_salvaged(one_worker, data, log, refusal, notes, game):
    whole = gzip.decompress((data / "melee-slippi" / "raw" / f"{game}.slp.gz").read_bytes())
    path = log(SIGNATURE + bytes(4) + whole[15:500_000] + bytes(999), f"crashed/{game}.slp")
    assert "--salvage" in refusal(path)
    saved = read(path, salvage=True)
    assert len(saved) > 2000
    assert saved.table.rows() == read(log(whole, f"{game}.slp")).table.head(len(saved)).rows()
    assert f"{len(saved) // 2:,} frames" in notes(saved)["salvaged-replay"]


@pytest.mark.parametrize("minor", [0, 6, 7])
def test_a_frame_that_was_rolled_back_keeps_its_last_version(one_worker, log, minor):
    guessed = [frame(FIRST + n, (-1, -1), stick=-1) for n in (2, 3)]
    rolled = read(log(replay([*FRAMES[:2], *guessed, *FRAMES[2:]], minor=minor), "game.slp")).table.filter(
        seat=0
    )
    assert rolled.select("act.stick_x", "obs.x", "obs.foe_x").rows() == [
        (0, None, None),
        *((n / 8, n - 1, n + 9) for n in range(1, 6)),
    ]


def test_a_connect_code_names_the_player_before_a_display_name(one_worker, log):
    names = {"0": {"names": {"netplay": "Ana", "code": "ANA\uff031"}}, "1": {"names": {"netplay": "Bo"}}}
    content = replay(FRAMES, (HUMAN, HUMAN), metadata=ubjson({"players": names}))
    assert read(log(content, "no suffix")).players == ["ANA#1", "Bo"]


def test_in_doubles_the_foe_is_the_nearest_of_the_other_team(one_worker, log):
    frames = [frame(FIRST + n, (0, 1, 50, -20)) for n in range(2)]
    table = read(log(replay(frames, [HUMAN] * 4, teams=(0, 0, 1, 1)), "game.slp")).table.filter(
        step=FIRST + 1
    )
    assert table.select("team", "obs.foe_x").rows() == [("red", -20), ("red", -20), ("blue", 1), ("blue", 0)]


BROKEN = {
    "is empty": b"",
    "not a Slippi replay": b"player,act.go\n",
    "before its first frame": replay(FRAMES)[:300],
    "no frames": replay([]),
    "--salvage": replay(FRAMES)[:-5],
}
FATAL_TO_PEPPI = {
    "a port that is not playing": replay([frame(FIRST, (0, 1, 2))]),
    "frames without their start": replay([FRAMES[0][SIZES[0x3A] + 1 :]]),
    "metadata without a bottom": replay(FRAMES, metadata=b"{U\x01a" * 500_000 + b"{" + b"}" * 500_001),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_replay_is_refused_by_name(one_worker, log, refusal, cause):
    path = log(BROKEN[cause], "game.slp")
    message = refusal(path)
    assert str(path) in message
    assert cause in message


@pytest.mark.parametrize("case", FATAL_TO_PEPPI)
def test_what_ends_peppi_is_refused_quietly_or_skipped(
    one_worker, log, tmp_path, refusal, notes, capfd, case
):
    assert "bad.slp is a replay that is damaged" in refusal(log(FATAL_TO_PEPPI[case], "bad.slp"))
    assert not capfd.readouterr().err
    log(replay(FRAMES), "good.slp")
    plays = read(tmp_path, skip_bad_rows=True)
    assert plays.episodes == ["good"]
    assert "bad.slp" in notes(plays)["skipped-replays"]


def test_the_missing_extra_is_named(log, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "peppi_py", None)
    assert 'pip install "playalike[slippi]"' in refusal(log(replay(FRAMES), "game.slp"))


def test_a_cut_anywhere_keeps_exactly_the_whole_frames():
    content = replay(FRAMES)
    start = content.index(FRAMES[0])
    for end in range(start + len(FRAMES[0]), start + sum(map(len, FRAMES))):
        saved, was_whole = repair_replay("game.slp", content[:end])
        assert not was_whole
        assert saved[start:] == b"".join(FRAMES[: (end - start) // len(FRAMES[0])]) + b"U\x08metadata{}}"


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.integers(0, len(replay(FRAMES)) - 1), st.integers(0, 255)), min_size=1, max_size=8)
)
def test_a_damaged_replay_is_read_or_refused(one_worker, log, changes):
    content = bytearray(replay(FRAMES))
    for place, byte in changes:
        content[place] = byte
    with suppress(InputError):
        assert len(read(log(bytes(content), "game.slp"), salvage=True)) <= 2 * len(FRAMES)
