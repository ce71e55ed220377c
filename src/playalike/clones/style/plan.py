"""Choosing features from what a log holds, with no knowledge of the game."""

from collections.abc import Iterator

import numpy as np

from playalike.clones import operations as op
from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.frames import Column
from playalike.clones.lesson import Lesson
from playalike.clones.operations import Operation
from playalike.clones.style.habits import Input, habits
from playalike.clones.style.survey import FEW_LEVELS, Survey
from playalike.core.arrays import Ints
from playalike.core.spec import Choice

RAMPS, FEWEST_VALUES_TO_RAMP, MOST_RAMPED = 6, 32, 32
MOST_TRACKED = 128
"""With more observations than this, their changes are left out."""
OWN_LAGS, OTHER_LAGS, HINTED_LAGS = 8, 3, 3
OWN_COLUMNS, OTHER_COLUMNS = 160, 30
"""Recent actions are remembered only as far back as fits in about this many columns."""
OWN_DECAYS, RESULT_DECAYS, OTHER_DECAYS = (0.8, 0.95, 0.99), (0.8, 0.98), (0.9,)
HOLD_EDGES = (0, 1, 2, 3, 5, 8, 13, 30, 100)
OPENING_EDGES = (0, 3, 10, 30, 100)


def plan(lesson: Lesson) -> tuple[Features, Ints]:
    """The features, and the hints among them in the form that `Network` takes."""
    survey, code = Survey(lesson), lesson.code
    inputs = [*_situation(survey, code), *_own_past(survey, code), *_news(survey), *habits(survey, code)]
    features = Features(item.output for item in inputs)
    hints = [(features.start(item.output), flags) for item in inputs for flags in item.hints]
    rows = [(start + at, flag, n) for n, (start, flags) in enumerate(hints) for at, flag in enumerate(flags)]
    return features, np.array(rows, np.int64).reshape(-1, 3)


def _situation(survey: Survey, code: ActionCode) -> Iterator[Input]:
    framing = survey.framing
    for column in survey.useful(framing.fixed):
        if not survey.names_matches(column):
            yield Input(op.show(survey.tidied(column)))
    # With no edges a bucket never changes, so its age is the age of the match.
    yield Input(op.ramps(op.age(op.bucket(framing.columns[framing.own][0].signal, [])), OPENING_EDGES))

    observed = survey.useful(framing.observed)
    fine = [c for c in observed if not c.size and len(np.unique(survey.values(c))) >= FEWEST_VALUES_TO_RAMP]
    for column in observed:
        signal = survey.tidied(column)
        yield Input(op.show(signal), _named_levels(column, survey, code) if signal == column.signal else ())
        if column in fine and len(fine) <= MOST_RAMPED:
            edges = np.unique(
                np.quantile(survey.values(column), np.linspace(0, 1, RAMPS + 1), method="nearest")
            )
            if len(edges) > 2:
                yield Input(op.ramps(column.signal, edges))
        if len(observed) > MOST_TRACKED:
            continue
        if column.size:
            yield _time_since_change(column.signal)
        elif len(changes := survey.changes(column)):
            change = op.difference(column.signal, op.previous(column.signal))
            yield Input(op.show(op.scale(change, 0, float(np.median(changes)))))


def _named_levels(column: Column, survey: Survey, code: ActionCode) -> tuple[tuple[int, ...], ...]:
    """An observation whose values are those of a control, such as the way one faces, hints at them."""
    seen = code.spec.observations[column.index - survey.framing.observed.start]
    if not isinstance(seen, Choice) or seen.is_button:
        return ()
    return tuple(
        tuple(int(start) + control.values.index(value) for value in seen.values)
        for control, start in zip(code.spec.controls, code.starts, strict=True)
        if isinstance(control, Choice) and set(seen.values) <= set(control.values)
    )


def _own_past(survey: Survey, code: ActionCode) -> Iterator[Input]:
    columns = survey.useful(survey.framing.own)
    lags = _lags(columns, OWN_LAGS, OWN_COLUMNS)
    for column in columns:
        control = column.index - survey.framing.own.start
        flags = tuple(range(code.part(control).start, code.part(control).stop))
        summary = _summary(column, survey, code, control)
        yield Input(op.show(column.signal), (flags,))
        for lag in range(1, lags):
            hinted = summary == column.signal and lag < HINTED_LAGS
            yield Input(op.show(op.previous(summary, lag)), (flags,) if hinted else ())
        yield Input(op.show(summary))
        yield from (Input(op.average(summary, decay)) for decay in OWN_DECAYS)
        yield Input(op.ramps(op.age(column.signal), HOLD_EDGES))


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


def _summary(column: Column, survey: Survey, code: ActionCode, control: int) -> Operation:
    """A control in few columns: a number's bins are in order, so one column can stand for them."""
    if control in code.bins and column.size > 3:
        return op.scale(column.signal, (column.size - 1) / 2, column.size / 3)
    return survey.tidied(column)


def _recent(signal: Operation, lags: int, decays: tuple[float, ...]) -> Iterator[Input]:
    yield from (Input(op.show(op.previous(signal, lag))) for lag in range(lags))
    yield from (Input(op.average(signal, decay)) for decay in decays)


def _lags(columns: list[Column], most: int, room: int) -> int:
    width = sum(min(max(column.size, 1), FEW_LEVELS) for column in columns)
    return int(np.clip(room // max(width, 1), 1, most))


def _time_since_change(signal: Operation) -> Input:
    return Input(op.show(op.scale(op.age(signal), 0, 3)))
