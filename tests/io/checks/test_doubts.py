from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from playalike.core.plays import Plays
from playalike.core.spec import Choice, Number, Spec
from playalike.io.checks.doubts import doubts

ROWS = 1_200
MOVES = np.array(["rock", "paper", "scissors"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def log(acts, observations=None, **keys):
    """One seat in four episodes, unless `keys` say otherwise. Floats are numbers, the rest choices."""
    index = np.arange(len(next(iter(acts.values()))))
    keys = {
        "episode": index * 4 // len(index),
        "step": index,
        "seat": 0,
        "player": "ana",
        "kind": "human",
    } | keys
    columns = {f"act.{name}": values for name, values in acts.items()}
    columns |= {f"obs.{name}": values for name, values in (observations or {}).items()}
    table = pl.DataFrame(columns | keys)

    def fields(role, names):
        return tuple(
            Number(name, column.min(), column.max())
            if (column := table[f"{role}.{name}"]).dtype.is_float()
            else Choice(name, tuple(column.drop_nulls().unique().sort()))
            for name in names
        )

    seats = tuple(table["seat"].unique().sort())
    return Plays(table, Spec(fields("act", acts), fields("obs", observations or {}), seats=seats))


def codes(plays):
    return [note.code for note in doubts(plays)]


def message(plays, code):
    (note,) = (note for note in doubts(plays) if note.code == code)
    return note.message


def held(rng, values=3, steps=12):
    return np.repeat(rng.integers(values, size=ROWS // steps), steps)


def spoilt(rng, levels, share):
    return np.where(rng.random(len(levels)) < share, rng.integers(3, size=len(levels)), levels)


def shifted(plays, steps):
    actions = pl.col(plays.spec.columns("act")).shift(steps).over("episode", "seat")
    return replace(plays, table=plays.table.with_columns(actions))


@pytest.mark.parametrize(
    "disguise",
    [
        lambda rng, move: MOVES[move],
        lambda rng, move: (move + 1) % 3,
        lambda rng, move: move + rng.normal(0, 0.1, ROWS),
        lambda rng, move: spoilt(rng, move, 0.04),
        lambda rng, move: move + 3 * rng.integers(4, size=ROWS),
    ],
    ids=["copied", "recoded", "as a noisy number", "nearly", "among other bits"],
)
def test_a_choice_in_disguise_is_a_giveaway(rng, disguise):
    move = rng.integers(3, size=ROWS)
    text = message(
        log({"move": MOVES[move]}, {"hint": disguise(rng, move), "x": rng.random(ROWS)}), "giveaway"
    )
    assert '"obs.hint" gives away "act.move"' in text
    assert "--after" in text


def test_a_function_of_a_smooth_number_is_a_giveaway_but_its_last_value_is_not(rng):
    wheel = np.cumsum(rng.normal(0, 0.02, ROWS))
    assert "giveaway" in codes(log({"wheel": wheel}, {"tyres": np.tanh(wheel) * -40}))
    assert codes(log({"wheel": wheel[1:]}, {"tyres": wheel[:-1]})) == []


def test_two_observations_can_give_the_action_away_together(rng):
    own, other = rng.integers(3, size=(2, ROWS))
    plays = log({"move": own}, {"result": (own - other) % 3, "foe": other, "coin": rng.random(ROWS) < 0.5})
    assert '"obs.result" together with "obs.foe"' in message(plays, "giveaway")


def test_a_result_of_both_seats_moves_is_a_giveaway(rng):
    moves = rng.integers(3, size=(ROWS // 2, 2))
    result, index = (moves - moves[:, ::-1]) % 3, np.arange(ROWS)
    plays = log({"move": moves.ravel()}, {"result": result.ravel()}, step=index // 2, seat=index % 2)
    assert "the other seat's" in message(plays, "giveaway")


def test_clocks_ids_and_the_last_action_give_nothing_away(rng):
    move = held(rng)
    observed = {"clock": np.arange(ROWS) / 60, "id": np.arange(ROWS).astype(str), "last": np.roll(move, 1)}
    assert codes(log({"move": move}, observed)) == []


def test_a_player_who_reacts_to_what_they_see_raises_no_doubt(rng):
    for light in (held(rng), rng.integers(3, size=ROWS)):
        assert codes(log({"move": spoilt(rng, light, 0.25)}, {"light": light})) == []
    ball = np.sin(np.arange(ROWS) / 5)
    assert codes(log({"right": ball + rng.normal(0, 0.4, ROWS) > 0}, {"ball": ball})) == []


def test_an_opponent_who_copies_does_not_make_actions_look_early(rng):
    move = rng.integers(3, size=ROWS)
    assert codes(log({"move": move}, {"foe_last": np.roll(move, 2)})) == []


def test_random_play_raises_no_doubt(rng):
    acts = {"move": rng.integers(4, size=ROWS), "aim": rng.random(ROWS), "fire": rng.random(ROWS) < 0.03}
    observed = {f"n{i}": rng.random(ROWS) for i in range(20)} | {f"c{i}": held(rng, 5) for i in range(20)}
    assert codes(log(acts, observed)) == []


@pytest.mark.parametrize("steps", [1, 6], ids=["tapped", "held"])
@pytest.mark.parametrize("numeric", [False, True])
def test_shifted_actions_are_told_with_their_direction(rng, steps, numeric):
    push = np.repeat(rng.uniform(-1, 1, ROWS // steps), steps) if numeric else held(rng, 3, steps) - 1
    plays = log({"push": push}, {"x": np.cumsum(push) - push + 0.0})
    assert codes(plays) == []
    assert "one step late" in message(shifted(plays, 1), "misaligned")
    assert "one step early" in message(shifted(plays, -1), "misaligned")


def test_one_column_from_after_the_action_is_found_among_sound_ones(rng):
    push = rng.integers(-1, 2, ROWS)
    after = np.cumsum(push) + 0.0
    text = message(log({"push": push}, {"before": after - push, "after": after}), "misaligned")
    assert '"obs.after"' in text
    assert '"obs.before"' not in text


def test_the_same_play_under_two_names_is_found(rng):
    move = rng.integers(3, size=(4, 100))
    move[3] = move[1]
    assert '"1" = "3"' in message(log({"move": move.ravel()}), "duplicate-episodes")
    assert codes(log({"move": move.ravel()}, {"x": rng.random(400)})) == []


def test_short_episodes_may_be_alike(rng):
    assert codes(log({"move": rng.integers(2, size=ROWS)}, episode=np.arange(ROWS) // 4)) == []


def test_people_with_little_data_are_listed_in_one_note(rng):
    players = np.repeat(["ana", "bo", "cy", "hal"], [300, 40, 7, 5])
    kinds = np.where(players == "hal", "bot", "human")
    text = message(log({"move": rng.integers(3, size=352)}, player=players, kind=kinds), "little-data")
    assert "2 players have fewer than 100 decisions: cy (7), bo (40)." in text


def test_a_control_that_never_varies_is_named(rng):
    plays = log({"move": held(rng), "taunt": np.zeros(ROWS, bool)}, {"x": rng.random(ROWS)})
    assert '"act.taunt" is always False' in message(plays, "constant-control")


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_tiny_logs_and_unknown_values_are_no_trouble(rows):
    plays = log({"move": np.arange(rows) % 2}, {"x": np.arange(rows) * 1.0})
    unknown = replace(plays, table=plays.table.with_columns(pl.lit(None).alias("obs.x")))
    unplayed = replace(plays, table=plays.table.with_columns(pl.lit(None).alias("act.move")))
    assert codes(plays) == codes(unknown) == codes(unplayed) == ["little-data"]
    assert codes(plays.filter(pl.lit(False))) == []
