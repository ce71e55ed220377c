import re

import numpy as np
import polars as pl
from made_up_logs import duels
from scripted import loose, mixed, read, table

import playalike
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.evidence import PERSON, Evidence, Source
from playalike.judge.ranges import Ranges
from playalike.judge.sides import assign_sides
from playalike.judge.summaries import CodedSignals, Vocabulary, summarise
from playalike.judge.windows import Windows, segment_bounds


def evidence_of(plays, spec):
    return Evidence.of([Source(plays, np.full(len(plays), PERSON))], spec)


def summaries_of(evidence, vocabulary):
    return summarise(CodedSignals(evidence, vocabulary), Windows.covering(segment_bounds(evidence), 60))


def test_a_seats_summaries_owe_nothing_to_the_seat_before_it():
    plays = playalike.read(
        duels().with_columns(pl.lit(0).alias("seat"), pl.col("episode") + pl.col("player"))
    )
    evidence = evidence_of(plays, plays.spec)
    vocabulary = Vocabulary.fit(evidence)
    together = summaries_of(evidence, vocabulary).values
    for episode, expected in zip(evidence.stints["episode"], together, strict=True):
        alone = evidence_of(plays.filter(pl.col("episode") == episode), plays.spec)
        np.testing.assert_array_equal(summaries_of(alone, vocabulary).values[0], expected)


def test_joined_matches_still_show_a_rule_that_spans_them():
    log = table([lambda _, steps: np.arange(steps) % 3], "human", "p", steps=60)
    plays = read(log.with_columns(episode=pl.format("hand-{}", 100 + pl.col("step") // 2)))
    evidence = evidence_of(plays, plays.spec)
    found = summaries_of(evidence, Vocabulary.fit(evidence))
    assert found.values[0, found.names.index("share of actions that repeat the one 3 before")] == 1


def test_a_share_and_its_opposite_are_one_reason():
    log = mixed(bots=[loose] * 30)
    chance = np.where(log["kind"] == "bot", 0.72, 0.3)
    log = log.with_columns(pl.Series("after.hit", np.random.default_rng(0).random(len(log)) < chance))
    sample = EvalDataset.build(*assign_sides(read(log), None), JudgeConfig(), for_verdict=True).sample
    counts = {'hit is "True"': 3, 'hit is "False"': 2}
    weights = [
        counts.get(name.removeprefix("share of decisions where "), 0) for name in sample.summaries.names
    ]
    ranges = Ranges.of(sample, np.flatnonzero(~sample.bots))
    [reason] = ranges.reasons(sample, np.flatnonzero(sample.bots), np.array([weights]))
    assert re.match(r'Share of decisions where hit is "True": 7\d%, against [23]\d% \(most people: ', reason)


def test_a_measure_within_people_s_range_is_a_reason_only_for_want_of_others():
    log = mixed(bots=[loose] * 30)
    rng, is_bot = np.random.default_rng(0), log["kind"] == "bot"
    flags = {"hit": np.where(is_bot, 0.72, 0.3), "dash": np.where(is_bot, 0.53, 0.5)}
    log = log.with_columns(
        pl.Series(f"after.{name}", rng.random(len(log)) < odds) for name, odds in flags.items()
    )
    sample = EvalDataset.build(*assign_sides(read(log), None), JudgeConfig(), for_verdict=True).sample
    ranges = Ranges.of(sample, np.flatnonzero(~sample.bots))

    def reasons(**weights):
        named = {f'share of decisions where {name} is "True"': weight for name, weight in weights.items()}
        contributions = np.array([[named.get(name, 0) for name in sample.summaries.names]])
        return ranges.reasons(sample, np.flatnonzero(sample.bots), contributions)

    [clear], [faint] = reasons(dash=100, hit=1), reasons(dash=100)
    assert ("hit" in clear, "alone" in clear, faint.endswith("so not unusual alone).")) == (True, False, True)
