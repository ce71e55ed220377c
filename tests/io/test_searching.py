"""A name is found in every form that it takes in a file, and a word that only contains a short one is not."""

import base64
import gzip
import html
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import unicodedata
import zipfile
from contextlib import closing
from urllib.parse import quote, quote_plus

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

from playalike.io.privacy.searching import NameSearch
from playalike.report.page import pack

WEIGHTS = np.random.default_rng(0).normal(size=200_000).astype(np.float32)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("log")).size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def database(name):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE t AS SELECT 'a', ?, 'b'", [name])
        return db.serialize()


FORMS = {
    "database in zip": lambda name: zipped("db", database(name)),
    "text": lambda name: f"1,{name},2\n".encode(),
    "capitals": lambda name: f"killed_by_{name.upper()}".encode(),
    "decomposed": lambda name: unicodedata.normalize("NFD", name).encode(),
    "windows": lambda name: f"1;{name}\r\n".encode("cp1252" if "é" in name else "gbk"),
    "utf-16": lambda name: f"1,{name}\n".encode("utf-16"),
    "utf-16 unmarked": lambda name: b"\1" + f"1,{name}\n".encode("utf-16-be"),
    "json twice": lambda name: json.dumps(json.dumps(f"\n{name}")).encode(),
    "html": lambda name: html.escape(f"<{name}>").encode("ascii", "xmlcharrefreplace"),
    "url": lambda name: quote(f"by {name}").encode(),
    "form": lambda name: quote_plus(f"by {name}").encode(),
    "packed page": lambda name: f"<p>{pack([name] * 9)}</p>".encode(),
    "gzip": lambda name: gzip.compress(name.encode()),
    "zip in xz": lambda name: lzma.compress(zipped("log", name)),
    "name in zip": lambda name: zipped(f"{name}/log", ""),
    "parquet in tar": lambda name: tarred(written(pl.DataFrame({"a": [name]}).write_parquet)),
    "nested parquet": lambda name: written(pl.DataFrame({"a": [[{"b": name}]] * 99}).write_parquet),
    "parquet metadata": lambda name: written(
        lambda f: pl.DataFrame({"a": [1]}).write_parquet(f, metadata={"k": name})
    ),
    "arrow": lambda name: written(lambda f: pl.DataFrame({"a": [name]}).write_ipc(f, compression="zstd")),
    "npz": lambda name: written(lambda f: np.savez_compressed(f, a=[name, "x"], b=WEIGHTS[:999])),
    "pickle": lambda name: pickle.dumps([WEIGHTS[:999].tobytes(), name]),
    "safetensors": lambda name: safetensors.numpy.save({"w": WEIGHTS[:999]}, {"players": json.dumps([name])}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "other"),
    [("ana", "banana"), ("bot_1", "bot_10"), ("José O'B", "José O'C"), ("小明", "小红")],
)
def test_a_name_is_found_in_any_form(tmp_path, form, name, other):
    for word, is_found in ((name, True), (other, False)):
        (file := tmp_path / "file").write_bytes(FORMS[form](word))
        assert (
            next(NameSearch(name).in_file(file), "").startswith("has")
            == is_found
            == NameSearch(name).finds(file)
        )


@pytest.mark.parametrize("form", FORMS)
def test_a_long_name_is_found_inside_a_word_unless_that_is_a_player(tmp_path, form):
    (file := tmp_path / "file").write_bytes(FORMS[form]("Zelda772"))
    (log := tmp_path / "log").write_text("step;player\n0;Zelda772\n")
    assert NameSearch("Zelda77").finds(file)
    assert not NameSearch("Zelda77").in_files([file, log])


@pytest.mark.parametrize(
    ("name", "word"),
    [
        *(("Ana Silva", word) for word in ("Silva, Ana", "anasilva", "ana.silva@example.org")),
        ("Marguerite", "oldmargueritesbase"),
        ("Zelda", "ZeldasBase"),
        ("José Núñez", "jose_nunez"),
    ],
)
def test_a_name_is_found_in_other_spellings(name, word):
    assert next(NameSearch(name).in_text(word))


@pytest.mark.parametrize("name", ["bo", "ana", "Eve"])
def test_weights_and_hashes_spell_no_name(tmp_path, name):
    noise = WEIGHTS.tobytes() + f"?{name}?".encode() + WEIGHTS.tobytes()
    for content in (noise, noise.hex().encode(), base64.b64encode(noise)):
        (file := tmp_path / "file").write_bytes(content)
        assert not NameSearch(name).finds(file)


def test_a_word_that_lies_across_two_chunks_is_seen_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("playalike.io.privacy.searching._CHUNK", 8192)
    for start in range(8192 + 1024 - 8, 8192 + 1024):
        for word in ("ana", "banana", "anatole"):
            (file := tmp_path / "file").write_text(" " * start + word + " " * 9000)
            assert NameSearch("ana").finds(file) == (word == "ana")


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_deleted_rows_of_a_database_count_until_they_are_overwritten(tmp_path, mode):
    def holders():
        return [file.name for file in tmp_path.iterdir() if NameSearch("ana").finds(file)]

    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as db:
        db.executescript(
            f"PRAGMA journal_mode = {mode}; PRAGMA secure_delete = OFF; CREATE TABLE t (a, b, c)"
        )
        db.execute("INSERT INTO t VALUES ('rps', 'banana', 'human')")
        assert holders() == []
        db.execute("INSERT INTO t VALUES ('rps', 'ana', 'human')")
        assert "a.db" in holders()
        db.execute("DELETE FROM t WHERE b = 'ana'")
        assert holders() == ["a.db-wal" if mode == "WAL" else "a.db"]
        db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        assert holders() == []


@pytest.mark.parametrize("content", [gzip.compress(WEIGHTS.tobytes())[:-99], b"PAR1 cut", b"PK\3\4 cut"])
def test_a_file_that_cannot_be_searched_says_so(tmp_path, content):
    (file := tmp_path / "file").write_bytes(content)
    assert "could not be searched" in next(NameSearch("ana").in_file(file))
