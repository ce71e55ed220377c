"""Verdicts on the seats and the accounts of some evidence."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, Ints, runs
from playalike.core.errors import counted
from playalike.judge.crossfit import pool
from playalike.judge.evidence import SHORTEST, Evidence
from playalike.judge.model import DetectorModel
from playalike.judge.performance import describe_too_few
from playalike.judge.sample import WindowSample
from playalike.judge.summaries import CodedSignals
from playalike.judge.thresholds import Threshold, find_threshold
from playalike.judge.windows import Windows, segment_bounds

BOT, OUTLIER, NOT_FLAGGED, TOO_LITTLE = "bot", "outlier", "not flagged", "not enough to say"
STRETCH_CAUGHT = 0.7
"""Stretches are marked at the shortest length of window that catches this share of bots."""
_USUAL, _FAINT = "The play scores within the range that people reach.", "Many small differences add up."
TOO_BRIEF = "There is less play than the detector was shown to need."
_IN_PIECES = "No one match has as much play as the detector was shown to need."
ABOVE_EVERYONE = "The play scores above that of all"
MOST_MOMENTS, MOMENT_GAP = 5, 4


class Tally(NamedTuple):
    """The counts needed to judge an account again from its rows in several shards."""

    played: int
    """Decisions."""
    windows: int
    covered: int
    """The sum of the windows' sizes."""
    familiar: int
    """Windows in circumstances like some in which people were seen."""
    off_clock: int
    """Windows at a tick rate at which no person was seen."""


_JUDGED = {
    "bot_probability": pl.Float64,
    "verdict": pl.String,
    "score": pl.Float64,
    "threshold": pl.Float64,
    "decisions": pl.Int64,
    "reasons": pl.String,
    **dict.fromkeys(Tally._fields, pl.Int64),
}
Tables = tuple[pl.DataFrame, pl.DataFrame]
"""The table of seats, and that of accounts."""


class Scorer:
    """A detector, at one rate of false accusations."""

    def __init__(self, detector: DetectorModel, rate: float, bot_share: float) -> None:
        self.detector, self._rate, self._bot_share = detector, rate, bot_share
        self.cutoffs = {s.decisions: s.at(rate) for s in detector.thresholds}
        self.stretch = _pick_stretch_threshold(detector)

    def score_shard(self, shard: Evidence) -> Tables:
        scored, stints = _ScoredShard(self, shard), shard.stints
        # One player may hold several seats of an episode.
        firsts = runs(*stints.select("account", "match").to_numpy().T)[:-1]
        bounds = np.append(stints["start"].to_numpy()[firsts], len(shard))
        seats = scored.table(bounds, "episode", "player").drop(Tally._fields)
        stretches = pl.Series(scored.stretches(bounds), dtype=pl.String)
        seats = seats.with_columns(stretches=stretches, moments=scored.moments(bounds))
        return seats, scored.table(runs(shard.of_stint("account")), "player")

    def combine(self, tables_by_shard: Iterable[Tables]) -> Tables:
        """Joins the shards' tables, merging the rows of an account that was in several."""
        seats, accounts = (pl.concat(tables) for tables in zip(*tables_by_shard, strict=True))
        shared = accounts["player"].is_duplicated()
        rows = [self._merge_account(own) for own in accounts.filter(shared).partition_by("player")]
        accounts = pl.concat([accounts.filter(~shared), pl.DataFrame(rows, accounts.schema)])
        return seats, accounts.drop(Tally._fields)

    def _merge_account(self, rows: pl.DataFrame) -> dict[str, Any]:
        """The score is of all the play, and the reasons are of the largest shard in which it was flagged."""
        if not (on_clock := rows.filter(pl.col("windows") > pl.col("off_clock"))).is_empty():
            rows = on_clock
        tally = Tally(*rows.select(Tally._fields).sum().row(0))
        scored = rows.filter(pl.col("covered") > 0).sort("covered", maintain_order=True)
        judged = self.decide(scored["score"].to_numpy(), scored["covered"].to_numpy(), tally)
        alike = scored.filter(verdict=judged["verdict"])["reasons"].drop_nulls()
        if judged["verdict"] != NOT_FLAGGED and len(alike):
            judged["reasons"] = alike[-1]
        return judged | {"player": rows["player"][0]}

    def decide(self, scores: Floats, sizes: Ints, tally: Tally) -> dict[str, Any]:
        """The verdict on some windows, as a row of a table."""
        judged: dict[str, Any] = tally._asdict()
        played, windows, covered, familiar, off_clock = tally
        if not windows or played < SHORTEST:
            return judged | {
                "verdict": TOO_LITTLE,
                "decisions": played,
                "windows": 0,
                "covered": 0,
                "reasons": TOO_BRIEF,
            }
        # Matches too short for a window add nothing to the score, and so must not lower the bar.
        detector, decisions, size = self.detector, min(played, covered), covered / windows
        # Many short matches are steadier than one, but each window of them is no less noisy.
        amount = decisions if size >= detector.lengths[0] * 0.7 else min(decisions, int(size))
        threshold = find_threshold(detector.thresholds, amount)
        score = float(pool(scores, np.zeros(len(scores), np.int64), detector.sharpness, sizes)[0])
        judged |= {"score": score, "decisions": decisions}
        if threshold is None or not threshold.enough:
            return judged | {"verdict": TOO_LITTLE, "reasons": TOO_BRIEF if windows == 1 else _IN_PIECES}
        judged["threshold"] = self.cutoffs[threshold.decisions]
        if off_clock or (score <= judged["threshold"] and not familiar):
            return judged | {"verdict": TOO_LITTLE}
        if calibration := threshold.calibration:
            judged["bot_probability"] = float(calibration.probabilities(np.array(score), self._bot_share))
        if score > judged["threshold"]:
            return judged | {"verdict": BOT if calibration else OUTLIER, "reasons": _FAINT}
        is_usual = score <= threshold.people[-1]
        return judged | {
            "verdict": NOT_FLAGGED,
            "reasons": _USUAL if is_usual else self._describe_unproven(threshold),
        }

    def _describe_unproven(self, threshold: Threshold) -> str:
        count = len(threshold.people)
        opening = f"{ABOVE_EVERYONE} {counted(count, 'person', 'people')} in training."
        return f"{opening} {describe_too_few(count, self._rate)}"


def _pick_stretch_threshold(detector: DetectorModel) -> Threshold | None:
    usable = [
        (threshold, rung["caught"])
        for threshold, rung in zip(detector.thresholds, detector.training["rungs"], strict=True)
        if threshold.enough and threshold.decisions <= detector.lengths[0]
    ]
    good = [threshold for threshold, caught in usable if caught and caught["value"] >= STRETCH_CAUGHT]
    return good[0] if good else usable[-1][0] if usable else None


class _ScoredShard:
    """One shard, with each of its windows scored."""

    def __init__(self, scorer: Scorer, evidence: Evidence) -> None:
        self._scorer, self._evidence, self._stretch = scorer, evidence, scorer.stretch
        detector = scorer.detector
        bounds, lengths = segment_bounds(evidence), detector.lengths
        main = Windows.covering(bounds, lengths[0])
        signals, parts = CodedSignals(evidence, detector.vocabulary), [main]
        if self._stretch:
            parts.append(Windows.covering(bounds, self._stretch.decisions, self._stretch.decisions))
        self._main, self._reading = main, None
        self._is_new, self._is_off_clock = np.zeros((2, sum(map(len, parts))), bool)
        if detector.features is None:
            self._sample = sample = WindowSample.cut(signals, parts, lengths)
        else:
            self._reading = reading = detector.features.read(signals, parts, lengths, detector.ranges)
            self._sample = sample = reading.sample
            circumstances = detector.features.circumstances
            self._is_new = np.asarray(circumstances.are_new(sample, reading.situation).any(axis=1))
            self._is_off_clock = circumstances.are_off_clock(sample, reading.situation)
        every, self._scores, self._contributions = np.arange(len(sample)), np.empty(0), None
        if len(sample):
            self._scores = np.mean(
                [detector.learner.scores(m, sample, every) for m in detector.models], axis=0
            )
            for model in detector.models:
                part = detector.learner.contributions(model, sample, every[: len(main)])
                if part is not None:
                    self._contributions = part if self._contributions is None else self._contributions + part

    def table(self, bounds: Ints, *keys: str) -> pl.DataFrame:
        """A verdict on the decisions between each two bounds, from the windows that touch them."""
        firsts = np.searchsorted(self._main.stop, bounds[:-1], side="right")
        lasts = np.searchsorted(self._main.start, bounds[1:])
        rows = [
            self._decide(np.arange(a, b), size)
            for a, b, size in zip(firsts, lasts, np.diff(bounds).tolist(), strict=True)
        ]
        names = self._evidence.stints.select(keys)[self._evidence.stint[bounds[:-1]]]
        return names.hstack(pl.DataFrame(rows, schema=_JUDGED))

    def _decide(self, which: Ints, decisions: int) -> dict[str, Any]:
        # An account is judged on what it played at the people's tick rate, if it played any.
        if (is_off := self._is_off_clock[which]).any() and not is_off.all():
            which = which[~is_off]
        sizes, detector = self._main.stop[which] - self._main.start[which], self._scorer.detector
        counts = (int(each.sum()) for each in (sizes, ~self._is_new[which], self._is_off_clock[which]))
        judged = self._scorer.decide(self._scores[which], sizes, Tally(decisions, len(which), *counts))
        if judged["verdict"] in (BOT, OUTLIER):
            # Where a few windows decide the verdict, the reasons are theirs.
            scores = self._scores[which]
            which = which[scores >= min(judged["score"], scores.max())]
            contributions = None if self._contributions is None else self._contributions[which]
            judged["reasons"] = (
                " ".join(detector.ranges.reasons(self._sample, which, contributions)) or _FAINT
            )
        elif "reasons" not in judged and detector.features and self._reading:
            judged["reasons"] = detector.features.circumstances.explain(
                self._sample, self._reading.situation, which
            )
        return judged

    def moments(self, bounds: Ints) -> pl.Series:
        """Between each two bounds, the steps that most surprise the population's clone."""
        past = self._reading.surprises.rarest() if self._reading else np.empty(0)
        rows, steps = np.flatnonzero(past > 0), self._evidence.steps
        rare = pl.DataFrame({"row": rows, "past": past[rows], "step": steps[rows]})
        rare = rare.with_columns(seat=np.searchsorted(bounds, rows, "right") - 1)
        begins = (pl.col("row").diff() > MOMENT_GAP).fill_null(True).cum_sum().alias("moment")
        moments = (
            rare.group_by("seat", begins)
            .agg(pl.col("past").sum(), first=pl.col("step").first(), last=pl.col("step").last())
            .sort("past", "moment", descending=True)
            .filter(pl.int_range(pl.len()).over("seat") < MOST_MOMENTS)
            .sort("moment")
            .group_by("seat")
            .agg(moments=pl.format("{} to {}", "first", "last").str.join("; "))
        )
        seats = pl.DataFrame({"seat": np.arange(len(bounds) - 1)})
        return seats.join(moments, "seat", "left", maintain_order="left")["moments"]

    def stretches(self, bounds: Ints) -> list[str | None]:
        """Between each two bounds, the steps of the stretches that are over their threshold."""
        found: list[list[list[int]]] = [[] for _ in bounds[1:]]
        if self._stretch is not None:
            is_over = self._scores > self._scorer.cutoffs[self._stretch.decisions]
            over = self._sample.windows[~self._sample.main & is_over & ~self._is_off_clock]
            for start, stop, owner in zip(
                over.start, over.stop, np.searchsorted(bounds, over.start, "right") - 1, strict=True
            ):
                if stop > bounds[owner + 1]:
                    continue
                if found[owner] and start <= found[owner][-1][1]:
                    found[owner][-1][1] = stop
                else:
                    found[owner].append([start, stop])
        steps = self._evidence.steps
        return ["; ".join(f"{steps[a]} to {steps[b - 1]}" for a, b in spans) or None for spans in found]
