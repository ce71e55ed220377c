"""Actions that did nothing, such as walking into a wall, found with no knowledge of the game."""

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.evidence import Evidence

ROWS = 100_000
FEWEST_USES = 30
STILL = 0.03
"""An observation counts as under the player's control if it changes at most this often while they idle."""
CAUSED = 0.15


def changes_next(evidence: Evidence, observation: int) -> Bools:
    """Whether an observation differs at the seat's next decision. False at a stint's last."""
    values = evidence.observations[:, observation]
    return np.append((np.abs(np.diff(values)) > 0) & ~evidence.opens[1:], False)


def find_effects(evidence: Evidence, actions: Ints, idle: int) -> dict[int, list[int]]:
    """For each action that has any, the observations that it tends to change and idling does not."""
    rows = slice(None, None, len(evidence) // ROWS + 1)
    uses = np.bincount(actions[rows], minlength=idle + 1)
    effects: dict[int, list[int]] = {}
    for observation in range(evidence.observations.shape[1] if uses[idle] >= FEWEST_USES else 0):
        changes = np.bincount(actions[rows], changes_next(evidence, observation)[rows], len(uses))
        rates = changes / np.maximum(uses, 1)
        if rates[idle] <= STILL:
            for action in np.flatnonzero((rates >= CAUSED) & (uses >= FEWEST_USES)).tolist():
                effects.setdefault(action, []).append(observation)
    return effects


def flag_wasted(evidence: Evidence, actions: Ints, effects: dict[int, list[int]]) -> Floats:
    """1 where an action changed none of its effects, 0 where it changed one, and NaN where it has none."""
    worked = np.zeros(len(evidence), bool)
    for observation in {observation for observations in effects.values() for observation in observations}:
        causes = [action for action, observations in effects.items() if observation in observations]
        worked |= changes_next(evidence, observation) & np.isin(actions, causes)
    judged = np.isin(actions, list(effects)) & ~np.roll(evidence.opens, -1)
    return np.where(judged, ~worked, np.nan).astype(np.float32)
