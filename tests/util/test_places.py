from pathlib import Path, PureWindowsPath

import fsspec
import pytest
from fsspec.registry import known_implementations

from playalike._util.files import check_place, write_text
from playalike._util.places import format_place, url_of
from playalike._util.remote import fetched, uploading
from playalike.core.errors import InputError

MEMORY = fsspec.filesystem("memory")


@pytest.fixture(params=["memory", "file"])
def url(request, tmp_path):
    return f"{request.param}://{tmp_path.as_posix()}/logs"


def files_in(folder):
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("*.csv")}


@pytest.mark.parametrize(
    "url", ["s3://b/k.csv", "file:///tmp/a", "zip://a.csv::s3://b/k.zip", "simplecache::gs://b"]
)
def test_a_url_survives_being_made_a_path(url):
    assert url_of(url) == url_of(Path(url)) == url_of(PureWindowsPath(url)) == url


@pytest.mark.parametrize(
    "name", ["C:/logs", "C://logs", r"C:\logs", "logs/s3://a", "12:30.csv", "run:2/a.csv", "."]
)
def test_a_local_name_is_no_url(name):
    assert url_of(name) is None


def test_a_file_a_folder_and_a_glob_are_fetched(url):
    names = ["a/x.csv", "a/y[1].csv", "b/x.csv"]
    for name in names:
        write_text(f"{url}/{name}", name)
    with fetched(f"{url}/a/y[1].csv") as file:
        assert (file.name, file.read_text()) == ("y[1].csv", "a/y[1].csv")
    for pattern, found in (("", names), ("/*/x.csv", names[::2]), ("/a*", names[:2])):
        with fetched(url + pattern) as folder:
            assert (folder.name, files_in(folder)) == ("logs", {name: name for name in found})
    for missing in ("/c", "/*.tsv"):
        with pytest.raises(InputError, match="There is nothing at"), fetched(url + missing):
            pass


def test_a_write_that_fails_leaves_what_was_there(url, monkeypatch):
    with uploading(url) as folder:
        write_text(folder / "a" / "x.csv", "old")

    def fail_halfway(system, source, target, **_):
        system.pipe_file(target, b"ne")
        raise ConnectionError("the line dropped")

    system = fsspec.core.url_to_fs(url)[0]
    monkeypatch.setattr(type(system), "put_file", fail_halfway)
    with pytest.raises(InputError, match="the line dropped"):
        write_text(f"{url}/a/x.csv", "new")
    assert list(system.cat(url, recursive=True, on_error="omit").values()) == [b"old"]


def test_refusals_and_missing_backends_are_explained_without_secrets(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("hunter2 is wrong")

    monkeypatch.setattr(type(MEMORY), "info", refuse)
    known = {"class": "absent_backend.System", "err": "no"}
    monkeypatch.setitem(known_implementations, "absent", known)
    for scheme, said in (
        ("memory", "was refused"),
        ("absent", "pip install absent_backend"),
        ("s4", "kind of URL"),
    ):
        with pytest.raises(InputError, match=said) as raised:
            check_place(f"{scheme}://ana:hunter2@host/a")
        assert "hunter2" not in str(raised.value)
    assert format_place(Path("https://token@host/a.csv?signature=abc")) == "https://***@host/a.csv?***"
    assert format_place("sftp://ana:two words@host/my logs") == "sftp://***@host/my logs"
