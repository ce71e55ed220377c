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
from playalike.judge.tells import habits, hand, reactions, success
from playalike.judge.tells.context import TellContext
from playalike.judge.tells.measure import Measure, Measurement, UnsupportedError, as_measure
from playalike.judge.tells.success import measure_skill_gap
from playalike.judge.windows import Windows
from playalike.stats.effect_size import RISK, Effect

__all__ = ["find_tells", "measure_skill_gap"]

BUILT_IN = (
    habits.repetition,
    habits.variety,
    reactions.reaction_time,
    reactions.reaction_floor,
    reactions.reaction_spread,
    habits.action_rate,
    success.accuracy,
    habits.idling,
    habits.stalls,
    habits.jerkiness,
    success.repeated_mistakes,
    habits.adaptation,
    success.change_after_setback,
    habits.drift,
    success.skill,
)
TRACED = (success.attempt_accuracy, success.repeated_failures)
"""For logs whose events have causes."""

SINGULARS = {f"{noun}s": noun for noun in ("action", "decision", "step", "frame", "tick", "point", "bit")}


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


def find_tells(
    evidence: Evidence,
    windows: Windows,
    *,
    game: Game | None = None,
    extra: Sequence[Tell] = (),
    unused_afters: Mapping[Field, str] | None = None,
    seed: int = 0,
) -> list[TellFinding]:
    """The strongest first and the unsupported last. An added tell replaces an earlier one of its name."""
    context = TellContext(evidence, windows, game, unused_afters or {})
    added = map(as_measure, (*(game.tells if game else ()), *extra))
    traced = TRACED if evidence.events["cause"].count() else ()
    compared, unsupported = [], []
    measures = (*BUILT_IN, *hand.list_supported(context), *traced, *added)
    for measure in {measure.name: measure for measure in measures}.values():
        try:
            compared.append(_compare(measure, context, seed))
        except UnsupportedError as reason:
            unsupported.append(_to_unsupported(measure, str(reason)))
    compared.sort(key=_Compared.strength, reverse=True)
    return [*(_to_finding(one, len(compared)) for one in compared), *unsupported]


def _compare(measure: Measure, context: TellContext, seed: int) -> _Compared:
    sample = measure.compute(context)
    known = np.isfinite(sample.values)
    values, origins = sample.values[known], context.evidence.origins(sample.windows.start[known])
    if not origins.has_both_sides:
        lacking = "the candidates'" if PERSON in origins.sides else "the people's" if len(values) else "this"
        raise UnsupportedError(f"There is too little in {lacking} play to measure it by.")
    people, candidates = (_percentiles(values[origins.sides == side]) for side in (PERSON, CANDIDATE))
    return _Compared(
        measure, sample, people, candidates, Effect.of(values, origins, seed), float(known.mean())
    )


def _percentiles(values: Floats) -> Percentiles:
    least, low, median, high, most = np.percentile(values, [5, 25, 50, 75, 95]).tolist()
    return Percentiles(least=least, low=low, median=median, high=high, most=most)


def _to_finding(one: _Compared, tried: int) -> TellFinding:
    return TellFinding(
        name=one.measure.name,
        meaning=f"{one.measure.meaning} {one.sample.basis}".strip(),
        unit=one.sample.unit,
        unsupported=None,
        people=one.people,
        candidates=one.candidates,
        effect=one.effect.figure(),
        summary=_describe_tell(one.measure, one.effect, one.people, one.candidates, one.sample.unit, tried),
    )


def _to_unsupported(measure: Measure, reason: str) -> TellFinding:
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


def _describe_tell(
    measure: Measure, effect: Effect, people: Percentiles, candidates: Percentiles, unit: str, tried: int
) -> str:
    """A difference is stated outright only if it would be rare by chance in any of the `tried` tells."""
    figures = _describe_medians(people, candidates, unit)
    if effect.error is None:
        return f"There are too few players and matches to say whether {measure.name} differs: {figures}."
    if not effect.least():
        return f"No difference in {measure.name} was shown, which does not rule one out: {figures}."
    claim = f"{measure.more if effect.delta > 0 else measure.less} than people"
    if effect.least(RISK / tried):
        return f"Candidates {claim}: {figures}."
    return f"There is a hint, which could be chance among {tried} tells, that candidates {claim}: {figures}."


def _describe_medians(people: Percentiles, candidates: Percentiles, unit: str) -> str:
    theirs, ours = _format_value(candidates["median"], unit), _format_value(people["median"], unit)
    if theirs != ours:
        return f"typically {theirs} against people's {ours}"
    # A rare event has the same median on both sides, and differs only at its commonest.
    most, our_most = _format_value(candidates["most"], unit), _format_value(people["most"], unit)
    tail = f", but up to {most} against people's {our_most}" if most != our_most else ""
    return f"typically {ours} on both sides{tail}"


def _format_value(value: float, unit: str) -> str:
    if unit == "share":
        return f"{round(100 * value, 1) + 0:g}%"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 6) + 0:.3g}"
    return f"{number} {SINGULARS.get(unit, unit) if number == '1' else unit}".strip()
