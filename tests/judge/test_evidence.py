import numpy as np
import polars as pl
from made_up_logs import duels

import playalike
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, Evidence, Source, shrink_columns
from playalike.judge.windows import Windows


def test_each_accounts_whole_decisions_lie_together_and_bystanders_are_only_opponents():
    blank = (pl.col("step") == 1) & (pl.col("player") == "bo")
    table = duels(episodes=3, steps=4).with_columns(
        pl.when(blank).then(None).otherwise("act.move").alias("act.move")
    )
    plays = playalike.read(table)
    sides = np.array([CANDIDATE, PERSON, BYSTANDER])[plays.player_index]
    evidence = Evidence.of([Source(plays, sides)], plays.spec)
    assert evidence.stints.select("player", "episode", "start", "account").rows() == [
        ("bo", "e0", 0, 0),
        ("bo", "e1", 3, 0),
        ("ana", "e0", 6, 1),
        ("ana", "e2", 10, 1),
    ]
    assert evidence.column("act.move")[10:].equals(table.filter(player="ana", episode="e2")["act.move"])
    values = plays.spec.controls[0].values
    by_cy = table.filter(player="cy", episode="e2")["act.move"]
    assert evidence.others[10:, 0].tolist() == [-1, *map(values.index, by_cy[:3])]
    # The opponent's time-out leaves no trace.
    assert evidence.others[8, 0] == evidence.others[7, 0] >= 0


def test_windows_cover_each_segment_at_one_length():
    windows = Windows.covering(np.array([0, 250, 260, 320, 525]), 100)
    assert windows.start.tolist() == [0, 75, 150, 260, 320, 425]
    assert windows.sizes.tolist() == [100, 100, 100, 60, 100, 100]


def test_both_sides_get_the_same_mix_of_lengths():
    start, sides = np.arange(6) * 100, np.array([0, 0, 1, 1, 1, 1])
    sizes = Windows(start, start + np.array([100, 30, 100, 100, 100, 100])).equalise_lengths(sides, 0).sizes
    assert (sizes[:2].tolist(), sorted(sizes[2:])) == ([100, 30], [30, 30, 100, 100])


def test_window_sums():
    windows = Windows(np.array([0, 3]), np.array([4, 5]))
    np.testing.assert_array_equal(windows.means(np.array([1, 2, 6, np.nan, np.nan])), [3, np.nan])
    assert windows.counts(np.array([0, 1, 1, -1, 0]), 2).tolist() == [[1, 2], [1, 0]]
    assert windows.longest(np.array([True, False, True, True, True])).tolist() == [2, 2]


def test_a_packed_log_is_smaller_and_holds_the_same():
    gaps = pl.when(pl.col("step") % 7 > 0)
    log = duels().with_columns(gaps.then("obs.light"), gaps.then(pl.col("step") - 9).alias("obs.clock"))
    plays = playalike.read(log)
    small = shrink_columns(plays)
    assert small.digest() == plays.digest()
    assert small.table.select("obs.light", "obs.clock").estimated_size() < 3 * len(plays)
