import bz2
import gzip
import io
import lzma
import random
import stat
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from playalike.api.reading import read, stream
from playalike.core.errors import InputError
from playalike.io import limits
from playalike.io.loading.sheets import load
from playalike.io.options import LogOptions
from playalike.io.sources.compression import zstd

LOG = b"player,act.move\nana,left\nana,right\n"
LONG_LOG = b"player,act.x\n" + b"".join(
    b"ana,0.%d5\n" % n for n in random.Random(0).sample(range(10**6), 3000)
)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files, form=tarfile.PAX_FORMAT, **details):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            for key, value in {"size": len(content), **details}.items():
                setattr(entry, key, value)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


PACKERS = {
    "logs.zip": zipped,
    "stored.zip": lambda files: zipped(files, zipfile.ZIP_STORED),
    "logs.tar": tarred,
    "gnu.tar": lambda files: tarred(files, tarfile.GNU_FORMAT),
    "logs.tar.gz": lambda files: gzip.compress(tarred(files), mtime=0),
    "logs.tar.xz": lambda files: lzma.compress(tarred(files)),
    "logs.tar.bz2": lambda files: bz2.compress(tarred(files)),
}


def workbook():
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["player", "act.move"])
        sheet.write_row("A2", ["bo", "left"])
    return packed.getvalue()


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_reads_like_its_folder_whatever_its_name(log, tmp_path, notes, name):
    files = {
        "book.xlsx": workbook(),
        "a/log.csv": LOG,
        "b/log.csv.gz": gzip.compress(LOG),
        "b/players.csv": b"name,age\nana,31\n",
        "README.md": b"# Logs",
        "__MACOSX/a/._log.csv": LOG,
    }
    for inner, content in files.items():
        log(content, f"folder/{inner}")
    expected = read(tmp_path / "folder").table
    for path in (log(PACKERS[name](files), name), log(PACKERS[name](files), "download")):
        plays = read(path)
        assert plays.table.equals(expected)
        assert "3 files" in notes(plays)["skipped-files"]
    assert len(expected) == 5


def test_a_workbook_is_no_archive_whatever_its_name(log):
    assert read(log(workbook(), "book.zip")).players == ["bo"]


def test_players_are_named_by_file_and_by_folder(log):
    moves = b"move\nleft\nright\n"
    path = log(gzip.compress(tarred({"./ana/one.csv": moves, "two.csv": moves})), "bo.tar.gz")
    assert read(path, action="move", player="@folder").players == ["ana", "bo"]
    assert read(path, action="move", player="@file").players == ["one", "two"]


def test_a_bad_row_is_placed_inside_its_archive(log, refusal):
    path = log(zipped({"week/log.csv": b"player,step,act.go\nana,1,a\nana,2,a\nana,x,b\n"}), "logs.zip")
    assert f"{path / 'week' / 'log.csv'}, line 4" in refusal(path)


def test_an_archive_and_its_unpacked_copy_are_read_once(log, tmp_path):
    path = log(zipped({"same.csv": LOG, "changed.csv": LOG, "packed.csv": LOG}), "logs.zip")
    log(LOG, "logs/same.csv")
    log(LOG.replace(b"ana", b"bo"), "logs/changed.csv")
    plays = read([tmp_path, path])
    assert plays.episodes == [
        "logs.zip/changed.csv",
        "logs.zip/packed.csv",
        "logs/changed.csv",
        "logs/same.csv",
    ]


def test_no_name_leads_out_of_an_archive(log, tmp_path):
    path = log(tarred({"../../up.csv": LOG, "/root.csv": LOG}), "logs.tar")
    assert [sheet.name for sheet in load(path, LogOptions()).sheets] == [
        f"{path / n}.csv" for n in ("root", "up")
    ]
    assert list(tmp_path.iterdir()) == [path]


def test_a_log_in_a_folder_is_known_by_its_content(log, tmp_path, notes):
    table = io.BytesIO()
    pl.read_csv(LOG).write_parquet(table)
    log(table.getvalue(), "monday.dat")
    log(gzip.compress(table.getvalue()), "tuesday")
    log(table.getvalue(), "monday.dat.bak")
    log('{"cells": [', "notebook.ipynb")
    plays = read(tmp_path)
    assert plays.episodes == ["monday", "tuesday"]
    assert "2 files" in notes(plays)["skipped-files"]


def zipped_link():
    entry = zipfile.ZipInfo("log.csv")
    entry.external_attr = stat.S_IFLNK << 16
    return zipped({entry: b"elsewhere.csv"})


SPARSE = {"GNU.sparse.map": "0,1", "GNU.sparse.size": str(2**40)}
REFUSED = {
    "zeros in a zip": (lambda: zipped({"log.csv": bytes(2**26)}), "times its size"),
    "zeros in a tar": (lambda: gzip.compress(tarred({"log.csv": bytes(2**26)})), "times its size"),
    "many small bombs": (
        lambda: zipped({f"{n}.csv.gz": gzip.compress(b"\0" * 2**23) for n in range(8)}),
        "times its size",
    ),
    "a bomb behind noise": (
        lambda: zipped({"noise.png": random.Random(0).randbytes(2**20), "log.csv": bytes(2**26)}),
        "times its size",
    ),
    "nested": (lambda: zipped({"inner.zip": zipped({"log.csv": LOG})}), "inside an archive"),
    "nested in disguise": (lambda: tarred({"log.csv": gzip.compress(tarred({"log.csv": LOG}))}), "inside an"),
    "deep folders": (lambda: tarred({"a/" * 40 + "log.csv": LOG}), "nested deeper"),
    "soft link": (lambda: tarred({"log.csv": b""}, type=tarfile.SYMTYPE, linkname="other.csv"), "a link"),
    "hard link": (lambda: tarred({"log.csv": b""}, type=tarfile.LNKTYPE, linkname="other.csv"), "a link"),
    "link in a zip": (zipped_link, "a link"),
    "sparse": (lambda: tarred({"log.csv": b"x"}, pax_headers=SPARSE), "a sparse file"),
    "endless header": (lambda: tarred({"log.csv": LOG}, pax_headers={"comment": "1" * 2**20}), "damaged"),
    "broken header": (lambda: tarred({"a.csv": LOG, "b.csv": LOG}).replace(b"b.csv", b"c.csv"), "damaged"),
    "unbounded method": (lambda: zipped({"log.csv": LOG}, zipfile.ZIP_BZIP2), "another method"),
    "wrong checksum": (lambda: PACKERS["stored.zip"]({"log.csv": LOG}).replace(b"left", b"lift"), "damaged"),
    "empty": (lambda: zipped({}), "no logs in"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_unsafe_or_broken_is_refused_by_name(log, refusal, case):
    make, cause = REFUSED[case]
    path = log(make(), "logs")
    message = refusal(path)
    assert str(path) in message
    assert cause in message


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_too_many_files_are_refused(log, refusal, monkeypatch, pack):
    monkeypatch.setattr(limits, "MEMBERS", 3)
    assert "limit of 3 files" in refusal(log(pack({f"{n}.csv": LOG for n in range(4)}), "logs"))


def test_a_bomb_is_refused_in_little_memory(log, refusal):
    path = log(gzip.compress(bytes(2**24)) * 100, "logs.tar.gz")
    tracemalloc.start()
    try:
        assert "times its size" in refusal(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 200e6


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
@pytest.mark.parametrize("filler", [b"\0", b"\n", b"ana,0.25,left\n"])
@pytest.mark.parametrize("load", [read, stream])
def test_a_bomb_is_refused_where_it_starts(log, monkeypatch, compress, filler, load):
    """What comes before it does not pay for it, and the bad row is never parsed."""
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    start = compress(b"player,obs.x,act.go\nbad\n" + LONG_LOG * 2)
    bomb = compress(filler * (2**21 // len(filler)))
    with pytest.raises(InputError, match="times its size"):
        load(log(start + bomb * 30 + random.Random(0).randbytes(2**20), "log.csv"))


def test_a_file_that_will_be_too_large_is_refused_by_its_start(log, refusal, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "FILE_BYTES", 2**23)
    assert "going by its first 0 MB" in refusal(log(gzip.compress(LONG_LOG) * 300, "log.csv.gz"))


def test_a_file_too_large_to_keep_unmeasured_is_still_read_whole(log, monkeypatch):
    monkeypatch.setattr("playalike.io.sources.compression._UNMEASURED_BYTES", 2000)
    monkeypatch.setattr("playalike.io.sources.compression._CHUNK_BYTES", 900)
    assert read(log(gzip.compress(LONG_LOG), "log.csv.gz")).table.equals(read(log(LONG_LOG)).table)


@pytest.mark.parametrize("name", [name for name in PACKERS if "tar" in name and "bz2" not in name])
def test_the_whole_files_of_a_cut_archive_are_salvaged(log, refusal, notes, name):
    packed = PACKERS[name]({"first.csv": LOG, "second.csv": LOG, "third.csv": LONG_LOG})
    path = log(packed[: len(packed) // 2], name)
    assert "the 2 whole files in it with --salvage" in refusal(path)
    plays = read(path, salvage=True)
    assert plays.episodes == ["first", "second"]
    assert "cut short" in notes(plays)["salvaged"]


def test_a_cut_zip_is_refused_even_with_salvage(log, refusal):
    path = log(zipped({"first.csv": LOG, "second.csv": LONG_LOG})[:2000], "logs.zip")
    assert "cut short" in refusal(path, salvage=True)


def test_a_tar_cut_between_two_files_is_noticed(log, refusal):
    assert "cut short" in refusal(log(tarred({"a.csv": LOG, "b.csv": LOG})[:1024], "logs.tar"))


@pytest.mark.parametrize("end", range(5000, 5008))
def test_the_whole_lines_of_a_cut_file_are_salvaged(log, refusal, end):
    path = log(gzip.compress(LONG_LOG)[:end], "log.csv.gz")
    assert "--salvage" in refusal(path)
    saved = read(path, salvage=True).table
    assert saved.height > 1000
    assert saved.equals(read(log(LONG_LOG)).table.head(saved.height))


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(list(PACKERS)), st.data(), st.booleans())
def test_a_damaged_archive_is_read_or_refused(log, name, data, salvage):
    packed = bytearray(PACKERS[name]({"a.csv": LOG, "é/b.csv.gz": gzip.compress(LOG, mtime=0)})[:4096])
    places = st.integers(0, len(packed) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=3)):
        packed[place] = byte
    with suppress(InputError):
        assert load(
            log(bytes(packed[: data.draw(st.none() | places)]), name), LogOptions(salvage=salvage)
        ).sheets
