"""What a player does, in which situations, and to what effect."""

import numpy as np

from playalike.core.arrays import only
from playalike.core.spec import Number
from playalike.judge.summaries.measures import Measures, each_share, joint_shares, number, shares_of
from playalike.judge.summaries.signals import CodedSignals
from playalike.judge.windows import Windows


def actions(signals: CodedSignals, windows: Windows) -> Measures:
    yield from each_share(signals.action, windows)
    yield from joint_shares(signals.last, signals.action, windows, "just after")
    early, late = (shares_of(signals.action, half) for half in (windows.part(0, 0.5), windows.part(0.5, 1)))
    yield "share of the action mix that shifts between the two halves", np.abs(early - late).sum(axis=1) / 2
    for result in signals.results:
        yield from each_share(result, windows)
        before = signals.earlier(result, result.name)
        for code, value in enumerate(result.values):
            switched = only(before.codes == code, signals.action.codes != signals.last.codes)
            yield f"share of actions that change after {value}", windows.means(switched)
        early, late = (shares_of(result, half) for half in (windows.part(0, 0.5), windows.part(0.5, 1)))
        for value, rise in zip(result.values, (late - early).T, strict=True):
            yield f"share gained over time by decisions where {value}", rise


def controls(signals: CodedSignals, windows: Windows) -> Measures:
    evidence = signals.evidence
    for index, (field, signal) in enumerate(zip(signals.fields, signals.controls, strict=True)):
        values = evidence.moves[:, index]
        change = values - evidence.previous(values, np.nan)
        known, held = ~np.isnan(change), change == 0
        yield f"share of decisions that change {field.name}", windows.means(only(known, ~held))
        yield f"longest time that {field.name} is held", windows.longest(held)
        yield (
            f"share of changes of {field.name} that last one decision",
            windows.means(only(evidence.previous(known & ~held, False), ~held)),
        )
        if len(signals.controls) > 1:
            yield from each_share(signal, windows)
        if isinstance(field, Number):
            jerk = change - evidence.previous(change, np.nan)
            yield from number(field.name, values, windows)
            yield f"usual size of a change of {field.name}", windows.means(only(~held, np.abs(change)))
            yield f"jerkiness of {field.name}", windows.means(np.abs(jerk)) / windows.means(np.abs(change))
            steady = np.abs(jerk) <= 1e-3 * np.abs(change)
            yield (
                f"share of changes of {field.name} that equal the last",
                windows.means(only(known & ~held, steady)),
            )
            turned = change * evidence.previous(change, np.nan)
            yield (
                f"share of changes of {field.name} that turn back",
                windows.means(only(np.abs(turned) > 0, turned < 0)),
            )


def situations(signals: CodedSignals, windows: Windows) -> Measures:
    evidence = signals.evidence
    for grouping in signals.vocabulary.observations:
        field, values = (
            evidence.spec.observations[grouping.index],
            evidence.observations[:, grouping.index].copy(),
        )
        if isinstance(field, Number):
            yield from number(field.name, values, windows)
        else:
            yield from each_share(
                signals.grouped(grouping, evidence.spec.observations, evidence.observations), windows
            )
        same = values == evidence.previous(values, np.nan)
        yield f"share of decisions where {field.name} has changed", windows.means(~same)
        yield f"longest time that {field.name} stays the same", windows.longest(same)
    for grouping in signals.vocabulary.afters:
        if isinstance(field := evidence.spec.afters[grouping.index], Number):
            yield from number(field.name, evidence.afters[:, grouping.index], windows)
    for cue in signals.cues:
        yield from joint_shares(cue, signals.action, windows, "while")


def waste(signals: CodedSignals, windows: Windows) -> Measures:
    if not signals.vocabulary.effects:
        return
    wasted, action = signals.wasted, signals.action
    yield "share of actions that have no effect", windows.means(wasted)
    yield "longest run of actions that have no effect", windows.longest(wasted == 1)
    again = action.codes == signals.last.codes
    for code in sorted({action for action, _ in signals.vocabulary.effects}):
        for flags, when in ((again, "repeated"), (~again, "first")):
            yield (
                f"share of {when} tries that have no effect, where {action.values[code]}",
                windows.means(only((action.codes == code) & flags, wasted)),
            )
    after_waste = signals.evidence.previous(wasted, np.nan) == 1
    yield (
        "share of actions with no effect that are tried again at once",
        windows.means(only(after_waste, again)),
    )
