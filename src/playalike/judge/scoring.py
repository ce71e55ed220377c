"""A detector's verdicts on a new log."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from playalike.core import registry
from playalike.core.arrays import Floats, Ints, runs
from playalike.core.errors import InputError, Note, listing, tell
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.core.replay import replay
from playalike.judge.calibration import check_share, on_extrapolating, threshold
from playalike.judge.evidence import CANDIDATE, Evidence, Source
from playalike.judge.ladder import Standard, standard_for, usual_standard
from playalike.judge.sample import Sample
from playalike.judge.sides import under_names
from playalike.judge.summaries import Signals
from playalike.judge.windows import SHORTEST, Windows, segments

if TYPE_CHECKING:
    from playalike.judge.detector import Detector

BOT, OUTLIER, NOT_FLAGGED, TOO_LITTLE = "bot", "outlier", "not flagged", "not enough to say"
STRETCH_CAUGHT = 0.7
"""Stretches are marked at the shortest length of window that catches this share of bots."""
UNKNOWN_ACTIONS = 0.05
_JUDGED = {
    "bot_probability": pl.Float64,
    "verdict": pl.String,
    "score": pl.Float64,
    "threshold": pl.Float64,
    "decisions": pl.Int64,
    "reasons": pl.String,
}


@dataclass(frozen=True)
class Scores:
    seats: pl.DataFrame
    """A row for each player in each episode."""
    accounts: pl.DataFrame
    """A row for each player, the most suspect first."""


def score(detector: "Detector", plays: Plays, rate: float, bot_share: float | None) -> Scores:
    check_share("The false-accusation rate", rate)
    if bot_share is not None:
        check_share("The share of bots", bot_share)
    with stage("Scoring"):
        evidence = _evidence(detector, plays)
        tell(on_extrapolating(len(usual_standard(detector.standards, evidence).people), rate))
        judge = _Judge(detector, evidence, rate, bot_share or detector.bot_share)
        stints = evidence.stints
        # One player may hold several seats of an episode.
        bounds = np.append(
            stints["start"].to_numpy()[runs(*stints.select("account", "match").to_numpy().T)[:-1]],
            len(evidence),
        )
        seats = judge.table(bounds, "episode", "player").with_columns(
            stretches=pl.Series(judge.stretches(bounds), dtype=pl.String)
        )
        accounts = judge.table(runs(evidence.of_stint("account")), "player")

    everyone = plays.table.select("episode", "player").unique()
    seats = _with_the_silent(everyone, seats).sort("episode", "player")
    flagged = pl.col("verdict").is_in([BOT, OUTLIER]).sum()
    counts = seats.group_by("player").agg(matches=pl.len(), matches_flagged=flagged)
    accounts = _with_the_silent(everyone.select("player").unique(), accounts).join(counts, on="player")
    return Scores(seats, accounts.sort("score", "player", descending=[True, False], nulls_last=True))


def _with_the_silent(everyone: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    joined = everyone.join(judged, on=everyone.columns, how="left")
    return joined.with_columns(pl.col("verdict").fill_null(TOO_LITTLE), pl.col("decisions").fill_null(0))


def _evidence(detector: "Detector", plays: Plays) -> Evidence:
    spec = detector.code.spec
    if detector.game in registry.names("game") and plays.game is None:
        plays = replay(registry.find_game(detector.game), plays)
    plays = under_names(plays, spec)
    needed = [
        *spec.columns("act"),
        *spec.columns("obs"),
        *spec.columns("after"),
        *["reward"] * detector.vocabulary.rewarded,
    ]
    if missing := [column for column in needed if column not in plays.table]:
        raise InputError(
            f"The log lacks {listing(missing)}, which this detector was trained on. "
            "Read it with the same options as the training log."
        )
    strange = plays.own_decisions & np.isnan(plays.array("act", spec).sum(axis=1))
    if strange.sum() > plays.own_decisions.sum() / 2:
        raise InputError(
            "Most of the log's actions are ones that this detector never saw. Is it of another game?"
        )
    if strange.mean() > UNKNOWN_ACTIONS:
        message = f"{strange.mean():.0%} of the actions are new to this detector, and are left out."
        tell([Note("unknown-actions", message)])
    evidence = Evidence.of([Source(plays, np.full(len(plays), CANDIDATE))], spec, detector.code)
    if detector.vocabulary.opposed and not evidence.opposed.any():
        message = (
            "The training log had other seats' actions and this has none, so more people may be accused."
        )
        tell([Note("no-opponents", message)])
    return evidence if detector.vocabulary.opposed else evidence.unopposed()


class _Judge:
    def __init__(self, detector: "Detector", evidence: Evidence, rate: float, bot_share: float) -> None:
        self._detector, self._evidence, self._bot_share = detector, evidence, bot_share
        self._thresholds = {s.decisions: threshold(np.array(s.people), rate) for s in detector.standards}
        self._stretch = self._stretch_standard()
        bounds, lengths = segments(evidence), detector.lengths
        main = Windows.covering(bounds, lengths[0])
        stretches = (
            [Windows.covering(bounds, self._stretch.decisions, self._stretch.decisions)]
            if self._stretch
            else []
        )
        self._sample = sample = Sample.cut(Signals(evidence, detector.vocabulary), main, stretches, lengths)
        self._main = main
        every, self._scores, self._contributions = np.arange(len(sample)), np.empty(0), None
        if len(sample):
            self._scores = np.mean(
                [detector.learner.scores(m, sample, every) for m in detector.models], axis=0
            )
            parts = (detector.learner.contributions(m, sample, every[: len(main)]) for m in detector.models)
            for part in parts:
                if part is not None:
                    self._contributions = part if self._contributions is None else self._contributions + part

    def _stretch_standard(self) -> Standard | None:
        detector = self._detector
        usable = [
            (standard, rung["caught"])
            for standard, rung in zip(detector.standards, detector.training["rungs"], strict=True)
            if standard.enough and standard.decisions <= detector.lengths[0]
        ]
        good = [standard for standard, caught in usable if caught and caught["value"] >= STRETCH_CAUGHT]
        return good[0] if good else usable[-1][0] if usable else None

    def table(self, bounds: Ints, *keys: str) -> pl.DataFrame:
        """A verdict on the decisions between each two bounds, from the windows that touch them."""
        firsts = np.searchsorted(self._main.stop, bounds[:-1], side="right")
        lasts = np.searchsorted(self._main.start, bounds[1:])
        rows = [
            self._judged(np.arange(a, b), size)
            for a, b, size in zip(firsts, lasts, np.diff(bounds).tolist(), strict=True)
        ]
        names = self._evidence.stints.select(keys)[self._evidence.stint[bounds[:-1]]]
        return names.hstack(pl.DataFrame(rows, schema=_JUDGED))

    def _judged(self, which: Ints, decisions: int) -> dict[str, Any]:
        if not len(which) or decisions < SHORTEST:
            return {"verdict": TOO_LITTLE, "decisions": decisions}
        detector, sizes = self._detector, self._main.sizes[which]
        # Matches too short for a window add nothing to the score, and so must not lower the bar.
        decisions = min(decisions, int(sizes.sum()))
        score: Floats = np.average(self._scores[which], weights=sizes, keepdims=True)
        # Many short matches are steadier than one, but each window of them is no less noisy.
        amount = decisions if sizes.mean() >= detector.lengths[0] * 0.7 else min(decisions, int(sizes.mean()))
        standard = standard_for(detector.standards, amount)
        calibration = (standard or detector.standards[0]).calibration
        probability = (
            None if calibration is None else float(calibration.probabilities(score, self._bot_share)[0])
        )
        judged = {"bot_probability": probability, "score": float(score[0]), "decisions": decisions}
        if standard is None or not standard.enough:
            return judged | {"verdict": TOO_LITTLE}
        limit = self._thresholds[standard.decisions]
        if score[0] <= limit:
            verdict, reasons = NOT_FLAGGED, ["The play scores within the range that people reach."]
        else:
            verdict = BOT if calibration else OUTLIER
            contributions = None if self._contributions is None else self._contributions[which]
            reasons = detector.ranges.reasons(self._sample, which, contributions) or [
                "Many small differences add up."
            ]
        return judged | {"verdict": verdict, "threshold": limit, "reasons": " ".join(reasons)}

    def stretches(self, bounds: Ints) -> list[str | None]:
        """Between each two bounds, the steps of the stretches that are over their threshold."""
        found: list[list[list[int]]] = [[] for _ in bounds[1:]]
        if self._stretch is not None:
            over = self._sample.windows[
                ~self._sample.main & (self._scores > self._thresholds[self._stretch.decisions])
            ]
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
