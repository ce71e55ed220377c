"""How a player's inputs go with the situation, with the share of each situation taken out.

Each is 0 for a player who takes no notice, whether the situation is common, rare or absent.
"""

from collections.abc import Iterator

import numpy as np

from playalike.core.arrays import count_in_runs, only, runs
from playalike.judge.summaries.measures import Measures, shares_of
from playalike.judge.summaries.regularity import guessable
from playalike.judge.summaries.signals import CodedSignal, CodedSignals
from playalike.judge.summaries.tempo import REACTION_STEPS
from playalike.judge.windows import Windows

OPPONENT = "the opponent"


def each_cue(signals: CodedSignals, windows: Windows) -> Iterator[tuple[str, Measures]]:
    """With the name of the circumstance that they answer."""
    for cue in signals.cues:
        yield cue.name, _answers(signals, cue, "while", windows)
    for result in signals.results:
        yield (
            result.name,
            _answers(signals, signals.earlier(result, f"the last {result.name}"), "after", windows),
        )
    if signals.vocabulary.opposed:
        yield OPPONENT, _answers(signals, signals.other, "", windows)


def _answers(signals: CodedSignals, cue: CodedSignal, link: str, windows: Windows) -> Measures:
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
        gain = guessable(action, known * cue, windows)[0] - guessable(action, known, windows)[0]
        yield f"share of actions that only {cue.name} foretells{besides}", np.nan_to_num(gain)
    changes = (cue.codes != np.roll(cue.codes, 1)) & (last.codes >= 0)
    age = count_in_runs(runs(np.cumsum(changes), signals.evidence.stint))
    has_changed = changes[np.arange(len(age)) - age]
    for delay in range(REACTION_STEPS):
        more = windows.means(only(has_changed & (age == delay), switches)) - usually
        yield (
            f"share of actions, beyond the usual, that change {delay} after {cue.name} has",
            np.nan_to_num(more),
        )
