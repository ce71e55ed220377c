"""What the map detector is given to read."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from tiny_game import TicTacToe
from walking_game import SIDE, BareWalk, Walk, joined, log, mixed

import playalike
from playalike import InputError
from playalike.judge.maps.seats import balance_seats, replay_seats
from playalike.judge.maps.sequences import STATES, GameViews, SeatSequences, summarise_match, summary_names
from playalike.judge.sides import assign_sides


def read(plays, game=None):
    game = game or Walk()
    seats, batches = replay_seats(game, assign_sides(plays, None)[0])
    return seats, SeatSequences.of(game, GameViews(game, batches[0].script.start()), seats, batches)


def evened(plays):
    seats, notes = balance_seats(Walk(), replay_seats(Walk(), assign_sides(plays, None)[0])[0], 0)
    return seats, {note.code: note.message for note in notes}


def test_a_tape_has_a_seats_last_states(monkeypatch):
    # Each match gets a batch of its own.
    monkeypatch.setattr("playalike.sim.recording.STEPS_AT_ONCE", 300)
    plays = joined(log(["pb"], steps=300, name="long"), log(["bp"], steps=30, name="short"))
    seats, sequences = read(plays)
    assert sequences.lengths.tolist() == [STATES, STATES, 30, 30]
    for index, (episode, seat) in enumerate(seats.select("episode", "seat").iter_rows()):
        own = plays.table.filter(episode=episode, seat=seat)
        rows = sequences.starts[index] + np.arange(sequences.lengths[index])
        places = sequences.maps[rows, ..., 1].reshape(len(rows), -1).argmax(axis=1)
        assert places.tolist() == (own["act.walk"].cum_sum() % SIDE**2).tail(STATES).to_list()
        assert sequences.numbers[rows, 0].tolist() == own["act.shout"].cum_sum().tail(STATES).to_list()


def test_in_a_game_of_turns_a_seat_has_a_state_for_each_of_its_own_decisions():
    game = TicTacToe()
    plays = playalike.play(game, ["random", replace(game.bots()["tidy"], kind="human")], episodes=6)
    seats, sequences = read(plays, game)
    own = plays.table.group_by("episode", "seat").len().sort("episode", "seat")
    assert sequences.lengths.tolist() == own["len"].to_list()
    assert sequences.numbers[sequences.starts + sequences.lengths - 1, 1].tolist() == own["len"].to_list()
    assert not seats["stopped"].any()


def test_a_log_that_the_rules_do_not_bear_out_is_refused():
    plays = playalike.play(TicTacToe(), ["random", "random"], episodes=2)
    other_seed = replace(plays, table=plays.table.with_columns(pl.col("setup.seed") + 1))
    with pytest.raises(InputError, match=r"0 steps in: .* is not to move"):
        read(other_seed, TicTacToe())


def test_without_totals_the_numbers_count_rewards_and_events():
    plays = log(["pb"])
    bare, own = read(plays, BareWalk())[1], read(plays)[1]
    assert bare.maps is None
    np.testing.assert_array_equal(bare.numbers, np.column_stack([0 * own.numbers, own.numbers]))


def test_missing_inputs_leave_no_trace_but_what_the_rules_make_of_them():
    plays = log(mixed(2))
    idle = (pl.col("kind") == "human") & (pl.col("act.walk") + pl.col("act.shout") == 0)
    gappy = plays.filter(~(idle & pl.col("step").is_between(1, 38)))
    for name, value in vars(read(gappy)[1]).items():
        np.testing.assert_array_equal(value, getattr(read(plays)[1], name))
    assert "0.0% of the bots'" in evened(gappy)[1]["one-sided-gaps"]


def test_a_large_map_is_shrunk_without_losing_a_lone_unit():
    class Vast(Walk):
        def layers(self, state):
            layers = np.zeros((len(state), 2, 2, 30, 47), np.float32)
            layers[..., 1, 29, 46] = 1
            return layers

    maps = read(log(["pb"], steps=2), Vast())[1].maps
    assert maps.shape == (4, 10, 16, 2)
    assert maps[0, 9, 15, 1] == maps[0].sum() == 255


@pytest.mark.parametrize(
    ("member", "spoil", "message"),
    [
        ("layers", lambda layers: layers * 3, r'layers\(\) gave 3 in the layer "walker"'),
        ("layers", lambda layers: layers * np.nan, 'gave nan in the layer "floor"'),
        ("layers", lambda layers: layers[:, 0], r"must be \[matches, seats, layers, rows, columns\]"),
        ("layers", lambda layers: None, r"only one of layers\(\) and layer_names"),
        ("totals", lambda totals: totals + np.inf, 'gave inf for "shouts"'),
        ("totals", lambda totals: totals[..., 0], r"must be \[matches, seats, totals\]"),
    ],
)
def test_unusable_layers_and_totals_are_named(member, spoil, message):
    game = Walk()
    setattr(game, member, lambda state: spoil(getattr(Walk(), member)(state)))
    with pytest.raises(InputError, match=message):
        read(log(["pb"], steps=2), game)


def test_summaries_are_twenty_at_most_and_match_their_names():
    numbers = np.array([[0], [0], [3], [3], [3], [4]], np.float32)
    assert dict(zip(summary_names(["x"]), summarise_match(numbers).tolist(), strict=True)) == {
        "x: at the end": 4,
        "x: how often it changes": pytest.approx(2 / 6),
        "x: longest unchanged": 2,
        "x: half-way": 3,
        "x: largest change": 3,
    }
    assert len(summarise_match(np.tile(numbers, 7))) == len(summary_names("abcdefg")) == 20


def test_a_fair_log_is_left_whole():
    seats, notes = evened(log(mixed(10), steps=3))
    assert (len(seats), notes) == (80, {})


@pytest.mark.parametrize(
    ("column", "named", "people", "bots"),
    [
        ("seat", "which seat", (["pb"] * 30, "bare"), ([], "bare")),
        ("others", "who had the other seats", (["pp"] * 30, "bare"), (["bb"] * 30, "bare")),
        ("setup.floor", 'set-up "floor"', (["pp"] * 30, "bare"), (["bb"] * 30, "tiled")),
    ],
)
def test_a_lopsided_circumstance_is_evened_out(column, named, people, bots):
    parts = [(mixed(5), "bare"), (mixed(5), "tiled"), people, bots]
    logs = [log(lineups, floor=f, name=f"{i}-", steps=2) for i, (lineups, f) in enumerate(parts) if lineups]
    seats, notes = evened(joined(*logs))
    assert named in notes["evened"]
    shares = seats.group_by(column).agg(pl.col("side").mean())["side"]
    assert len(shares) == 2
    assert shares.max() - shares.min() < 0.05


def test_a_circumstance_with_no_overlap_is_warned_of():
    seats, notes = evened(log(["pp", "bb"] * 10, steps=2))
    assert len(seats) == 40
    assert "who had the other seats" in notes["confound"]


def test_matches_that_one_side_stopped_sooner_are_cut_alike():
    people, quitters = log(["pp"] * 20, steps=20, name="p"), log(["pp"], steps=5, name="q")
    seats, notes = evened(joined(people, quitters, log(["bb"] * 20, name="b")))
    assert seats["steps"].to_list() == [20] * 80
    assert "up to step 20, leaving out 2 seats" in notes["unequal-matches"]


def test_a_huge_side_is_sampled(monkeypatch):
    monkeypatch.setattr("playalike.judge.maps.seats.MOST_SEATS", 6)
    seats, notes = evened(log(mixed(3), steps=2))
    assert seats["side"].value_counts()["count"].to_list() == [6, 6]
    assert "many-seats" in notes
