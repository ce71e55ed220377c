"""Verdicts on the seats and the accounts of some evidence."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from playalike.core.arrays import Ints, runs
from playalike.judge.calibration import threshold
from playalike.judge.evidence import Evidence
from playalike.judge.ladder import Standard, standard_for
from playalike.judge.sample import Sample
from playalike.judge.summaries import Signals
from playalike.judge.windows import SHORTEST, Windows, segments

if TYPE_CHECKING:
    from playalike.judge.detector import Detector

BOT, OUTLIER, NOT_FLAGGED, TOO_LITTLE = "bot", "outlier", "not flagged", "not enough to say"
STRETCH_CAUGHT = 0.7
"""Stretches are marked at the shortest length of window that catches this share of bots."""
_USUAL, _FAINT = "The play scores within the range that people reach.", "Many small differences add up."
_TALLIED = ("played", "windows", "covered")
"""What it takes to rule on an account again, from its rows in several lots."""
_JUDGED = {
    "bot_probability": pl.Float64,
    "verdict": pl.String,
    "score": pl.Float64,
    "threshold": pl.Float64,
    "decisions": pl.Int64,
    "reasons": pl.String,
    **dict.fromkeys(_TALLIED, pl.Int64),
}
Tables = tuple[pl.DataFrame, pl.DataFrame]
"""Of seats, and of accounts."""


class Bench:
    """A detector, at one rate of false accusations."""

    def __init__(self, detector: "Detector", rate: float, bot_share: float) -> None:
        self.detector, self._bot_share = detector, bot_share
        self.thresholds = {s.decisions: threshold(np.array(s.people), rate) for s in detector.standards}
        self.stretch = _stretch_standard(detector)

    def rule(self, lot: Evidence) -> Tables:
        hearing, stints = _Hearing(self, lot), lot.stints
        # One player may hold several seats of an episode.
        firsts = runs(*stints.select("account", "match").to_numpy().T)[:-1]
        bounds = np.append(stints["start"].to_numpy()[firsts], len(lot))
        seats = hearing.table(bounds, "episode", "player").drop(_TALLIED)
        stretches = pl.Series(hearing.stretches(bounds), dtype=pl.String)
        return seats.with_columns(stretches=stretches), hearing.table(runs(lot.of_stint("account")), "player")

    def together(self, ruled: Iterable[Tables]) -> Tables:
        """With one row for an account that was in several lots."""
        seats, accounts = (pl.concat(tables) for tables in zip(*ruled, strict=True))
        shared = accounts["player"].is_duplicated()
        rows = [self._as_one(own) for own in accounts.filter(shared).partition_by("player")]
        return seats, pl.concat([accounts.filter(~shared), pl.DataFrame(rows, accounts.schema)]).drop(
            _TALLIED
        )

    def _as_one(self, rows: pl.DataFrame) -> dict[str, Any]:
        """The score is of all the play, and the reasons are of the largest lot in which it was flagged."""
        played, windows, covered = rows.select(_TALLIED).sum().row(0)
        score = float((rows["score"] * rows["covered"]).sum()) / max(covered, 1)
        judged = self.ruling(score, played, windows, covered)
        flagged = rows.filter(pl.col("verdict").is_in([BOT, OUTLIER])).sort("covered", maintain_order=True)
        if judged["verdict"] in (BOT, OUTLIER) and len(flagged):
            judged["reasons"] = flagged["reasons"][-1]
        return judged | {"player": rows["player"][0]}

    def ruling(self, score: float, played: int, windows: int, covered: int) -> dict[str, Any]:
        """On `played` decisions, from the mean score of so many windows, whose sizes add up to `covered`."""
        judged: dict[str, Any] = {"played": played, "windows": windows, "covered": covered}
        if not windows or played < SHORTEST:
            return judged | {"verdict": TOO_LITTLE, "decisions": played, "windows": 0, "covered": 0}
        # Matches too short for a window add nothing to the score, and so must not lower the bar.
        detector, decisions, size = self.detector, min(played, covered), covered / windows
        # Many short matches are steadier than one, but each window of them is no less noisy.
        amount = decisions if size >= detector.lengths[0] * 0.7 else min(decisions, int(size))
        standard = standard_for(detector.standards, amount)
        judged |= {"score": score, "decisions": decisions}
        if calibration := (standard or detector.standards[0]).calibration:
            judged["bot_probability"] = float(calibration.probabilities(np.array(score), self._bot_share))
        if standard is None or not standard.enough:
            return judged | {"verdict": TOO_LITTLE}
        judged["threshold"] = self.thresholds[standard.decisions]
        if score <= judged["threshold"]:
            return judged | {"verdict": NOT_FLAGGED, "reasons": _USUAL}
        return judged | {"verdict": BOT if calibration else OUTLIER, "reasons": _FAINT}


def _stretch_standard(detector: "Detector") -> Standard | None:
    usable = [
        (standard, rung["caught"])
        for standard, rung in zip(detector.standards, detector.training["rungs"], strict=True)
        if standard.enough and standard.decisions <= detector.lengths[0]
    ]
    good = [standard for standard, caught in usable if caught and caught["value"] >= STRETCH_CAUGHT]
    return good[0] if good else usable[-1][0] if usable else None


class _Hearing:
    """One lot, with each of its windows scored."""

    def __init__(self, bench: Bench, evidence: Evidence) -> None:
        self._bench, self._evidence, self._stretch, detector = bench, evidence, bench.stretch, bench.detector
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
        sizes = self._main.stop[which] - self._main.start[which]
        covered = int(sizes.sum())
        score = float((self._scores[which] * sizes).sum()) / max(covered, 1)
        judged = self._bench.ruling(score, decisions, len(which), covered)
        if judged["verdict"] in (BOT, OUTLIER):
            contributions = None if self._contributions is None else self._contributions[which]
            reasons = self._bench.detector.ranges.reasons(self._sample, which, contributions)
            judged["reasons"] = " ".join(reasons) or _FAINT
        return judged

    def stretches(self, bounds: Ints) -> list[str | None]:
        """Between each two bounds, the steps of the stretches that are over their threshold."""
        found: list[list[list[int]]] = [[] for _ in bounds[1:]]
        if self._stretch is not None:
            over = self._sample.windows[
                ~self._sample.main & (self._scores > self._bench.thresholds[self._stretch.decisions])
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
