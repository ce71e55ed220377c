from pathlib import Path

import fsspec
import pytest

from playalike import read, stream, write
from playalike._util.places import format_place

LOG = b"player,act.move\nana,left\nana,right\n"


@pytest.fixture
def bucket():
    system = fsspec.filesystem("memory")
    system.pipe({"/logs/ana/a.csv": LOG, "/logs/bo/b.csv": LOG, "/logs/README.md": b"# Logs"})
    yield system
    system.rm("/logs", recursive=True)


@pytest.mark.parametrize("reader", [read, stream])
@pytest.mark.parametrize("url", ["memory://logs", "memory://logs/*/*.csv", Path("memory://logs")])
def test_a_folder_or_a_glob_is_read_once(bucket, reader, url):
    plays = reader([url, "memory://logs/ana/a.csv"], player="@folder")
    assert (len(plays), plays.players, plays.episodes) == (4, ["ana", "bo"], ["a", "b"])


def test_messages_give_the_url(bucket, refusal, notes):
    assert "memory://logs/README.md" in notes(read("memory://logs/"))["skipped-files"]
    bucket.pipe("/logs/bo/b.csv", LOG + b",left\n")
    assert refusal("memory://logs/b*").startswith("memory://logs/bo/b.csv, line 4:")
    assert "nothing at memory://logs/c.csv" in refusal("memory://logs/c.csv")


@pytest.mark.parametrize("reader", [read, stream])
@pytest.mark.parametrize("name", ["out", "out.csv.gz"])
def test_plays_are_written_to_a_url(bucket, reader, name):
    write(reader("memory://logs/ana"), f"memory://logs/{name}")
    assert read(f"memory://logs/{name}").digest() == read("memory://logs/ana").digest()


@pytest.mark.parametrize("reader", [read, stream])
def test_urls_that_differ_only_in_what_is_hidden_are_both_read(bucket, reader):
    urls = [f"memory://logs:/token:{day}@day.csv" for day in (1, 2)]
    for url in urls:
        bucket.pipe(url, LOG)
    assert format_place(urls[0]) == format_place(urls[1])
    plays = reader([*urls, urls[0]], player="@file")
    bucket.rm("/logs:", recursive=True)
    assert (len(plays), len(plays.episodes)) == (4, 2)
