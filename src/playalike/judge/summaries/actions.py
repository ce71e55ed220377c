"""Summaries of what a player does, when, in which situations, and to what effect."""

import numpy as np

from playalike.core.arrays import only, runs
from playalike.core.errors import counted
from playalike.core.spec import Number
from playalike.judge.summaries.signals import (
    CodedSignal,
    CodedSignals,
    Measures,
    each_share,
    joint_shares,
    mean_and_spread,
    shares_of,
)
from playalike.judge.windows import Windows

RUN_EDGES = (1, 2, 3, 5, 9, 17, 33)
REACTION_STEPS, BEAT = 3, 5


def measure_actions(signals: CodedSignals, windows: Windows) -> Measures:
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


def measure_controls(signals: CodedSignals, windows: Windows) -> Measures:
    evidence = signals.evidence
    for index, (field, signal) in enumerate(zip(signals.fields, signals.controls, strict=True)):
        values = evidence.moves[:, index]
        change = evidence.diff(values)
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
            jerk = evidence.diff(change)
            yield from mean_and_spread(field.name, values, windows)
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


def measure_situations(signals: CodedSignals, windows: Windows) -> Measures:
    evidence = signals.evidence
    for binning in signals.vocabulary.observations:
        field, values = (
            evidence.spec.observations[binning.index],
            evidence.observations[:, binning.index].copy(),
        )
        if isinstance(field, Number):
            yield from mean_and_spread(field.name, values, windows)
        else:
            yield from each_share(
                signals.grouped(binning, evidence.spec.observations, evidence.observations), windows
            )
        same = values == evidence.previous(values, np.nan)
        yield f"share of decisions where {field.name} has changed", windows.means(~same)
        yield f"longest time that {field.name} stays the same", windows.longest(same)
    for binning in signals.vocabulary.afters:
        if isinstance(field := evidence.spec.afters[binning.index], Number):
            yield from mean_and_spread(field.name, evidence.afters[:, binning.index], windows)
    for cue in signals.cues:
        yield from joint_shares(cue, signals.action, windows, "while")


def measure_waste(signals: CodedSignals, windows: Windows) -> Measures:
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


def measure_rhythm(signals: CodedSignals, windows: Windows) -> Measures:
    """Runs of the commonest action, which in a real-time game is doing nothing, and the bursts between."""
    action, opens = signals.action, signals.evidence.opens
    for code, value in enumerate(action.values):
        yield f"longest run of decisions where {value}", windows.longest(action.codes == code)
    usual = action.codes == 0
    bounds = runs(usual, np.cumsum(opens))
    lengths = np.full(len(usual), np.nan, np.float32)
    lengths[bounds[1:] - 1] = np.diff(bounds)
    for flags, name in (
        (usual, f"runs where {action.values[0]}"),
        (~usual, f"bursts between runs where {action.values[0]}"),
    ):
        ends = only(flags, lengths)
        yield from mean_and_spread(f"the log length of {name}", np.log(ends), windows)
        bands = np.where(np.isnan(ends), -1, np.searchsorted(RUN_EDGES, ends, side="right") - 1)
        for edge, shares in zip(
            RUN_EDGES, shares_of(CodedSignal(name, bands, len(RUN_EDGES)), windows).T, strict=True
        ):
            yield f"share of {name} that last about {edge}", shares
    fifths = [windows.part(part / 5, (part + 1) / 5).means(usual) for part in range(5)]
    yield f"unevenness over time of how often {action.values[0]}", np.std(fifths, axis=0)
    for lag in range(2, 9):
        yield (
            f"share of actions that repeat the one {lag} before",
            windows.means(only(signals.elapsed >= lag, action.codes == np.roll(action.codes, lag))),
        )


def measure_timing(signals: CodedSignals, windows: Windows) -> Measures:
    """How soon the player acts once something has changed, and the beat of their inputs."""
    if not signals.cues and signals.ring is not None:
        return
    busy = signals.action.codes != 0
    usual, known = signals.action.values[0], signals.elapsed > 0
    was_busy, was_waiting = np.roll(busy, 1) & known, np.roll(~busy, 1) & known
    for cue in signals.cues:
        age = signals.evidence.since(cue.codes != np.roll(cue.codes, 1))
        for delay in range(REACTION_STEPS):
            for before, state in ((was_busy, "busy"), (was_waiting, "waiting")):
                when = f"{counted(delay, 'decision')} after {cue.name} changed, if {state} until then"
                yield (
                    f"share of decisions where {usual}, {when}",
                    windows.means(only((age == delay) & before, ~busy)),
                )
    beat = np.zeros(len(busy), np.int32)
    for lag in range(BEAT):
        beat += np.roll(busy, lag) << np.int32(lag)
    beat[signals.elapsed < BEAT - 1] = -1
    for pattern, shares in enumerate(shares_of(CodedSignal("", beat, 2**BEAT), windows).T):
        drawn = f"{pattern:0{BEAT}b}".replace("0", "-").replace("1", "x")
        yield f"share of inputs in the rhythm {drawn} (- where {usual})", shares
