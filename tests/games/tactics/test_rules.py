import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skirmish import GAME, LANE, Skirmish

import playalike
from playalike.games.tactics import arms, geometry, maps, routes, rules, state


def test_it_conforms():
    assert playalike.check_game("tactics", matches=4, steps=200) is None


def test_a_walk_costs_a_point_for_each_half_metre_begun_and_ends_with_the_points():
    match = Skirmish(u0=LANE).do("move", 1.7 + LANE)
    assert (match.seen()["own_x"], match.seen()["own_points"]) == (pytest.approx(1.7), 8)
    match.do("move", -9 + LANE)
    assert (match.units[0]["place"], match.units[0]["points"]) == (pytest.approx(-2.3 + LANE), 0)


@pytest.mark.parametrize(
    ("start", "end", "stop"),
    [
        (-3, 3, -1.76),
        (-7, -3, -5.66),
        (-2.9 + 1j, -2.9 + 5j, -2.9 + 2.09j),
        (-10 + 8j, -10 + 9j, -10 + 8.54j),
    ],
    ids=["building", "wall", "barrel", "edge"],
)
def test_a_walk_stops_at_what_is_in_the_way(start, end, stop):
    assert Skirmish(u0=start).do("move", end).units[0]["place"] == pytest.approx(stop)


def test_units_pass_each_other_but_do_not_share_a_place():
    assert Skirmish(u0=LANE, u1=2 + LANE).do("move", 4 + LANE).seen()["own_x"] == 4
    assert Skirmish(u0=LANE, u1=2 + LANE).do("move", 2.2 + LANE).seen()["own_x"] == pytest.approx(1.09)


def test_actions_come_in_any_order_and_units_in_any_turn():
    match = Skirmish(u0=LANE, u4=3 + LANE).do("shoot", 3 + LANE).do("select", -10.8 - 3j).do("swap")
    match.do("next").do("move", -1 + LANE).do("shoot", 3 + LANE)
    assert match.kinds == ["shot", "hit", "swap", "move", "shot", "hit"]
    assert match.units["points"][:4].tolist() == [2, 12, 12, 11]


def test_a_spent_unit_hands_over_and_the_last_ends_the_turn():
    match = Skirmish().do("overwatch")
    assert match.seen()["selected"] == 1
    assert "next" not in match.do("overwatch").do("overwatch").legal
    assert GAME.to_move(match.do("overwatch").state).tolist() == [[False, True]]


def test_a_ladder_leads_to_a_roof_that_cannot_be_walked_off():
    match = Skirmish(u0=-8.8 + 4.5j).do("use")
    assert (match.kinds, match.seen()["own_on_roof"], match.seen()["own_points"]) == (["climb"], True, 9)
    assert match.do("move", 4.5j).seen()["own_x"] == pytest.approx(-4.96)
    assert "use" not in match.legal


def test_a_teleporter_leads_to_its_pair_and_sends_back_whoever_is_there():
    match = Skirmish(u0=-10.4 + 7.4j, u4=-1.8 - 7.6j).do("use")
    assert match.units["place"][[0, 4]].tolist() == [-1.8 - 7.6j, -10.4 + 7.4j]
    assert match.do("use").kinds == ["teleport"] * 2


def test_a_shot_goes_the_way_faced_and_uses_a_round():
    match = Skirmish(u0=LANE, u4=3 + LANE).do("shoot", -3 + LANE)
    assert (match.kinds, match.seen()["own_facing"], match.seen()["own_ammo"]) == (["shot", "miss"], 180, 5)
    assert match.do("shoot", 1 + LANE).health[4] == 84


@pytest.mark.parametrize("name", arms.WEAPON_NAMES)
def test_each_weapon_is_carried_and_has_its_cost_damage_and_range(name):
    weapon = arms.WEAPONS[arms.WEAPON_NAMES.index(name)]
    assert any(name in arms.KITS[kit].weapons for plan in maps.PLANS.values() for kit in plan.squad)
    near = Skirmish(u0=-9 + LANE, u4=-6.2 + LANE).arm(name).do("shoot", -6.2 + LANE)
    assert near.units[0]["points"] == 12 - weapon["cost"]
    assert (0.8 if weapon["blast"] else 1) <= (100 - near.health[4]) / weapon["damage"] <= 1
    beyond = -8.5 + weapon["range"] + weapon["blast"] + LANE
    assert Skirmish(u0=-9 + LANE, u4=beyond).arm(name).do("shoot", beyond).health[4] == 100


def test_shots_hit_as_often_as_the_observations_say():
    matches = [Skirmish(seed=seed, u0=-5 + LANE, u4=4.5 + LANE) for seed in range(400)]
    chance = matches[0].seen()["target_chance"]
    assert chance == pytest.approx(0.776, abs=0.001)
    hits = [match.do("shoot", 4.5 + LANE).health[4] < 100 for match in matches]
    assert np.mean(hits) == pytest.approx(chance, abs=0.06)


def test_a_burst_fires_several_rounds_for_the_cost_of_two():
    match = Skirmish(u0=LANE, u4=2 + LANE).do("burst", 2 + LANE)
    assert (match.kinds, match.health[4]) == (["shot", "hit", "hit", "hit"], 52)
    assert (match.seen()["own_ammo"], match.seen()["own_points"]) == (3, 4)


def test_each_weapon_has_its_own_magazine_to_reload():
    match = Skirmish().arm("crossbow")
    assert not {"reload", "burst"} & match.legal
    assert not {"shoot", "overwatch"} & match.do("shoot").legal
    assert (match.do("swap").seen()["own_weapon"], match.seen()["own_ammo"]) == ("pistol", 6)
    assert match.do("swap").do("reload").seen()["own_ammo"] == 1


@pytest.mark.parametrize(
    ("shooter", "target", "health"),
    [(-2, 2, 100), (-2.5, -6, 84 + 8), (-6, -2.5, 84), (-0.8, -5.8, 84)],
    ids=["a building stops it", "a wall halves it", "unless leant over", "or looked down on"],
)
def test_cover(shooter, target, health):
    assert Skirmish(u0=shooter, u4=target).do("shoot", target).health[4] == health


def test_a_friend_in_the_way_takes_the_shot():
    match = Skirmish(u0=LANE, u1=2 + LANE, u4=4 + LANE)
    assert match.seen()["target_behind_friend"]
    assert (match.do("shoot", 4 + LANE).kinds, match.health[1], match.health[4]) == (
        ["shot", "friendly_hit"],
        84,
        100,
    )


def test_barrels_go_off_in_a_chain_that_can_win_the_match():
    match = Skirmish(u0=-2.6 - 1j, u4=0.8 - 4j)
    match.units["health"][4:] = 10, 0, 0, 0
    match.do("shoot", -2.6 - 3.7j)
    assert match.story("win") == [
        "shot",
        "damage",
        "explosion",
        "damage",
        "explosion",
        "hit",
        "knockout",
        "win",
    ]
    assert (match.winner, match.state["log"]["scores"].tolist()) == (0, [[6, -6]])


def test_a_blast_weakens_with_distance_spares_no_friend_and_is_stopped_by_a_building():
    match = Skirmish(u0=-1.9, u4=-1.9 + 1j, u5=-3.9, u6=-1.9 - 2.6j).do("grenade", -1.9)
    assert [match.health[unit] for unit in (0, 4, 5, 6)] == [58, 68, 78, 100]
    assert Skirmish(u0=-1.8 + 0.5j, u4=-0.4 + 2.1j).do("grenade", -1.8 + 0.5j).health[4] == 100


@pytest.mark.parametrize(
    ("gadget", "wanted", "flight"), [("grenade", 4, 4), ("grenade", 11, 7), ("mine", 9, 4)]
)
def test_a_throw_has_the_force_chosen_up_to_a_limit(gadget, wanted, flight):
    match = Skirmish(u3=LANE).do(gadget, wanted + LANE, by=3)
    landing = (
        match.objects[maps.PROPS]["place"] if gadget == "mine" else match.state[0]["log"]["traces"][0]["end"]
    )
    assert 0 < abs(landing - flight - LANE) <= arms.SCATTER * flight
    assert gadget not in match.legal


def test_a_mine_stops_and_hurts_an_enemy_and_lets_a_friend_by():
    match = (
        Skirmish(u3=LANE, u4=7 + LANE).do("mine", 2 + LANE, by=3).do("move", 3 + LANE).do("move", 1.5 + LANE)
    )
    assert "explosion" not in match.kinds
    match.units["place"][3] = -5 + LANE
    match.do("end").do("move", -1 - LANE)
    assert match.story("hit") == ["mine", "explosion", "hit"]
    assert 2 < match.units[4]["place"].real < 3.5
    assert match.seen()["mine0_x"] is None


def test_a_cloak_hides_from_afar_until_it_runs_out_or_its_wearer_fires():
    def cloaked(apart):
        return Skirmish(u2=LANE, u4=apart + LANE).do("cloak", by=2)

    assert (cloaked(5).seen(1)["foe2_x"], cloaked(1.5).seen(1)["foe2_x"]) == (None, 0)
    assert cloaked(5).do("shoot").seen(1)["foe2_x"] == 0
    match = cloaked(5)
    assert [match.do("end").seen(1)["foe2_x"] for _ in range(4)] == [None, None, None, 0]


def test_a_shield_takes_damage_for_a_turn_and_armour_lessens_it_for_good():
    match = Skirmish(seat=1, u0=LANE, u4=2 + LANE).do("shield").do("end").do("burst", 2 + LANE)
    assert match.health[4] == 100 - (48 - 35)
    assert Skirmish().do("shield").do("end").do("end").seen()["own_shield"] == 0
    match = Skirmish(seat=1, u0=LANE, u5=2 + LANE).do("armour", by=5).do("end").do("end").do("end")
    assert match.do("shoot", 2 + LANE).health[5] == 88


def test_overwatch_fires_once_at_the_first_enemy_to_move_in_its_arc():
    def watched(facing):
        return Skirmish(u0=LANE, u4=4 + LANE).do("overwatch", facing + LANE).do("end").do("move", -1 - LANE)

    match = watched(1)
    assert match.story("hit") == ["overwatch", "overwatch_shot", "hit"]
    assert (match.units[4]["place"], match.units[4]["points"]) == (3.5 + LANE, 11)
    assert match.do("move", -1 - LANE).kinds.count("overwatch_shot") == 1
    assert "overwatch_shot" not in watched(-1).kinds


def test_overwatch_waits_for_range_misses_a_cloak_and_lapses():
    match = (
        Skirmish(u0=LANE, u4=11 + LANE).arm("pistol").do("overwatch", 1 + LANE).do("end").do("move", -LANE)
    )
    assert match.units[4]["place"] == 8 + LANE
    match = Skirmish(u0=LANE, u6=6 + LANE).do("overwatch", 1 + LANE).do("end").do("cloak", by=6)
    assert "overwatch_shot" not in match.do("move", -3 - LANE).kinds
    assert not match.do("end").seen()["own_watching"]


def test_holding_two_points_through_the_enemys_turn_wins():
    match = Skirmish("square", u0=0, u1=6.6j).do("end")
    assert (match.winner, match.seen(1)["dominant"]) == (None, -1)
    assert (match.do("end").winner, match.story("win")) == (0, ["capture", "win"])


def test_a_point_is_not_held_if_contested_or_under_a_cloak_or_on_a_map_without_them():
    assert Skirmish("square", u0=0, u1=6.6j, u4=3).do("end").do("move", -1).do("end").winner is None
    assert Skirmish("square", u0=0, u1=6.6j).do("cloak", by=1).do("end").do("end").winner is None
    assert Skirmish(u0=0, u1=1).do("end").do("end").winner is None


def test_destroying_all_the_enemys_generators_wins():
    match = Skirmish("depot", u0=9.6 - 3.4j, u1=9.2 + 3.4j)
    match.objects["health"][[1, 3]] = 5
    assert match.do("shoot", 9.6 - 6.4j).winner is None
    assert match.do("shoot", 9.2 + 6.4j, by=1).winner == 0
    assert match.story("win") == ["shot", "damage", "explosion", "win"]


def test_a_blast_that_ends_both_squads_is_a_draw():
    match = Skirmish(u0=LANE, u4=1 + LANE)
    match.units["health"], match.units["points"][1:] = [5, 0, 0, 0] * 2, 0
    assert (match.do("grenade", LANE).winner, "win" in match.kinds) == (-1, False)


@pytest.mark.parametrize(("health", "winner"), [(99, 1), (100, -1)])
def test_at_the_turn_limit_more_health_wins(health, winner):
    match = Skirmish()
    match.units["health"][0] = health
    assert [match.do("end").winner for _ in range(22)] == [None] * 21 + [winner]


@pytest.mark.parametrize(("order", "steps"), [("wait", 32), ("reload", 32), ("use", 32), (None, 1)])
def test_nothing_stalls_a_turn(order, steps):
    match = Skirmish()
    before = match.units[["place", "health", "ammo"]].copy()
    assert [match.do(order).board["seat"] for _ in range(steps)] == [0] * (steps - 1) + [1]
    assert (match.units[["place", "health", "ammo"]] == before).all()


@pytest.mark.parametrize(
    "action", [(99, 0, 0), (-1, 0, 0), (4, np.nan, 1), (4, np.inf, -np.inf), (6, np.nan, np.nan)]
)
def test_wild_numbers_break_nothing(action):
    match = Skirmish()
    GAME.step(match.state, np.array([[action] * 2], np.float32))
    assert (np.abs(match.units["place"]) < 15).all()
    assert np.abs(match.units["facing"]) == pytest.approx(1)


def test_a_toss_gives_the_first_turn_with_fewer_points():
    boards = GAME.start([{"map": "outpost"}] * 400, np.arange(400))["board"]
    assert boards["seat"].mean() == pytest.approx(0.5, abs=0.08)
    assert sorted(boards["units"]["points"][0]) == [0] * 5 + [rules.OPENING_POINTS] * 3


@settings(max_examples=20)
@given(st.sampled_from(maps.MAPS), st.integers(0, 2**32))
def test_any_orders_favour_no_end_and_enter_no_block(area, seed):
    random, match, swapped = np.random.default_rng(seed), Skirmish(area, 0, seed), Skirmish(area, 1, seed)
    blocks = maps.BLOCKS[maps.MAPS.index(area), : maps.BLOCK_COUNTS[maps.MAPS.index(area)]]
    for _ in range(150):
        order = random.choice([*sorted(match.legal), *["move"] * 8])
        at = complex(random.uniform(-6, 12), random.uniform(-9, 9))
        seen, mirrored = (GAME.observe(each.do(order, at).state)[0] for each in (match, swapped))
        np.testing.assert_array_equal(seen, mirrored[::-1])
        for place in match.units["place"][match.units["health"] > 0]:
            across = np.maximum(blocks["left"] - place.real, place.real - blocks["right"])
            gaps = np.maximum(across, np.maximum(blocks["bottom"] - place.imag, place.imag - blocks["top"]))
            assert np.abs(gaps).min() > geometry.RADIUS - 1e-6


@pytest.mark.parametrize("area", maps.MAPS)
def test_every_roof_teleporter_and_point_can_be_reached(area):
    index = maps.MAPS.index(area)
    goals = [
        *maps.LINKS[index, : maps.LINK_COUNTS[index]]["end"],
        *maps.POINT_PLACES[index][: 3 * maps.HAS_POINTS[index]],
    ]
    for goal in goals:
        match = Skirmish(area)
        for _ in range(12):
            match.units["points"][0] = state.ACTION_POINTS + 1
            stop, takes_link = routes.next_leg(
                match.board, routes.all_routes(by_links=True)[index], match.units[0]["place"], goal
            )
            match.do("use" if takes_link else "move", stop, by=0)
        assert match.units[0]["place"] == pytest.approx(goal, abs=0.01)
