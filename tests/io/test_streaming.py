"""A log that is streamed in many small parts is the log that is read whole."""

import errno
import gzip
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import playalike
from playalike import InputError, Plays, StreamedPlays, read, stream, write
from playalike.io import limits
from playalike.io.options import LogOptions
from playalike.io.reading import open_plays

ROWS, PART = 600, 300
ORDER = ("episode", "step", "seat")


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("playalike.core.streamed.MOST_ROWS", 4 * PART)


def table(episodes=6, **columns):
    """Episodes of two seats, interleaved."""
    row, random = np.arange(ROWS), np.random.default_rng(0)
    episode, seat = row // 2 % episodes, row % 2
    return pl.DataFrame(
        {
            "episode": [f"m{number}" for number in episode],
            "step": row // (2 * episodes),
            "player": [f"p{number}" for number in episode + seat],
            "obs.x": random.normal(size=ROWS).round(3),
            "act.move": random.choice(["left", "right"], ROWS),
        }
    ).with_columns(**columns)


def at_last(usual, last):
    return pl.when(pl.int_range(pl.len()) == pl.len() - 1).then(pl.lit(last)).otherwise(usual)


def saved(frame, path):
    writers = {".csv": frame.write_csv, ".jsonl": frame.write_ndjson, ".parquet": frame.write_parquet}
    writers[path.suffix](path)
    return path


def assert_alike(source, **options):
    whole, streamed = read(source, **options), stream(source, **options)
    assert streamed.parts > 1
    assert (streamed.spec, streamed.game) == (whole.spec, whole.game)
    assert_frame_equal(
        streamed.scan().collect().sort(ORDER), whole.table, check_column_order=False, check_exact=True
    )
    assert sorted(streamed.notes, key=str) == sorted(whole.notes, key=str)
    return streamed


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_what_only_the_last_row_shows_holds_for_the_whole_log(tmp_path, suffix):
    step = pl.col("step")
    late = {
        "act.move": at_last("act.move", "jump"),
        "act.power": at_last(step % 3, 0.5),
        "obs.lives": at_last(step % 2, 2),
        "obs.zone": at_last(pl.lit("gate"), "Gate"),
        "obs.boss": at_last(pl.lit(None), 7),
        "act.card": pl.when(pl.col("episode") == "m5").then(pl.lit("K")).otherwise((step % 5).cast(str)),
    }
    streamed = assert_alike(saved(table(**late), tmp_path / f"log{suffix}"))
    assert "jump" in streamed.spec.controls[0].values
    assert streamed.census.group_by("episode").agg(pl.n_unique("part"))["part"].max() == 1


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_lists_may_grow_and_a_broken_line_may_come_among_them(tmp_path, suffix):
    seen = pl.Series([[1]] * (ROWS - 1) + [[1, 2]])
    frame = table(**{"obs.seen": seen, "obs.z": 1.5, "legal.move": pl.lit(["left", "right"])})
    path = saved(frame, tmp_path / f"log{suffix}")
    if suffix == ".jsonl":
        path.write_text(path.read_text() + '{"player"')
    assert_alike(path, skip_bad_rows=True)


def test_options_and_notes_are_those_of_the_whole_log(tmp_path):
    row = pl.int_range(pl.len())
    frame = table(
        **{"obs.x": pl.when(row % 7 == 0).then(pl.lit("NA")).otherwise(pl.col("obs.x").cast(str))},
        side=pl.when(row % 2 == 0).then("episode").otherwise(pl.lit("away")),
        fire=pl.when(row % 9 > 0).then(row % 2),
        allowed=pl.lit("left|duck"),
        cpu=row % 2,
        ping=at_last(pl.lit(None), 3),
        player=at_last("player", "P6"),
    )
    text = pl.concat([frame, frame.gather_every(100)]).write_csv(separator=";").replace("0.", "0,")
    (path := tmp_path / "log.csv.gz").write_bytes(gzip.compress(f"A title\n{text}".encode("utf-16")))
    streamed = assert_alike(path, seat="side", action="fire", legal="move=allowed", kind="cpu")
    assert {note.code for note in streamed.notes} >= {"duplicate-rows", "unknown-values", "illegal-actions"}


@pytest.mark.parametrize("row", ["m0,900,p0", "m0,900,p0,1.2.3,left", "m0,0,p0,9,left", ",900,p0,1,left"])
def test_a_bad_row_is_refused_or_skipped_with_its_line(log, refusal, row):
    lines = table(**{"act.move": pl.lit('left,\n"then" , right')}).write_csv().splitlines(keepends=True)
    path = log("".join([*lines[:501], f"{row}\n", *lines[501:], row.replace("m0", "m5")]))
    with pytest.raises(InputError, match="line 502") as caught:
        stream(path)
    assert str(caught.value) == refusal(path)
    assert_alike(path, skip_bad_rows=True)


@pytest.mark.parametrize("order", ["step", "round", "time", "rows", "rows with gaps", "rows by seat"])
def test_one_long_episode_is_cut_between_its_steps(tmp_path, order):
    row = pl.int_range(pl.len())
    frame = table(episodes=1, **{"setup.map": pl.when(row < 2).then(pl.lit("dunes"))}).drop("episode")
    frame = {
        "step": frame.with_columns(player=at_last("player", "late")).reverse(),
        "round": frame.rename({"step": "round"}),
        "time": frame.with_columns(time=1.7e9 + pl.col("step") + row % 2 / 100).drop("step"),
        "rows": frame.drop("step"),
        "rows with gaps": frame.filter(row % 15 > 0).drop("step"),
        "rows by seat": frame.sort("player", "step").drop("step"),
    }[order]
    steps = [part.table["step"] for part in assert_alike(saved(frame, tmp_path / "log.csv"))]
    assert all(earlier.max() < later.min() for earlier, later in pairwise(steps))


@pytest.mark.parametrize("episodes", [1, 6])
def test_a_folder_of_files_that_reuse_their_episodes_names(tmp_path, episodes):
    for index, suffix in enumerate([".csv", ".jsonl", ".parquet"]):
        frame = table(episodes, player=pl.col("player") + suffix).head(180)
        saved(frame.drop("obs.x") if index else frame, tmp_path / f"day{index}{suffix}")
    (tmp_path / "ages.csv").write_text("name,age\nana,31\n")
    assert len(assert_alike(tmp_path).episodes) == 3 * episodes


def test_seats_that_share_a_row_and_pseudonyms(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYALIKE_PSEUDONYM_KEY", "secret")
    frame = table(episodes=2).select(
        "episode", p1_name="episode", p2_name=pl.lit("bo"), p1_go="step", p2_go="obs.x"
    )
    assert_alike(saved(frame, tmp_path / "log.csv"), player="p#_name", action="p#_go", pseudonymise=True)


def test_key_events_are_resampled_alike(tmp_path):
    event = pl.when(pl.col("step") % 2 == 0).then(pl.lit("down")).otherwise(pl.lit("up"))
    frame = table().select(
        "episode", "player", time=pl.col("step") / 5, key=at_last("act.move", "jump"), event=event
    )
    assert_alike(saved(frame, tmp_path / "log.csv"))


def test_inputs_are_replayed_through_a_game(tmp_path):
    frame = table().select(
        "episode",
        "step",
        "player",
        move=pl.col("act.move").replace_strict({"left": "rock", "right": "paper"}),
    )
    assert assert_alike(saved(frame, tmp_path / "log.csv"), action="move", game="rps").game == "rps"


@pytest.mark.parametrize("name", ["plays.parquet", "plays.csv.gz", "plays.jsonl"])
def test_streamed_plays_are_written_as_whole_ones_are(tmp_path, name):
    streamed, whole = stream(table().lazy()), read(table())
    again = read(write(streamed, tmp_path / name))
    assert (again.digest(), again.spec) == (whole.digest(), whole.spec)
    assert read(streamed).digest() == whole.digest()


def test_a_log_is_streamed_only_if_it_is_large(tmp_path):
    assert isinstance(open_plays(saved(table(), tmp_path / "a.csv"), LogOptions()), Plays)
    saved(table(episode="c" + pl.col("episode")), tmp_path / "c.csv")
    saved(table(episode="b" + pl.col("episode")), tmp_path / "b.parquet")
    assert isinstance(open_plays(tmp_path, LogOptions()), StreamedPlays)


def test_size_limits_give_way_to_a_real_log_and_not_to_a_bomb(tmp_path, log, monkeypatch, refusal):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    monkeypatch.setattr(limits, "ROWS", 550)
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 100_000)
    for path in (saved(table(), tmp_path / "log.csv"), saved(table(), tmp_path / "log.parquet")):
        assert "limit" in refusal(path)
        assert len(stream(path)) == ROWS
    pl.select(player=pl.repeat("a", 10**6), go=1).write_parquet(
        tmp_path / "bomb.parquet", row_group_size=10**6
    )
    for bomb in (tmp_path / "bomb.parquet", log(gzip.compress(b"a,b\n" * 10**6), "bomb.csv.gz")):
        with pytest.raises(InputError, match="limit"):
            stream(bomb)


def test_a_file_that_was_cut_short_is_salvaged(log):
    path = log(gzip.compress(table().write_csv().encode())[:-200], "log.csv.gz")
    with pytest.raises(InputError, match="cut short"):
        stream(path)
    assert_alike(path, salvage=True)


def test_scratch_files_go_with_the_plays_and_a_full_disk_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    streamed = stream(table())
    assert list(tmp_path.iterdir()) == [Path(streamed.folder.name)]
    del streamed

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pickle.dump", full)
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        stream(table())
    assert not list(tmp_path.iterdir())


def test_workers_give_the_same_plays(tmp_path, monkeypatch):
    monkeypatch.setattr("playalike.io.loading.sheets._MOST_FILES", 2)
    for (episode,), rows in table(**{"act.move": at_last("act.move", "jump")}).group_by("episode"):
        saved(rows, tmp_path / f"{episode}.csv")
    (tmp_path / "empty.csv").touch()
    alone = read(tmp_path)
    with playalike.workers(2):
        whole, streamed = read(tmp_path), stream(tmp_path)
    assert whole.digest() == read(streamed).digest() == alone.digest()
    assert whole.notes == streamed.notes == alone.notes
    assert whole.spec == streamed.spec == alone.spec
