"""Prepares logs for judging: assigns sides, drops leaks, and makes folds and windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any, Self

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.core.arrays import Ints
from playalike.core.errors import InputError, Note, tell
from playalike.core.plays import Plays
from playalike.core.spec import Field
from playalike.judge.aim import AimEncoding
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, SHORTEST, Evidence, Source
from playalike.judge.findings import Findings, JudgeRun, Leak, Side, to_warnings
from playalike.judge.folds import FOLDS, Folds, check_enough
from playalike.judge.leaks import audit, drop_one_sided
from playalike.judge.sample import WindowSample
from playalike.judge.sides import shared_spec, without_targets
from playalike.judge.summaries import CodedSignals, Vocabulary
from playalike.judge.windows import Windows, joins_matches, segment_bounds, typical_lengths, usual_length

UNEQUAL = 1.5
"""Matches that last this many times as long on one side as on the other get a warning."""


@dataclass(frozen=True)
class JudgeConfig:
    """Settings shared by the judge and the detectors. `playalike.judge_bots` explains each."""

    controls: Sequence[str] | None = None
    keep: Sequence[str] = ()
    window: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class EvalDataset:
    sources: list[Source]
    hashes: list[str]
    """The digest of each source."""
    folds: Folds
    signals: CodedSignals
    windows: Windows
    window: int
    """The usual length of a window."""
    leaks: list[Leak]
    notes: list[Note]
    seed: int

    @classmethod
    def build(cls, sources: list[Source], notes: list[Note], config: JudgeConfig, for_verdict: bool) -> Self:
        """A verdict needs both sides. A detector needs five people, to set its threshold by."""
        if config.window is not None and config.window < SHORTEST:
            raise InputError(f"A window is at least {SHORTEST} decisions, not {config.window}.")
        _check_sides(sources, needs_bots=for_verdict)
        sources = [Source(without_targets(source.plays), source.sides) for source in sources]
        spec, unshared = shared_spec(sources, config.controls)
        with stage("Looking for leaks"):
            spec, leaks, of_leaks = audit(sources, spec, config.keep)
            # Hashing makes copies of a whole log, so it is done while little else is held.
            hashes = [source.plays.digest() for source in sources]
        tell(notes := [*notes, *_warn_of_same_log(sources, hashes), *unshared, *of_leaks])

        with stage("Measuring the play"):
            dropped = [leak["column"] for leak in leaks if leak["left_out"] and leak["value"] is None]
            aim = AimEncoding.find([source.plays for source in sources], spec, dropped)
            evidence, of_play = drop_one_sided(Evidence.of(sources, spec, aim=aim, by_content=True))
            of_play += check_enough(evidence.stints, allows_few_people=for_verdict)
            folds = Folds.of(
                evidence.stints, evidence.stints["side"].to_numpy(), config.seed, joins_matches(evidence)
            )
            bounds = segment_bounds(evidence, folds.match[evidence.stint])
            window = usual_length(evidence, bounds, config.window)
            windows = Windows.covering(bounds, window)
            _check_play(evidence, windows, sources)
            windows = windows.equalise_lengths(evidence.of_stint("side", windows.start), config.seed)
            tell(of_play := [*of_play, *_warn_of_lengths(evidence, bounds, window, config.window)])
            signals = CodedSignals(evidence, Vocabulary.fit(evidence))
        told = [note for source in sources for note in source.plays.notes]
        return cls(
            sources, hashes, folds, signals, windows, window, leaks, [*told, *notes, *of_play], config.seed
        )

    @property
    def evidence(self) -> Evidence:
        return self.signals.evidence

    @cached_property
    def sample(self) -> WindowSample:
        """The windows with all their summaries."""
        return WindowSample.cut(self.signals, [self.windows], [self.window])

    @cached_property
    def people(self) -> int:
        return self.evidence.stints.filter(side=PERSON)["player"].n_unique()

    @property
    def unused_afters(self) -> dict[Field, str]:
        """The after columns that a log has and the evidence lacks, each with the reason."""
        leaking = {leak["column"] for leak in self.leaks}
        return {
            field: "it gives the label away"
            if f"after.{field.name}" in leaking
            else "the logs do not share it"
            for source in self.sources
            for field in source.plays.spec.afters
            if field.name not in self.evidence.spec.names("after")
        }

    def findings(self, settings: dict[str, Any], notes: Sequence[Note] = ()) -> Findings:
        people = self._side(PERSON)
        assert people is not None
        return Findings(
            run=JudgeRun(
                seed=self.seed,
                window=self.window,
                folds=FOLDS,
                controls=self.evidence.spec.names("act"),
                settings=settings,
                data_hashes=self.hashes,
                versions={name: version(name) for name in ("playalike", "numpy", "polars", "scikit-learn")},
            ),
            people=people,
            candidates=self._side(CANDIDATE),
            leaks=self.leaks,
            warnings=to_warnings([*self.notes, *notes]),
        )

    def _side(self, side: int) -> Side | None:
        stints = self.evidence.stints.filter(side=side)
        if stints.is_empty():
            return None
        return Side(
            kind=stints["kind"].mode().sort()[0],
            players=stints["player"].n_unique(),
            matches=stints["match"].n_unique(),
            decisions=int(stints.select(pl.col("stop") - pl.col("start")).sum().item()),
        )


def _check_sides(sources: Sequence[Source], needs_bots: bool) -> None:
    present = {side for source in sources for side in np.unique(source.sides).tolist()}
    way_out = "Name the column that tells people from bots with --kind, or"
    if PERSON not in present:
        raise InputError(f"Every player in the log is a bot. {way_out} give a log of people with --against.")
    if CANDIDATE not in present and needs_bots:
        raise InputError(
            f"No player in the log is marked as a bot, so there is nobody to judge. {way_out} give the bots' "
            "log first and the people's with --against. `playalike detector train` ranks unusual players."
        )


def _check_play(evidence: Evidence, windows: Windows, sources: Sequence[Source]) -> None:
    stints = evidence.stints[evidence.stint[windows.start]]
    is_few = evidence.stints.filter(side=PERSON)["player"].n_unique() < FOLDS
    of_people = ("start", "people's seats") if is_few else ("account", "people")
    for side, unit, name in ((PERSON, *of_people), (CANDIDATE, "start", "candidates' seats")):
        count = stints.filter(side=side)[unit].n_unique()
        if count < FOLDS and any(side in source.sides for source in sources):
            raise InputError(
                f"{f'Only {count}' if count else 'None'} of the {name} made {SHORTEST} decisions in a row, "
                f"which is too little to judge. Five folds need at least {FOLDS}."
            )


def _warn_of_same_log(sources: Sequence[Source], hashes: Sequence[str]) -> Iterator[Note]:
    """One log may well be given twice if it has both sides, since each time gives one of them."""
    if len(set(hashes)) < len(hashes):
        people, candidates = (source.sides for source in sources)
        if ((people == PERSON) & (candidates == CANDIDATE)).any():
            message = (
                "The two logs are the same, so the people are compared with themselves and the result "
                "says nothing of any bot. Give the bots' log first and the people's with --against."
            )
            yield Note("same-log", message)


def _warn_of_lengths(evidence: Evidence, bounds: Ints, window: int, asked: int | None) -> Iterator[Note]:
    if asked and window < asked:
        message = f"Windows are of {window:,} decisions, since half of one side's matches have no more."
        yield Note("shorter-window", message)
    typical = typical_lengths(evidence, bounds)
    if max(typical) > UNEQUAL * min(typical) and not joins_matches(evidence):
        message = (
            "A typical match has {:,} decisions for the people and {:,} for the candidates, so a detector "
            "may be telling early play from late, not players. Let the candidates play as long as the people."
        )
        yield Note("unequal-matches", message.format(*typical))


def pair_up(plays: Plays, again: Plays, players: list[str], seed: int) -> EvalDataset:
    """A dataset of these players' recorded seats against the same seats played again."""
    sources = [
        Source(log, np.where(log.table["player"].is_in(players).to_numpy(), side, BYSTANDER))
        for log, side in ((plays, PERSON), (again, CANDIDATE))
    ]
    return EvalDataset.build(sources, [], JudgeConfig(seed=seed), for_verdict=True)
