"""d3rlpy, in its own environment. A lap is one epoch's worth of batches."""

import logging
from collections.abc import Iterator
from pathlib import Path

import d3rlpy
import numpy as np
import structlog
import torch

from benchmarks.speed import chase_rules as rules
from benchmarks.speed import terms
from benchmarks.speed.laps import Lap

torch.set_num_threads(1)
torch.distributions.Distribution.set_default_validate_args(False)
structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))


def cloning(folder: Path) -> Iterator[Lap]:
    d3rlpy.seed(0)
    data = dict(np.load(folder / terms.EXAMPLES))
    rows = np.arange(len(data["actions"]))
    ends = rows % rules.LENGTH == rules.LENGTH - 1
    dataset = d3rlpy.dataset.MDPDataset(data["features"], data["actions"], np.zeros(len(rows)), ends)
    encoder = d3rlpy.models.VectorEncoderFactory([terms.WIDTH] * 2)
    cloner = d3rlpy.algos.DiscreteBCConfig(batch_size=terms.BATCH, encoder_factory=encoder, beta=0.0).create()
    steps, unlogged = len(rows) // terms.BATCH, d3rlpy.logging.NoopAdapterFactory()
    while True:
        with Lap(count=len(rows)) as lap:
            cloner.fit(dataset, steps, n_steps_per_epoch=steps, logger_adapter=unlogged, show_progress=False)
        lap.check = float((cloner.predict(data["held_features"]) == data["held_actions"]).mean())
        yield lap
