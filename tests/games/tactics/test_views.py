"""What a side is told and shown, and what the detector reads."""

import numpy as np
import pytest
from skirmish import GAME, LANE, Skirmish

from playalike.games.tactics import knowledge, maps, observations, state
from playalike.shapes import Name


@pytest.mark.parametrize(
    ("own", "foe", "is_seen"),
    [
        (LANE, 9.9 + LANE, True),
        (LANE, 10.1 + LANE, False),
        (-3, 3, False),
        (-7, -3, True),
        (-5 + 5.8j, 9 + 8j, True),
        (-3, 0.5, True),
        (-5 + 3.5j, 5 - 3.5j, True),
        (-5 + 3.5j, 2.5 - 1.5j, False),
    ],
    ids=[
        "near",
        "far",
        "building",
        "wall",
        "from a roof",
        "on a roof",
        "roof to roof",
        "roof to behind another",
    ],
)
def test_sight(own, foe, is_seen):
    match = Skirmish(u0=own, u4=foe)
    match.units["health"][1:4] = 0
    assert (match.seen()["foe0_x"] is not None) == is_seen


def test_what_one_unit_sees_the_side_knows():
    seen = Skirmish(u3=LANE, u4=5 + LANE).seen()
    assert (seen["foe0_x"], seen["foe0_weapon"], seen["foes_seen"], seen["target_chance"]) == (
        5,
        "rifle",
        1,
        0,
    )
    assert (seen["foe1_standing"], seen["foe1_health"]) == (True, None)


def hide_a_mine(match):
    match.objects[["place", "health"]][maps.PROPS + state.MINES] = 1 + LANE, 1


def meddle_out_of_sight(match):
    changes = {"place": 9 - 8j, "facing": 1j, "health": 3, "weapon": 0, "watching": True, "shield": 9}
    for name, value in changes.items():
        match.units[name][5] = value


def sneak_up(match):
    match.units["place"][6], match.units["cloak"][6] = 3 + LANE, 1


def empty_pockets(match):
    for name in ("ammo", "spare", "spare_ammo", "gadgets", "points"):
        match.units[name][4] = 1
    match.board["dice"]["state"], match.board["selected"][1] = 99, 7


@pytest.mark.parametrize("mover", [0, 1])
@pytest.mark.parametrize("change", [hide_a_mine, meddle_out_of_sight, sneak_up, empty_pockets])
def test_what_is_hidden_changes_no_observation_mask_or_picture(change, mover):
    def known(match, seat):
        shown = GAME.picture_for(match.state[0], seat)
        return match.seen(seat), GAME.legal(match.state)[0, seat].tolist(), shown

    before, after = (Skirmish(seat=mover, u0=LANE, u4=5 + LANE) for _ in range(2))
    change(after)
    assert known(after, 0) == known(before, 0)
    assert known(after, 1) != known(before, 1)
    assert GAME.picture(after.state[0]) != GAME.picture(before.state[0])


def test_a_hidden_enemys_walk_and_teleport_are_not_shown():
    match = Skirmish(seat=1, u4=10.4 - 7.4j)
    shown = GAME.picture_for(match.state[0], 0)
    assert GAME.picture_for(match.do("use").state[0], 0) == shown
    assert GAME.picture_for(match.do("move", -4 - LANE).state[0], 0) == shown
    assert match.kinds == ["teleport", "move"]


def test_an_enemys_shot_is_heard_where_it_was_fired():
    match = Skirmish(seat=1).do("shoot").do("end")
    assert [match.seen()[f"sound_{part}"] for part in ("x", "y", "age")] == [10.8, -3, 1]
    assert (match.seen()["foes_seen"], match.seen(1)["sound_x"]) == (0, None)


def test_a_board_can_be_rebuilt_from_the_observations():
    match = Skirmish(seat=1, u0=LANE, u5=5 + LANE).do("armour", by=5).do("shoot", -LANE)
    board = state.openings()["board"].copy()[0]
    knowledge.picture_board(board, observations.as_seen(GAME.observe(match.state))[0, 1])
    for name in ("health", "points", "weapon", "ammo", "spare", "spare_ammo", "gadgets", "armoured"):
        assert (board["units"][name][:4] == match.units[name][4:]).all()
    assert board["units"]["place"][:5] == pytest.approx(-match.units["place"][[4, 5, 6, 7, 0]])
    assert board["units"]["health"][4:].tolist() == [match.health[0], 0, 0, 0]


def test_the_senses_name_only_what_the_spec_has():
    senses, names = GAME.spec.senses, set(GAME.spec.names("obs"))
    assert {*senses.place, senses.facing, senses.health, *senses.sounds} <= names
    assert all({*thing.observations} <= names for thing in senses.things)
    orders = [inputs["order"] for inputs in (senses.moves, senses.attacks, senses.frolics, senses.passes)]
    assert {order for some in orders for order in some} <= set(state.ORDERS)


def test_the_picture_names_both_players():
    assert [shape.seat for shape in GAME.picture(Skirmish().state[0]).flat() if isinstance(shape, Name)] == [
        0,
        1,
    ]


def test_layers_show_the_map_and_shade_units_by_health_from_each_end():
    match = Skirmish("square", u0=-5 + 8j)
    match.units["health"][0] = 40
    own, other = (dict(zip(GAME.layer_names, seat, strict=True)) for seat in GAME.layers(match.state)[0])
    assert (own["own units"][0, 4], other["enemy units"][11, 11]) == (pytest.approx(0.4),) * 2
    assert (own["own units"].sum(), own["enemy units"].sum()) == pytest.approx((3.4, 4))
    assert own["rooftops"].sum() * 1.5**2 == pytest.approx(2 * (3 * 3.4 + 2.6 * 2.4 + 3 * 2.6), rel=0.06)
    for name in GAME.layer_names[:4]:
        assert 0 < own[name].max() <= 1
        assert own[name] == pytest.approx(other[name])
    assert not GAME.layers(Skirmish().state)[0, 0, 3].any()


def test_totals_add_up_what_each_side_did():
    match = (
        Skirmish(u0=LANE, u4=2 + LANE)
        .do("shoot", 2 + LANE)
        .do("shield")
        .do("grenade", LANE)
        .do("move", -1 + LANE)
    )
    own, other = (dict(zip(GAME.total_names, seat, strict=True)) for seat in GAME.totals(match.state)[0])
    assert list(own.values()) == pytest.approx([2, 16 + 22, 7, 7, 7 / 45, 1, 29 / 45, 2, 1, 0.5])
    assert (other["damage taken"], np.count_nonzero(list(other.values()))) == (38, 2)
