"""What each branch finds. The logs are all of one shape, so that each network is compiled only once."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import walking_game
from walking_game import BareWalk, Walk, joined, log, mixed

import playalike
from playalike import InputError
from playalike.api.comparing import compare_detectors
from playalike.judge.folds import Folds
from playalike.judge.maps import network
from playalike.judge.maps.comparison import cross_validate, find_threshold
from playalike.judge.maps.models import MapModel, standardise
from playalike.judge.maps.sequences import SeatSequences

BOTH, NUMBERS, MAPS, TREES = "maps and numbers", "numbers only", "maps only", "XGBoost on 5 match summaries"
CHANCE = pytest.approx(0.5, abs=0.13)


def compared(plays, against=None, game=Walk, steps=20):
    return compare_detectors(plays, against, game=game(), training_steps=steps)


def aucs(found):
    return {row["model"]: row["auc"]["value"] for row in found["rows"]}


def codes(found):
    return {warning["code"] for warning in found["warnings"]}


def sequences_of(numbers, lengths):
    lengths = np.array(lengths)
    return SeatSequences(
        None, np.array(numbers, np.float32), lengths.cumsum() - lengths, lengths, lengths, lengths
    )


def test_a_difference_in_walking_is_found_only_through_the_maps():
    found = compared(log(mixed(25), walks=0.15))
    assert min(aucs(found)[BOTH], aucs(found)[MAPS]) > 0.95
    assert aucs(found)[NUMBERS] == CHANCE
    assert aucs(found)[TREES] == CHANCE
    assert codes(found) == set()


def test_a_difference_in_shouting_is_found_only_through_the_numbers():
    found = aucs(compared(log(mixed(25), shouts=0.15)))
    assert min(found[BOTH], found[NUMBERS], found[TREES]) > 0.95
    assert found[MAPS] == CHANCE


def test_shuffled_labels_give_chance():
    plays = log(mixed(25), walks=0.15, shouts=0.15)
    kinds = plays.table.unique("player").select("player", "kind").sort("player")
    shuffled = plays.table.drop("kind").join(kinds.with_columns(pl.col("kind").shuffle(0)), on="player")
    found = compared(replace(plays, table=shuffled))
    # Whole players are shuffled, so luck has more room.
    scores = [row[measure]["value"] for row in found["rows"] for measure in ("auc", "macro_f1")]
    assert scores == [pytest.approx(0.5, abs=0.25)] * 8


def test_the_length_of_a_record_and_a_lopsided_set_up_give_nothing_away():
    people = [log(["pp"] * count, floor=f, name=f"p{f}") for f, count in (("bare", 90), ("tiled", 25))]
    bots = [
        log(["bb"] * count, floor=floor, name=f"b{floor}", steps=60, seed=count)
        for floor, count in (("bare", 25), ("tiled", 90))
    ]
    found = compared(joined(*bots), joined(*people))
    assert list(aucs(found).values()) == [CHANCE] * 4
    assert found["length_auc"]["value"] == 0.5
    assert {"unequal-matches", "evened"} <= codes(found)


def test_rare_people_are_found_in_a_game_without_layers_or_totals():
    found = compared(log((["pp"] + ["pb", "bp"] * 5 + ["bb"] * 25) * 2, shouts=0.1), game=BareWalk)
    assert [row["model"] for row in found["rows"]] == [NUMBERS, "XGBoost on 10 match summaries"]
    assert (found["people"]["seats"], found["bots"]["seats"]) == (24, 120)
    for row in found["rows"]:
        assert min(row["precision_people"]["value"], row["recall_people"]["value"]) > 0.85
    assert codes(found) == {"no-layers", "no-totals", "few-seats"}


def test_padding_does_not_move_a_score():
    rng = np.random.default_rng(0)
    inputs = {
        "maps": rng.integers(255, size=(41, 8, 4, 4, 2), dtype=np.uint8),
        "numbers": rng.random((40, 8, 2)),
    }
    weights, present = network.init_weights(rng, inputs), np.tile(np.arange(40)[:, None] < 9, 8)
    scores = network.score(weights, inputs, present)
    inputs["maps"][10:], inputs["numbers"][9:] = 0, 0
    np.testing.assert_allclose(network.score(weights, inputs, present), scores, atol=1e-6)
    assert np.ptp(scores) > 0.01


def test_numbers_are_scaled_by_the_taught_seats_alone():
    usual, wild = ([[1], [2], [4], [held_out], [0]] for held_out in (3, 1000))
    first, second = (standardise(sequences_of(numbers, [3, 2]), np.array([0])) for numbers in (usual, wild))
    np.testing.assert_array_equal(first[:3], second[:3])


def test_the_threshold_calls_as_many_people_as_there_are():
    assert find_threshold(np.array([9.0, 1, 4, 2, 7]), np.array([1, 0, 0, 1, 1], bool)) == 3


def test_no_seat_is_scored_by_a_model_that_met_its_player_or_its_match():
    rng = np.random.default_rng(0)
    players = np.concatenate([rng.choice(40, 2, replace=False) for _ in range(200)])
    matches, bots = np.arange(400) // 2, players >= 15

    class Cheat(MapModel):
        name = "cheat"

        def scores(self, sequences, taught, labels, seed):
            met = np.isin(players, players[taught]) | np.isin(matches, matches[taught])
            return np.where(met, 2.0 * bots - 1, 0)

    folds = Folds.of(pl.DataFrame({"player": players.astype(str), "match": matches}), bots.astype(int), 0)
    rows, counted = cross_validate([Cheat()], sequences_of([], []), bots, folds, 0)
    assert rows[0]["auc"]["value"] == 0.5
    assert counted.sum() > 100


@pytest.mark.parametrize(
    ("plays", "game", "message"),
    [
        (log(mixed(2), steps=2), None, "Name it with --game"),
        (log(["pp"] * 9, steps=2), Walk(), "played throughout by a bot"),
        (log(["bb"] * 9, steps=2), Walk(), "played throughout by a person"),
        (log(mixed(1), steps=2), Walk(), "only 4 people"),
        ("log.csv", Walk(), "takes Plays, not str"),
    ],
)
def test_what_cannot_be_compared_is_refused(plays, game, message):
    with pytest.raises(InputError, match=message):
        compare_detectors(plays, game=game)


def test_the_command_prints_the_table_and_says_who_the_people_are(cli, tmp_path):
    plays = log(mixed(8), walks=0.1, people="simulated")
    stood_in = pl.when(episode="m000", step=3, seat=0).then(pl.lit("clone"))
    path = playalike.write(replace(plays, table=plays.table.with_columns(by=stood_in)), tmp_path / "log.csv")
    command = "detector", "compare", path, "--game", f"{walking_game.__file__}:Walk", "--training-steps", 10
    run = cli(*command)
    assert run.status == 0
    assert "people in 31 seats (31 names), against bots in 32 seats" in run.out
    assert 'The "people" are simulated' in run.out
    assert "only 31 seats" in run.err
    assert "Left out 1 seat that a stand-in" in run.err
    found = json.loads(cli(*command, "--json").out)
    assert (found["people"]["kind"], list(aucs(found))) == ("simulated", [BOTH, NUMBERS, MAPS, TREES])
    for name, auc in aucs(found).items():
        line = next(line for line in run.out.splitlines() if line.startswith(f"  {name}"))
        assert line.split()[-4] == f"{auc:.2f}"
