"""How closely a player follows simple rules."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from playalike.core.arrays import Floats
from playalike.judge.summaries.measures import Measures, shares_of
from playalike.judge.summaries.signals import CodedSignal, CodedSignals, offset
from playalike.judge.windows import Windows

CELLS_AT_ONCE = 5_000_000


def guessable(signal: CodedSignal, context: CodedSignal, windows: Windows) -> tuple[Floats, Floats]:
    """Within each window, how often the commonest code in each context is right, and the entropy left."""
    joint = context * signal
    hits, entropies = np.empty((2, len(windows)), np.float32)
    for start in range(0, len(windows), step := CELLS_AT_ONCE // joint.size):
        part = slice(start, start + step)
        counts = windows[part].counts(joint.codes, joint.size).reshape(-1, context.size, signal.size)
        sums = counts.sum(axis=2)
        hits[part] = counts.max(axis=2).sum(axis=1) / sums.sum(axis=1)
        entropies[part] = (xlogy(sums, sums).sum(axis=1) - xlogy(counts, counts).sum(axis=(1, 2))) / sums.sum(
            axis=1
        )
    return hits, entropies


def _rules(signals: CodedSignals) -> Iterator[tuple[CodedSignal, CodedSignal]]:
    action, last, other = signals.action, signals.last, signals.other
    nothing = CodedSignal("", np.zeros(len(action.codes), np.int32), 1)
    before_last = signals.earlier(last, "the one before")
    results = [signals.earlier(result, f"the last {result.name}") for result in signals.results]
    contexts = [
        nothing,
        last,
        other,
        last * before_last,
        last * other,
        *(last * result for result in results),
    ]
    yield from (
        (action, context) for context in (*contexts, *signals.cues, *(last * cue for cue in signals.cues[:3]))
    )
    if signals.ring is not None:
        own, theirs = signals.ring
        own_last = signals.earlier(own, "")
        step, lead = offset(own, own_last), offset(own_last, theirs)
        last_step = signals.earlier(step, "")
        for signal, context, name in (
            (step, nothing, "their last action"),
            (step, lead, "both players' last actions"),
            (step, last_step, "their last two actions"),
            (step, lead * last_step, "their last two actions and the opponent's last"),
            (offset(own, theirs), nothing, "the opponent's last action"),
        ):
            yield signal, replace(context, name=f"{name} (with the actions taken as a cycle)")


def predictability(signals: CodedSignals, windows: Windows) -> Measures:
    for signal, context in _rules(signals):
        follow = f"follow from {context.name}" if context.name else "are the window's commonest"
        hits, entropy = guessable(signal, context, windows)
        early, late = (
            guessable(signal, context, windows.part(*ends))[0] for ends in ((0, 1 / 3), (2 / 3, 1))
        )
        yield f"share of actions that {follow}", hits
        yield "variety of actions" + f", given {context.name}" * bool(context.name), entropy
        yield f"share of early actions that {follow}", early
        yield f"share gained over time by actions that {follow}", late - early


def replies(signals: CodedSignals, windows: Windows) -> Measures:
    best = np.full(len(windows), np.nan, np.float32)
    for forecast in signals.forecasts():
        assert signals.ring is not None
        shares = shares_of(offset(signals.ring[0], forecast), windows).max(axis=1)
        best = np.fmax(best, shares)
        yield f"share of actions that answer {forecast.name} in one fixed way", shares
    yield "share of actions that answer some count of the opponent's habits in one fixed way", best
