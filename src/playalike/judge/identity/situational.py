"""A fingerprint of how a player departs from what everyone does in the same situations.

Shares of actions say more about the map than about the player. Here each count is set against the count
that anyone would have run up in the player's place, so what the situations asked for cancels out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.judge.evidence import Evidence, held_over
from playalike.judge.identity.contexts import Context, held_for, recent, surroundings
from playalike.judge.identity.norms import Norm, StretchSample
from playalike.judge.windows import Windows

REST, AGAIN, ANOTHER = BEATS = range(3)
"""The commonest action; the same as the last that was not that; any other. A rhythm is a run of these."""
RHYTHM = 4
"""The most beats that make a context."""
MOST_CONTEXTS = len(BEATS) ** RHYTHM
MOST_CONTROLS = 8
RAREST = 0.001
"""A context and answer that make up less of all play than this would add only noise."""
PADDING = 2.0
"""Added to both counts, so that a few decisions make no large ratio."""


@dataclass(frozen=True)
class _Question:
    """In each of some contexts, how often is each answer given?"""

    context: Context
    answer: Context
    chances: Floats
    """[answers, decisions], for anyone in the same situation."""


def departures(evidence: Evidence, windows: Windows, usual: Ints) -> Floats:
    """[windows, habits]: the log of how much oftener than expected. The rows `usual` are "everyone"."""
    window, rows = windows.rows()
    parts = []
    for question in _questions(evidence, usual):
        context = Context.of_choices(question.context.levels, MOST_CONTEXTS)
        cells = context * question.answer
        slots, size = window * context.size + context.levels[rows], len(windows) * context.size
        expected = np.stack(
            [np.bincount(slots, chances[rows], size).astype(np.float32) for chances in question.chances], -1
        ).reshape(len(windows), cells.size)
        common = np.bincount(cells.levels[usual], minlength=cells.size) >= RAREST * len(usual)
        counted = windows.counts(cells.levels, cells.size)
        parts.append(np.log((counted[:, common] + PADDING) / (expected[:, common] + PADDING)))
    return np.hstack(parts)


def _questions(evidence: Evidence, usual: Ints) -> Iterator[_Question]:
    actions = Context.of_choices(evidence.whole)
    own_past = actions.before(evidence), held_for(actions, evidence).before(evidence)
    known = [*(clue.levels.astype(np.float32) for clue in own_past), *surroundings(evidence)]
    survey = StretchSample(actions, known, usual)
    norm = Norm.blind(actions, usual)
    for index in survey.for_everyone():
        norm = norm.knowing(Context.of_values(known[index]), actions, usual)
    chances = norm.of_decisions()

    yield _Question(recent(actions, evidence, 2), actions, chances)
    if (telling := survey.for_each()) is not None:
        yield _Question(Context.of_values(known[telling]), actions, chances)
    yield from _rhythm(evidence, actions, chances)
    if len(evidence.spec.controls) > 1:
        yield from _each_control(evidence, usual)


def _each_control(evidence: Evidence, usual: Ints) -> Iterator[_Question]:
    """How the busiest controls move, since a few whole actions cover little of a game that has many."""
    changes = np.count_nonzero(np.diff(evidence.levels, axis=0), axis=0)
    for index in np.argsort(-changes, kind="stable")[:MOST_CONTROLS]:
        levels = evidence.levels[:, index]
        numeric = index in evidence.code.bins
        control = Context.of_values(levels.astype(np.float32)) if numeric else Context.of_choices(levels)
        last = control.before(evidence)
        yield _Question(
            last, control, Norm.blind(control, usual).knowing(last, control, usual).of_decisions()
        )


def _rhythm(evidence: Evidence, actions: Context, chances: Floats) -> Iterator[_Question]:
    """Pauses, taps and bursts, whichever way they point. They change least from one map to another."""
    resting = actions.levels == 0
    busy = np.where(resting & ~evidence.opens, np.nan, actions.levels).astype(np.float32)
    latest = evidence.previous(held_over(busy[:, None], np.flatnonzero(evidence.opens))[:, 0].astype(int), 0)
    beats = Context(np.select([resting, actions.levels == latest], [REST, AGAIN], ANOTHER), len(BEATS))
    again = np.where(latest == 0, 0, chances[latest, np.arange(len(latest))])
    beat_chances = np.stack([chances[0], again, 1 - chances[0] - again])

    for decisions in range(1, RHYTHM + 1):
        yield _Question(recent(beats, evidence, decisions), beats, beat_chances)
    rests = Context(resting.astype(np.int16), 2)
    pause = (rests * held_for(rests, evidence)).before(evidence)
    yield _Question(pause, beats, beat_chances)
    yield _Question(Context(latest, actions.size) * pause, beats, beat_chances)
