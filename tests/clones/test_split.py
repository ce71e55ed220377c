import numpy as np
import polars as pl
from made_up_logs import duels

import playalike
from playalike.clones.split import held_out, some_stretches


def split(table, kind, share=0.2):
    plays = playalike.read(table)
    return plays.table.with_columns(held=held_out(plays, plays.own_decisions, share, kind, seed=0))


def test_tail_takes_the_end_of_each_episode_whatever_its_length():
    table = duels(episodes=2, steps=50).filter((pl.col("episode") == "e0") | (pl.col("step") < 10))
    first_held = split(table, "tail").filter("held").group_by("episode", "seat").agg(pl.col("step").min())
    assert first_held.sort("episode")["step"].to_list() == [40, 40, 8, 8]


def test_episodes_go_out_whole_and_everyone_is_both_learnt_and_tested():
    table = split(duels(episodes=15, steps=10), "episodes")
    assert (table.group_by("episode").agg(pl.col("held").n_unique())["held"] == 1).all()
    assert table.group_by("player").agg(pl.col("held").mean())["held"].is_between(0.1, 0.35).all()


def test_a_player_with_one_episode_gives_its_tail():
    table = duels(episodes=5, steps=10).with_columns(
        player=pl.when(pl.col("seat") == 0).then(pl.lit("host")).otherwise("episode")
    )
    held = split(table, "episodes").filter("held")
    assert held.filter(player="host")["step"].to_list() == list(range(10))
    assert held.filter(seat=1)["step"].to_list() == [8, 9] * 5


def test_even_a_large_share_leaves_something_to_learn_from():
    for kind in ("tail", "episodes"):
        assert split(duels(episodes=6, steps=3), kind, 0.99).filter(~pl.col("held"))["player"].n_unique() == 3


def test_stretches_are_unbroken_and_nested():
    plays = playalike.read(duels(episodes=3, steps=100))
    less, more = (some_stretches(plays, plays.own_decisions, share, 10, seed=0) for share in (0.1, 0.4))
    assert np.bincount(plays.player_index, less).tolist() == [20, 20, 20]
    assert more[less].all()
    assert (less[plays.stints[0]].reshape(-1, 10).sum(axis=1) % 10 == 0).all()
