"""The features of the present: each field, numbers at several scales, places, and crossings."""

from collections.abc import Iterator

import numpy as np

from playalike.clones import operations as op
from playalike.clones.frames import FrameColumn
from playalike.clones.methods.style.crossings import MOST_CELLS, CrossingSearch, cross
from playalike.clones.methods.style.habits import Input
from playalike.clones.methods.style.survey import Survey
from playalike.clones.operations import Operation
from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice

RAMPS, FINE_RAMPS, FEWEST_VALUES_TO_RAMP, MOST_RAMPED = 6, 48, 32, 32
MOST_CATEGORIES, MOST_CATEGORY_COLUMNS = 24, 200
"""Whole numbers with so few values are also categories, as far as there is room."""

MOST_FINE, FINE_GAIN = 4, 0.005
FEWEST_TO_CROSS, MOST_CROSSED, MOST_TARGETS = 2_000, 128, 24
COARSE_LEVELS, MOST_PLACED, NEAR = 4, 2, 2


def present(survey: Survey) -> Iterator[Input]:
    framing = survey.framing
    yield from (Input(op.show(survey.tidied(column))) for column in _setups(survey))
    observed = survey.useful(framing.observed)
    fine = [c for c in observed if not c.size and len(np.unique(survey.values(c))) >= FEWEST_VALUES_TO_RAMP]
    room = MOST_CATEGORY_COLUMNS
    for column in observed:
        signal = survey.tidied(column)
        yield Input(op.show(signal), _named_levels(column, survey) if signal == column.signal else ())
        if (
            column in fine
            and len(fine) <= MOST_RAMPED
            and len(edges := _quantiles(survey, column, RAMPS)) > 2
        ):
            yield Input(op.ramps(column.signal, edges))
        elif (category := _category(survey, column)) and 2 < category.size <= room:
            room -= category.size
            yield Input(op.show(category))


def crossed(survey: Survey, intents: Ints | None) -> Iterator[Input]:
    """Places on a grid, crossings, and finer ramps where they explain the actions or the intents."""
    framing = survey.framing
    observed = survey.useful(framing.observed)[:MOST_CROSSED]
    if len(survey.stints) < FEWEST_TO_CROSS or not observed:
        return
    places = list(grid_places(survey))
    yield from (Input(op.show(place)) for place in places)

    fields = [*places, *(_coarse(survey, column) for column in [*_setups(survey), *observed])]
    last = [survey.tidied(column) for column in survey.useful(framing.own)]
    search = CrossingSearch(survey, _targets(survey, intents), list(dict.fromkeys([*fields, *last])))
    room = MOST_FINE
    for column in observed:
        if column.size or len(edges := _quantiles(survey, column, FINE_RAMPS)) < FINE_RAMPS / 2:
            continue
        if room and search.gain(fine := op.bucket(column.signal, edges[1:-1])) > FINE_GAIN:
            search.accept(fine)
            room -= 1
            yield from (Input(op.ramps(column.signal, edges)), Input(op.show(fine)))
    yield from (Input(op.show(crossing)) for crossing in search.crossings(fields))


def find_map(survey: Survey) -> FrameColumn | None:
    """The set-up, if any, that most changes where players go."""
    if (where := survey.positions()) is None:
        return None
    known = np.isfinite(where).all(axis=1)
    cells = np.zeros(known.sum(), np.int64)
    for axis in where[known].T:
        cells = cells * 16 + np.searchsorted(np.quantile(axis, np.linspace(0, 1, 9)[1:-1]), axis)

    def information(column: FrameColumn) -> float:
        maps = survey.levels(column.signal)[known]
        together = np.bincount(both := maps * 256 + cells)[both]
        return float(
            np.log(together * len(cells) / np.bincount(maps)[maps] / np.bincount(cells)[cells]).mean()
        )

    setups = [column for column in _setups(survey) if 1 < column.size <= 32 and column.name != "seat"]
    return max((column for column in setups if information(column) > 0.1), key=information, default=None)


def is_grid(survey: Survey) -> bool:
    names = survey.geometry.position[:2]
    return bool(names) and all(_cells(survey, survey.framing.locate(name)) for name in names)


def _setups(survey: Survey) -> list[FrameColumn]:
    return [column for column in survey.useful(survey.framing.fixed) if not survey.names_matches(column)]


def _quantiles(survey: Survey, column: FrameColumn, parts: int) -> Floats:
    return np.unique(np.quantile(survey.values(column), np.linspace(0, 1, parts + 1), method="nearest"))


def _category(survey: Survey, column: FrameColumn) -> Operation | None:
    """A level for each value of a number that has a few whole ones."""
    values = np.unique(survey.values(column))
    if column.size or not 1 < len(values) <= MOST_CATEGORIES or (values % 1).any():
        return None
    return op.bucket(column.signal, (values[:-1] + values[1:]) / 2)


def _cells(survey: Survey, column: FrameColumn) -> Operation | None:
    """A coordinate's levels, if it lies on a small grid."""
    return column.signal if 0 < column.size <= MOST_CATEGORIES else _category(survey, column)


def _coarse(survey: Survey, column: FrameColumn) -> Operation:
    """In few enough levels to be crossed."""
    if column.size:
        return survey.tidied(column)
    if (category := _category(survey, column)) and category.size <= 2 * COARSE_LEVELS:
        return category
    # The ends stay apart, since empty and full often mean the most.
    edges = _quantiles(survey, column, RAMPS)
    return op.bucket(column.signal, np.unique([np.nextafter(np.float32(edges[0]), np.inf), *edges[1:]]))


def grid_places(survey: Survey) -> Iterator[Operation]:
    """The player's cell and others', each on its map, and where those others stand if they are near."""
    if not is_grid(survey):
        return
    framing, geometry, map_column = survey.framing, survey.geometry, find_map(survey)
    own = [framing.locate(name) for name in geometry.position[:2]]
    for names in (geometry.position, *geometry.others[:MOST_PLACED]):
        columns = [framing.locate(name) for name in names[:2]]
        x, y = (_cells(survey, column) for column in columns)
        if x and y:
            cell = op.pair(x, y)
            fits = map_column and map_column.size * cell.size <= MOST_CELLS
            yield cross(survey, map_column.signal, cell) if map_column and fits else cross(survey, x, y)
        if x and y and columns != own:
            offsets = (
                op.difference(theirs.signal, ours.signal) for theirs, ours in zip(columns, own, strict=True)
            )
            yield cross(survey, *(op.bucket(offset, np.arange(-NEAR, NEAR) + 0.5) for offset in offsets))


def _targets(survey: Survey, intents: Ints | None) -> Floats:
    """What was done, one-hot with numbers in a few levels, and what was meant. Only what varies most."""
    code, columns = survey.framing.code, []
    for control, levels in enumerate(survey.actions.T):
        if control in code.bins:
            levels = levels * COARSE_LEVELS // code.sizes[control]
        columns.append(np.minimum(levels, 1) if control in code.spec.targets else levels)
    counted = [
        (-count * (len(levels) - count), place, level)
        for place, levels in enumerate([*columns, *([] if intents is None else [intents])])
        for level, count in enumerate(np.bincount(levels[levels >= 0]).tolist())
    ]
    every = [*columns, intents]
    return np.column_stack([every[place] == level for _, place, level in sorted(counted)[:MOST_TARGETS]])


def _named_levels(column: FrameColumn, survey: Survey) -> tuple[tuple[int, ...], ...]:
    """An observation whose values are those of a control, such as the way one faces, hints at them."""
    code = survey.framing.code
    seen = code.spec.observations[column.index - survey.framing.observed.start]
    if not isinstance(seen, Choice) or seen.is_button:
        return ()
    return tuple(
        tuple(int(start) + control.values.index(value) for value in seen.values)
        for control, start in zip(code.spec.controls, code.starts, strict=True)
        if type(control) is Choice and set(seen.values) <= set(control.values)
    )
