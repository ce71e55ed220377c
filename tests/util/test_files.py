import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from needs import needed

import playalike
from playalike._util.files import write_text

WRITER = """
import sys
from playalike._util import files
with getattr(files, sys.argv[1])(sys.argv[2]) as path:
    path.write_text("whole")
    print(flush=True)
    input()
"""


@contextmanager
def writer(function, path):
    """A process that is in the middle of writing."""
    command = [sys.executable, "-c", WRITER, function, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("function", ["replacing", "staging"])
def test_the_next_write_clears_up_after_a_killed_writer_and_spares_a_live_one(function, tmp_path):
    with writer(function, tmp_path / "live") as live:
        with writer(function, tmp_path / "killed") as killed:
            killed.kill()
        (tmp_path / ".mine.part").touch()
        write_text(tmp_path / "next", "")
        live.communicate(b"\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".mine.part", "live", "next"]
    assert (tmp_path / "live").read_text() == "whole"


@contextmanager
def little_room(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize(
    ("name", "to", "is_streamed"),
    [
        *((f"a.{ending}", None, each) for ending in ("parquet", "csv", "csv.gz", "jsonl") for each in (0, 1)),
        *[("a.demo", None, 0), ("a.xml", None, 0), ("a.json", "godot", 0), ("a-v0", "minari", 0)],
    ],
)
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_full_disk_is_named_and_loses_nothing(name, to, is_streamed, overwrite, tmp_path):
    plays = playalike.play("rps", ["random", "random"], episodes=4)
    path = playalike.write(plays, tmp_path / name, to)
    before = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
    plays = playalike.stream(plays) if is_streamed else plays
    with pytest.raises(playalike.InputError) as raised, little_room(1000):
        playalike.write(plays, path, to, overwrite=overwrite)
    assert (
        str(raised.value) == f"{path} cannot be written: File too large. Make room, or choose another place."
    )
    assert {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_a_clip_that_does_not_fit_leaves_the_earlier_one(name, cli, tmp_path):
    log = playalike.write(playalike.play("rps", ["random", "random"], episodes=1, steps=5), tmp_path)
    cli("view", log, "--clip", clip := tmp_path / name)
    before = clip.read_bytes()
    with little_room(1000):
        run = cli("view", log, "--clip", clip)
    assert (run.status, "cannot be written" in run.err, clip.read_bytes()) == (2, True, before)


def test_standard_output_may_be_full_too():
    needed(Path("/dev/full").exists(), "/dev/full")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "playalike", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    said = "The output cannot be written: No space left on device. Make room, and try again.\n"
    assert (done.returncode, done.stderr) == (2, said)
