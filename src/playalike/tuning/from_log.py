"""Practice with no simulator: the finished clones practise in a learnt world, if a trial shows a gain."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from playalike._util.progress import stage
from playalike.clones.checkpoints import unfinished
from playalike.clones.cloning import CloneConfig, make_clones, taught
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.model import Model
from playalike.clones.quality import Forecast
from playalike.core.arrays import Bools
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.tuning.checkpoints import discard_run, has_a_run, load_plain_clones
from playalike.tuning.forecasting import forecast, make_scenarios
from playalike.tuning.parts import cut_episodes
from playalike.tuning.runs import run_tuner, warn_of_earlier_run
from playalike.tuning.settings import FEWEST_STEPS, TuningSettings
from playalike.tuning.tuner import Tuner
from playalike.tuning.worlds.learnt import learn_world

STEPS_FOR_A_DECISION, USUAL_STEPS = 32, (500_000, 4_200_000)
WHOLE_SECONDS, FEWEST_SECONDS = 245.0, 90.0
"""By default, practice has what is left of the first once cloning is done, and at least the second."""
TRIAL_SHARE = 0.38
LONGEST_PART = 2_500
DISCOUNT = 0.99
"""A raw state says less of how near a reward is than a game's own features do, so it looks further."""


@dataclass(frozen=True)
class PracticeBudget:
    """What was asked for, with 0 where it was left open."""

    steps: float = 0.0
    minutes: float = 0.0
    seconds_gone: float = 0.0

    def run_trial(self, model: Model, dataset: Dataset, held: Bools) -> Forecast:
        return forecast(model, cut_into_parts(dataset), held, self._make_settings(len(dataset), TRIAL_SHARE))

    def make_tuner(self, model: StyleModel, dataset: Dataset, kept_out: Bools) -> Tuner:
        """For the rest, in a world that is learnt from all but the rows that are `kept_out`."""
        scenarios = make_scenarios(model, cut_into_parts(dataset), kept_out)
        world = learn_world(scenarios.dataset, dataset.seed + 2)
        return Tuner(world, scenarios, model, self._make_settings(len(dataset), 1 - TRIAL_SHARE))

    def _make_settings(self, decisions: int, share: float) -> TuningSettings:
        """For this share of the practice."""
        steps, seconds = self.steps, 60 * self.minutes
        if not steps and not seconds:
            steps = count_usual_steps(decisions)
            seconds = max(WHOLE_SECONDS - self.seconds_gone, FEWEST_SECONDS)
        steps = steps and max(share * steps, FEWEST_STEPS)
        return TuningSettings(steps=int(steps), minutes=share * seconds / 60, discount=DISCOUNT)


def count_usual_steps(decisions: int) -> int:
    return int(np.clip(STEPS_FOR_A_DECISION * decisions, *USUAL_STEPS))


def cut_into_parts(dataset: Dataset) -> Dataset:
    return replace(dataset, plays=cut_episodes(dataset.plays, LONGEST_PART))


def clone_and_practise(
    plays: Plays,
    config: CloneConfig,
    streamed: StreamedPlays | None,
    budget: PracticeBudget,
    checkpoints: Path | None,
    resume: bool,
) -> Clones:
    """Clones with a forecast and, where practice helped, tuned. `plays` may be a sample of `streamed`."""
    began = time.monotonic()
    is_resuming = bool(resume and checkpoints and has_a_run(checkpoints) and not unfinished(checkpoints))
    if checkpoints and is_resuming:
        clones, measured = load_plain_clones(checkpoints, plays, config, streamed), None
    else:
        clones, measured = make_clones(plays, config, streamed, checkpoints, resume)
    budget = replace(budget, seconds_gone=time.monotonic() - began)
    chosen, kept_out = taught(plays, config)
    whole = Dataset(plays, chosen | kept_out, clones.model.code, config.seed)
    if measured is not None:
        clones.quality["forecast"] = budget.run_trial(measured.model, whole, measured.held)
        if clones.quality["forecast"]["practice"] != "kept":
            return clones

    assert isinstance(clones.model, StyleModel)
    warn_of_earlier_run(checkpoints, is_resuming)
    with stage("Learning the game's rules from all of the log"):
        tuner = budget.make_tuner(clones.model, whole, kept_out)
    tuned, clones.quality["tuning"] = run_tuner(tuner, clones, checkpoints, is_resuming)
    if checkpoints and not (budget.steps or budget.minutes):
        discard_run(checkpoints)
    return tuned
