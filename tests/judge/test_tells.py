"""Both sides here are scripts. The one called the people is only the reference."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playalike
from playalike.core.errors import InputError
from playalike.core.schema.tell import Tell
from playalike.games.kitchen import Kitchen
from playalike.games.rps import RockPaperScissors
from playalike.judge.evidence import Evidence, Source
from playalike.judge.leaks import drop_one_sided
from playalike.judge.tells import BUILT_IN, find_tells, measure_skill_gap
from playalike.judge.windows import Windows, segment_bounds, usual_length
from playalike.stats.effect_size import Effect, Origins

STEPS = 240
MOVES = np.array(["rock", "paper", "scissors"])
TICKS = np.arange(STEPS) / 10


def log_of(script, accounts=8, matches=1, seed=0):
    """`script(rng, candidate)` gives one seat's columns in one match, or a list of two seats' columns."""
    rng, parts = np.random.default_rng(seed), []
    for side, account, match in np.ndindex(2, accounts, matches):
        seats = script(rng, bool(side))
        for seat, columns in enumerate(seats if isinstance(seats, list) else [seats]):
            name = f"{'pc'[side]}{account}"
            keys = {"episode": f"{name}-{match}", "seat": seat, "player": "other" if seat else name}
            part = pl.DataFrame(columns).with_columns(**{key: pl.lit(value) for key, value in keys.items()})
            parts.append(part if "step" in part else part.with_row_index("step"))
    return pl.concat(parts, how="diagonal_relaxed")


def evidence_of(table, **options):
    plays = playalike.read(table, **options)
    sides = plays.table["player"].str.head(1).replace_strict({"p": 0, "c": 1}, default=-1)
    return Evidence.of([Source(plays, sides.to_numpy())], plays.spec)


def found_in(evidence, **options):
    windows = Windows.covering(segment_bounds(evidence), usual_length(evidence))
    findings = find_tells(evidence, windows, **options)
    return {finding["name"]: finding for finding in json.loads(json.dumps(findings, allow_nan=False))}


def found(script, accounts=8, matches=1, **options):
    return found_in(evidence_of(log_of(script, accounts, matches)), **options)


def assert_tells(finding, people, candidates, tolerance):
    assert finding["people"]["median"] == pytest.approx(people, abs=tolerance)
    assert finding["candidates"]["median"] == pytest.approx(candidates, abs=tolerance)
    assert np.sign(finding["effect"]["low"]) == np.sign(finding["effect"]["high"])
    assert (finding["effect"]["value"] > 0) == (candidates > people)
    assert finding["summary"].startswith("Candidates ")


def anything(rng, candidate=False):
    return {"act.move": rng.choice(MOVES, STEPS)}


def test_a_cycle_is_repetition_though_it_is_as_varied_as_chance():
    findings = found(lambda rng, bot: {"act.move": MOVES[np.arange(STEPS) % 3]} if bot else anything(rng))
    assert_tells(findings["repetition"], 1 / 3, 1, 0.05)
    assert findings["variety"]["candidates"]["median"] == pytest.approx(3)


def throws(rng, bot):
    """Bots hit with every other throw, and people with three in a row out of twelve."""
    log, hits = [None] * STEPS, np.arange(24) % 2 == 0 if bot else np.arange(24) % 12 < 3
    for number, hit in enumerate(hits):
        log[10 * number] = f"{2 * number} throw seat=0"
        log[10 * number + 7] = f"{2 * number + 1} {'splat' if hit else 'miss'} seat=0 cause={2 * number}"
    return anything(rng) | {"event_log": log, "reward": [float("splat" in str(entry)) for entry in log]}


def test_accuracy_and_repeated_mistakes_are_traced_from_effects_to_their_causes():
    findings = found(throws)
    assert_tells(findings["accuracy of attempts"], 0.25, 0.5, 0.001)
    assert_tells(findings["repeated failures"], 16 / 17, 0, 0.001)
    assert "(throw) works if it causes a success (splat)." in findings["repeated failures"]["meaning"]


@pytest.mark.parametrize(
    ("effect", "is_success"),
    [
        ("hit seat=0", True),
        ("Taking_Hit seat=1", True),
        ("Taking_Hit seat=0", False),
        ("death seat=0", False),
        ("no_hit seat=1", False),
        ("scored seat=1", False),
    ],
)
def test_a_success_is_good_for_its_cause_or_harms_another(effect, is_success):
    def script(rng, bot):
        log = throws(rng, bot)["event_log"]
        return anything(rng) | {
            "event_log": [entry and entry.replace("splat seat=0", effect) for entry in log]
        }

    assert (found(script)["accuracy of attempts"]["unsupported"] is None) == is_success


def test_events_that_only_one_side_has_are_not_used():
    table = log_of(throws).with_columns(pl.when(pl.col("player").str.starts_with("p")).then("event_log"))
    evidence, (note,) = drop_one_sided(evidence_of(table))
    assert "events" in note.message
    assert "accuracy of attempts" not in found_in(evidence)


def test_variety_leaves_idling_aside():
    findings = found(lambda rng, bot: {"act.move": rng.choice(["stay", *MOVES[bot:]], STEPS)})
    assert_tells(findings["variety"], 3, 2, 0.05)


@pytest.mark.parametrize(("column", "scale"), [("player_rt", 1), ("reactionTime", 0.001), ("think_ms", 1)])
def test_reaction_times_from_a_column(column, scale):
    def script(rng, bot):
        times = rng.uniform(100, 200, STEPS) if bot else rng.uniform(300, 900, STEPS)
        return anything(rng) | {f"after.{column}": times * scale}

    findings = found(script)
    assert_tells(findings["reaction time"], 600, 150, 25)
    assert_tells(findings["reaction floor"], 360, 110, 25)
    assert_tells(findings["reaction spread"], 300, 50, 25)
    assert column in findings["reaction time"]["meaning"]


def test_reaction_times_from_uneven_times_leave_out_the_other_seats_turn():
    def script(rng, _):
        times = np.cumsum(rng.uniform((1, 0.1), (5, 0.3), (STEPS, 2))).reshape(-1, 2)
        steps = 2 * np.arange(STEPS)
        return [anything(rng) | {"time": times[:, seat], "step": steps + seat} for seat in (0, 1)]

    opponents = pl.when(pl.col("seat") == 1).then("c" + pl.col("episode")).otherwise("p" + pl.col("episode"))
    findings = found_in(evidence_of(log_of(script, accounts=4).with_columns(player=opponents)))
    assert_tells(findings["reaction time"], 3000, 200, 150)


def test_times_that_both_sides_share_give_no_all_clear():
    def script(rng, _):
        times = np.cumsum(rng.uniform(1, 5, STEPS))
        return [anything(rng) | {"time": times} for _ in (0, 1)]

    opponents = pl.when(pl.col("seat") == 1).then("c" + pl.col("episode")).otherwise("p" + pl.col("episode"))
    log = log_of(script, accounts=4).with_columns(player=opponents)
    among_people = log.with_columns(episode="p" + pl.col("episode"), player="p" + pl.col("player"))
    findings = found_in(evidence_of(pl.concat([log, among_people])))
    for name in ("reaction time", "action rate"):
        assert findings[name]["effect"] is None
        assert "both sides have the same times" in json.dumps(findings[name])


def drill(rng, delays):
    """A light comes on every so often, and a button is pressed a delay later."""
    cues = np.cumsum(rng.integers(15, 25, 9))
    light, pressed = np.zeros((2, STEPS), bool)
    light[cues[:, None] + np.arange(8)] = True
    pressed[cues + rng.choice(delays, len(cues))] = True
    return light, {"act.fire": pressed, "time": TICKS}


def test_reaction_times_from_a_cue_among_the_observations():
    def script(rng, bot):
        light, columns = drill(rng, [0] if bot else [2, 3, 3, 3, 4])
        return columns | {"obs.noise": rng.choice(MOVES, STEPS), "obs.light": np.where(light, "on", "off")}

    finding = found(script)["reaction time"]
    assert_tells(finding, 300, 0, 1)
    assert "obs.light becoming on" in finding["meaning"]


def test_reaction_times_from_the_other_seats_action():
    def script(rng, bot):
        light, columns = drill(rng, [1] if bot else [4])
        return [columns, {"act.fire": light, "time": TICKS}]

    # The other seat's action is first seen a step after it is taken.
    assert_tells(found(script)["reaction time"], 300, 0, 1)


def test_an_event_that_people_ignore_is_no_cue():
    def script(rng, _):
        return {"act.fire": rng.random(STEPS) < 0.05, "obs.light": drill(rng, [0])[0], "time": TICKS}

    assert "no cue" in found(script)["reaction time"]["unsupported"]


@pytest.mark.parametrize(
    ("clock", "unit", "slow"), [({"time": TICKS}, "a minute", 30), ({}, "in 100 decisions", 5)]
)
def test_a_held_button_is_one_action(clock, unit, slow):
    findings = found(lambda _, bot: {"act.fire": np.arange(STEPS) % (10 if bot else 20) < 5} | clock)
    assert_tells(findings["action rate"], slow, 2 * slow, 0.1)
    assert_tells(findings["idling"], 0.75, 0.5, 0.01)
    assert_tells(findings["stalls"], 15, 5, 0.01)
    assert findings["action rate"]["unit"] == unit


def test_action_rate_in_a_game_that_waits():
    findings = found(lambda rng, bot: anything(rng) | {"time": np.cumsum(rng.uniform(0, 4 - 2 * bot, STEPS))})
    assert_tells(findings["action rate"], 30, 60, 3)


def test_stalls_show_where_the_share_of_idling_is_the_same():
    def script(rng, bot):
        idle = np.arange(STEPS) // (40 if bot else 2) % 2 == 0
        return {"act.move": np.where(idle, "stay", rng.choice(MOVES, STEPS))}

    findings = found(script)
    assert_tells(findings["stalls"], 2, 40, 0)
    assert findings["idling"]["effect"]["value"] == 0


def test_a_no_in_a_game_of_turns_and_a_rare_time_out_are_not_idling():
    assert found(lambda rng, _: {"act.share": rng.random(STEPS) < 0.5})["idling"]["unsupported"]
    moves, odds = [*MOVES, "none"], [0.33, 0.33, 0.33, 0.01]
    assert found(lambda rng, _: {"act.move": rng.choice(moves, STEPS, p=odds)})["idling"]["unsupported"]


def test_jerkiness_among_several_controls():
    def script(rng, bot):
        aim = rng.uniform(-1, 1, STEPS) if bot else np.sin(TICKS + rng.random())
        return {"act.aim": aim, "act.fire": rng.random(STEPS) < 0.5}

    assert_tells(found(script)["jerkiness"], 0, 0.58, 0.05)


def test_accuracy_from_what_actions_change():
    def script(rng, bot):
        walks = rng.random(STEPS) < 0.5
        moved = walks & (rng.random(STEPS) < (0.5 if bot else 0.9))
        return {"act.move": np.where(walks, "walk", "stay"), "obs.x": np.cumsum(moved) - moved}

    assert_tells(found(script)["accuracy"], 0.9, 0.5, 0.05)


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("after.hit", True, False),
        ("after.missed", False, True),
        ("after.end", "Won", "lost"),
        ("reward", 1, -1),
    ],
)
def test_accuracy_and_skill_from_outcomes(column, good, bad):
    def script(rng, bot):
        return anything(rng) | {column: np.where(rng.random(STEPS) < (0.9 if bot else 0.6), good, bad)}

    findings, scale = found(script), STEPS if column == "reward" else 1
    assert_tells(findings["accuracy"], 0.6, 0.9, 0.05)
    assert_tells(findings["skill"], 0.2 * scale, 0.8 * scale, 0.08 * scale)


def test_being_hit_is_no_success():
    findings = found(lambda rng, _: anything(rng) | {"after.was_hit": rng.random(STEPS) < 0.5})
    assert findings["accuracy"]["unsupported"]


def test_repeated_mistakes_are_those_in_the_same_situation():
    def script(rng, bot):
        doors = rng.integers(3, size=STEPS)
        moves = doors if bot else rng.integers(3, size=STEPS)
        return {"obs.door": MOVES[doors], "act.move": MOVES[moves], "reward": rng.choice([-1, 1], STEPS)}

    assert_tells(found(script)["repeated mistakes"], 1 / 3, 1, 0.06)


def test_change_after_a_setback():
    def script(rng, bot):
        lost = rng.random(STEPS) < 0.5
        shifts = rng.random(STEPS) < 0.5 if bot else np.roll(lost, 1)
        return {"act.move": MOVES[np.cumsum(shifts) % 3], "after.outcome": np.where(lost, "loss", "win")}

    assert_tells(found(script)["change after a setback"], 1, 0, 0.08)


def test_adaptation():
    def script(rng, bot):
        other = anything(rng)
        return [anything(rng) if bot else {"act.move": np.roll(other["act.move"], 1)}, other]

    assert_tells(found(script)["adaptation"], np.log2(3), 0, 0.1)


def test_playing_alone_is_no_failure_to_adapt():
    findings = found(lambda rng, bot: [anything(rng)] * (1 if bot else 2))
    assert "the candidates' play" in findings["adaptation"]["unsupported"]


def test_drift():
    def script(rng, bot):
        moves = rng.integers(3, size=STEPS)
        return {"act.move": MOVES[moves if bot else np.where(np.arange(STEPS) < STEPS / 2, moves, 0)]}

    assert_tells(found(script)["drift"], 2 / 3, 0, 0.1)


def test_skill_gap_agrees_with_welchs_interval():
    table = log_of(lambda rng, bot: anything(rng) | {"reward": rng.normal(bot / 10, 0.5, STEPS)}, accounts=20)
    totals = table.group_by("player").agg(pl.col("reward").sum()).sort("player")["reward"].to_numpy()
    candidates, people = totals.reshape(2, -1)
    gap = measure_skill_gap(evidence_of(table), "coins", 0)
    assert gap["people"]["value"] == pytest.approx(people.mean(), abs=1e-3)
    welch = stats.ttest_ind(candidates, people, equal_var=False).confidence_interval()
    assert (gap["gap"]["low"], gap["gap"]["high"]) == pytest.approx(welch, abs=0.6)


@pytest.mark.parametrize("steps", [1, 3, 50])
def test_play_in_which_nothing_ever_changes_shows_nothing(steps):
    same = {"act.move": "stay", "act.aim": 0.5, "obs.lit": True, "after.rt": 0.5, "reward": 0.0, "time": 0.0}
    findings = found(lambda *_: {name: [value] * steps for name, value in same.items()}, game=Kitchen())
    assert {finding["effect"]["value"] for finding in findings.values() if finding["effect"]} == {0}


def test_a_rematch_keeps_its_own_clock():
    table = log_of(lambda rng, bot: anything(rng) | {"time": np.cumsum(rng.uniform(0, 4 - 2 * bot, STEPS))})
    table = table.with_columns(pl.col("episode").str.slice(1))
    logs = [playalike.read(table.filter(pl.col("player").str.starts_with(side))) for side in "pc"]
    sources = [Source(plays, np.full(len(plays), side)) for side, plays in enumerate(logs)]
    assert_tells(found_in(Evidence.of(sources, logs[0].spec))["reaction time"], 2000, 1000, 150)


def test_what_only_one_side_records_gives_no_number():
    extras = {"reward": TICKS, "after.rt": TICKS}
    evidence = evidence_of(log_of(lambda rng, bot: anything(rng) | ({} if bot else extras)))
    findings = found_in(evidence)
    assert measure_skill_gap(evidence, "coins", 0) is None
    assert "the candidates' play" in findings["skill"]["unsupported"]
    assert "the candidates' play" in findings["reaction time"]["unsupported"]


def test_a_log_of_moves_alone_says_what_it_cannot_support():
    findings = list(found(anything).values())
    assert len(findings) == len(BUILT_IN)
    assert {finding["name"] for finding in findings[:3]} == {"repetition", "variety", "drift"}
    for finding in findings[3:]:
        assert finding["unsupported"].endswith(".")
        assert [finding[key] for key in ("people", "candidates", "effect", "summary")] == [None] * 4


def test_short_matches_are_joined():
    def script(rng, bot):
        return {"act.move": rng.choice(MOVES[bot:], 4), "reward": np.array([0, 0, 0, rng.normal(2 * bot)])}

    findings = found(script, matches=25)
    assert_tells(findings["variety"], 3, 2, 0.1)
    assert_tells(findings["skill"], 0, 2, 0.3)
    assert "too short" in findings["drift"]["unsupported"]


def test_players_of_one_kind_are_not_told_apart():
    def script(rng, _):
        habit = rng.dirichlet([2] * 4)
        moves = {"act.move": rng.choice([*MOVES, "stay"], STEPS, p=habit)}
        return [
            moves | {"reward": rng.normal(size=STEPS), "after.rt": rng.gamma(2, 300, STEPS)},
            anything(rng),
        ]

    logs = (log_of(script, seed=seed) for seed in range(5))
    summaries = [
        one["summary"] for log in logs for one in found_in(evidence_of(log)).values() if one["summary"]
    ]
    assert len(summaries) >= 60
    assert not any(summary.startswith("Candidates") for summary in summaries)
    assert np.mean([summary.startswith("No difference") for summary in summaries]) > 0.9


def test_delta_counts_pairs_and_ties():
    origins = Origins(np.array([0, 0, 0, 1, 1]), np.arange(5), np.arange(5))
    assert Effect.of(np.array([1.0, 2, 3, 2, 4]), origins, 0).delta == pytest.approx((4 - 1) / 6)


@pytest.mark.parametrize("opposed", [False, True])
def test_intervals_cover_the_truth_though_an_accounts_windows_are_alike(opposed):
    rng, accounts = np.random.default_rng(0), np.repeat(np.arange(24), 10)
    origins = Origins(accounts // 12, accounts, accounts % 12 if opposed else accounts)
    misses = 0
    for seed in range(200):
        levels = rng.normal(size=24)
        levels[12:] = -levels[:12] if opposed else levels[12:]
        misses += Effect.of(levels[accounts] + rng.normal(0, 0.3, 240), origins, seed).least() > 0
    assert 2 <= misses <= 16


def test_few_accounts_are_resampled_by_match_and_few_matches_not_at_all():
    def script(rng, bot):
        return {"act.move": rng.choice(MOVES[bot:], STEPS)}

    assert_tells(found(script, accounts=1, matches=8)["variety"], 3, 2, 0.05)
    assert found(script, accounts=4)["variety"]["summary"].startswith("There is a hint")
    assert found(script, accounts=3)["variety"]["effect"]["high"] > 0
    lone = found(script, accounts=1)["variety"]
    assert lone["effect"] == {"value": -1, "low": None, "high": None}
    assert "too few" in lone["summary"]


def test_an_added_tell_is_ranked_with_the_rest():
    crawling = Tell("crawling", "How often they crawl.", (pl.col("obs.speed") < 0.1).mean(), unit="share")
    absent = Tell("variety", "Replaces the built-in one.", pl.col("obs.height").max())
    findings = found(
        lambda rng, bot: anything(rng) | {"obs.speed": rng.uniform(0, 0.2 if bot else 1, STEPS)},
        extra=[absent, crawling],
    )
    assert next(iter(findings)) == "crawling"
    assert_tells(findings["crawling"], 0.1, 0.5, 0.03)
    assert "obs.height" in findings["variety"]["unsupported"]


@pytest.mark.parametrize(
    ("measure", "fault"),
    [
        ("act.move", "not a Polars expression"),
        (pl.all().mean(), "one by one"),
        (pl.col("step") > 3, "a value for each decision"),
        (pl.col("act.move").first(), "String"),
        (pl.col("act.move").cast(pl.Int8).mean(), "failed"),
    ],
)
def test_a_bad_measure_is_explained(measure, fault):
    with pytest.raises(InputError, match=f'"odd" .*{fault}'):
        found(anything, accounts=1, extra=[Tell("odd", "", measure)])


def test_the_kitchens_own():
    def script(_, bot):
        # The first seat of this layout begins with open floor above and a counter to its left.
        moves = ["left", "left", "left", "interact"] if bot else ["up", "left", "interact", "down"]
        seats = np.resize(moves, 40), ["stay"] * 40
        return [{"act.move": moves, "setup.layout": ["cramped_room"] * 40} for moves in seats]

    findings = found_in(evidence_of(log_of(script), game="kitchen"), game=Kitchen())
    assert_tells(findings["blocked moves"], 0, 29 / 30, 1e-6)
    assert_tells(findings["useless interactions"], 0.9, 1, 1e-6)


def test_rock_paper_scissors_own():
    def script(rng, bot):
        won = rng.random(STEPS) < 0.5
        moves = np.arange(STEPS) % 3 if bot else np.cumsum(~np.roll(won, 1)) % 2
        return {"act.move": MOVES[moves], "after.outcome": np.where(won, "win", "loss")}

    findings = found(script, game=RockPaperScissors())
    assert_tells(findings["staying after a win"], 1, 0, 0)
    assert_tells(findings["cycling"], 0, 1, 0)
    assert findings["idling"]["unsupported"]
