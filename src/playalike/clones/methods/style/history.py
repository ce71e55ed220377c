"""The features of the past: how things have changed, the player's own actions, and the news."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from playalike.clones import operations as op
from playalike.clones.actions import ActionEncoder
from playalike.clones.dataset import Dataset
from playalike.clones.frames import FrameColumn
from playalike.clones.methods.style.habits import Input
from playalike.clones.methods.style.survey import FEW_LEVELS, Survey
from playalike.clones.operations import Operation
from playalike.nn.flow import Flow

MOST_TRACKED = 128
"""With more observations than this, their changes are left out."""

OWN_LAGS, OTHER_LAGS, HINTED_LAGS, FLOW_LAGS = 8, 3, 3, 10
OWN_COLUMNS, OTHER_COLUMNS = 160, 30
"""Recent actions are remembered only as far back as fits in about this many columns."""

OWN_DECAYS, RESULT_DECAYS, OTHER_DECAYS = (0.8, 0.95, 0.99), (0.8, 0.98), (0.9,)
HOLD_EDGES = (0, 1, 2, 3, 5, 8, 13, 30, 100)
OPENING_EDGES = (0, 3, 10, 30, 100)
MOST_CHORDS = 2**20
"""Larger codes would not be exact in 32-bit floats."""

FlowLayout = dict[int, tuple[str, Flow]]


def latest(survey: Survey, flows: FlowLayout) -> Iterator[Input]:
    """What has just changed, and the last action. The recurrent memory reads these."""
    observed, code = survey.useful(survey.framing.observed), survey.framing.code
    for column in observed if len(observed) <= MOST_TRACKED else ():
        period = survey.geometry.periods.get(column.name, 0.0)
        if column.size:
            yield _time_since_change(column.signal)
        elif len(changes := survey.changes(column)):
            yield Input(op.show(op.scale(op.change(column.signal, period), 0, float(np.median(changes)))))
    for control, last in _own(survey):
        yield Input(op.show(last), () if control in code.spec.targets else (_flags(code, control),))
    for control, (_, flow) in flows.items():
        yield from (Input(op.show(signal)) for signal in _flow_signals(survey, control, flow))


def earlier(survey: Survey, flows: FlowLayout) -> Iterator[Input]:
    framing, code = survey.framing, survey.framing.code
    # With no edges a bucket never changes, so its age is the age of the match.
    yield Input(op.ramps(op.age(framing.columns[framing.own][0].presence), OPENING_EDGES))
    if flows:
        # Where a cursor starts must not be confused with where it is under history dropout.
        yield Input(op.show(op.bucket(op.age(framing.columns[framing.fixed][-1].presence), (0.5, 1.5))))
    lags = _lags(survey.useful(framing.own), OWN_LAGS, OWN_COLUMNS)
    for control, last in _own(survey):
        summary = _summary(framing.columns[framing.own][control], survey, code, control)
        if control in flows:
            signals = _flow_signals(survey, control, flows[control][1])
            summary = signals[0] if flows[control][1].is_rate else signals[-1]
        for lag in range(1, FLOW_LAGS if control in flows else lags):
            hinted = summary == last and lag < HINTED_LAGS and control not in code.spec.targets
            yield Input(op.show(op.previous(summary, lag)), (_flags(code, control),) if hinted else ())
        yield Input(op.show(summary))
        yield from (Input(op.average(summary, decay)) for decay in OWN_DECAYS)
        yield Input(op.ramps(op.age(last), HOLD_EDGES))
    yield from (Input(op.ramps(op.age(chord), HOLD_EDGES)) for chord in _chords(survey))
    yield from _news(survey)


def unlearnt(survey: Survey, dataset: Dataset) -> Iterator[tuple[int, Operation, list[float]]]:
    """Controls with values that the dataset lacks, their last level, and the chance of repeating each.

    The network learns only that such a value is not played. Once it is, it is held as any other is.
    """
    code = survey.framing.code
    every = code.levels(dataset.plays.array("act", code.spec)[dataset.chosen])
    for control, last in _own(survey):
        levels, is_alone = survey.actions[:, control], len(code.heads[code.head_of[control]].controls) == 1
        unplayed = np.bincount(every[:, control], minlength=code.sizes[control]) == 0
        if is_alone and unplayed.any() and control not in (*code.bins, *code.spec.targets):
            held = ((np.diff(levels) == 0) & survey.follows).sum() / (survey.follows.sum() + 1)
            yield control, op.show(last), (unplayed * held).tolist()


def _own(survey: Survey) -> Iterator[tuple[int, Operation]]:
    """Each control that varies, and its last level."""
    code = survey.framing.code
    for column in survey.useful(survey.framing.own):
        control = column.index - survey.framing.own.start
        yield (
            control,
            _summary(column, survey, code, control) if control in code.spec.targets else column.signal,
        )


def _chords(survey: Survey) -> Iterator[Operation]:
    """The last combination of controls that are drawn together. A hand that has just moved stays a while."""
    own = dict(_own(survey))
    for head in survey.framing.code.heads:
        keys = [own[control] for control in head.controls if control in own]
        if len(keys) > 1 and math.prod(key.size for key in keys) <= MOST_CHORDS:
            yield reduce(op.pair, keys)


def _flags(code: ActionEncoder, control: int) -> tuple[int, ...]:
    return tuple(range(code.width)[code.part(control)])


def _flow_signals(survey: Survey, control: int, flow: Flow) -> list[Operation]:
    """The last value exactly, and its last change."""
    last = op.column(survey.framing.exact.start + control)
    value = op.scale(last, 0, flow.unit) if flow.is_rate else op.scale(last, flow.centre, flow.spread)
    return [value, op.scale(op.change(last, flow.period), 0, flow.unit)]


def _news(survey: Survey) -> Iterator[Input]:
    framing = survey.framing
    for column in survey.useful(framing.results):
        signal = survey.tidied(column)
        yield from _recent(signal, _lags([column], OTHER_LAGS, OTHER_COLUMNS), RESULT_DECAYS)
        yield _time_since_change(signal)
    others = survey.useful(framing.others)
    for column in others:
        control = (column.index - framing.others.start) % len(framing.code.sizes)
        yield from _recent(
            _summary(column, survey, framing.code, control),
            _lags(others, OTHER_LAGS, OTHER_COLUMNS),
            OTHER_DECAYS,
        )


def _summary(column: FrameColumn, survey: Survey, code: ActionEncoder, control: int) -> Operation:
    """A control in few columns: a number's bins are in order, so one column can stand for them."""
    if control in code.spec.targets:
        # A slot means nothing from one decision to the next, so this says only whether there was a target.
        return op.bucket(column.signal, [0.5])
    if control in code.bins and column.size > 3:
        return op.scale(column.signal, (column.size - 1) / 2, column.size / 3)
    return survey.tidied(column)


def _recent(signal: Operation, lags: int, decays: tuple[float, ...]) -> Iterator[Input]:
    yield from (Input(op.show(op.previous(signal, lag))) for lag in range(lags))
    yield from (Input(op.average(signal, decay)) for decay in decays)


def _lags(columns: list[FrameColumn], most: int, room: int) -> int:
    width = sum(min(max(column.size, 1), FEW_LEVELS) for column in columns)
    return int(np.clip(room // max(width, 1), 1, most))


def _time_since_change(signal: Operation) -> Input:
    return Input(op.show(op.scale(op.age(signal), 0, 3)))
