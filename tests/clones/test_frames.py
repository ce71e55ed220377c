import numpy as np
import polars as pl

import playalike
from playalike.clones.actions import ActionEncoder
from playalike.clones.frames import Framing


def framed(rows):
    table = pl.DataFrame(rows, schema=["episode", "step", "seat", "act.n", "reward"], orient="row")
    plays = playalike.read(table.with_columns(player=pl.col("seat")), choice="n")
    framing = Framing(ActionEncoder.fit(plays.spec, plays.array("act")))
    frames = np.nan_to_num(framing.of_plays(plays), nan=-1)
    return {column.name: frames[:, column.index].tolist() for column in framing.columns}


def test_simultaneous_rows_see_only_the_step_before():
    seen = framed(
        [("a", 0, 0, 0, 5), ("a", 0, 1, 1, 6), ("a", 1, 0, 2, 7), ("a", 1, 1, 3, 8), ("b", 0, 0, 4, 9)]
    )
    assert seen["last.n"] == [-1, -1, 0, 1, -1]
    assert seen["other.n"] == [-1, -1, 1, 0, -1]
    assert seen["reward"] == [-1, -1, 5, 6, -1]


def test_in_turns_a_seat_sees_each_others_latest_action_since_its_own():
    seen = framed([("a", step, seat, step, 0) for step, seat in enumerate([0, 1, 1, 2, 0, 0])])
    assert seen["other1.n"] == [-1, 0, -1, 0, 2, -1]
    assert seen["other2.n"] == [-1, -1, -1, 2, 3, -1]
