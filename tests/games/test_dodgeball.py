import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playalike
from playalike.core.controller import Aim
from playalike.games.dodgeball import Dodgeball, arenas, rules
from playalike.games.dodgeball.picture import in_picture

GAME = Dodgeball()


class Court:
    """A match just after the whistle. In this arena the line between the players is clear."""

    def __init__(self, arena="pillars", apart=None):
        self.state, self.events = GAME.start([{"arena": arena}], np.zeros(1, int)), []
        self.players, self.balls = self.state[0]["players"], self.state[0]["balls"]
        self.play(steps=rules.OPENING_STEPS).events.clear()
        if apart is not None:
            self.players["place"] = -apart / 2, apart / 2

    def play(self, steps=1, second=None, **first):
        actions = np.array([[GAME.spec.encode("act", GAME.idle | (own or {})) for own in (first, second)]])
        for _ in range(steps):
            self.events += GAME.step(self.state, actions).events.tolist()
        return self

    def arm(self, ball=0):
        self.balls["place"][ball] = self.players[0]["place"]
        return self.play()

    def throw(self, steps=60):
        return self.arm().play(shoot=True).play(steps)

    @property
    def kinds(self):
        return [GAME.event_kinds[kind] for _, _, kind, _, _ in self.events]

    def seen(self, seat=0):
        return GAME.spec.decode("obs", GAME.observe(self.state)[0, seat])


def test_a_player_moves_on_two_axes_no_faster_on_the_slant():
    straight, slant = Court().play(10, z=1).seen(), Court().play(10, x=1, z=1).seen()
    assert (straight["own_x"], straight["own_speed_z"]) == (-11, pytest.approx(5.4, abs=0.05))
    assert np.hypot(slant["own_speed_x"], slant["own_speed_z"]) == pytest.approx(straight["own_speed_z"])


def test_turning_is_by_the_input_and_wraps_round():
    assert Court().play(2, rotate=0.5).seen()["own_heading"] == 16
    assert Court().play(12, rotate=1).seen()["own_heading"] == 192 - 360


def test_a_dash_is_fast_and_has_a_cooldown():
    court = Court().play(rules.DASH_STEPS, z=1, dash=True)
    assert court.seen()["own_z"] == pytest.approx(2.8)
    assert court.play(rules.DASH_COOLDOWN - rules.DASH_STEPS, dash=True).kinds.count("dash") == 1
    assert court.seen()["own_can_dash"]
    assert court.play(dash=True).kinds.count("dash") == 2


def test_walls_and_obstacles_stop_a_player():
    assert Court().play(40, x=-1).seen()["own_x"] == -12.5
    court = Court("walls")
    court.players["place"][0] = -11 + 1.6j
    assert court.play(40, x=1).seen()["own_x"] == pytest.approx(-7.9)


def test_balls_are_picked_up_by_touch_until_both_hands_are_full():
    court = Court().arm(0).arm(1).arm(2)
    assert (court.kinds, court.seen()["own_balls"]) == (["pick_up"] * 2, 2)


def test_nothing_is_thrown_without_a_ball():
    assert Court().play(20, shoot=True).kinds == []


def test_a_hit_is_caused_by_a_throw_and_that_by_picking_up():
    court = Court(apart=6).throw(14)
    assert court.kinds[:3] == ["pick_up", "throw", "hit"]
    assert [event[3:] for event in court.events[1:3]] == [(0, event[1]) for event in court.events[:2]]
    assert (court.seen()["other_lives"], court.state["scores"].tolist()) == (1, [[1, -1]])


@pytest.mark.parametrize(("place", "heading"), [(-11 + 4j, 90), (-9.5 + 2.6j, 0)], ids=["wall", "obstacle"])
def test_a_ball_bounces_back_and_does_not_harm_its_thrower(place, heading):
    court = Court()
    court.players[0]["place"], court.players[0]["heading"] = place, heading
    court.balls["place"] = 8
    court.throw(12)
    assert court.kinds == ["pick_up", "throw", "bounce"]
    assert (court.balls[0]["speed"] * np.exp(-1j * np.radians(heading))).real < -0.4
    assert court.play(60).seen()["own_lives"] == 2
    assert "miss" in court.kinds


def test_a_bank_shot_counts():
    court = Court()
    court.players["place"], court.players[0]["heading"] = (-3 - 4.5j, 3 - 4.5j), -23
    assert court.throw(20).kinds[1:4] == ["throw", "bounce", "hit"]


def test_a_player_who_was_just_hit_is_safe():
    court = Court(apart=3).arm(0).arm(1).play(40, shoot=True)
    assert (court.kinds.count("throw"), court.kinds.count("hit")) == (2, 1)


def test_two_hits_end_the_match():
    court = Court(apart=6).throw()
    court.players["place"], court.balls["state"], court.players["balls"] = (-3, 3), rules.LOOSE, 0
    court.throw()
    assert court.kinds[-2:] == ["hit", "win"]
    assert court.events[-1][3:] == (0, court.events[-2][1])
    assert not GAME.to_move(court.state).any()


def test_a_threat_says_when_and_on_which_side_it_will_pass():
    court = Court(apart=8)
    court.players["place"][1] += 1j
    seen = court.throw(rules.WIND_UP).seen(1)
    assert (seen["threat_miss"], seen["threat_seconds"]) == (pytest.approx(1), pytest.approx(0.51, abs=0.01))
    assert court.seen(0)["threat_seconds"] is None


@pytest.mark.parametrize("seat", [0, 1])
def test_keys_and_mouse_go_by_the_picture_at_either_end(seat):
    court = Court()
    before = in_picture(court.players[seat]["place"])
    for _ in range(15):
        here = in_picture(court.players[seat]["place"])
        action = GAME.controller.adjust(court.state[0], seat, GAME.idle | {"x": 1}, Aim(here.real, 0, True))
        court.play(second=action) if seat else court.play(**action)
    assert in_picture(court.players[seat]["place"]).real > before.real + 5
    assert rules.facing(court.players[seat], seat) == pytest.approx(1j, abs=0.02)


@settings(max_examples=25)
@given(st.sampled_from(arenas.ARENAS), st.integers(0, 2**32))
def test_any_inputs_lose_no_ball_enter_no_obstacle_and_favour_no_end(arena, seed):
    random, court, swapped = np.random.default_rng(seed), Court(arena), Court(arena)
    for _ in range(60):
        first, second = (
            {"x": int(x), "z": int(z), "rotate": random.uniform(-1, 1), "shoot": True, "dash": bool(dash)}
            for x, z, dash in random.choice([-1, 0, 1, 1], (2, 3))
        )
        court.play(6, second, **first)
        swapped.play(6, first, **second)
        assert (court.balls["state"] == rules.CARRIED).sum() == court.players["balls"].sum()
        for place in (*court.players["place"], *court.balls["place"][court.balls["state"] != rules.CARRIED]):
            assert abs(place.real) < arenas.HALF_LENGTH
            assert abs(place.imag) < arenas.HALF_WIDTH
            assert arenas.nearest_obstacle(arenas.ARENAS.index(arena), place)[0] > 0.2
        assert (court.players["place"] == -swapped.players["place"][::-1]).all()
        assert (court.players["lives"] == swapped.players["lives"][::-1]).all()


def test_the_scripted_bot_beats_random_play_in_every_arena():
    wins = playalike.play(GAME, ["scripted", "random"], episodes=12).events().filter(kind="win")
    assert (wins["seat"] == 0).sum() >= 11
