import json

import polars as pl
import pytest

from playalike import read, write
from playalike.io.privacy.erasing import erase_player
from playalike.io.readers.journal import Journal


def row(step, player):
    return (
        json.dumps({"episode": "m", "step": step, "seat": 0, "player": player, "act": {"m": "x"}}).encode()
        + b"\n"
    )


@pytest.mark.parametrize("earlier", [[], ["bo"]])
def test_a_journal_that_is_still_open_loses_nothing_that_is_written_later(tmp_path, earlier):
    journal = Journal(tmp_path / "log.parquet.journal")
    journal.write(b"".join(row(step, player) for step, player in enumerate(["anabel", *earlier])))
    assert erase_player(journal.path, "anabel") == 1
    journal.write(row(5, "cy"))
    journal.close()
    assert read(journal.path).players == [*earlier, "cy"]


@pytest.mark.parametrize("name", ["7", "dragon"])
def test_a_recording_in_which_they_never_played_keeps_its_values(tmp_path, name):
    table = pl.DataFrame(
        {"player": ["al", "bo"], "obs.target_id": [7, 9], "obs.target": "dragon", "act.m": "x"}
    )
    before = (path := write(read(table), tmp_path / "log.parquet")).read_bytes()
    assert erase_player(path, name) == 0
    assert path.read_bytes() == before


def test_a_private_recording_stays_private(tmp_path):
    path = write(read(pl.DataFrame({"player": ["anabel", "bo"], "act.m": "x"})), tmp_path / "log.parquet")
    path.chmod(0o600)
    assert erase_player(path, "anabel") == 1
    assert path.stat().st_mode & 0o777 == 0o600
