import polars as pl
import pytest
from tiny_game import TicTacToe

from playalike.core.errors import InputError
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.core.spec import Choice, Spec
from playalike.games.kitchen import Kitchen
from playalike.games.rps import RockPaperScissors
from playalike.sim import recording
from playalike.sim.match import Match, play
from playalike.sim.replay import rematches, replay

GAME, RPS = TicTacToe(), RockPaperScissors()


def log(table):
    """Plays with the spec that a reader would infer."""

    def fields(role):
        columns = [name for name in table.columns if name.startswith(f"{role}.") and name != "setup.seed"]
        return tuple(
            Choice(name.partition(".")[2], table[name].drop_nulls().unique().sort()) for name in columns
        )

    seats = tuple(table["seat"].unique().sort())
    return Plays(table, Spec(fields("act"), fields("obs"), fields("after"), fields("setup"), seats))


def duel(moves, **columns):
    """Two seats' moves, step by step."""
    count = len(moves)
    rows = {"episode": "m", "step": [at // 2 for at in range(count)], "seat": [0, 1] * (count // 2)}
    rows |= {"player": ["ana", "bo"] * (count // 2), "kind": "human", "act.throw": moves}
    return pl.DataFrame(rows | columns)


@pytest.fixture(scope="module")
def played():
    bots = list(GAME.bots().values())
    return play(GAME, [Match(f"m{index}", bots, seed=index) for index in range(8)])


@pytest.fixture
def inputs(played):
    return played.table.select(*KEY_COLUMNS, "setup.seed", "act.square")


@pytest.mark.parametrize("steps_at_once", [20, 1000])
def test_inputs_give_back_all_that_was_recorded(played, inputs, monkeypatch, steps_at_once):
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", steps_at_once)
    again = replay(GAME, log(inputs))
    assert again.table.select(played.table.columns).equals(played.table)
    assert (again.spec, again.game, again.notes) == (GAME.spec, "tictactoe", ())


def test_steps_and_seats_may_count_from_one(played, inputs):
    again = replay(GAME, log(inputs.with_columns(pl.col("step", "seat") + 1)))
    assert again.table["step"].min() == 1
    assert again.table.select(played.table.columns).drop("step").equals(played.table.drop("step"))


def test_a_timeout_is_no_input():
    table = replay(RPS, log(duel(["none", "rock", "Paper", "rock"]))).table
    assert table["act.move"].to_list() == [None, "rock", "paper", "rock"]
    assert table["reward"].to_list() == [-1, 3, 3, -1]


def test_missing_rows_and_unused_columns_are_noted():
    again = replay(RPS, log(duel(["rock"] * 4, **{"obs.mood": "calm"})[:3]))
    notes = {note.code: note.message for note in again.notes}
    assert "obs.mood" in notes["unused-columns"]
    assert "no row for 1 decision" in notes["missing-inputs"]
    assert again.table["after.outcome"].to_list() == ["tie", "tie", "win"]


def test_a_lone_setup_column_may_have_any_name():
    again = replay(Kitchen(), log(duel(["up", "up"], **{"setup.map": "random3"})))
    assert again.table["setup.layout"].to_list() == ["random3"] * 2


@pytest.mark.parametrize(
    ("game", "table", "message"),
    [
        (RPS, duel(["rock", "rock", "rock", "lizard"]), 'Episode "m", step 1: "lizard" is not a value'),
        (RPS, duel(["rock"] * 2, **{"act.taunt": "no"}), "the log lacks act.move"),
        (RPS, duel(["rock"] * 4, seat=[0, 1, 2, 3]), "has 2 seats, but the log has matches of 4"),
        (RPS, duel(["rock"] * 4, step=[0, 0, 10**9, 10**9]), "If its steps are times"),
        (RPS, duel(["rock"] * 2, **{"setup.seed": "abc"}), "its seed must be a whole number"),
        (GAME, duel(["a1", "a2"]), "step 0: by the rules of tictactoe, seat 1 is not to move"),
        (Kitchen(), duel(["up", "up"]), 'every row must say its "layout"'),
        (Kitchen(), duel(["up", "up"], **{"setup.layout": "attic"}), 'no kitchen layout "attic"'),
    ],
)
def test_a_log_that_cannot_be_replayed(game, table, message):
    with pytest.raises(InputError, match=message):
        replay(game, log(table))


def test_a_rematch_keeps_seats_and_seeds(played):
    matches = rematches(GAME, played, GAME.bots().__getitem__)
    assert [match.episode for match in matches] == played.episodes
    assert [match.seed for match in matches] == list(range(8))
    assert {tuple(player.name for player in match.players) for match in matches} == {("random", "tidy")}


@pytest.mark.parametrize("steps_at_once", [20, 1000])
def test_only_a_match_that_the_rules_ended_gets_the_full_length(inputs, monkeypatch, steps_at_once):
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", steps_at_once)
    assert inputs["episode"].value_counts()["count"].min() < GAME.length
    last = pl.col("step") == pl.col("step").max().over("episode")
    cut = inputs.filter(~(last & pl.col("episode").is_in(["m0", "m5"])))
    lengths = {match.episode: match.length for match in rematches(GAME, log(cut), GAME.bots().__getitem__)}
    stopped = {name: len(cut.filter(episode=name)) for name in ("m0", "m5")}
    assert lengths == dict.fromkeys(lengths, GAME.length) | stopped


@pytest.mark.parametrize("rounds", [3, RPS.length + 1])
def test_a_match_that_the_clock_stopped_keeps_its_length(rounds):
    (match,) = rematches(RPS, log(duel(["rock"] * 2 * rounds)), lambda name: RPS.bots()["random"])
    assert match.length == rounds


def test_a_rematch_needs_every_seat(played):
    with pytest.raises(InputError, match="has rows for random only"):
        rematches(GAME, played.filter(pl.col("seat") == 0), GAME.bots().__getitem__)


def test_the_log_s_own_rewards_are_kept():
    again = replay(RPS, log(duel(["paper", "rock"], reward=[1.0, 0.0])))
    assert again.table.select("reward", "after.outcome").rows() == [(1, "win"), (0, "loss")]
    assert [note.code for note in again.notes] == ["replay-differs"]


def test_a_log_that_the_rules_do_not_give_again_keeps_its_observations(played):
    part = played.table.filter(pl.col("step") > 0)
    again = replay(GAME, log(part))
    assert again.table.select(part.columns).equals(part)
    assert [note.code for note in again.notes] == ["replay-differs"]
