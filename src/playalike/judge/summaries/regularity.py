"""Summaries of how predictable a player is: from their own last actions, and from the situation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from playalike.core.arrays import Floats, only
from playalike.judge.summaries.actions import REACTION_STEPS
from playalike.judge.summaries.signals import CodedSignal, CodedSignals, Measures, offset, shares_of
from playalike.judge.windows import Windows

CELLS_AT_ONCE = 5_000_000

OPPONENT = "the opponent"


def predict_by_counting(signal: CodedSignal, context: CodedSignal, windows: Windows) -> tuple[Floats, Floats]:
    """Within each window, how often the commonest code in each context is right, and the entropy left."""
    joint = context * signal
    hits, entropies = np.empty((2, len(windows)), np.float32)
    for start in range(0, len(windows), step := CELLS_AT_ONCE // joint.size):
        part = slice(start, start + step)
        counts = windows[part].counts(joint.codes, joint.size).reshape(-1, context.size, signal.size)
        sums = counts.sum(axis=2)
        hits[part] = counts.max(axis=2).sum(axis=1) / sums.sum(axis=1)
        nats = xlogy(sums, sums).sum(axis=1) - xlogy(counts, counts).sum(axis=(1, 2))
        entropies[part] = nats / sums.sum(axis=1)
    return hits, entropies


def _list_rules(signals: CodedSignals) -> Iterator[tuple[CodedSignal, CodedSignal]]:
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


def measure_predictability(signals: CodedSignals, windows: Windows) -> Measures:
    for signal, context in _list_rules(signals):
        follow = f"follow from {context.name}" if context.name else "are the window's commonest"
        hits, entropy = predict_by_counting(signal, context, windows)
        early, late = (
            predict_by_counting(signal, context, windows.part(*ends))[0] for ends in ((0, 1 / 3), (2 / 3, 1))
        )
        yield f"share of actions that {follow}", hits
        yield "variety of actions" + f", given {context.name}" * bool(context.name), entropy
        yield f"share of early actions that {follow}", early
        yield f"share gained over time by actions that {follow}", late - early


def measure_replies(signals: CodedSignals, windows: Windows) -> Measures:
    best = np.full(len(windows), np.nan, np.float32)
    for forecast in signals.forecasts():
        assert signals.ring is not None
        shares = shares_of(offset(signals.ring[0], forecast), windows).max(axis=1)
        best = np.fmax(best, shares)
        yield f"share of actions that answer {forecast.name} in one fixed way", shares
    yield "share of actions that answer some count of the opponent's habits in one fixed way", best


def measure_responses(signals: CodedSignals, windows: Windows) -> Iterator[tuple[str, Measures]]:
    """How inputs depend on each named cue. Each measure is 0 for a player who ignores the cue."""
    for cue in signals.cues:
        yield cue.name, _measure_response(signals, cue, "while", windows)
    for result in signals.results:
        yield (
            result.name,
            _measure_response(signals, signals.earlier(result, f"the last {result.name}"), "after", windows),
        )
    if signals.vocabulary.opposed:
        yield OPPONENT, _measure_response(signals, signals.other, "", windows)


def _measure_response(signals: CodedSignals, cue: CodedSignal, link: str, windows: Windows) -> Measures:
    action, last = signals.action, signals.last
    both = np.nan_to_num(shares_of(cue * action, windows)).reshape(-1, cue.size, action.size)
    beyond = both - both.sum(axis=2, keepdims=True) * both.sum(axis=1, keepdims=True)
    switches = only(last.codes >= 0, action.codes != last.codes)
    usually = windows.means(switches)
    for code, given in enumerate(cue.values):
        for value, shares in zip(action.values, beyond[:, code].T, strict=True):
            yield f"share of decisions, beyond chance, where {value} {link} {given}", shares
        more = windows.means(only(cue.codes == code, switches)) - usually
        yield f"share of actions, beyond the usual, that change {link} {given}", np.nan_to_num(more)
    nothing = CodedSignal("", np.zeros_like(cue.codes), 1)
    for known, besides in ((nothing, ""), (last, ", besides their last action")):
        gain = (
            predict_by_counting(action, known * cue, windows)[0]
            - predict_by_counting(action, known, windows)[0]
        )
        yield f"share of actions that only {cue.name} foretells{besides}", np.nan_to_num(gain)
    changes = (cue.codes != np.roll(cue.codes, 1)) & (last.codes >= 0)
    age = signals.evidence.since(changes)
    has_changed = changes[np.arange(len(age)) - age]
    for delay in range(REACTION_STEPS):
        more = windows.means(only(has_changed & (age == delay), switches)) - usually
        yield (
            f"share of actions, beyond the usual, that change {delay} after {cue.name} has",
            np.nan_to_num(more),
        )
