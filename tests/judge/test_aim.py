"""Angles, targets, tells of the hand, and assistance that acts for a few ticks."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import playalike
from playalike.judge.aim import AimEncoding
from playalike.judge.evidence import PERSON, Evidence, Source
from playalike.judge.hand import NearestTarget, find_buttons, find_hands

STEPS = 300


def turning(rng, smoothness=0.7):
    return lfilter([1], [1, -smoothness], rng.normal(0, rng.uniform(1.5, 2.5), STEPS))


def log(turns, kind, prefix):
    return pl.concat(
        pl.DataFrame({"step": range(len(turn)), "turn": np.append(0, turn[1:]).round(3)}).with_columns(
            episode=pl.lit(f"{prefix}{number}"),
            player=pl.lit(f"{prefix}{number}"),
            kind=pl.lit(kind),
            yaw=((pl.col("turn").cum_sum() + 97 * number + 180) % 360 - 180).round(3),
        )
        for number, turn in enumerate(turns)
    )


def test_an_angle_that_wraps_is_judged_as_its_change():
    rng = np.random.default_rng(0)
    both = pl.concat(
        [
            log([turning(rng) for _ in range(15)], "human", "p"),
            log([turning(rng, 0.6) for _ in range(15)], "bot", "b"),
        ]
    )
    yaw, turn = (
        playalike.judge_bots(playalike.read(both, action=name))["detectors"][0]["auc"]["value"]
        for name in ("yaw", "turn")
    )
    assert yaw == pytest.approx(turn, abs=0.02)
    assert yaw > 0.65


def with_snaps(rng, at):
    turn = turning(rng)
    for step in at:
        turn[step : step + 4] = rng.choice([-40, 40]), 0, 0, 0
    return turn


def test_from_people_alone_a_few_snaps_are_found_and_their_moments_shown(tmp_path):
    rng, at = np.random.default_rng(0), (50, 140, 230)
    people = playalike.read(log([turning(rng) for _ in range(40)], "human", "p"), action="yaw")
    playalike.train_detector(people, false_accusations=0.05).save(tmp_path)
    new = [
        log([turning(rng) for _ in range(20)], "unknown", "n"),
        log([with_snaps(rng, at) for _ in range(5)], "unknown", "c"),
    ]
    seats = playalike.load_detector(tmp_path).score(playalike.read(pl.concat(new), action="yaw")).seats
    cheats, honest = seats.head(5), seats.tail(20)
    assert set(cheats["verdict"]) == {"outlier"}
    assert (honest["verdict"] == "outlier").mean() < 0.25
    for moments in cheats["moments"]:
        spans = [list(map(int, span.split(" to "))) for span in moments.split("; ")]
        assert all(any(first - 1 <= step <= last for first, last in spans) for step in at)


def test_the_clearest_tell_is_what_the_detector_went_by(cli, tmp_path):
    rng = np.random.default_rng(0)
    bots = [with_snaps(rng, range(20, 280, 25)) for _ in range(10)]
    pl.concat([log([turning(rng) for _ in range(10)], "human", "p"), log(bots, "bot", "b")]).write_csv(
        tmp_path / "log.csv"
    )
    verdict = playalike.judge_bots(playalike.read(tmp_path / "log.csv", action="yaw"))
    assert next(tell for tell in verdict["tells"] if tell["name"] == "snaps")["effect"]["value"] > 0.9
    printed = " ".join(cli("judge", tmp_path / "log.csv", "--action", "yaw").out.split())
    assert f"which the detector went by most, is the {verdict['reasons'][0].lower()}" in printed.lower()


def evidence_of(plays):
    aim = AimEncoding.find([plays], plays.spec)
    return Evidence.of([Source(plays, np.full(len(plays), PERSON))], plays.spec, aim=aim)


def test_strokes_that_overshoot_and_the_timing_of_presses():
    moves, down = [0, 4.5, 9, 4, -1, -1, 0, 0, 1, 1, 8, 1, 0, 0], [0, 1, 1, 0, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0]
    table = pl.DataFrame({"act.dx": moves, "act.fire": np.array(down, bool)}, strict=False).with_columns(
        player=pl.lit("a")
    )
    evidence = evidence_of(playalike.read(table, number="dx"))
    (hand,), (fire,) = find_hands(evidence), find_buttons(evidence)

    def found(values):
        return {step: value for step, value in enumerate(values.tolist()) if not np.isnan(value)}

    assert found(hand.strokes.ticks) == {3: 3, 5: 2, 11: 4}
    assert found(hand.strokes.is_corrected) == {3: 1, 11: 0}
    assert np.flatnonzero(hand.snaps == 1).tolist() == [11]
    assert found(fire.gaps) == {4: 3, 7: 3, 11: 4}
    assert found(fire.repeats(fire.holds)) == {6: 1, 8: 0, 12: 1}


def duel(rng, name, kind, delay, miss):
    """A foe appears every 20 steps. The player turns to it, and fires after `delay`."""
    yaw = rng.uniform(-180, 180)
    for step in range(200):
        if step % 20 == 2:
            bearing, wait, off = yaw + rng.uniform(-50, 50), delay + rng.integers(3), rng.normal(0, miss)
        foes = []
        if 2 <= step % 20 < 16:
            place = 9 * np.exp(1j * np.radians(bearing))
            foes = [{"id": step // 20, "x": 1 + place.real, "y": 2 + place.imag}]
            yaw += 0.6 * (bearing + off - yaw)
        state = {"x": 1.0, "y": 2.0, "foes": foes}
        action = {"yaw": (yaw + 180) % 360 - 180, "fire": bool(foes and step % 20 == 2 + wait)}
        yield {"episode": name, "step": step, "player": name, "kind": kind, "state": state, "input": action}


def test_aim_is_measured_against_the_nearest_listed_target():
    rng = np.random.default_rng(0)
    rows = [
        row
        for n in range(8)
        for side in ((f"p{n}", "human", 8, 3), (f"b{n}", "bot", 5, 0.1))
        for row in duel(rng, *side)
    ]
    plays = playalike.read(
        rows, action="input", observe="state", geometry="position=state.x:state.y,heading=act.input.yaw"
    )
    tells = {tell["name"]: tell for tell in playalike.judge_bots(plays)["tells"]}
    delay, error = (
        [tells[name][side]["median"] for side in ("people", "candidates")]
        for name in ("time to the shot", "aim at the shot")
    )
    assert delay == pytest.approx([9, 6], abs=0.5)
    assert error[1] < 0.3 < 1.5 < error[0] < 3.5
    assert np.isnan(NearestTarget(evidence_of(plays)).error[:2]).all()
    assert set(
        playalike.train_detector(plays, false_accusations=0.2).score(plays).accounts["player"][:8].str.head(1)
    ) == {"b"}


@pytest.fixture(scope="module")
def of_turns():
    rng = np.random.default_rng(0)
    people = log([turning(rng) for _ in range(60)], "human", "p")
    bots = log([with_snaps(rng, (50, 140, 230)) for _ in range(20)], "bot", "b")
    both = pl.concat([people, bots]).with_columns(time=pl.col("step") / 32)
    return playalike.train_detector(playalike.read(both, action="yaw"), false_accusations=0.02)


def verdicts_on(detector, change, **options):
    rng = np.random.default_rng(1)
    new = log([turning(rng) for _ in range(30)], "unknown", "n").with_columns(time=pl.col("step") / 32)
    return detector.score(playalike.read(change(new), action="yaw", **options)).accounts


def test_lost_ticks_are_no_snaps(of_turns):
    found = verdicts_on(of_turns, lambda new: new.filter(pl.col("step") % 50 < 40))
    assert (found["verdict"] == "not flagged").mean() > 0.8


def test_a_view_that_each_round_resets_is_no_snap(of_turns):
    def reset(new):
        since = pl.col("yaw") - pl.col("yaw").first().over("episode", "round")
        return new.with_columns(round=pl.col("step") // 100).with_columns(yaw=(since + 270) % 360 - 180)

    assert (verdicts_on(of_turns, reset, round="round")["verdict"] == "not flagged").mean() > 0.8


def test_a_respawn_is_no_snap():
    steps = np.arange(60)
    columns = {
        "obs.x": steps + 500.0 * (steps >= 30),
        "obs.y": 0.1 * steps,
        "act.yaw": steps + 90.0 * (steps >= 30),
    }
    plays = playalike.read(pl.DataFrame(columns | {"player": "a"}), geometry="position=x:y,heading=act.yaw")
    assert AimEncoding.find([plays], plays.spec).change(plays, "act.yaw")[1:] == pytest.approx(1)


def test_another_tick_rate_gets_no_verdict_and_is_named(of_turns):
    found = verdicts_on(of_turns, lambda new: new.gather_every(2).with_columns(pl.col("step") // 2))
    assert set(found["verdict"]) == {"not enough to say"}
    assert "Seconds from one decision to the next: 0.0625" in found["reasons"][0]


def test_a_log_with_no_target_in_sight_is_scored():
    rng, options = np.random.default_rng(0), {"action": "input", "observe": "state"}
    options["geometry"] = "position=state.x:state.y,heading=act.input.yaw"
    rows = [row for number in range(8) for row in duel(rng, f"p{number}", "human", 8, 3)]
    detector = playalike.train_detector(playalike.read(rows, **options))
    alone = [row | {"state": row["state"] | {"foes": []}} for row in duel(rng, "new", "unknown", 8, 3)]
    assert detector.score(playalike.read(alone, **options)).accounts["decisions"].to_list() == [200]


def test_one_more_person_is_no_easier_to_tell_apart_than_the_others():
    rng = np.random.default_rng(0)
    habits = [0.1, 0.9, 0.3, 0.7, 0.8, 0.2, 0.5]
    accounts = [
        log([turning(rng, habit) for _ in range(6)], "bot" if habit == 0.5 else "human", f"{habit} ")
        for habit in habits
    ]
    both = pl.concat(accounts).with_columns(pl.col("player").str.head(3))
    found = playalike.judge_bots(playalike.read(both, action="turn"))["likeness"]
    assert len(found["peers"]) == 5
    assert found["reference"] <= found["peers"][0] < 0.4
