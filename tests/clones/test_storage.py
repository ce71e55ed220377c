import os
from dataclasses import replace

import pytest
from made_up_logs import duels

import playalike
from playalike.clones import storage


@pytest.fixture(scope="module")
def clones():
    names = {"../../etc": "rock", "population": "paper", "Zoë\n<b>": "scissors"}
    return playalike.clone(playalike.read(duels(favourites=names)), method="graph", profiles=2)


def test_everything_comes_back_and_names_never_become_paths(clones, tmp_path):
    clones.save(tmp_path / "out")
    loaded = playalike.load(tmp_path / "out")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", storage.FORMAT.file]
    assert (list(loaded), loaded.profiles, loaded.spec) == (list(clones), clones.profiles, clones.spec)
    assert loaded.quality["held_out"] == clones.quality["held_out"]
    green = {"light": "green", "wind": 0}
    assert loaded["population"].agent().probabilities(green) != loaded.population.agent().probabilities(green)


def test_a_newer_format_asks_for_an_upgrade(clones, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", replace(storage.FORMAT, version=storage.FORMAT.version + 1))
        clones.save(tmp_path)
    with pytest.raises(playalike.InputError, match="Upgrade playalike"):
        playalike.load(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda b: b[:-9], "damaged"), (lambda b: b"", "damaged"), (lambda b: b[:-1] + b"\xff", "has changed")],
)
def test_a_damaged_file_is_refused(clones, tmp_path, spoil, message):
    clones.save(tmp_path)
    (tmp_path / storage.FORMAT.file).write_bytes(spoil((tmp_path / storage.FORMAT.file).read_bytes()))
    with pytest.raises(playalike.InputError, match=message):
        playalike.load(tmp_path)


def test_a_stopped_run_or_a_report_is_not_called_missing_or_damaged(clones, tmp_path):
    (tmp_path / "checkpoints" / f"unfinished-{'0' * 16}").mkdir(parents=True)
    with pytest.raises(playalike.InputError, match="--resume"):
        playalike.load(tmp_path)
    clones.save(tmp_path)
    assert list(playalike.load(tmp_path)) == list(clones)
    (tmp_path / "report.html").write_text("<!doctype html>")
    with pytest.raises(playalike.InputError, match="Name the folder"):
        playalike.load(tmp_path / "report.html")


def test_a_missing_folder_says_how_to_make_clones(tmp_path):
    with pytest.raises(playalike.InputError, match="playalike clone LOG"):
        playalike.load(tmp_path / "nowhere")


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_save_leaves_the_earlier_clones_whole(clones, tmp_path, monkeypatch, failure):
    (tmp_path / storage.FORMAT.file).write_bytes(b"earlier")

    def fail(_):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, playalike.InputError)):
        clones.save(tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
