"""Each limit moves the measure that it is meant to move."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import playalike
from playalike import Agents, Choice, InputError, Number, Player, Policy, Seat, Senses, Spec, Thing
from playalike.api.seating import Seating
from playalike.bots.limits.body import Body
from playalike.bots.limits.catalogue import HABITS, LIMITS
from playalike.bots.limits.limited import limit_player
from playalike.sim.registry import find_game, names

NAN, SEATS = np.nan, 200
EVERYONE = np.arange(SEATS)
WAIT, LEFT, RIGHT, SHOOT, DANCE, HEAL = range(6)
SEEN = ("own_x", "own_y", "own_facing", "own_health", "foe_x", "foe_y", "friend_x", "friend_y", "sound")


class Yard:
    """As much of a game as a limit looks at."""

    name, tick_seconds, idle, norms = "yard", 0.1, {"do": "wait", "turn": 0}, {}
    spec = Spec(
        controls=(Choice("do", ("wait", "left", "right", "shoot", "dance", "heal")), Number("turn", -1, 1)),
        observations=tuple(Number(name, -100, 100) for name in SEEN),
        seats=(0, 1),
        senses=Senses(
            place=("own_x", "own_y"),
            facing="own_facing",
            health="own_health",
            things=[
                Thing(["foe_*"], ("foe_x", "foe_y"), "foe", hides=True),
                Thing(["friend_*"], ("friend_x", "friend_y"), "friend"),
            ],
            sounds=["sound"],
            aim=["turn"],
            moves={"do": ["left", "right"]},
            attacks={"do": ["shoot"]},
            frolics={"do": ["dance"]},
            favours={"do": ["heal"]},
        ),
    )


class Script(Policy, Agents):
    """Does what `doing(step)` says, and notes what it is shown."""

    spec = Yard.spec

    def __init__(self, doing):
        self.doing, self.shown = doing, []

    def agents(self, seats, seed=0):
        return self

    def act(self, which, observations, masks=None):
        self.shown.append(observations.copy())
        return np.tile(np.float32([self.doing(len(self.shown) - 1), 0]), (len(which), 1))


def run(
    amounts, doing=lambda step: RIGHT, seen=lambda step: {}, steps=100, theirs=lambda step: WAIT, game=Yard
):
    """What was done, [steps, seats, controls], and what the agent was shown, by name."""
    script, done = Script(doing), []
    agents = limit_player(game, Player("bot", script), amounts, "").policy.agents([Seat("bot")] * SEATS)
    for step in range(steps):
        values = dict.fromkeys(SEEN, 0) | {"foe_x": 10, "friend_y": 10} | seen(step)
        done.append(agents.act(EVERYONE, np.tile(np.float32(list(values.values())), (SEATS, 1))))
        others = np.tile(np.float32([theirs(step), 0]), (SEATS, 1, 1))
        agents.outcome(EVERYONE, np.empty((SEATS, 0)), np.zeros(SEATS), others)
    return np.array(done), dict(zip(SEEN, np.moveaxis(np.array(script.shown), 2, 0), strict=True))


def share(done, value):
    return (done[..., 0] == value).mean()


@cache
def played(game, *agents, steps=None, episodes=8):
    return playalike.play(game, agents, episodes=episodes, steps=steps).table.filter(seat=0)


def test_rate_caps_presses_and_leaves_a_held_key_alone():
    done, _ = run({"rate": 3}, lambda step: (LEFT, RIGHT)[step % 2])
    assert 10 * (1 - share(done, WAIT)) == pytest.approx(3, abs=0.25)
    assert share(run({"rate": 1})[0], RIGHT) == 1


def test_aim_wanders_by_its_amount_and_slowly():
    errors = run({"aim": 0.05})[0][..., 1]
    assert errors.std() == pytest.approx(0.1, rel=0.1)
    assert np.corrcoef(errors[1:].ravel(), errors[:-1].ravel())[0, 1] > 0.7


@pytest.mark.parametrize(("x", "is_current"), [(10, True), (-10, False)])
def test_view_leaves_what_is_behind_out_of_date(x, is_current):
    _, shown = run({"view": 120}, seen=lambda step: {"foe_x": x, "foe_y": step / 100})
    current = np.isclose(shown["foe_y"], np.arange(100)[:, None] / 100).mean()
    assert current == 1 if is_current else 0.02 < current < 0.12


def test_attention_keeps_only_so_many_things_up_to_date():
    _, shown = run({"attention": 1}, seen=lambda step: {"foe_y": step, "friend_x": step})
    foe, friend = (shown[name][1:] == np.arange(1, 100)[:, None] for name in ("foe_y", "friend_x"))
    assert (foe ^ friend).all()
    assert foe.mean() == pytest.approx(0.5, abs=0.05)


def test_a_crowd_mixes_places_up_and_a_lone_figure_is_seen_rightly():
    assert (run({"crowd": 0.2})[1]["foe_y"] == 10).mean() == pytest.approx(0.2, abs=0.03)
    assert (run({"crowd": 0.2}, seen=lambda step: {"friend_x": NAN, "friend_y": NAN})[1]["foe_x"] == 10).all()


def test_hearing_misplaces_or_misses_each_sound_once():
    heard = run({"hearing": 0.1}, seen=lambda step: {"sound": step // 10 % 2})[1]["sound"]
    assert np.nanstd(heard) == pytest.approx(20, rel=0.1)
    assert np.isnan(heard).mean() == pytest.approx(0.1, abs=0.03)
    np.testing.assert_array_equal(heard[0], heard[9])


def test_memory_of_what_is_out_of_sight_blurs_and_then_goes():
    def seen(step):
        return {"foe_x": NAN, "foe_y": NAN} if step else {}

    recalled = run({"memory": 3}, seen=seen)[1]["foe_x"]
    known = (~np.isnan(recalled)).mean(axis=1)
    assert known[2] > 0.98 > 0.6 > known[30] > 0.3 > 0.02 > known[-1]
    assert np.nanstd(recalled[20]) > 2 * np.nanstd(recalled[2]) > 0
    assert np.isnan(run({"attention": 2}, seen=seen)[1]["foe_x"][1:]).all()


def test_a_foe_that_appears_behind_is_not_seen_and_one_that_is_gone_is_not_recalled():
    class Mortal(Yard):
        foe = replace(Yard.spec.senses.things[0], remains="own_health")
        spec = replace(Yard.spec, senses=replace(Yard.spec.senses, things=[foe]))

    assert np.isnan(run({"view": 90}, seen=lambda step: {"foe_x": -10})[1]["foe_x"][0]).mean() > 0.9
    fate = [{"own_health": 1}, *({"foe_x": NAN, "foe_y": NAN, "own_health": left} for left in (1, 0))]
    shown = run({"memory": 60}, seen=fate.__getitem__, steps=3, game=Mortal)[1]["foe_x"]
    assert np.isnan(shown).mean(axis=1).tolist() == [0, 0, 1]


def test_in_a_game_that_waits_a_pause_stays_a_pause_and_wariness_spares_the_end_of_a_turn():
    class Turns(Yard):
        tick_seconds = None
        spec = replace(Yard.spec, senses=replace(Yard.spec.senses, passes={"do": ["wait"]}))

    assert set(run({"idle": 0.5, "tired": 1}, game=Turns)[0][..., 0].ravel()) == {RIGHT, WAIT}
    done, _ = run(
        {"wary": 1},
        lambda step: (LEFT, DANCE)[step % 2],
        lambda step: {"own_health": 100 - 30 * (step >= 2)},
        6,
        game=Turns,
    )
    assert share(done[1::2], DANCE) == 1
    assert share(done[4], LEFT) < 0.7


def test_tiredness_brings_more_lapses_as_the_match_goes_on():
    done, _ = run({"tired": 1}, steps=1200)
    assert share(done[:200], WAIT) < 0.03
    assert share(done[-200:], WAIT) == pytest.approx(0.18, abs=0.03)


def test_tilt_makes_it_lash_out_after_a_setback_and_then_wears_off():
    done, _ = run({"tilt": 0.8}, seen=lambda step: {"own_health": 100 - 30 * (step >= 20)}, steps=200)
    assert share(done[:20], SHOOT) == 0
    assert share(done[20:30], SHOOT) > 0.3 > 0.02 > share(done[-20:], SHOOT)


def test_idle_pauses_for_its_share_of_the_time():
    assert share(run({"idle": 0.3}, steps=400)[0], WAIT) == pytest.approx(0.3, abs=0.03)


def test_playful_fools_about_only_while_nothing_is_at_stake():
    assert share(run({"playful": 0.2})[0], DANCE) == pytest.approx(0.2, abs=0.03)
    assert share(run({"playful": 0.2}, seen=lambda step: {"own_health": 100 - step})[0][1:], DANCE) == 0


def test_wary_avoids_what_hurt_it_and_nothing_else():
    def doing(step):
        return {0: SHOOT, 20: LEFT}.get(step % 40, WAIT)

    done, _ = run({"wary": 1}, doing, lambda step: {"own_health": 100 - 30 * (step >= 2)})
    assert (share(done[0], SHOOT), share(done[60], LEFT)) == (1, 1)
    assert share(done[40], SHOOT) < 0.4


@pytest.mark.parametrize(("speed", "tries_another"), [(0, True), (2, False)])
def test_unstuck_tries_another_way_only_when_getting_nowhere(speed, tries_another):
    done, _ = run({"unstuck": 1}, seen=lambda step: {"own_x": speed * step}, steps=20)
    assert share(done[:10], RIGHT) == 1
    assert (share(done[10:], LEFT) > 0.3) == tries_another


def test_adapt_learns_to_beat_an_opponents_habit():
    plain, adapting = (played("rps", agent, "prev_move_positive") for agent in ("random", "random+adapt=1"))
    early, late = (
        adapting.filter(when)["after.outcome"] == "win"
        for when in (pl.col("step") < 10, pl.col("step") > 100)
    )
    assert late.mean() > early.mean() + 0.2
    assert late.mean() > (plain["after.outcome"] == "win").mean() + 0.3


@pytest.mark.parametrize(("friend", "shots"), [((5, 0.2), 0), ((5, 3), 1), ((-5, 0), 1)])
def test_norms_hold_fire_through_a_friend(friend, shots):
    seen = dict(zip(("friend_x", "friend_y"), friend, strict=True))
    assert share(run({"norms": 1}, lambda step: SHOOT, lambda step: seen)[0], SHOOT) == shots


def test_a_games_own_norm_is_a_veto():
    class Solemn(Yard):
        norms = {"no dancing": lambda observations, actions: actions[:, 0] == DANCE}  # noqa: RUF012

    done, _ = run({"norms": 1}, lambda step: (DANCE, LEFT)[step % 2], game=Solemn)
    assert (share(done, DANCE), share(done, LEFT)) == (0, 0.5)


def test_favours_are_returned_once():
    done, _ = run({"favours": 0.6}, theirs=lambda step: HEAL if step == 9 else WAIT)
    assert share(done[10], HEAL) == pytest.approx(0.6, abs=0.1)
    assert share(done[:10], HEAL) == share(done[11:], HEAL) == 0


def test_where_there_are_no_favours_holding_fire_is_returned():
    class Harsh(Yard):
        spec = replace(Yard.spec, senses=replace(Yard.spec.senses, favours={}))

    def shots(theirs):
        return share(
            run({"favours": 0.8}, lambda step: SHOOT, theirs=lambda step: theirs, game=Harsh)[0][40:], SHOOT
        )

    assert (shots(SHOOT), shots(WAIT)) == (1, pytest.approx(0.2, abs=0.06))


def test_variety_gives_each_seat_amounts_of_its_own():
    alike, varied = (
        (run({"idle": 0.2} | more, steps=600)[0][..., 0] == WAIT).mean(axis=0)
        for more in ({}, {"variety": 0.7})
    )
    assert varied.std() > 1.8 * alike.std()


def test_habits_lean_towards_the_clones_by_their_amount():
    rocky = playalike.play("rps", ["random"] * 2, episodes=2).table.select(
        "episode", "step", "seat", "player"
    )
    moves = np.random.default_rng(0).choice(["rock", "paper", "scissors"], len(rocky), p=[0.8, 0.1, 0.1])
    clones = playalike.clone(
        playalike.read(rocky.with_columns(pl.Series("act.move", moves))), method="graph", holdout=0
    )
    rocks = [
        (
            playalike.play("rps", [f"prev_move_positive+habits={amount}"] * 2, clones=clones).table[
                "act.move"
            ]
            == "rock"
        ).mean()
        for amount in (0, 0.05, 1)
    ]
    assert rocks[0] == pytest.approx(1 / 3, abs=0.03)
    assert rocks[0] + 0.05 < rocks[1] < rocks[2] - 0.05
    assert rocks[2] == pytest.approx(0.8, abs=0.06)


def test_the_order_of_limits_does_not_matter_and_the_last_amount_stands():
    agents = ("simulated:3+idle+slips=0.2", "simulated:3+slips=0.9+idle+slips=0.2")
    first, second = (played("boxing", agent, "random", steps=200).drop("player") for agent in agents)
    assert first.equals(second)


@pytest.mark.parametrize("name", names("game"))
def test_every_limit_that_fits_a_game_plays_it_legally(name):
    game = find_game(name)
    fitting = [limit for limit in LIMITS if not LIMITS[limit].lacking(Body(game)) and limit != HABITS]
    bot = "utility" if "utility" in game.bots() else next(iter(game.bots()))
    plays = playalike.play(game, ["+".join([bot, *fitting])] * len(game.spec.seats), episodes=3, steps=300)
    pressed, masks = Body(game).pressed(plays.array("act")), plays.masks(game.spec)
    assert pressed.sum(axis=1).mean() > 0.95 * len(game.spec.mask_slices)
    assert masks is None or not (pressed & ~masks).any()


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("cook+hearing", '"\\+hearing" needs sounds, which kitchen lacks'),
        ("cook+habits", "--clones"),
        ("cook+view=400", "an angle in degrees, from 0 to 360"),
        ("cook+fitted=nowhere", "playalike limits --fit"),
    ],
)
def test_a_limit_says_what_it_lacks(agent, words):
    with pytest.raises(InputError, match=words):
        playalike.play("kitchen", [agent, "cook"])


def test_no_agent_in_tactics_is_told_the_other_seats_orders(tmp_path):
    playalike.write(playalike.play("tactics", ["random"] * 2, episodes=1, steps=20), tmp_path / "log.parquet")
    assert playalike.read(tmp_path / "log.parquet").spec.other_seats == 0


def test_a_search_takes_a_prior_by_name():
    game = find_game("tactics")
    (leaning,) = next(Seating(game, ["search+prior=simulated:1"], None).lineups(0))
    assert (leaning.name, leaning.policy.prior.name) == ("search+prior=simulated:1", "simulated:1")
    with pytest.raises(InputError, match="straight after a bot that searches"):
        Seating(game, ["random+prior=simulated:1"], None)
