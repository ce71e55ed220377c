"""How much practice in a learnt world there is: a trial, and then the rest if that shows a gain."""

from dataclasses import dataclass, replace

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.model import Model
from playalike.clones.quality import Forecast
from playalike.core.arrays import Bools
from playalike.tuning.forecasting import arrange, forecast
from playalike.tuning.parts import cut_episodes
from playalike.tuning.settings import FEWEST_STEPS, TuningSettings
from playalike.tuning.tuner import Tuner
from playalike.tuning.worlds.learning import learn_world

STEPS_FOR_A_DECISION, USUAL_STEPS = 32, (500_000, 4_200_000)
WHOLE_SECONDS, FEWEST_SECONDS = 245.0, 90.0
"""By default, practice has what is left of the first once cloning is done, and at least the second."""
TRIAL_SHARE = 0.38
LONGEST_PART = 2_500
DISCOUNT = 0.99
"""A raw state says less of how near a reward is than a game's own features do, so it looks further."""


@dataclass(frozen=True)
class TuningLimits:
    """What was asked for, with 0 where it was left open."""

    steps: float = 0.0
    minutes: float = 0.0
    seconds_gone: float = 0.0

    def run_trial(self, model: Model, dataset: Dataset, held: Bools) -> Forecast:
        return forecast(model, in_parts(dataset), held, self._settle(len(dataset), TRIAL_SHARE))

    def make_tuner(self, model: StyleModel, dataset: Dataset, kept_out: Bools) -> Tuner:
        """For the rest, in a world that is learnt from all but the rows that are `kept_out`."""
        scenarios = arrange(model, in_parts(dataset), kept_out)
        world = learn_world(scenarios.dataset, dataset.seed + 2)
        return Tuner(world, scenarios, model, self._settle(len(dataset), 1 - TRIAL_SHARE))

    def _settle(self, decisions: int, share: float) -> TuningSettings:
        """For this share of the practice."""
        steps, seconds = self.steps, 60 * self.minutes
        if not steps and not seconds:
            steps = count_usual_steps(decisions)
            seconds = max(WHOLE_SECONDS - self.seconds_gone, FEWEST_SECONDS)
        steps = steps and max(share * steps, FEWEST_STEPS)
        return TuningSettings(steps=int(steps), minutes=share * seconds / 60, discount=DISCOUNT)


def count_usual_steps(decisions: int) -> int:
    return int(np.clip(STEPS_FOR_A_DECISION * decisions, *USUAL_STEPS))


def in_parts(dataset: Dataset) -> Dataset:
    return replace(dataset, plays=cut_episodes(dataset.plays, LONGEST_PART))
