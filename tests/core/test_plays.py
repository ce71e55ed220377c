import polars as pl
import pytest
from made_up_logs import duels

import playalike
from playalike import Choice, InputError, Number, Plays, Spec


@pytest.fixture(scope="module")
def plays():
    return playalike.read(duels(episodes=4, steps=5))


def test_batches_hold_whole_episodes_and_cover_everything(plays):
    batches = list(plays.batches(15))
    assert [batch.episodes for _, batch in batches] == [["e0", "e1"], ["e2", "e3"]]
    assert [(place.start, place.stop) for place, _ in batches] == [(0, 20), (20, 40)]


def test_the_hash_follows_the_data_and_not_its_order(plays):
    assert Plays(plays.table.reverse(), plays.spec).digest() == plays.digest()
    assert Plays(plays.table.with_columns(pl.col("obs.wind") + 1), plays.spec).digest() != plays.digest()
    for column in (pl.lit(["rock"]).alias("legal.move"), pl.lit("clone").alias("by")):
        assert Plays(plays.table.with_columns(column), plays.spec).digest() != plays.digest()


def test_a_table_checks_itself(plays):
    with pytest.raises(InputError, match="two rows for seat 0 at step 0"):
        Plays(pl.concat([plays.table, plays.table[:1]]), plays.spec)
    with pytest.raises(InputError, match=r"lacks the columns act\.move"):
        Plays(plays.table.drop("act.move"), plays.spec)


def test_a_spec_checks_itself_and_survives_json(plays):
    assert Spec.from_json(plays.spec.to_json()) == plays.spec
    for broken in (
        lambda: Choice("c", ("a", "a")),
        lambda: Choice("c", (1, "a")),
        lambda: Number("n", 1, 0),
        lambda: Spec(()),
    ):
        with pytest.raises(InputError):
            broken()
