"""From a log to a world, at a cost that does not grow with the log."""

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.survey import Survey
from playalike.tuning.worlds.dynamics import Dynamics
from playalike.tuning.worlds.inputs import WorldInputs
from playalike.tuning.worlds.learnt import LearntWorld
from playalike.tuning.worlds.transitions import Transitions

MOST_ROWS, MOST_CELLS, MOST_SLOTS = 150_000, 200_000_000, 2_000_000
"""Each column's rule looks at every other, so the work is the rows times the square of the columns."""


def learn_world(dataset: Dataset, seed: int) -> LearntWorld:
    """Its matches are the dataset's, and the dataset's code has the geometry."""
    recorded, sample = Transitions.of(dataset), dataset.sample(count_affordable_rows(dataset))
    inputs = WorldInputs(Survey(sample, sample is not dataset))
    learnt_from = recorded if sample is dataset else Transitions.of(sample)
    return LearntWorld(Dynamics(inputs, learnt_from, np.random.default_rng(seed)), recorded)


def count_affordable_rows(dataset: Dataset) -> int:
    spec = dataset.code.spec
    columns = len(spec.observations) + len(spec.afters) + len(spec.controls) * (1 + spec.other_seats)
    if any(column.startswith("legal.") for column in dataset.plays.table.columns):
        columns += spec.mask_width
    return min(MOST_ROWS, MOST_CELLS // columns**2, MOST_SLOTS // max(sum(x.slots for x in spec.lists), 1))
