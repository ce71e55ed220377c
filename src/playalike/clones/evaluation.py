"""Measuring a fitted model on held-out play. Only a learning curve trains anything more."""

from dataclasses import replace

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.clones.metrics import Trial, standings
from playalike.clones.model import Model
from playalike.clones.quality import Limit, Metrics
from playalike.clones.scoring import log_losses
from playalike.clones.split import some_stretches
from playalike.core.arrays import Bools
from playalike.core.errors import counted

CURVE_SHARES = (1 / 16, 1 / 4)
CURVE_STRETCH = 100
FEWEST_FOR_A_TRIAL = 100


def evaluate(model: Model, dataset: Dataset, held: Bools, curve: bool) -> tuple[Metrics, dict[str, Metrics]]:
    """How a model of `dataset` does on the `held` rows: for everyone, and for each player."""
    test, shares = replace(dataset, chosen=held, code=model.code), CURVE_SHARES if curve else ()
    trials = [
        trial for trial in parallel_map(lambda share: _try_less(model, dataset, test, share), shares) if trial
    ]
    with stage(f"Measuring on {counted(len(test), 'held-out decision')}") as report:
        blanks = HistoryMasks(model.encoder.architecture)
        withheld: dict[Limit, Bools] = {"memory": blanks.history, "outcomes": blanks.outcomes}
        return standings(model, dataset.chosen, replace(test, report=report), trials, withheld)


def _try_less(model: Model, dataset: Dataset, test: Dataset, share: float) -> Trial | None:
    less = some_stretches(dataset.plays, dataset.chosen, share, CURVE_STRETCH, dataset.seed)
    if less.sum() < FEWEST_FOR_A_TRIAL:
        return None
    with stage(f"Trying with {share:.0%} of the data") as report:
        smaller = model.fit(replace(dataset.only(less), report=report), model.settings)
        return Trial(share, less, log_losses(smaller, test))
