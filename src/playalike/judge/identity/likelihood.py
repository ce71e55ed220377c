"""How likely each clone finds each stretch of play."""

import numpy as np
from scipy import sparse

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.core.arrays import Floats
from playalike.judge.identity.stretches import Stretches

LEAST_LOG_CHANCE = -20.0
"""One slip must not rule a player out."""
WORTH_OF_A_MATCH = 70
"""The decisions of one match share its map, its partner and the player's mood, so however many there are,
they count for no more than this many independent ones."""


def tempered_likelihoods(clones: Clones, stretches: Stretches) -> Floats:
    """[stretches, clones]: log-likelihoods over Kish's design effect, for decisions all a little alike."""
    redundancy = 1 + (stretches.windows.sizes[:, None] - 1) / WORTH_OF_A_MATCH
    return _log_likelihoods(clones, stretches) / redundancy


def _log_likelihoods(clones: Clones, stretches: Stretches) -> Floats:
    model, plays, count = clones.model, stretches.plays, len(stretches.windows)
    stretch, places = stretches.windows.rows()
    holds = sparse.csc_array((np.ones(len(stretch)), (stretch, stretches.rows[places])), (count, len(plays)))
    totals = np.zeros((count, len(clones)))
    with stage("Trying each clone on the play") as report:
        for batch in Dataset(plays, holds.sum(axis=0) > 0, model.code).examples(model.encoder):
            holding = holds[:, batch.rows]
            for column, player in enumerate(model.indices(clones)):
                guess = model.distribution(batch.features, np.full(len(batch), player), batch.allowed)
                totals[:, column] += holding @ np.maximum(guess.judge(batch.levels)[0], LEAST_LOG_CHANCE)
            report(batch.rows[-1] / len(plays))
    return totals
