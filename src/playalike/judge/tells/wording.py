"""A tell's finding in one sentence."""

from playalike.judge.findings import Percentiles
from playalike.judge.tells.measure import Measure
from playalike.stats.effect_size import RISK, Effect

SINGULARS = {f"{noun}s": noun for noun in ("action", "decision", "step", "frame", "tick", "point", "bit")}


def summary(
    measure: Measure, effect: Effect, people: Percentiles, candidates: Percentiles, unit: str, tried: int
) -> str:
    """A difference is stated outright only if it would be rare by chance in any of the `tried` tells."""
    figures = _typical(people, candidates, unit)
    if effect.error is None:
        return f"There are too few players and matches to say whether {measure.name} differs: {figures}."
    if not effect.least():
        return f"No difference in {measure.name} was shown, which does not rule one out: {figures}."
    claim = f"{measure.more if effect.delta > 0 else measure.less} than people"
    if effect.least(RISK / tried):
        return f"Candidates {claim}: {figures}."
    return f"There is a hint, which could be chance among {tried} tells, that candidates {claim}: {figures}."


def _typical(people: Percentiles, candidates: Percentiles, unit: str) -> str:
    theirs, ours = _shown(candidates["median"], unit), _shown(people["median"], unit)
    if theirs != ours:
        return f"typically {theirs} against people's {ours}"
    # A rare event has the same median on both sides, and differs only at its commonest.
    most, our_most = _shown(candidates["most"], unit), _shown(people["most"], unit)
    tail = f", but up to {most} against people's {our_most}" if most != our_most else ""
    return f"typically {ours} on both sides{tail}"


def _shown(value: float, unit: str) -> str:
    if unit == "share":
        return f"{round(100 * value, 1) + 0:g}%"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 6) + 0:.3g}"
    return f"{number} {SINGULARS.get(unit, unit) if number == '1' else unit}".strip()
