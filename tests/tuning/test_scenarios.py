"""Which matches are practised, and what is aimed at in each."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from steering_game import Steering, log
from tiny_game import TicTacToe

import playalike
from playalike.clones.cloning import CloneConfig, taught
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.tuned import TunedModel
from playalike.sim.replay import rematches
from playalike.tuning.buffer import CUT
from playalike.tuning.practice import Budget, Practice
from playalike.tuning.scenarios import (
    NOBODY,
    Scenarios,
    pair_imagined_matches,
    predict_scores,
    select_playable,
)
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Results, Skill
from playalike.tuning.worlds.game import GameWorld

pytestmark = pytest.mark.usefixtures("brief_training")

NOUGHTS = TicTacToe()


@pytest.fixture(scope="module")
def plays():
    ana = playalike.Player("ana", NOUGHTS.bots()["random"].policy, "simulated")
    return playalike.play(NOUGHTS, [ana, "tidy"], episodes=60)


@pytest.fixture(scope="module")
def clones(plays):
    return playalike.clone(plays, holdout=0, bots=True, settings={"width": 16, "effort": 0.02})


def scenarios(plays, clones, alone=False, **order):
    practised, chosen, _ = select_playable(plays, *taught(plays, CloneConfig(**order)), seats=2)
    dataset = Dataset(practised, chosen, clones.model.code)
    return Scenarios.of(dataset, clones.model, alone)


def test_a_match_that_a_bot_won_is_practised_to_its_end(plays, clones):
    found = scenarios(plays, clones)
    assert {match.length for match in rematches(NOUGHTS, found.dataset.plays, clones.stand_in)} == {
        NOUGHTS.length
    }
    assert found.scores[:, 0].sum() == plays.table.filter(player="ana")["reward"].sum()
    assert (found.part == [0, NOBODY]).all()


def test_a_named_bot_takes_every_seat_but_the_clones_own(plays, clones):
    found = scenarios(plays, clones, alone=True, bots=True)
    assert [match.cloned for match in found.matches] == [[True, False], [False, True]] * 60
    world = GameWorld(NOUGHTS, found.dataset.plays, clones.stand_in, NOUGHTS.bots()["random"])
    openings = world.start(found.matches[1::2], np.random.default_rng(0)).step(np.full((60, 2, 1), np.nan))
    assert len(np.unique(openings.others[:, 1])) > 6
    assert (found.part[:2] == [[0, NOBODY], [NOBODY, 1]]).all()


def test_every_reward_is_learnt_from_even_on_a_matchs_last_step(plays, clones):
    found = scenarios(plays, clones)
    skill, rng = Skill(found, TuningSettings()), np.random.default_rng(0)
    practice = Practice(
        GameWorld(NOUGHTS, found.dataset.plays, clones.stand_in),
        found,
        skill,
        Budget(10_000, np.inf),
        rng,
    )
    played = practice.round(TunedModel.starting_from(clones.model, 5), 1024, TuningSettings())
    assert np.count_nonzero(played.rewards) > 100
    assert not played.rewards[played.successors == CUT].any()
    assert (played.successors != CUT).mean() > 0.85


def test_nothing_from_the_held_out_part_of_a_match_is_aimed_at():
    plays = log(Steering(), episodes=2)
    held = plays.table.select((pl.col("seat") == 1) & (pl.col("step") >= 30)).to_series().to_numpy()
    practised, _, [note] = select_playable(plays, ~held, held)
    assert (practised.table["step"].max(), note.code) == (29, "cut-matches")


def test_a_seat_that_changed_hands_is_not_tuned_on():
    table = log(Steering(), episodes=2).table
    late = (pl.col("seat") == 0) & (pl.col("step") >= 5)
    plays = playalike.Plays(
        table.with_columns(player=pl.when(late).then(pl.lit("late")).otherwise("player")), Steering.spec
    )
    everything = np.ones(len(plays), bool)
    practised, chosen, _ = select_playable(plays, everything, ~everything)
    assert practised.filter(chosen).players == ["shaky"]


def test_players_are_imagined_only_in_setups_that_they_never_met():
    players, setups = np.array([[1], [1], [1], [2], [2], [3], [3]]), np.array([0, 1, 2, 0, 1, 0, 2])
    scores = np.array([1.0, 2, 4])[players - 1] * np.array([10, 30, 5])[setups, None]
    casts, hosts = pair_imagined_matches(players, setups, np.random.default_rng(0))
    expected = predict_scores(players, setups, scores, players[casts], setups[hosts])
    found = {(players[c, 0], setups[h]): score for c, h, [score] in zip(casts, hosts, expected, strict=True)}
    assert found == pytest.approx({(2, 2): 10, (3, 1): 120}, rel=0.15)


def settled_drives(found, scores, clone_scores):
    """Against clones whose scores no drive changes."""
    skill = Skill(replace(found, scores=scores), TuningSettings())
    places = np.nonzero(found.part != NOBODY)
    for spent in np.linspace(0, 1, 50):
        skill.note(Results(*places, clone_scores[places]))
        skill.adjust(spent)
    return skill.drives


def test_a_drive_follows_a_steady_gap_and_not_a_lucky_one(plays, clones):
    found = replace(scenarios(plays, clones, bots=True), recorded=4)
    steady, level = np.tile([3.5, 0.5], (60, 1)), np.full((60, 2), 2)
    assert settled_drives(found, steady, level) == pytest.approx([2, -2])
    lucky = steady + np.tile([[3], [-3]], (30, 1))
    assert settled_drives(found, lucky, level) == pytest.approx([0.15, -0.15], abs=0.05)


def test_where_clones_only_take_points_from_each_other_their_usual_drive_stays_zero(plays, clones):
    found = scenarios(plays, clones, bots=True)
    assert not found.scores.sum(axis=1).any()
    assert np.abs(settled_drives(found, found.scores, found.scores - 1)).max() < 1e-6
