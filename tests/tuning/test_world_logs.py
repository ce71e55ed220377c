"""Every valid log goes through a world, its check and a trial in it, however odd it is."""

import numpy as np
import polars as pl
import pytest
from list_logs import ARENA, arena_rows
from small_worlds import record

import playalike
from playalike.tuning import forecasting
from playalike.tuning.worlds.check import Check

pytestmark = pytest.mark.usefixtures("brief_training")

EPISODE = pl.col("episode").str.slice(1).cast(int)


def walks(episodes=15, steps=40, seats=lambda match: (0, 1)):
    def game(rng):
        places = dict.fromkeys(seats(next(matches)), 0)
        while True:
            moves = {seat: int(rng.integers(-1, 2)) for seat in places}
            yield [
                {"seat": seat, "obs.place": place, "obs.wind": rng.normal(), "reward": float(place == 0)}
                | {"act.move": ("stay", "on", "back")[moves[seat]], "act.lean": rng.normal()}
                for seat, place in places.items()
            ]
            places = {seat: int(np.clip(place + moves[seat], -2, 2)) for seat, place in places.items()}

    matches = iter(range(episodes))
    return record(game, episodes, steps).table


def with_holes():
    table = walks().with_columns(pl.when(EPISODE % 3 > 0).then(EPISODE % 2).alias("setup.map"))
    rng, names = np.random.default_rng(0), table.select("^(obs|act).*$", "reward").columns
    return table.with_columns(pl.when(pl.Series(rng.random(len(table)) > 0.1)).then(name) for name in names)


def steered():
    turns = np.arange(len(table := walks(seats=lambda _: (0,)))) / 9
    return table.with_columns(pl.Series("act.x", 50 * np.cos(turns)), pl.Series("act.y", 50 * np.sin(turns)))


LOGS = {
    "no observations": lambda: walks().drop("^obs.*$"),
    "no reward": lambda: walks().drop("reward"),
    "only inputs": lambda: walks(seats=lambda _: (0,)).drop("^obs.*$", "reward"),
    "nulls": with_holes,
    "set-ups by seat": lambda: walks().with_columns((EPISODE * 0.37 + pl.col("seat")).alias("setup.size")),
    "seats that are ids": lambda: walks(seats=lambda match: (100 + 7 * match, 3 * match, 1000 - match)),
    "uneven seats": lambda: walks(seats=lambda match: [(0,), (0, 1), (1, 2, 3), (3,), range(4)][match % 5]),
    "a late seat": lambda: walks().filter((pl.col("seat") == 0) | (pl.col("step") > 20)),
    "one step": lambda: walks(400, 1),
    "one episode": lambda: walks(1, 600),
    "stand-ins": lambda: walks().with_columns(
        by=pl.when(pl.col("step") * pl.col("seat") > 25).then(pl.lit("x"))
    ),
    "bots": lambda: walks().with_columns(
        pl.when(pl.col("seat") == EPISODE % 3).then(pl.lit("bot")).otherwise(name).alias(name)
        for name in ("kind", "player")
    ),
    "a control as the position": steered,
    "huge numbers": lambda: walks().with_columns(pl.col("obs.wind") * 5e37, pl.col("reward") * 1e30),
}


@pytest.fixture(autouse=True)
def never_declined(monkeypatch):
    monkeypatch.setattr(forecasting, "FEWEST_DECISIONS", 300)
    monkeypatch.setattr(forecasting, "FEWEST_HELD_OUT", 30)
    monkeypatch.setattr(Check, "can_estimate", True)


def estimate(plays, method):
    return playalike.clone(plays, method=method).quality["forecast"]["estimate"]


@pytest.mark.filterwarnings("error::RuntimeWarning:playalike")
@pytest.mark.parametrize("name", LOGS)
def test_an_odd_log_is_played_again(name):
    assert estimate(playalike.read(LOGS[name]()), "dpbm")["matches"] > 0


def test_a_log_with_lists_is_played_again():
    assert estimate(playalike.read(list(arena_rows(10)), **ARENA), "dpbm")["matches"] > 0


def test_clones_that_look_at_nothing_are_played_too():
    assert estimate(playalike.read(walks()), "graph")["share"]["value"] == pytest.approx(1, abs=0.4)
