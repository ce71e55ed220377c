import hashlib
import io
import os
import pickle
import subprocess
from pathlib import Path

import polars as pl
import pytest

from playalike.demo import overcooked
from playalike.demo.overcooked import UnavailableError, load_trials
from playalike.demo.run import leave_out, make_raw_log


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(overcooked, "cache_folder", lambda: tmp_path)
    return tmp_path / "downloads" / overcooked.ARCHIVE


@pytest.fixture
def fake_pip(monkeypatch):
    """Every download gives b"archive". The list holds each one's requirements file."""
    requirements = []

    def run(command, **_):
        assert command[1:5] == ["-m", "pip", "download", "--no-deps"]
        requirements.append(Path(command[command.index("-r") + 1]).read_text())
        Path(command[command.index("--dest") + 1], overcooked.ARCHIVE).write_bytes(b"archive")
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", run)
    return requirements


@pytest.fixture(scope="module")
def plays():
    try:
        return load_trials()
    except UnavailableError as error:
        (pytest.fail if os.environ.get("PLAYALIKE_REQUIRE_ALL_TESTS") else pytest.skip)(str(error))


def test_the_download_holds_the_shared_pairs_exactly(plays, data):
    shared = pl.read_csv(data / "overcooked-2019/inputs.csv.gz").sort("episode", "step", "seat")
    assert plays.table.join(shared, on="player", how="semi", maintain_order="left").equals(shared)
    assert len(plays.players) == 34


def test_the_raw_log_holds_the_shared_one_exactly(plays, data):
    shared = pl.read_parquet(data / "overcooked-2019/raw_state.parquet").sort("episode", "step", "seat")
    raw = make_raw_log(plays)
    assert (raw.game, raw.table.columns) == (None, shared.columns)
    assert raw.table.join(shared, on="player", how="semi", maintain_order="left").equals(shared)


def test_one_match_of_each_pair_is_left_out(plays):
    rest, unseen = leave_out(plays, seed=0)
    assert not set(rest.episodes) & set(unseen.episodes)
    assert len(rest) + len(unseen) == len(plays)
    assert rest.players == unseen.players == plays.players
    assert len(unseen.episodes) == 17


def test_the_archive_is_downloaded_once_and_again_if_damaged(empty_cache, fake_pip, monkeypatch):
    digest = hashlib.sha256(b"archive").hexdigest()
    monkeypatch.setattr(overcooked, "SHA256", digest)
    assert overcooked._archive() == overcooked._archive() == b"archive"
    assert fake_pip == [f"overcooked-ai==1.1.0 --hash=sha256:{digest}\n"]
    empty_cache.write_bytes(b"arch")
    assert overcooked._archive() == empty_cache.read_bytes() == b"archive"


@pytest.mark.usefixtures("fake_pip")
def test_an_archive_with_another_hash_is_neither_opened_nor_kept(empty_cache):
    with pytest.raises(UnavailableError, match="expected hash"):
        load_trials()
    assert not empty_cache.exists()


@pytest.mark.usefixtures("empty_cache")
def test_with_no_index_pips_reason_is_given(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UnavailableError, match=r"pip could not download overcooked-ai==1\.1\.0: No m"):
        load_trials()


@pytest.mark.usefixtures("empty_cache")
@pytest.mark.parametrize("failure", [subprocess.TimeoutExpired("pip", 90), FileNotFoundError("no Python")])
def test_pip_that_hangs_or_cannot_start(monkeypatch, failure):
    def run(*_, **__):
        raise failure

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(UnavailableError, match="pip could not download"):
        load_trials()


@pytest.mark.parametrize(
    "name", ["os\nmkdir", "builtins\neval", "numpy\nload", "pandas.io.pickle\nread_pickle"]
)
def test_a_pickle_that_names_anything_else_is_refused(name, tmp_path):
    call = f"c{name}\n(V{tmp_path.as_posix()}/made\ntR.".encode()
    with pytest.raises(pickle.UnpicklingError, match=name.replace("\n", ".")):
        overcooked._read_steps(io.BytesIO(call))
    assert not (tmp_path / "made").exists()
