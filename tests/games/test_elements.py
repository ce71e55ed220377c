from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import playalike
from playalike.clones.methods.dpbm.network import DpbmNetwork
from playalike.games.elements import Elements, rules
from playalike.games.elements.table import ELEMENTS

GAME = Elements()
PAIRS = list(product(ELEMENTS, ELEMENTS))
# The paper's table, written out again.
CRITICAL_AGAINST = {
    "fire": {"restoration", "steel"},
    "water": {"fire", "steel"},
    "lightning": {"water", "death"},
    "restoration": set(),
    "steel": {"lightning", "pain"},
    "death": {"restoration", "pain"},
    "pain": {"fire", "lightning"},
}
MEETINGS = {
    ("fire", "steel"): "destroyed",
    ("water", "fire"): "destroyed",
    ("lightning", "water"): "destroyed",
    ("restoration", "water"): "absorbed",
    ("steel", "lightning"): "reflected",
    ("steel", "pain"): "reflected",
}


class Duel:
    """Two wizards face each other on the floor, while the other two look on from above."""

    def __init__(self, first="water", second="water", apart=3):
        self.state, self.events = GAME.start([{}], np.zeros(1, int)), []
        self.wizards = self.state[0]["wizards"]
        self.play(steps=rules.OPENING_STEPS).events.clear()
        self.wizards["x"], self.wizards["y"] = (-apart / 2, apart / 2, -5, 5), (0, 0, 5.2, 5.2)
        self.wizards["facing"][:2] = 1, -1
        self.wizards["element"][:2] = ELEMENTS.index(first), ELEMENTS.index(second)

    def play(self, first="none", second="none", steps=1, move="none"):
        inputs = [(move, first), ("none", second), ("none", "none"), ("none", "none")]
        actions = np.array([[(rules.MOVES.index(m), rules.ACTIONS.index(a)) for m, a in inputs]], np.float32)
        for _ in range(steps):
            self.events += GAME.step(self.state, actions).events.tolist()
        return self

    def hit(self):
        self.play("attack")
        while self.state["shots"]["steps_left"].any():
            self.play()
        return self

    @property
    def kinds(self):
        return [GAME.event_kinds[kind] for _, _, kind, _, _ in self.events]

    def health(self, seat=1):
        return self.wizards[seat]["health"]


@pytest.mark.parametrize(("element", "stance"), PAIRS)
def test_every_element_against_every_stance(element, stance):
    duel = Duel(element, stance).hit()
    is_immune = (element, stance) == ("pain", "restoration")
    assert 100 - duel.health() == (0 if is_immune else 20 if stance in CRITICAL_AGAINST[element] else 10)
    burns = (element == "fire" and stance != "water") or (element, stance) == ("pain", "fire")
    assert ("burning" in duel.kinds) == burns
    assert ("suffering" in duel.kinds) == (element == "death" and stance != "lightning")
    assert ("stunned" in duel.kinds) == (element == "pain" and not is_immune)


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_every_projectile_against_every_other(first, second):
    duel = Duel(first, second, apart=10).play("attack", "attack").play(steps=13)
    met = [(GAME.event_kinds[k], seat) for _, _, k, seat, _ in duel.events if k >= rules.DESTROYED]
    pairs = ((first, second), (second, first))
    assert met == [(MEETINGS[pair], seat) for seat, pair in enumerate(pairs) if pair in MEETINGS]


def test_a_reflected_projectile_hits_whoever_fired_it():
    duel = Duel("steel", "lightning", apart=10).play("attack", "attack").play(steps=25)
    assert (duel.health(0), duel.health(1)) == (100, 100 - 10 - 20)
    reflected = duel.kinds.index("reflected")
    assert duel.events[duel.kinds.index("hit")][3:] == (0, duel.events[reflected][1])


def test_restoration_heals_as_it_is_fired_and_again_by_absorbing_water():
    duel = Duel("restoration", "water", apart=10)
    duel.wizards["health"][0] = 50
    assert duel.play("attack", "attack").health(0) == 60
    assert duel.play(steps=25).health(0) == 70


@pytest.mark.parametrize(("element", "change"), [("fire", 0), ("death", -10), ("water", 10)])
def test_burning_cancels_healing_and_suffering_turns_it_into_damage(element, change):
    duel = Duel(element, "restoration").hit()
    before = duel.health()
    assert duel.play("none", "attack").health() - before == change


@pytest.mark.parametrize(("element", "cure"), [("fire", "water"), ("death", "lightning")])
def test_burning_and_suffering_take_six_over_time_unless_cured(element, cure):
    assert Duel(element, "death").hit().play(steps=200).health() == 100 - 10 - 6
    assert Duel(element, "death").hit().play("none", cure).play(steps=200).health() == 100 - 10


def test_pain_stuns_for_four_tenths_of_a_second():
    duel = Duel("pain").hit().play("none", "jump", steps=round(0.4 / GAME.tick_seconds))
    assert duel.wizards[1]["y"] == 0
    assert duel.play("none", "jump").wizards[1]["y"] > 0


def test_a_jump_reaches_a_platform_and_walking_leaves_it():
    duel = Duel().play("jump").play(steps=25)
    assert duel.wizards[0]["y"] == 2.6
    assert duel.play(move="left", steps=6).play(steps=15).wizards[0][["y", "facing"]].tolist() == (0, -1)


def test_the_last_one_standing_takes_the_round_and_all_start_afresh():
    duel = Duel()
    duel.wizards["health"][1:] = 10, 0, 0
    duel.play()
    assert GAME.to_move(duel.state)[0].tolist() == [True, True, False, False]
    assert duel.hit().kinds[-4:] == ["attack", "hit", "knockout", "round_won"]
    assert [cause for *_, cause in duel.events[-3:]] == [number for _, number, *_ in duel.events[-4:-1]]
    duel.play(steps=rules.CLOSING_STEPS)
    assert (duel.state["scores"].tolist(), GAME.round(duel.state)) == ([[1, 0, 0, 0]], 2)
    assert duel.wizards["health"].tolist() == [100] * 4


def test_the_storm_ends_each_of_twenty_rounds_within_the_game_s_length():
    duel = Duel().hit().play(steps=GAME.length)
    assert (duel.kinds.count("storm"), GAME.round(duel.state)) == (20, 20)
    assert not GAME.to_move(duel.state).any()


def credits(events, wizards):
    """What happened and by which wizard, given the wizard in each seat."""
    return sorted((kind, wizards[seat] if seat >= 0 else seat) for _, _, kind, seat, _ in events.tolist())


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.permutations(range(4)))
@example(seed=347739, order=[0, 1, 3, 2])
def test_any_inputs_keep_wizards_in_bounds_and_the_order_of_seats_plays_no_part(seed, order):
    random, state = np.random.default_rng(seed), GAME.start([{}], np.array([seed]))
    shuffled = state.copy()
    shuffled["wizards"] = state["wizards"][:, order]
    for _ in range(60):
        action = np.where(random.random(4) < 0.7, rules.ATTACK, random.integers(10, size=4))
        actions = np.column_stack([random.integers(3, size=4), action])[None].astype(np.float32)
        for _ in range(4):
            told = credits(GAME.step(state, actions).events, range(4))
            assert told == credits(GAME.step(shuffled, actions[:, order]).events, order)
        wizards = state["wizards"][0]
        assert ((wizards["health"] >= 0) & (wizards["health"] <= 100) & (abs(wizards["x"]) < 12)).all()
        assert (wizards["standing"] == (wizards["health"] > 0)).all()
        assert (GAME.observe(state)[:, order] == GAME.observe(shuffled)).all()


@pytest.fixture(scope="module")
def cloned():
    plays = playalike.play(GAME, [f"simulated:{n}" for n in range(4)], episodes=6, steps=1200)
    return plays, playalike.clone(plays, method="dpbm", holdout=0, minutes=0)


def waits(plays, player):
    acted = plays.table.filter(pl.col("act.action") != "none", player=player)
    gaps = acted.select(pl.col("step").diff().over("episode", "round")).drop_nulls()
    return gaps.to_series().to_numpy()


def test_dpbm_has_the_paper_s_24_inputs_and_9_outputs(cloned):
    assert cloned[1].model._networks["choices"] == DpbmNetwork(inputs=24, width=10, outputs=(9,))


def test_a_dpbm_stand_in_moves_by_the_script_and_waits_as_its_player_does(cloned, tmp_path):
    plays, clones = cloned
    clones.save(tmp_path / "clones")
    names = [f"simulated:{n}+scripted-movement" for n in range(4)]
    again = playalike.play(GAME, names, clones=tmp_path / "clones", episodes=6, steps=1200)
    gaps = [
        [ks_2samp(waits(again, name), waits(plays, p)).statistic for p in plays.players] for name in names
    ]
    assert np.diag(gaps).max() < 0.08
    assert np.diag(gaps).mean() < np.mean(gaps)
    far = again.table.filter(pl.col("obs.target_ahead") > 7, pl.col("obs.target_above") == 0)
    assert ((far["act.move"] == "right") == (far["obs.target_right"] > 0)).mean() > 0.98


def test_the_heuristic_bot_tries_every_element_and_lands_hits():
    plays = playalike.play(GAME, ["heuristic"] * 4, episodes=1, steps=2000)
    assert set(plays.table["act.action"]) == set(rules.ACTIONS)
    assert plays.events().filter(kind="knockout").drop_nulls("seat").height >= 6


def test_a_crowd_that_fires_at_once_loses_no_event():
    duel = Duel("fire", "fire")
    duel.wizards["x"], duel.wizards["y"], duel.wizards["facing"], duel.wizards["element"][2:] = 0, 0, 1, 6
    volleys = [GAME.step(duel.state, np.full((1, 4, 2), 2, np.float32)).events for _ in range(40)]
    assert max(map(len, volleys)) > 30
    assert np.concatenate(volleys)["id"].tolist() == list(range(1, duel.state["ledger"]["count"][0]))
