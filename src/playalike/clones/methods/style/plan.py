"""Choosing a network's inputs and heads from what a log holds, with no knowledge of the game."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.encoder import Architecture
from playalike.clones.features import Features
from playalike.clones.geometry import find_geometry
from playalike.clones.inputs import drift, raw_outputs
from playalike.clones.layout import Layout
from playalike.clones.methods.style import history, situation
from playalike.clones.methods.style.habits import Input, habits
from playalike.clones.methods.style.intents import Intents
from playalike.clones.methods.style.motion import find_aims, find_cursor, find_flows, moves_along_the_map
from playalike.clones.methods.style.places import find_landmarks
from playalike.clones.methods.style.survey import Survey
from playalike.core.arrays import Floats, Ints

HABIT_ROWS, SURVEY_ROWS, SURVEY_CELLS = 30_000, 150_000, 20_000_000
FEWEST_TO_REMEMBER, SHORTEST_TO_REMEMBER = 2_000, 20
"""A recurrent memory needs so many decisions, in stints of so many."""


class NetworkPlan(NamedTuple):
    architecture: Architecture
    hints: Ints
    """In the form that `Network` takes."""

    intents: Intents | None


def make_plan(dataset: Dataset, has_memory: bool = True, is_trained: bool = True) -> NetworkPlan:
    """For a model that is not `is_trained` by gradients, it has no part that must be learnt."""
    spec = dataset.code.spec
    sample = dataset.sample(min(SURVEY_ROWS, SURVEY_CELLS // max(spec.observation_width, 1)))
    geometry = find_geometry(sample.plays.filter(sample.chosen))
    code = replace(dataset.code, spec=replace(spec, geometry=geometry))
    survey = Survey(replace(sample, code=code), len(sample) < len(dataset))

    intents = Intents.find(survey) if is_trained else None
    labels = intents.label(survey.dataset)[survey.order] if intents else None
    flows = find_flows(survey, has_memory) if is_trained else {}
    layout = _spatial_layout(survey, has_memory)
    stints = np.bincount(survey.stints)
    remembers = has_memory and is_trained and len(dataset) >= FEWEST_TO_REMEMBER
    remembers = remembers and bool(np.median(stints[survey.stints]) >= SHORTEST_TO_REMEMBER)
    layout = replace(layout, cursor=find_cursor(survey, flows) if layout.unit and has_memory else ())
    if layout.unit and geometry.listed and has_memory:
        layout = replace(layout, aims=list(find_aims(survey, flows, layout.cursor)))
    layout = replace(layout, flows=flows, recent=int(remembers), is_trained=is_trained)
    layout = replace(layout, always_pick=[each for each in spec.targets if _always_picks(survey, each)])
    if intents:
        layout = replace(layout, intents=len(intents.goals), intent_head=intents.head)

    groups = [
        [Input(output) for output in raw_outputs(survey.framing, layout)],
        list(situation.present(survey)),
        list(history.latest(survey, flows)) if has_memory else [],
        list(situation.crossed(survey, labels)) if is_trained else [],
    ]
    if has_memory:
        few = survey.dataset.sample(HABIT_ROWS)
        recent = survey if few is survey.dataset else Survey(few, True)
        groups.append([*history.earlier(survey, flows), *habits(recent, code)])
    inputs = [item for group in groups for item in group]
    features = Features(item.output for item in inputs)
    raw, present, recent_end = (
        Features(item.output for group in groups[:end] for item in group).width for end in (1, 2, 3)
    )
    layout = replace(layout, raw=raw, present=present - raw, recent=(recent_end - raw) * bool(remembers))
    offset = Architecture(code, features, layout).inputs.offset
    repeats = [
        (control, offset + features.start(last), chances)
        for control, last, chances in (history.unlearnt(survey, dataset) if has_memory and is_trained else ())
    ]
    architecture = Architecture(code, features, replace(layout, repeats=repeats))

    hints = [(offset + features.start(item.output), flags) for item in inputs for flags in item.hints]
    rows = [(start + at, flag, n) for n, (start, flags) in enumerate(hints) for at, flag in enumerate(flags)]
    return NetworkPlan(architecture, np.array(rows, np.int64).reshape(-1, 3), intents)


def _always_picks(survey: Survey, control: int) -> bool:
    spec = survey.framing.code.spec
    has_things = survey.items(spec.lists.index(spec.items(spec.targets[control].of)))[:, 0, 0] > 0
    return bool(has_things.any() and survey.played[has_things, control].all())


def _spatial_layout(survey: Survey, has_memory: bool) -> Layout:
    geometry, spec, where = survey.geometry, survey.framing.code.spec, survey.positions()
    lists = [survey.items(index) for index in range(len(spec.lists))]
    angles = {
        name: period
        for name, period in geometry.periods.items()
        if name in spec.columns("obs") or (has_memory and name in spec.columns("act"))
    }
    layout = Layout(
        angles=angles,
        scales=[[_scale(items[:, :, at]) for at in range(1, items.shape[2])] for items in lists],
        longest=[max(int(items[:, :, 0].sum(axis=1).max()), 1) for items in lists],
    )
    heading = (geometry.heading.column,) if geometry.heading else geometry.facing
    pose = [*geometry.position, *heading, *([geometry.pitch.column] if geometry.pitch else [])]
    if not has_memory and any(name.startswith("act.") for name in pose):
        return layout

    own = np.zeros((1, 2)) if where is None else where
    offsets = [survey.numbers(names[:2]) - own for names in geometry.others]
    for described, items in zip(spec.lists, lists, strict=True):
        names = [item.name for item in described.fields]
        if axes := [1 + names.index(name) for name in geometry.listed.get(described.name, ())[:2]]:
            offsets.append((items[:, :, axes] - own[:, None]).reshape(-1, 2))
    layout = replace(layout, unit=_usual_length(np.concatenate(offsets)) if offsets else 0.0)
    if where is None or situation.is_grid(survey):
        return layout

    layout = replace(layout, strafes=bool(heading) and moves_along_the_map(survey))
    if heading and (geometry.velocity or has_memory):
        steps = (
            survey.numbers(geometry.velocity[:2])
            if geometry.velocity
            else np.diff(where, axis=0)[survey.follows]
        )
        layout = replace(layout, speed=_usual_length(steps))
    column = situation.find_map(survey)
    maps = np.zeros(len(where)) if column is None else survey.frames[:, column.index]
    drifts = survey.outputs(drift(survey.framing)) if has_memory else np.zeros_like(where)
    landmarks = find_landmarks(where, drifts, survey.stints, maps)
    return replace(
        layout,
        landmarks=landmarks,
        drifts=bool(landmarks) and has_memory,
        map_column=column.index if column else None,
    )


def _usual_length(vectors: Floats) -> float:
    lengths = np.linalg.norm(vectors, axis=1)
    return float(np.median(lengths[lengths > 0])) if (lengths > 0).any() else 0.0


def _scale(values: Floats) -> list[float]:
    """A centre and a spread."""
    known = values[~np.isnan(values)].astype(np.float64)
    if not len(known):
        return [0.0, 1.0]
    low, centre, high = np.quantile(known, [0.05, 0.5, 0.95])
    return [float(centre), float((high - low) / 3.3 or known.std() or 1)]
