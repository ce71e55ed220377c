"""Tells: named measures of what judges notice, each compared between candidates and people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Floats
from playalike.core.game import Game
from playalike.core.schema.tell import Tell
from playalike.core.spec import Field
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence
from playalike.judge.findings import Percentiles, TellFinding
from playalike.judge.tells import adaptation, attempts, habits, hand, mistakes, reactions, skill
from playalike.judge.tells.added import as_measure
from playalike.judge.tells.measure import Measure, Measurement, UnsupportedError
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.skill import skill_gap
from playalike.judge.tells.wording import summary
from playalike.judge.windows import Windows
from playalike.stats.effect_size import Effect

__all__ = ["skill_gap", "tells"]

BUILT_IN = (
    habits.repetition,
    habits.variety,
    reactions.reaction_time,
    reactions.reaction_floor,
    reactions.reaction_spread,
    habits.action_rate,
    mistakes.accuracy,
    habits.idling,
    habits.stalls,
    habits.jerkiness,
    mistakes.repeated_mistakes,
    adaptation.adaptation,
    mistakes.change_after_setback,
    adaptation.drift,
    skill.skill,
)
TRACED = (attempts.accuracy, attempts.repeated_failures)
"""For logs whose events have causes."""


@dataclass(frozen=True)
class _Compared:
    measure: Measure
    sample: Measurement
    people: Percentiles
    candidates: Percentiles
    effect: Effect
    coverage: float
    """The share of the play that gave a number."""

    def strength(self) -> tuple[float, bool, float]:
        """A tell that shows in only a part of the play gives away only that part."""
        return self.effect.least() * self.coverage, self.effect.error is not None, abs(self.effect.delta)


def tells(
    evidence: Evidence,
    windows: Windows,
    *,
    game: Game | None = None,
    extra: Sequence[Tell] = (),
    unused_afters: Mapping[Field, str] | None = None,
    seed: int = 0,
) -> list[TellFinding]:
    """The strongest first and the unsupported last. An added tell replaces an earlier one of its name."""
    scene = TellContext(evidence, windows, game, unused_afters or {})
    added = map(as_measure, (*(game.tells if game else ()), *extra))
    traced = TRACED if evidence.events["cause"].count() else ()
    compared, unsupported = [], []
    for measure in {
        measure.name: measure for measure in (*BUILT_IN, *hand.supported(scene), *traced, *added)
    }.values():
        try:
            compared.append(_compare(measure, scene, seed))
        except UnsupportedError as reason:
            unsupported.append(_unsupported(measure, str(reason)))
    compared.sort(key=_Compared.strength, reverse=True)
    return [*(_finding(one, len(compared)) for one in compared), *unsupported]


def _compare(measure: Measure, scene: TellContext, seed: int) -> _Compared:
    sample = measure.take(scene)
    known = np.isfinite(sample.values)
    values, origins = sample.values[known], scene.evidence.origins(sample.stretches.start[known])
    if not origins.has_both_sides:
        lacking = "the candidates'" if PERSON in origins.sides else "the people's" if len(values) else "this"
        raise UnsupportedError(f"There is too little in {lacking} play to measure it by.")
    people, candidates = (_spread(values[origins.sides == side]) for side in (PERSON, CANDIDATE))
    return _Compared(
        measure, sample, people, candidates, Effect.of(values, origins, seed), float(known.mean())
    )


def _spread(values: Floats) -> Percentiles:
    least, low, median, high, most = np.percentile(values, [5, 25, 50, 75, 95]).tolist()
    return Percentiles(least=least, low=low, median=median, high=high, most=most)


def _finding(one: _Compared, tried: int) -> TellFinding:
    return TellFinding(
        name=one.measure.name,
        meaning=f"{one.measure.meaning} {one.sample.basis}".strip(),
        unit=one.sample.unit,
        unsupported=None,
        people=one.people,
        candidates=one.candidates,
        effect=one.effect.figure(),
        summary=summary(one.measure, one.effect, one.people, one.candidates, one.sample.unit, tried),
    )


def _unsupported(measure: Measure, reason: str) -> TellFinding:
    return TellFinding(
        name=measure.name,
        meaning=measure.meaning,
        unit="",
        unsupported=reason,
        people=None,
        candidates=None,
        effect=None,
        summary=None,
    )
