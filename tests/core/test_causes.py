import polars as pl

import playalike


def test_a_win_is_traced_to_the_decisions_behind_it():
    plays = playalike.play("dodgeball", ["scripted", "random"], episodes=1)
    chain = plays.causes().filter(kind="win")
    assert chain.select("cause_kind", "cause_seat", "depth").rows() == [
        ("hit", 0, 1),
        ("throw", 0, 2),
        ("pick_up", 0, 3),
    ]
    (release,) = plays.table.filter(seat=0, step=chain["cause_step"][1]).to_dicts()
    assert release["obs.own_throwing"]


def test_edges_that_lead_nowhere_or_round_in_a_circle_end():
    log = ["1 a cause=2", "2 b cause=1", "3 c cause=2", "4 d cause=0; 2 b cause=1", None]
    plays = playalike.read(pl.DataFrame({"player": "ana", "act.x": [0, 1, 0, 1, 0], "event_log": log}))
    assert plays.causes().select("kind", "cause_kind").rows() == [("b", "a"), ("c", "b"), ("c", "a")]
    assert plays.filter(pl.col("step") == 4).causes().is_empty()
