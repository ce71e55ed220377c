from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playalike
from playalike.games.fighter import Fighter, rules
from playalike.games.fighter.moves import ACTIONS, BUTTONS, TABLE

GAME = Fighter()
SHORT = {"".join(word[0] for word in button.split("_")): index for index, button in enumerate(BUTTONS)}


def keys(text):
    """Directions as on a number pad, a step for each, then perhaps a button with the last: "236hp"."""
    digits = [int(digit) - 1 for digit in text if digit.isdigit()]
    steps = [[digit % 3, digit // 3, 0] for digit in digits]
    steps[-1][2] = SHORT[text[len(digits) :] or "n"]
    return steps


class Bout:
    """A match just after the bell."""

    def __init__(self, apart=0.9):
        self.state, self.events, self.begun = GAME.start([{}], np.zeros(1, int)), [], []
        self.fighters = self.state[0]["fighters"]
        self.wait(rules.OPENING_STEPS).events.clear()
        self.fighters["x"] = -apart / 2, apart / 2

    def play(self, first, second="5"):
        """The second seat repeats its keys for as long as the first has any."""
        for step, own in enumerate(keys(first)):
            outcome = GAME.step(self.state, np.array([[own, (keys(second) * 9999)[step]]], np.float32))
            self.events += outcome.events.tolist()
            self.begun += [ACTIONS[int(code)] for code in outcome.afters[0, 0] if not np.isnan(code)]
        return self

    def wait(self, steps, second="5"):
        for _ in range(steps):
            self.play("5", second)
        return self

    @property
    def kinds(self):
        return [GAME.event_kinds[kind] for _, _, kind, _, _ in self.events]

    def damage(self, seat=1):
        return rules.FULL - self.fighters[seat]["health"]

    def seen(self, seat=0):
        return GAME.spec.decode("obs", GAME.observe(self.state)[0, seat])


def move(action):
    return TABLE[ACTIONS.index(action)]


NORMALS = {
    f"{posture}{BUTTONS[SHORT[button]]}": f"{lead}{button}"
    for (posture, lead), button in product(
        (("", "5"), ("crouching_", "2"), ("jumping_", "85")), list(SHORT)[1:]
    )
}
SPECIALS = {
    "slow_fireball": "236lp",
    "fast_fireball": "236hp",
    "short_uppercut": "623lp",
    "high_uppercut": "623mp",
    "short_spin_kick": "214lk",
    "long_spin_kick": "214hk",
}
MOVEMENT = {"stand": "65", "walk_forward": "6", "walk_back": "4", "crouch": "2"}
JUMPS = {"jump_back": "7", "jump_up": "8", "jump_forward": "9"}
BLOCKS = {"block_high": "4", "block_low": "1"}
ENTERED = NORMALS | SPECIALS | MOVEMENT | JUMPS


def test_there_are_33_actions_from_four_directions_and_six_buttons():
    assert len(ACTIONS) == len(TABLE) == 33
    assert {*ENTERED, *BLOCKS} == set(ACTIONS)


@pytest.mark.parametrize("action", ENTERED)
def test_keys_begin_each_action(action):
    assert Bout(apart=4).play(ENTERED[action]).begun[-1] == action


@pytest.mark.parametrize("action", BLOCKS)
def test_holding_back_is_a_block_once_an_attack_comes(action):
    assert Bout().play("5", "5hp").play(BLOCKS[action]).begun == [action]


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("26hp", "heavy_punch"),
        ("236hk", "heavy_kick"),
        ("23" + "6" * 14 + "hp", "heavy_punch"),
        ("2223336665hp", "fast_fireball"),
        ("666236lp", "slow_fireball"),
        ("6652233hp", "high_uppercut"),
    ],
)
def test_a_sequence_must_be_whole_and_quick_but_need_not_be_neat(text, action):
    assert Bout(apart=4).play(text).begun[-1] == action


@pytest.mark.parametrize("action", [action for action in NORMALS if "jumping" not in action])
def test_an_attack_lands_after_its_start_up_and_only_within_reach(action):
    bout = Bout(apart=0.8).play(NORMALS[action]).wait(move(action)["start_up"] - 1)
    assert (bout.damage(), bout.wait(1).damage()) == (0, move(action)["damage"])
    assert (bout.kinds[:2], bout.events[1][3:]) == (["attack", "hit"], (0, bout.events[0][1]))
    assert Bout(apart=move(action)["reach"] + 0.26).play(NORMALS[action]).wait(30).damage() == 0


@pytest.mark.parametrize(
    ("attack", "guard", "result"),
    [
        ("5mp", "4", "blocked"),
        ("5mp", "1", "blocked"),
        ("2mk", "4", "hit"),
        ("2mk", "1", "blocked"),
        ("5hk", "4", "blocked"),
        ("5hk", "1", "hit"),
        ("8" + "5" * 14 + "hk", "1", "hit"),
    ],
)
def test_low_attacks_need_a_low_guard_and_overheads_a_high_one(attack, guard, result):
    bout = Bout().play(attack, guard).wait(20, guard)
    assert (bout.kinds[1], bout.damage() > 0) == (result, result == "hit")


def test_a_blocked_special_still_takes_a_little():
    assert Bout(apart=2).play("236hp").wait(30, "1").damage() == pytest.approx(0.2 * 5)


def test_only_one_fireball_is_out_at_a_time_and_two_cancel_out():
    assert Bout(apart=6).play("236lp").wait(28).play("236lp").begun[-1] == "light_punch"
    bout = Bout(apart=4).play("236lp", "236lp").wait(60)
    assert (bout.kinds[-1], bout.damage(0), bout.damage(1)) == ("clash", 0, 0)


def test_a_spin_kick_clears_a_fireball_and_misses_a_crouch():
    bout = Bout(apart=2.5).play("555", "236lp").wait(9).play("214hk").wait(25)
    assert (bout.damage(0), bout.damage(1) > 0) == (0, True)
    assert Bout().play("214hk", "2").wait(25, "2").damage() == 0


def test_an_uppercut_beats_a_jump_and_floors_its_target_out_of_harm_s_way():
    bout = Bout(apart=2.2).play("5", "9").wait(12).play("5", "5hk").play("623hp").wait(8)
    assert (bout.kinds[-1], bout.damage(0)) == ("knockdown", 0)
    assert bout.wait(30).play("2hk").wait(8).kinds.count("knockdown") == 1


def test_a_hit_can_be_cancelled_into_a_special():
    bout = Bout().play("5mp").play("55552" + "36hp").wait(20)
    assert (bout.begun[:2], bout.kinds.count("hit")) == (["medium_punch", "fast_fireball"], 2)


def test_a_held_button_attacks_once():
    bout = Bout(apart=4)
    for _ in range(40):
        bout.play("5lp")
    assert bout.kinds == ["attack"]


def test_attacks_that_arrive_together_both_land():
    bout = Bout().play("5mp", "5mp").wait(5)
    assert bout.damage(0) == bout.damage(1) == move("medium_punch")["damage"]


def test_a_jump_over_swaps_sides_and_the_keys_follow():
    bout = Bout().play("9").wait(30)
    assert bout.fighters["facing"].tolist() == [-1, 1]
    right = GAME.idle | {"horizontal": "forward"}
    assert GAME.controller.adjust(bout.state[0], 0, right, None)["horizontal"] == "back"


def test_two_knockouts_win_the_match():
    bout = Bout()
    for _ in range(2):
        assert GAME.to_move(bout.state).all()
        bout.fighters["health"][1], bout.fighters["x"] = 1, (0, 0.9)
        bout.play("5lp").wait(rules.CLOSING_STEPS + rules.OPENING_STEPS + 5)
    assert bout.kinds[-5:] == ["hit", "knockdown", "knockout", "round_won", "win"]
    assert not GAME.to_move(bout.state).any()


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([*ENTERED.values(), "6666", "1111"])] * 2, st.integers(0, 9)), max_size=80
    )
)
def test_any_inputs_keep_the_books_and_favour_no_side(script):
    state, mirrored = Bout().state, Bout().state
    for first, second, wait in script:
        for step in range(4 + wait):
            actions = np.array(
                [[(keys(text) + keys("5") * 20)[step] for text in (first, second)]], np.float32
            )
            GAME.step(state, actions)
            GAME.step(mirrored, actions[:, ::-1])
        fighters = state["fighters"][0]
        assert (
            (fighters["health"] >= 0) & (abs(fighters["x"]) <= rules.HALF_WIDTH) & (fighters["y"] >= 0)
        ).all()
        assert abs(np.diff(fighters["x"])) > 0.71 or abs(np.diff(fighters["y"])) >= rules.CLEARS
        assert (GAME.observe(state)[0, 0] == GAME.observe(mirrored)[0, 1]).all()


@pytest.mark.parametrize(("better", "worse"), [("normal", "very-easy"), ("impossible", "normal")])
def test_each_setting_of_the_fuzzy_bot_beats_the_one_below(better, worse):
    plays = playalike.play(GAME, [f"fuzzy:{better}", f"fuzzy:{worse}"], episodes=10)
    assert (plays.events().filter(kind="win")["seat"] == 0).sum() >= 9
    assert {"slow_fireball", "high_uppercut", "block_low"} <= set(plays.table.filter(seat=0)["after.action"])
