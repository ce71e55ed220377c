import numpy as np
import polars as pl
import pytest

from playalike.core.agent import Seat
from playalike.games.rps import RockPaperScissors
from playalike.games.rps.bots import STRATEGIES
from playalike.sim.match import Match, play

GAME = RockPaperScissors()
MOVE, OUTCOME = GAME.spec.controls[0], GAME.spec.afters[0]
STABLE = [name for name, strategy in STRATEGIES.items() if strategy.steps is not None]
ADAPTIVE = [name for name in STRATEGIES if name not in STABLE]


def played(first, second):
    """One round of many matches."""
    moves = np.array([[MOVE.encode(move) for move in seat] for seat in (first, second)], np.float32)
    return GAME.step(GAME.start([{}] * len(first), np.zeros(len(first), int)), moves.T[..., None])


@pytest.mark.parametrize(
    ("first", "second", "outcomes", "points"),
    [
        ("paper", "rock", ["win", "loss"], [3, -1]),
        ("paper", "scissors", ["loss", "win"], [-1, 3]),
        ("rock", "scissors", ["win", "loss"], [3, -1]),
        ("rock", "rock", ["tie", "tie"], [0, 0]),
        (None, "rock", ["loss", "win"], [-1, 3]),
        ("scissors", None, ["win", "loss"], [3, -1]),
        (None, None, ["tie", "tie"], [0, 0]),
    ],
)
def test_who_wins_a_round(first, second, outcomes, points):
    outcome = played([first], [second])
    assert [OUTCOME.decode(code) for code in outcome.afters[0, :, 0]] == outcomes
    assert outcome.rewards[0].tolist() == points


def test_an_adaptive_bot_exploits_a_stable_one_over_300_rounds():
    bots = GAME.bots()
    table = play(GAME, [Match("m", [bots["opponent_transitions"], bots["prev_move_positive"]])]).table
    assert len(table) == 600
    assert (table.filter(seat=0)["after.outcome"] == "win").mean() > 0.8


def test_a_bot_can_take_over_from_someone_it_watched():
    agent = GAME.bots()["win_nil_lose_positive"].agent()
    assert agent.probabilities()["move"] == pytest.approx(dict.fromkeys(MOVE.values, 1 / 3))
    agent.watch(None, {"move": "rock"})
    agent.outcome(others=[{"move": "paper"}])
    assert agent.probabilities()["move"] == pytest.approx({"rock": 0.05, "paper": 0.9, "scissors": 0.05})
    assert agent.likelihood(None, {"move": "paper"}) == pytest.approx(0.9)
    assert agent.act(legal={"move": ["scissors"]}) == {"move": "scissors"}


def test_a_round_reported_twice_counts_once():
    agent = GAME.bots()["bot_prev_move"].agent()
    for theirs, reports in (("rock", 1), ("rock", 3), ("paper", 1)):
        agent.watch(None, {"move": "rock"})
        for _ in range(reports):
            agent.outcome(others=[{"move": theirs}])
        agent.outcome(reward=0)
    assert agent.probabilities()["move"] == {"rock": 0, "paper": 0.5, "scissors": 0.5}


@pytest.fixture(scope="module")
def rounds(data):
    """A row per round: the bot's columns, and the person's with the suffix `_right`."""
    columns = ["game_id", "round_index", "bot_strategy", "player_move", "player_outcome", "player_points"]
    files = [data / f"rps-bots/{kind}_bots.csv.gz" for kind in ("stable", "adaptive")]
    rows = pl.concat(pl.read_csv(file, columns=[*columns, "is_bot"]) for file in files)
    return rows.filter(is_bot=1).join(rows.filter(is_bot=0), on=columns[:2], how="left").sort(columns[:2])


def test_recorded_rounds_are_scored_as_they_were(rounds):
    scored = rounds.drop_nulls("player_outcome")
    outcome = played(scored["player_move"], scored["player_move_right"])
    assert (scored["player_move_right"] == "none").sum() == 163
    assert (
        outcome.rewards.tolist() == scored.select("player_points", "player_points_right").to_numpy().tolist()
    )


def test_the_bots_are_those_of_the_data(rounds):
    assert set(rounds["bot_strategy"]) == set(STRATEGIES)


def chances_of_recorded_moves(rounds, name):
    """Our bot watches each recorded one. Gives [games, rounds], and which games have no gap."""
    games = rounds.filter(bot_strategy=name)
    own, theirs, outcomes = (
        np.array([field.encode(value) for value in games[column]], np.float32).reshape(-1, 300, 1)
        for field, column in ((MOVE, "player_move"), (MOVE, "player_move_right"), (OUTCOME, "player_outcome"))
    )
    everyone, nothing = np.arange(len(own)), np.empty((len(own), 0), np.float32)
    agents = GAME.bots()[name].policy.agents([Seat(name)] * len(own))
    chances = []
    for at in range(300):
        chances.append(agents.likelihood(everyone, nothing, own[:, at]))
        agents.watch(everyone, nothing, own[:, at])
        agents.outcome(everyone, outcomes[:, at], np.zeros(len(own)), theirs[:, at, None])
    return np.array(chances).T, ~np.isnan(theirs).any(axis=(1, 2))


@pytest.mark.parametrize("name", STABLE)
def test_recorded_stable_bots_follow_our_rule_nine_times_in_ten(rounds, name):
    chances, _ = chances_of_recorded_moves(rounds, name)
    ruled = chances[~np.isclose(chances, 1 / 3)]
    assert len(ruled) > 0.98 * chances.size
    assert (ruled > 0.5).mean() == pytest.approx(0.9, abs=0.012)


@pytest.mark.parametrize("name", ADAPTIVE)
def test_recorded_adaptive_bots_made_the_moves_that_ours_would(rounds, name):
    chances, whole = chances_of_recorded_moves(rounds, name)
    assert (chances[whole] > 0).all()
    assert (chances > 0).mean() > 0.99
    assert (chances == 1).mean() > 0.8
