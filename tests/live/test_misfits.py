"""What one client sends cannot spoil a game for the others, nor for good."""

import json
import random
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import PureWindowsPath
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from list_logs import ARENA, arena_rows
from serving import managing, opening, tick

import playalike
from playalike._util.database import uri_of
from playalike.core.spec import Number
from playalike.live.manager import MatchManager
from playalike.live.takeover import learning, model_files
from playalike.live.takeover.consensus import settle_fields, share_fairly


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    with managing(tmp_path_factory.mktemp("store")) as opened:
        yield opened


def ask(manager, message):
    return manager.handle(json.dumps(message), manager)


def sound(dice):
    x = dice.uniform(-1, 1)
    return {"observation": {"x": x}, "action": {"move": "left" if x < 0 else "right"}}


def play(manager, game, name, seats, closes=True):
    ask(manager, opening(name, [name], game))
    replies = [ask(manager, tick(step, [seat], name)) for step, seat in enumerate(seats)]
    if closes:
        ask(manager, {"type": "close", "match": name})
    return replies


def settle(manager):
    assert manager.trainer.wait(600)
    assert not manager.trainer.failures


def stand_in(manager, game, name, change=dict):
    """Who stands in, the controls that it plays, and how often it does as a sound player would."""
    dice = random.Random(name)
    seats = [sound(dice) for _ in range(100)]
    replies = play(manager, game, name, [{"observation": change(seat["observation"])} for seat in seats])
    decided = [reply["seats"][0] for reply in replies]
    right = [one["action"] == seat["action"] for one, seat in zip(decided, seats, strict=True)]
    return {one["by"] for one in decided}, {json.dumps(one["action"]) for one in decided}, np.mean(right)


ODDITIES = [
    lambda seat: seat["observation"].update(x="unknown"),
    lambda seat: seat["observation"].update(x=True),
    lambda seat: seat["observation"].update(x=1e25),
    lambda seat: seat["observation"].update(x={"value": 1}),
    lambda seat: seat["observation"].update(debug=[1, 2]),
    lambda seat: seat.update(observation={"X": seat["observation"].get("x")}),
    lambda seat: seat["action"].update(cheat=True),
    lambda seat: seat["action"].update(move="teleport"),
    lambda seat: seat["action"].update(move=3.5),
    lambda seat: seat.update(action={"other": 1}),
]
SOUND = {'{"move": "left"}', '{"move": "right"}'}


def test_good_players_stand_ins_play_as_they_do_without_the_odd_clients(manager):
    dice = random.Random(0)
    with manager.trainer.quick.paused():
        for number in range(6):
            play(manager, "mixed", f"good{number}", [sound(dice) for _ in range(200)])
        # One is odd in every way now and then, and the other floods the game with a single oddity.
        for name, count, kinds, chance in (
            ("odd", 300, ODDITIES, 0.3),
            ("flood", 3000, [dice.choice(ODDITIES)], 1),
        ):
            seats = [sound(dice) for _ in range(count)]
            for seat in seats:
                if dice.random() < chance:
                    dice.choice(kinds)(seat)
            play(manager, "mixed", name, seats)
        assert stand_in(manager, "mixed", "early")[:2] == ({"draws"}, SOUND)
    settle(manager)
    for name, by in (("good0", "clone"), ("new", "population")):
        assert stand_in(manager, "mixed", name) == ({by}, SOUND, pytest.approx(1, abs=0.12))
    assert stand_in(manager, "mixed", "good1", lambda seen: {"X": seen["x"]})[2] > 0.88
    settle(manager)
    assert {row[0] for row in manager.store.rows("SELECT state FROM matches WHERE game = 'mixed'")} == {
        "filed"
    }


def test_one_odd_tick_is_named_and_counted_and_costs_its_player_nothing(manager):
    dice, before = random.Random(1), manager.host.counts.misfits
    seats = [sound(dice) for _ in range(150)]
    seats[50]["observation"]["x"], seats[-1]["action"]["cheat"] = "unknown", True
    warnings = {
        step: one["warning"]
        for step, one in enumerate(play(manager, "once", "ana", seats))
        if "warning" in one
    }
    assert ("obs.x is a number" in warnings[50], "cheat" in warnings[149], len(warnings)) == (True, True, 2)
    assert manager.host.counts.misfits - before == 2
    settle(manager)
    assert stand_in(manager, "once", "ana") == ({"clone"}, SOUND, pytest.approx(1, abs=0.15))


def test_a_word_before_any_number_does_not_lose_the_match(manager):
    dice = random.Random(2)
    play(
        manager,
        "loading",
        "ana",
        [sound(dice) | {"observation": {"x": "loading"}}, *(sound(dice) for _ in range(150))],
    )
    settle(manager)
    assert stand_in(manager, "loading", "ana") == ({"clone"}, SOUND, pytest.approx(1, abs=0.15))


def test_players_keep_their_clones_in_a_new_build(manager):
    dice = random.Random(3)
    play(manager, "builds", "ana", [sound(dice) for _ in range(200)])
    settle(manager)
    seats = [sound(dice) for _ in range(60)]
    newer = [
        {"observation": one["observation"] | {"y": 1}, "action": one["action"] | {"jump": True}}
        for one in seats
    ]
    absent = [{"observation": one["observation"]} for one in newer[12:]]
    decided = [reply["seats"][0] for reply in play(manager, "builds", "ana", newer[:12] + absent)[12:]]
    assert {one["by"] for one in decided} == {"clone"}
    assert (
        np.mean([one["action"] == seat["action"] for one, seat in zip(decided, newer[12:], strict=True)])
        > 0.85
    )


def test_a_vector_as_text_is_numbers_and_comes_back_as_text(manager):
    dice = random.Random(4)
    places = [dice.uniform(-1, 1) for _ in range(200)]
    seats = [
        {"observation": {"at": f"({x}, 2)"}, "action": {"go": f"({int(np.sign(x))}, 0)"}} for x in places
    ]
    play(manager, "godot", "ana", seats)
    settle(manager)
    replies = play(manager, "godot", "ana", [{"observation": seat["observation"]} for seat in seats[:50]])
    ways = [float(reply["seats"][0]["action"]["go"][1:].partition(",")[0]) for reply in replies]
    assert np.mean(np.sign(places[:50]) == ways) > 0.85


def replies_of(manager, game, seats):
    return [reply["seats"][0] for reply in play(manager, game, "ana", seats)]


def test_a_move_may_be_a_number_or_a_word_and_a_card_a_digit(manager):
    dice, cards = random.Random(6), [*"235K"]
    seats = [
        {
            "observation": {"card": card},
            "action": {"move": "pass" if card == "K" else float(card)},
        }
        for card in dice.choices(cards, k=300)
    ]
    assert not any("warning" in reply for reply in play(manager, "cards", "ana", seats))
    settle(manager)
    decided = replies_of(manager, "cards", [{"observation": {"card": card}} for card in "K5" * 30])
    moves = [one["action"]["move"] for one in decided]
    assert ({one["by"] for one in decided}, set(moves) <= {"pass", 2, 3, 5}) == ({"clone"}, True)
    assert moves[::2].count("pass") > 20 > 10 > moves[1::2].count("pass")


def test_a_button_that_is_sent_only_when_pressed_is_learnt(manager):
    dice = random.Random(7)
    seats = [sound(dice) for _ in range(400)]
    for seat in seats:
        seat["action"] |= {"fire": True} if seat["observation"]["x"] > 0.4 else {}
    play(manager, "sparse", "ana", seats)
    settle(manager)
    decided = replies_of(manager, "sparse", [{"observation": {"x": x}} for x in (0.9, -0.9) * 30])
    fired = [bool(one["action"].get("fire")) for one in decided]
    assert sum(fired[::2]) > 20 > 10 > sum(fired[1::2])


def test_a_target_that_is_seldom_picked_is_kept():
    plays = playalike.read(list(arena_rows()), **ARENA)
    (target,) = plays.spec.targets.values()
    seldom = replace(
        plays, table=plays.table.with_columns(pl.when(pl.col("step") == 5).then(f"act.{target.name}"))
    )
    assert settle_fields(seldom, np.ones(len(plays), bool)).spec.targets == plays.spec.targets


def test_each_seat_keeps_its_own_controls(manager):
    ask(manager, opening("roles", ["a", "b", "c"], "roles"))
    movers = [{"action": {"move": "left"}}] * 2
    for step in range(30):
        third = {"action": {"shoot": "up"}} if step < 15 else {"observation": {}}
        reply = ask(manager, tick(step, [*movers, third], "roles"))
    assert (reply["seats"][2]["action"], reply.get("warning")) == ({"shoot": "up"}, None)


def test_a_recording_that_was_spoilt_earlier_is_learnt_from_as_numbers(tmp_path):
    dice, paths = random.Random(5), []
    for name in ("spoilt", "sound"):
        seats = [sound(dice) for _ in range(150)]
        xs = [seat["observation"]["x"] for seat in seats]
        columns = {"episode": name, "player": "ana", "act.move": [seat["action"]["move"] for seat in seats]}
        columns["obs.x"] = ["unknown", *map(str, xs[1:])] if name == "spoilt" else xs
        plays = playalike.read(pl.DataFrame(columns), choice="x" if name == "spoilt" else ())
        paths.append(str(playalike.write(plays, tmp_path / f"{name}.parquet")))
    learning.refresh(paths, {"ana": str(tmp_path / "ana")}, None, "personal")
    assert isinstance(model_files.load(tmp_path / "ana").spec.observations[0], Number)


@pytest.mark.parametrize("oddity", [5, 7])
def test_a_flood_of_one_oddity_decides_no_field_of_a_shared_model(tmp_path, monkeypatch, oddity):
    dice, paths, learnt = random.Random(8), [], []
    for number, share in enumerate([0] * 6 + [0.05, 1]):
        seats = [sound(dice) for _ in range(100)]
        for seat in seats[: int(100 * share)]:
            ODDITIES[oddity](seat)
        rows = [
            {"episode": number, "player": number, "obs": one["observation"], "act": one["action"]}
            for one in seats
        ]
        paths.append(str(playalike.write(playalike.read(rows), tmp_path / f"{number}.parquet")))
    monkeypatch.setattr(learning.StyleModel, "fit", lambda dataset, _: learnt.append(dataset.plays.spec))
    monkeypatch.setattr(learning, "_save_shared", Mock())
    learning.share(paths[::-1], str(tmp_path / "shared"))
    assert (learnt[0].names("obs"), learnt[0].controls[0].values) == (["x"], ("left", "right"))


def test_no_player_has_over_a_quarter_of_a_shared_model():
    players = np.repeat(list("abcdefghi"), [5000] + [300] * 8)
    plays = playalike.read(pl.DataFrame({"episode": players, "player": players, "act.go": 1}))
    kept = share_fairly(plays, np.ones(len(plays), bool))
    assert np.bincount(plays.player_index[kept]).tolist() == [800] + [300] * 8
    assert kept[4200:].all()
    assert share_fairly(plays, np.arange(len(plays)) < 5010).sum() == 5010


def test_a_late_reply_is_recorded_as_the_repeat_that_was_played(manager):
    ask(manager, opening("late", ["ana"], "late"))
    for step in range(20):
        ask(manager, tick(step, [{"action": {"key": step}}], "late"))
    played = [
        ask(manager, tick(step, [{"observation": {}}], "late", late=21 if step > 21 else None))
        for step in (20, 21, 22)
    ]
    ask(manager, {"type": "close", "match": "late", "late": 21})
    settle(manager)
    key = played[0]["seats"][0]["action"]["key"]
    table = playalike.read(manager.store.recording("late", 0).parent).table
    assert table.select("act.key", "by").tail(3).rows() == [(key, "draws"), (key, "repeat"), (key, "repeat")]


def test_a_match_that_was_cut_off_still_counts_in_its_players_records(tmp_path):
    with managing(tmp_path) as first:
        play(
            first,
            "cut",
            "ana",
            [{"action": {"key": 1}}] * 5 + [{"observation": {}, "reward": 2}] * 7,
            closes=False,
        )
        first.host.save("ana", True)
        first.hosts.placements.clear()
    with closing(MatchManager(tmp_path)) as second:
        settle(second)
        record = second.store.player("cut", "ana")[2]
    assert record == {
        "decisions": 5,
        "reward": 2,
        "squares": 4,
        "stand_in_decisions": 7,
        "stand_in_reward": 12,
        "payouts": 7,
        "payout_sizes": 14,
    }


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="a pure path has no URI from then on")
def test_a_network_path_has_no_host_for_sqlite():
    assert uri_of(PureWindowsPath(r"\\server\share\store.sqlite")) == "file:////server/share/store.sqlite"
    assert uri_of(PureWindowsPath(r"C:\my store\store.sqlite")) == "file:///C:/my%20store/store.sqlite"


def test_a_client_is_told_of_a_name_that_goes_missing_while_a_clone_plays(manager):
    dice = random.Random(0)
    seats = [sound(dice) for _ in range(100)]
    for seat in seats:
        seat["observation"]["y"] = dice.random()
    play(manager, "vanishing", "ana", seats)
    settle(manager)
    absent = [{"observation": seen} for seen in ({"x": 0.5, "y": 0.5}, {"y": 0.5}, {"x": 0.5, "y": 0.5})]
    warnings = [reply.get("warning") for reply in play(manager, "vanishing", "ana", absent)]
    assert warnings == [None, "Stand-ins play less well: the observation lacks x.", None]


def test_a_client_is_told_of_a_control_that_is_not_a_number(manager):
    seats = [{"observation": {"x": 0.5}, "action": {"aim": aim}} for aim in (float("nan"), 0.5)]
    first, second = play(manager, "aimless", "ana", seats)
    assert ("act.aim is nan" in first["warning"], "warning" in second) == (True, False)
