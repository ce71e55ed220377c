import polars as pl
import pytest

from playalike.api.reading import read
from playalike.io.normalize.keys import find_event_columns

EVENTS = """
time,player,key,event,obs.x
0.0,ana,Left,down,1
0.31,ana,Jump,down,2
0.33,ana,Jump,up,3
0.4,ana,Left,up,4
0.5,ana,,,5
"""


def test_key_events_become_buttons_and_a_short_tap_survives(log):
    table = read(log(EVENTS), tick_rate=10).table
    assert table["act.Left"].to_list() == [True, True, True, True, False, False]
    assert table["act.Jump"].to_list() == [False, False, False, True, False, False]
    assert table["time"].to_list() == [0, 0.1, 0.2, 0.3, 0.4, 0.5]


def test_a_tick_sees_nothing_logged_after_it_began(log):
    assert read(log(EVENTS), tick_rate=10).table["obs.x"].to_list() == [1, 1, 1, 1, 4, 5]


def test_the_usual_shape_is_recognised_and_a_rate_is_picked(log, notes):
    plays = read(log("time,player,keyCode,type\n0,a,W,keydown\n60,a,W,keyup\n120,a,S,KEY_DOWN\n"))
    assert plays.table.select("act.W", "act.S").rows() == [(True, False), (False, False), (False, True)]
    assert "at 20 a second" in notes(plays)["resampled"]


def test_an_unmapped_event_log_gets_the_likely_command(log, refusal):
    message = refusal(log("ts,player,button,state\n0,a,W,pressed\n1,a,W,released\n"))
    assert "--time ts --key button --event state" in message


def test_every_seat_plays_the_whole_match(log):
    plays = read(log("step,player,key,event\n5,a,W,down\n7,b,W,down\n8,a,W,up\n"))
    assert plays.table.filter(player="b").select("step", "act.W").rows() == [
        (5, False),
        (6, False),
        (7, True),
        (8, True),
    ]


def test_an_event_that_is_neither_down_nor_up_is_refused(log, refusal):
    assert 'line 7: "dwon"' in refusal(log(EVENTS + "0.6,ana,Left,dwon,6\n"))


UNEVEN = """
time,player,act.move,act.aim,reward,by
0.0,ana,stay,0.5,1,
0.12,ana,jump,0.25,1,
0.15,ana,stay,0.75,1,clone
0.41,ana,stay,0.5,0,
"""


def test_uneven_rows_keep_their_taps_and_their_rewards(log):
    table = read(log(UNEVEN), tick_rate=10).table
    assert table["act.move"].to_list() == ["stay", "jump", "stay", "stay", "stay"]
    assert table["act.aim"].to_list() == [0.5, 0.75, 0.75, 0.75, 0.5]
    assert table["reward"].to_list() == [1, 2, 0, 0, 0]
    assert table["by"].to_list() == [None, "clone", "clone", "clone", None]


def test_uneven_rows_get_a_suggested_rate(log, notes):
    assert "--tick-rate 10" in notes(read(log(UNEVEN)))["uneven-timing"]


def test_turns_are_not_resampled(log, notes):
    plays = read(log("step,time,player,act.go\n0,0,a,x\n1,4.5,a,y\n2,5.5,a,x\n"), tick_rate=10)
    assert len(plays) == 3
    assert "not-resampled" in notes(plays)


@pytest.mark.parametrize(("rate", "cause"), [(0, "above 0"), (1e9, "the limit is")])
def test_a_rate_that_makes_no_ticks_or_too_many_is_refused(log, refusal, rate, cause):
    assert cause in refusal(log(EVENTS), tick_rate=rate)


@pytest.mark.parametrize("state", [[0, 0, 0, 0, 0, 2, 1], [1, 1, 1, 0, 0, 0, 0, 0]])
def test_a_timer_or_a_flag_beside_an_input_is_no_key_event(state):
    table = pl.DataFrame({"input": ["stay", "left", "stay"] * 56, "state.stun": (state * 24)[:168]})
    assert find_event_columns(table) == {}


def test_key_events_mapped_as_actions_are_pointed_out(log, notes):
    plays = read(log(EVENTS), action="key", skip_bad_rows=True)
    assert "--key key --event event" in notes(plays)["key-events"]
