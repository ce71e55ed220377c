import json

import numpy as np
import polars as pl
import pytest
from list_logs import ARENA, arena_rows
from msgspec import Raw
from serving import habit, managing, opening, played, seen, tick

import playalike
from playalike.clones.cloning import make_dataset
from playalike.clones.frames import Framing
from playalike.clones.personal import PersonalModel
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.errors import InputError
from playalike.live.takeover.fairness import RewardHistory
from playalike.live.takeover.presence import Seats
from playalike.live.takeover.reader import FieldEncoder
from playalike.live.takeover.recorder import REMEMBERED, JournalRow, MatchRecorder, encode
from playalike.live.takeover.stand_in import SharedBuffers, StandIn


class Caller:
    def __init__(self, manager):
        self.manager = manager

    def __call__(self, message):
        return self.manager.handle(json.dumps(message), self)

    def play(self, steps, absent=(), **more):
        return [self(tick(step, played(step, absent), **more))["seats"] for step in steps]

    def settle(self):
        assert self.manager.trainer.wait(240)
        assert not self.manager.trainer.failures


@pytest.fixture(scope="module")
def shared_manager(tmp_path_factory):
    with managing(tmp_path_factory.mktemp("store")) as manager:
        yield manager


@pytest.fixture
def call(shared_manager):
    caller = Caller(shared_manager)
    yield caller
    for name, match in shared_manager.host.matches.items():
        shared_manager.finish(name, match.number)


@pytest.fixture
def closing_at_once(monkeypatch):
    monkeypatch.setattr("playalike.live.manager.FILING_SECONDS", 0)


def recorded(call, game):
    call.settle()
    return playalike.read(call.manager.store.recording(game, 0).parent)


def test_the_stand_in_rises_from_draws_to_the_player_s_clone_and_the_population_s(call):
    call(opening())
    call.play(range(20), round=1)
    assert {seats[1]["by"] for seats in call.play(range(20, 25), [1], round=1)} == {"draws"}
    call.play(range(25, 90), round=1)
    call.play([90], round=2)
    call.settle()
    replies = call.play(range(91, 151), [0, 1], round=2)
    assert {seat["by"] for seats in replies for seat in seats} == {"clone"}
    right = [seats[n]["action"] == habit(n, step) for step, seats in enumerate(replies, 91) for n in (0, 1)]
    assert np.mean(right) > 0.75
    call.play(range(151, 400), round=2)
    assert call({"type": "close", "match": "m"}) == {"type": "closed", "match": "m"}
    table = recorded(call, "lights").table
    assert table.filter(seat=1)["by"].rle().struct["value"].to_list() == [None, "draws", None, "clone", None]

    call(opening(players=["new", "bo"]))
    replies = call.play(range(60), [0, 1])
    assert {(seats[0]["by"], seats[1]["by"]) for seats in replies} == {("population", "clone")}
    assert (
        np.mean(
            [(s[0]["action"]["move"] == "wait") == (seen(n)["light"] == "red") for n, s in enumerate(replies)]
        )
        > 0.75
    )


def test_what_a_stand_in_did_is_never_learnt(call):
    call(opening(game="mixed"))
    for step in range(300):
        call(
            tick(
                step,
                [{"action": {"key": "a"}} if step < 60 else {"action": {"key": "b"}, "by": "repeat"}, None],
            )
        )
    call({"type": "close", "match": "m"})
    call.settle()
    call(opening(game="mixed"))
    replies = [call(tick(step, [{"observation": {}}, None]))["seats"][0] for step in range(40)]
    assert ({reply["by"] for reply in replies}, call.manager.store.player("mixed", "ana")[0]) == (
        {"clone"},
        60,
    )
    assert sum(reply["action"]["key"] == "a" for reply in replies) > 35


def test_our_own_game_has_its_bot_unless_the_name_is_only_borrowed(call):
    game = playalike.pettingzoo_env("boxing")._game
    observation = game.spec.decode("obs", game.observe(game.start([{}], np.zeros(1, int)))[0, 0])
    call(opening(game="boxing"))
    assert call(tick(0, [{"observation": observation}, None]))["seats"][0]["by"] == "bot"
    call(opening("other", game="boxing"))
    reply = call(tick(0, [{"action": {"punch": 3}}, {"observation": {"far": 1}}], "other"))
    assert reply["seats"] == [None, {"action": {"punch": 3}, "by": "draws"}]


def test_an_action_comes_back_in_its_own_shape_and_is_legal(call):
    call(opening(game="nested"))
    for step in range(120):
        call(
            tick(
                step,
                [
                    {
                        "action": {
                            "stick": [step % 3 / 2, -1],
                            "keys": {"fire": step % 2 == 0},
                            "card": step % 4,
                        }
                    },
                    None,
                ],
            )
        )
    call.settle()
    for step, cards, by in ((120, [2, 3], "clone"), (121, [9], "draws")):
        reply = call(tick(step, [{"observation": {}, "legal": {"card": cards}}, None]))["seats"][0]
        action = reply["action"]
        assert (reply["by"], action["card"] in cards, action["stick"][1], list(action["keys"])) == (
            by,
            True,
            -1,
            ["fire"],
        )


def arena_tick(step, row, is_present=True):
    return tick(step, [{"observation": row["state"], "action": row["input"] if is_present else None}, None])


def test_lists_and_held_keys_are_recorded_as_such(call):
    rows = list(arena_rows(episodes=3, steps=40))
    # The first match alone shows neither a list that changes nor keys that do.
    busy = next(row for row in rows if row["input"]["keys"] and row["state"]["foes"])
    matches = [busy] * 2, rows[:80], rows[80:]
    for name, match in zip("abc", matches, strict=True):
        call(opening(name, game="arena"))
        for step, row in enumerate(match):
            call(arena_tick(step, row) | {"match": name})
        call({"type": "close", "match": name})
    plays = recorded(call, "arena")
    assert (plays.spec.held, [target.of for target in plays.spec.targets.values()]) == (("keys",), ["foes"])
    assert (plays.own_decisions.all(), len(plays.spec.controls), len(plays.spec.observations)) == (True, 4, 3)
    sent = [plays.spec.encode("obs", row["state"]) for match in matches for row in match]
    np.testing.assert_array_equal(np.hstack([plays.array("obs"), plays.listed()]), sent)


def test_a_frame_has_the_observation_as_the_spec_encodes_it():
    rows = list(arena_rows(episodes=1))
    spec = playalike.read(rows, **ARENA).spec
    observed = FieldEncoder(spec, "obs")
    lines = np.array([observed(row["state"]) for row in rows], np.float32)
    np.testing.assert_array_equal(lines, [spec.encode("obs", row) for row in rows])


class Hunter(Policy, Agents):
    """Fires at the last legal thing in the list."""

    def __init__(self, spec):
        self.spec = spec

    def agents(self, seats, seed=0):
        return self

    def act(self, which, observations, masks=None):
        there = np.append(True, observations[0, len(self.spec.observations) :].reshape(16, -1)[:, 0] == 1)
        there &= True if masks is None else masks[0, self.spec.mask_slices["input.aim"]]
        return np.array([[np.flatnonzero(there)[-1], 0, 1, 0]], np.float32)


def test_a_given_policy_picks_among_however_many_things_there_are(call):
    rows = list(arena_rows())
    call(opening(game="hunt"))
    call.manager.host.matches["m"].game_state.bot = Player(
        "hunter", Hunter(playalike.read(rows, **ARENA).spec)
    )
    call(arena_tick(0, rows[0] | {"input": {"turn": "none", "keys": []}}))
    for step, count in enumerate([3, 1, 0, 300], 1):
        foes = [{"id": f"f{n}", "type": "imp", "at": [-n, 0], "hp": 5} for n in range(count)]
        message = arena_tick(step, {"state": {"pos": {"x": 0, "y": 0}, "foes": foes}}, False)
        aim = {0: None, 300: "f284"}.get(count, "f0")
        assert call(message)["seats"][0] == {
            "action": {"turn": "around", "aim": aim, "keys": ["fire"]},
            "by": "bot",
        }
    message["seats"][0]["legal"] = {"aim": ["f299", None]}
    assert call(message | {"step": 9})["seats"][0]["action"]["aim"] == "f299"


def test_a_drawn_action_names_a_thing_that_is_there(call):
    call(opening(game="moths"))
    for step in range(12):
        seen = {"moths": [{"id": 100 + step}, {"id": 7}]}
        call(tick(step, [{"observation": seen, "action": {"target": 100 + step, "gear": 5}}, None]))
    for step, ids in enumerate(([900], [901, 902], []), 12):
        reply = call(tick(step, [{"observation": {"moths": [{"id": id_} for id_ in ids]}}, None]))["seats"][0]
        assert (reply["action"]["target"] in (ids or [None]), reply["action"]["gear"]) == (True, 5)


def test_an_action_keeps_its_shape_once_a_player_is_forgotten(call):
    call(opening(players=["fay", "gil"], game="bids"))
    for step in range(40):
        call(tick(step, [{"action": {"bid": {"card": step % 2}}}] * 2))
    call({"type": "close", "match": "m"})
    call.settle()
    call.manager.forget("fay")
    assert call.manager.store.game("bids")[0] == [[{"bid.card": None}, {"bid": {"card": 0}}]]
    call(opening(players=["new", "gil"], game="bids"))
    for step, legal in enumerate(({"bid": {"card": [1]}}, {"card": [1]}, {"bid.card": [1]}, [1])):
        seats = call(tick(step, [{"observation": {}, "legal": legal}] * 2))["seats"]
        assert seats == [{"action": {"bid": {"card": 1}}, "by": by} for by in ("draws", "clone")]


def test_a_name_that_is_used_again_takes_its_new_opening(call):
    for kind, place in (("human", "old"), ("bot", "new")):
        call(opening(players=["ana"], game="again", kinds=[kind], setup={"map": place}, resume=True))
        call(tick(0, [{"action": {"go": 1}, "reward": float("nan"), "events": 5}]))
    call({"type": "close", "match": "m"})
    assert recorded(call, "again").table.select("kind", "setup.map").rows() == [
        ("human", "old"),
        ("bot", "new"),
    ]


def test_a_declared_spec_serves_before_anyone_has_played(call):
    call(
        opening(game="declared", spec={"act": {"move": ["up", "down"], "aim": {"x": {"low": 1, "high": 2}}}})
    )
    action = call(tick(0, [{"observation": {}}, None]))["seats"][0]["action"]
    assert (action["move"] in ("up", "down"), action["aim.x"]) == (True, 1)


def test_what_follows_a_decision_is_recorded_with_it(call):
    call(opening(game="turns", setup={"map": "=1+1"}, kinds=["simulated", "bot"]))
    call(tick(0, [{"action": {"go": 1}}, None], time=0.5, round=1))
    call(tick(1, [{"reward": 1, "after": {"hit": True}}, {"action": {"go": 2}}], time=1.5, round=1))
    call({"type": "close", "match": "m", "seats": [{"reward": 2}, {"reward": -3}]})
    columns = "player", "kind", "setup.map", "after.hit", "reward", "time"
    assert recorded(call, "turns").table.select(columns).rows() == [
        ("ana", "simulated", "=1+1", True, 3, 0.5),
        ("bo", "bot", "=1+1", None, -3, 1.5),
    ]


def test_numbers_that_json_libraries_refuse_are_recorded(call):
    call(opening(game="odd numbers"))
    for step, value in enumerate((float("nan"), 2**70, 0.5)):
        call(tick(step, [{"observation": {"x": value}, "action": {"go": step}}, None]))
    call({"type": "close", "match": "m"})
    assert recorded(call, "odd numbers").table["obs.x"].to_list() == [None, pytest.approx(2.0**70), 0.5]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ({"type": "hello"}, '"open", "tick" or "close"'),
        (tick(5, [None, None], "nowhere"), 'No match "nowhere"'),
        ({"match": "m", "step": 5, "seats": [None, None]}, "whose"),
        (tick(5, [{"observation": {}, "legal": {"move": "left"}}, None]), "needs a list"),
        (opening("new", kinds=["ai", "ai"]), "human, bot"),
        (tick(0, [None, None]), "Steps must rise"),
        (tick("soon", [None, None]), "step"),
        (tick(5, [None]), "has 2 seats"),
        (tick(5, [{"action": {"move": "left"}, "reward": 9}, {"action": "left"}]), "action of seat 1"),
        (
            tick(5, [{"action": {"move": "left"}, "reward": 9}, {"observation": {}, "legal": {"move": []}}]),
            "no value",
        ),
        (tick(5, [{"observation": {"x": [0] * 2000}}, None]), "too many"),
        (tick(5, [{"observation": {}, "act": {"move": "left"}}, None]), 'Seat 0 has "act"'),
        (opening(game="careful"), "already open"),
        (opening("new", []), "players"),
        (opening("new", kinds=["human"]), "one for each"),
        (opening("new", spec={"act": 3}), "A spec has"),
    ],
)
def test_a_bad_message_is_explained_and_changes_nothing(call, message, words):
    call(opening(game="careful"))
    call.play([0])
    with pytest.raises(InputError, match=words):
        call(message)
    call.play([1])
    assert [seat.record.reward for seat in call.manager.host.matches["m"].seats] == [0, 0]
    assert call.manager.host.matches["m"].decisions == {"ana": 2, "bo": 2}


def test_a_match_can_be_resumed_and_its_name_used_again(call):
    call(opening(game="../Odd Name"))
    call.play(range(3))
    other = Caller(call.manager)
    with pytest.raises(InputError, match="on this connection"):
        other.play([3])
    for steps in (range(3, 6), range(2)):
        other(opening(game="../Odd Name", resume=True))
        other.play(steps)
    other({"type": "close", "match": "m"})
    sizes = recorded(call, "../Odd Name").table.group_by("episode", maintain_order=True).len()
    assert sizes["len"].to_list() == [12, 4]
    assert {path.parent.name for path in call.manager.store.folder.rglob("*Odd*")} <= {"recordings", "models"}


@pytest.mark.parametrize("game", ["rps", "boxing"])
def test_the_frames_that_a_stand_in_recalls_are_those_that_clones_learn_from(tmp_path, game):
    plays = playalike.play(game, ["random", "random"], episodes=1, steps=60)
    clone, rows = Player("", PersonalModel.fit(make_dataset(plays, np.ones(len(plays), bool)))), []
    for row in plays.table.to_dicts():
        seen, done, after, setup = (
            {name: row[f"{role}.{name}"] for name in plays.spec.names(role)}
            for role in ("obs", "act", "after", "setup")
        )
        rows.append(
            JournalRow(
                "m",
                row["step"],
                row["seat"],
                "",
                "",
                Raw(encode(seen)),
                done,
                after=after,
                reward=row["reward"],
            )
        )
    recorder, frames = MatchRecorder(tmp_path / "match.parquet", None, game, 2), []
    stand_in = StandIn(clone, Seat("", 1, setup), recorder, 0, SharedBuffers())
    for other, own in zip(rows[::2], rows[1::2], strict=True):
        # It comes and goes, and each time catches up on what it has missed.
        if own.step in (20, 21, 22, 24, 40, 59):
            frames += list(stand_in.make_frames(own))
        recorder.add(other)
        recorder.add(own)
        if own.step % 7 == 0:
            recorder.flush()
    np.testing.assert_allclose(frames, Framing(clone.policy.code).of_plays(plays)[1::2], rtol=1e-6)


def test_a_recorder_gives_back_its_latest_rows_and_writes_each_as_it_ended(tmp_path):
    recorder, steps = MatchRecorder(tmp_path / "match.parquet", None, "mine", 1), range(3 * REMEMBERED)
    for step in steps:
        recorder.add(row := JournalRow("m", step, 0, "ana", "human", Raw(b"{}"), {"x": step}))
        recorder.has_changed = True
        if step % 3 == 0 and step > 250:
            recorder.flush()
        row.reward, recorder.has_changed = float(step), True
    recorder.finish()
    assert [row.reward for row in recorder.recall(0, 0)] == list(steps[-REMEMBERED:])
    assert playalike.read(tmp_path).table["reward"].to_list() == list(steps)


def test_a_clone_that_is_asked_for_in_many_companies_is_learnt_once(call):
    call(opening("m", game="company"))
    call.play(range(40))
    trainer, made = call.manager.trainer, []
    trainer.on_refresh = lambda clones, *_: made.append(clones)
    with trainer.quick.paused():
        for players in (["ana", "bo"], ["ana"], ["bo"], ["bo", "ana"]):
            trainer.relearn("company", "m", players, is_urgent=False)
    assert trainer.wait(120)
    assert sum(made) == 2


def test_a_player_who_drops_out_goes_first_though_their_client_repeats_them_for_a_while(call):
    call.settle()
    call(opening(game="queue"))
    trainer, made = call.manager.trainer, []
    trainer.on_refresh = lambda clones, seconds, is_urgent: made.append((clones, is_urgent))
    with trainer.quick.paused():
        call.play(range(40), round=1)
        call.play([40], round=2)
        call(tick(41, [None, played(41)[1] | {"by": "repeat"}], round=2))
        call.play([42], [1], round=2)
    assert trainer.wait(120)
    assert made == [(1, True), (1, False)]


def test_matches_that_share_a_model_keep_their_own_clones_and_their_own_faults(call):
    call(opening("taught", game="together"))
    call.play(range(400), match="taught")
    call.settle()
    call({"type": "close", "match": "taught"})
    call.settle()
    seatings = {"a": ["ana", "bo"], "b": ["ana", "new"], "c": ["ana", "bo"]}
    for name, players in seatings.items():
        call(opening(name, players, game="together"))
    replies = []
    for step in range(60):
        ticks = [tick(step, played(step, [0, 1]), name) for name in seatings]
        for seat in ticks[2]["seats"]:
            seat["observation"] = {"light": "red", "pos": ["far", 1]}
        replies.append(list(map(call, ticks)))
    assert {tuple(seat["by"] for reply in step[:2] for seat in reply["seats"]) for step in replies} == {
        ("clone", "clone", "clone", "population")
    }
    right = [
        a["seats"][n]["action"] == habit(n, step) for step, (a, *_) in enumerate(replies) for n in (0, 1)
    ]
    assert np.mean(right) > 0.85


def test_a_stand_in_that_outplays_its_player_is_held_to_their_score(tmp_path, closing_at_once):
    """The clone that is given always follows the light, and the player does so one time in two and a half."""
    steps = range(1500)
    table = pl.DataFrame({"player": "ana", "obs.light": [seen(n)["light"] for n in steps]})
    expert = playalike.clone(
        playalike.read(table.with_columns(pl.col("obs.light").alias("act.pick"))), method="graph"
    )
    random, rewards = np.random.default_rng(0), []
    with (
        playalike.StandIns(tmp_path, clones=expert) as stand_ins,
        stand_ins.match("g", ["ana"], deadline=0) as match,
    ):
        for step in steps:
            light, own = seen(step)["light"], random.choice(["red", "green"])
            action = {"pick": light if random.random() < 0.4 else own} if step < 500 else None
            (decision,) = match.tick(
                [{"observation": {"light": light}, "action": action, "reward": (rewards or [None])[-1]}]
            )
            rewards.append(int(decision["action"]["pick"] == light))
    assert decision["by"] == "clone"
    assert np.mean(rewards[500:]) == pytest.approx(np.mean(rewards[:500]), abs=0.02)
    assert RewardHistory(500, 350, 350, 500, 300).hesitation == 0


def test_a_stand_in_does_not_freeze_for_a_player_who_has_had_little_time_to_score():
    record = RewardHistory()
    record.add(True, 300, 0.0)
    for points in range(1, 40):
        record.add(False, 70, 1.0)
        assert record.hesitation < 0.1 or points > 1
    assert record.hesitation > 0.5


def test_clones_that_are_passed_over_for_a_missing_name_are_warned_of_once(tmp_path, caplog, closing_at_once):
    table = pl.DataFrame({"player": "ana", "obs.light": ["red", "green"] * 20, "act.pick": [0, 1] * 20})
    given = playalike.clone(playalike.read(table), method="graph", holdout=0)
    caplog.clear()
    with (
        playalike.StandIns(tmp_path, clones=given) as stand_ins,
        stand_ins.match("g", ["ana"], deadline=0) as match,
    ):
        for action in ({"pick": 1}, None, None):
            (decision,) = match.tick([{"observation": {"lihgt": "red"}, "action": action}])
    (warning,) = caplog.messages
    assert (decision["by"], "the observation lacks light" in warning) == ("draws", True)


def changes(inputs):
    """Who fills one seat at each tenth of a second."""
    seats, fillers = Seats(1), []
    for step, has_input in enumerate(inputs):
        asked = seats.asked(
            [{"observation": {}, "action": {"key": 1} if has_input else None}], step / 10 + 1e-6 * step
        )
        fillers.append(seats.answered(asked, [{"action": {"key": 2}, "by": "clone"}])[0]["by"])
    return pl.Series(fillers, dtype=pl.String).rle().struct.unnest().rows()


def test_a_short_gap_is_bridged_and_a_long_one_is_taken_over_and_handed_back():
    assert changes([1] * 5 + [0] * 4 + [1] * 5) == [(5, None), (4, "repeat"), (5, None)]
    assert changes([1] * 5 + [0] * 20 + [1] * 15) == [(5, None), (4, "repeat"), (26, "clone"), (5, None)]


@pytest.mark.parametrize("up", [3, 12, 25])
def test_a_flapping_line_does_not_make_the_seat_jitter(up):
    assert sum(by == "clone" for _, by in changes(([1] * up + [0] * 6) * 30)) <= 3


def test_the_paper_s_method_can_be_the_live_one(tmp_path):
    with managing(tmp_path, method="dpbm") as manager:
        call = Caller(manager)
        call(opening())
        call.play(range(110))
        call.settle()
        replies = call.play(range(110, 150), [1])
        assert type(manager.host.matches["m"].seats[1].player_state.clone.policy).__name__ == "DpbmModel"
    assert np.mean([seats[1]["action"] == habit(1, step) for step, seats in enumerate(replies, 110)]) > 0.8


def test_the_deadline_starts_when_a_seat_is_asked():
    seats, away = Seats(1), []
    for now, seat in enumerate([{}, {"action": {"k": 1}}, None, None, {}, {}]):
        seats.asked([None if seat is None else {"observation": {}} | seat], now)
        away.append(seats._presences[0].is_away)
    assert away == [False] * 5 + [True]


def test_with_nothing_to_go_by_a_seat_gets_no_action_and_a_warning(call):
    call(opening(game="blank"))
    reply = call(tick(0, [{"observation": {}}, None]))
    assert (reply["seats"], "No action of this game" in reply["warning"]) == ([None, None], True)


def test_an_odd_match_does_not_harm_the_others_of_its_game(call):
    for name in ("odd", "m"):
        call(opening(name, game="shared"))
    call.play(range(20))
    call(tick(0, [{"observation": {"pos": ["far", 1]}, "action": {"other": 1}}, None], "odd"))
    assert {tuple(seats[1]["action"]) for seats in call.play(range(20, 40), [1])} == {("move",)}
    call.play(range(40, 200))
    call.settle()
    call(tick(1, [{"action": {"other": 2}}, None], "odd"))
    assert call.play([200], [0])[0][0]["by"] == "clone"


def test_a_name_is_forgotten_however_it_was_spelt(call):
    call(opening(players=["Jose\u0301 ", "bo"], game="spelt"))
    call.play(range(40))
    call({"type": "close", "match": "m"})
    call.settle()
    assert call.manager.forget("Jos\u00e9") == {"decisions": 40, "clones": 1, "remains": None}
    assert call.manager.store.game("spelt")[0] is None
