import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import playalike
from playalike.games.boxing import Boxing, rules
from playalike.games.boxing.rules import MOVES, TABLE

GAME = Boxing()
PUNCHES = MOVES[rules.FIRST_PUNCH :]


class Bout:
    """A match just after the bell."""

    def __init__(self):
        self.state, self.events = GAME.start([{}], np.zeros(1, int)), []
        self.boxers = self.state[0]["boxers"]
        self.play(steps=rules.OPENING_STEPS)
        self.events.clear()

    def play(self, first="none", second="none", steps=1):
        for _ in range(steps):
            actions = np.array([[[MOVES.index(first)], [MOVES.index(second)]]], np.float32)
            self.events += GAME.step(self.state, actions).events.tolist()
        return self

    def throw(self, punch, answer="none"):
        """The first seat punches, and the second answers just before it lands."""
        return self.play(punch).play(steps=timing(punch, "wind_up") - 1).play("none", answer)

    @property
    def kinds(self):
        return [GAME.event_kinds[kind] for _, _, kind, _, _ in self.events]

    def damage(self, seat=1):
        return rules.FULL - self.boxers[seat]["health"]

    def seen(self, seat=0):
        return GAME.spec.decode("obs", GAME.observe(self.state)[0, seat])


def timing(move, part):
    return int(TABLE[MOVES.index(move)][part])


def test_there_are_the_thesis_s_eleven_actions():
    sided = {
        f"{side}_{kind}"
        for side in ("left", "right")
        for kind in ("jab", "hook", "uppercut", "body_blow", "dodge")
    }
    assert set(MOVES) == {"none", "block", *sided}


@pytest.mark.parametrize("punch", PUNCHES)
def test_a_punch_costs_stamina_and_lands_after_its_wind_up(punch):
    bout = Bout().play(punch).play(steps=timing(punch, "wind_up") - 1)
    assert (bout.damage(), bout.seen()["own_stamina"]) == (0, 100 - timing(punch, "effort"))
    assert bout.play().damage() == timing(punch, "damage")
    (_, thrown, *_), (*_, seat, cause) = bout.events
    assert (bout.kinds, seat, cause) == (["punch", "hit"], 0, thrown)


@pytest.mark.parametrize(
    ("punch", "answer", "result", "share"),
    [
        ("left_jab", "block", "blocked", 0.15),
        ("right_hook", "block", "blocked", 0.15),
        ("left_uppercut", "block", "guard_break", 0.7),
        ("right_body_blow", "block", "hit", 1),
        ("left_jab", "right_dodge", "dodged", 0),
        ("right_uppercut", "left_dodge", "dodged", 0),
        ("left_hook", "left_dodge", "dodged", 0),
        ("left_hook", "right_dodge", "counter", 1.5),
        ("right_body_blow", "right_dodge", "dodged", 0),
        ("right_body_blow", "left_dodge", "counter", 1.5),
    ],
)
def test_what_each_defence_does(punch, answer, result, share):
    bout = Bout().throw(punch, answer)
    assert bout.kinds[-1] == result
    assert bout.damage() == pytest.approx(share * timing(punch, "damage"))


def test_a_dodge_leaves_time_for_a_counter():
    bout = Bout().throw("right_hook", "right_dodge").play("none", "left_hook").play(steps=12)
    assert bout.kinds[-1] == "counter"
    assert bout.damage(0) == 1.5 * timing("left_hook", "damage")


def test_a_body_blow_takes_stamina():
    assert Bout().throw("left_body_blow").seen()["other_stamina"] == 100 - rules.WINDING


@pytest.mark.parametrize(("delay", "is_stopped"), [(0, True), (4, False)])
def test_a_jab_stops_a_punch_only_early_in_its_wind_up(delay, is_stopped):
    bout = Bout().play("right_uppercut").play(steps=delay).play("none", "left_jab").play(steps=14)
    assert ("interrupted" in bout.kinds, bout.damage() == 0) == (is_stopped, is_stopped)


def test_punches_that_arrive_together_both_land():
    bout = Bout().play("left_hook", "left_hook").play(steps=8)
    assert bout.damage(0) == bout.damage(1) == timing("left_hook", "damage")


def test_a_tired_boxer_is_slow_and_weak():
    bout = Bout()
    bout.boxers[0]["stamina"] = 5
    assert bout.throw("left_hook").damage() == 0
    assert bout.play(steps=rules.TIRED_DELAY).damage() == pytest.approx(0.4 * timing("left_hook", "damage"))
    assert bout.seen()["other_stance"] == "ready"


def test_stamina_returns_more_slowly_behind_a_guard():
    bout = Bout().play("none", "block")
    bout.boxers["stamina"] = 50
    assert bout.play("none", "block", steps=10).boxers["stamina"] == pytest.approx([61, 54])


@pytest.mark.parametrize(("wait", "punches"), [(0, 1), (3, 2)])
def test_a_press_waits_its_turn_only_briefly(wait, punches):
    bout = Bout().play("left_jab").play(steps=wait).play("right_jab").play(steps=20)
    assert bout.kinds.count("punch") == punches


def test_upcoming_is_what_was_begun_or_queued_and_only_its_owner_sees_the_queue():
    bout = Bout().play("left_jab")
    assert (bout.seen(0)["own_upcoming"], bout.seen(1)["other_upcoming"]) == ("left_jab", "left_jab")
    bout.play(steps=3).play("right_hook")
    assert (bout.seen(0)["own_previous"], bout.seen(0)["own_upcoming"]) == ("left_jab", "right_hook")
    assert bout.seen(1)["other_upcoming"] == "none"


def test_two_knockouts_win_the_match():
    bout = Bout()
    for _ in range(2):
        assert GAME.to_move(bout.state).all()
        bout.boxers[1]["health"] = 1
        bout.throw("left_jab").play(steps=rules.CLOSING_STEPS + rules.OPENING_STEPS)
    assert bout.kinds[-5:] == ["punch", "hit", "knockout", "round_won", "win"]
    assert [cause for *_, cause in bout.events[-4:]] == [number for _, number, *_ in bout.events[-5:-1]]
    assert not GAME.to_move(bout.state).any()


def test_at_the_bell_the_healthier_boxer_takes_the_round():
    bout = Bout().play("none", "left_jab").play(steps=rules.ROUND_STEPS - 1)
    assert (bout.kinds[-2:], bout.boxers["rounds_won"].tolist()) == (["bell", "round_won"], [0, 1])


def test_three_drawn_rounds_end_with_no_winner():
    bout = Bout().play(steps=GAME.length - rules.OPENING_STEPS)
    assert (set(bout.kinds), GAME.to_move(bout.state).any()) == ({"bell"}, False)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(MOVES), st.sampled_from(MOVES), st.integers(1, 12)), max_size=60))
def test_any_inputs_keep_the_books_and_favour_no_corner(script):
    bout, mirrored = Bout(), Bout()
    for first, second, steps in script:
        bout.play(first, second, steps)
        mirrored.play(second, first, steps)
        for part in ("health", "stamina"):
            assert ((bout.boxers[part] >= 0) & (bout.boxers[part] <= 100)).all()
        assert bout.seen(0) == mirrored.seen(1)
        assert bout.state["scores"].sum() == 0


def test_the_state_machine_beats_random_play():
    wins = playalike.play(GAME, ["state-machine", "random"], episodes=10).events().filter(kind="win")
    assert (wins["seat"] == 0).sum() >= 9
