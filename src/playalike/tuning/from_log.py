"""Practice with no simulator: the finished clones practise in a learnt world, if a trial shows a gain."""

import time
from dataclasses import replace
from pathlib import Path

from playalike._util.progress import stage
from playalike.clones.checkpoints import unfinished
from playalike.clones.cloning import CloneConfig, make_clones, taught
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.model import StyleModel
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.tuning.allowance import TuningLimits
from playalike.tuning.checkpoints import discard_run, has_a_run, plain_clones
from playalike.tuning.runs import run_tuner, warn_of_earlier_run


def clone_and_practise(
    plays: Plays,
    config: CloneConfig,
    streamed: StreamedPlays | None,
    allowance: TuningLimits,
    checkpoints: Path | None,
    resume: bool,
) -> Clones:
    """Clones with a forecast and, where practice helped, tuned. `plays` may be a sample of `streamed`."""
    began = time.monotonic()
    is_resuming = bool(resume and checkpoints and has_a_run(checkpoints) and not unfinished(checkpoints))
    if checkpoints and is_resuming:
        clones, measured = plain_clones(checkpoints, plays, config, streamed), None
    else:
        clones, measured = make_clones(plays, config, streamed, checkpoints, resume)
    allowance = replace(allowance, seconds_gone=time.monotonic() - began)
    chosen, kept_out = taught(plays, config)
    whole = Dataset(plays, chosen | kept_out, clones.model.code, config.seed)
    if measured is not None:
        clones.quality["forecast"] = allowance.run_trial(measured.model, whole, measured.held)
        if clones.quality["forecast"]["practice"] != "kept":
            return clones

    assert isinstance(clones.model, StyleModel)
    warn_of_earlier_run(checkpoints, is_resuming)
    with stage("Learning the game's rules from all of the log"):
        tuner = allowance.make_tuner(clones.model, whole, kept_out)
    tuned, clones.quality["tuning"] = run_tuner(tuner, clones, checkpoints, is_resuming)
    if checkpoints and not (allowance.steps or allowance.minutes):
        discard_run(checkpoints)
    return tuned
