"""Tells in how often actions fail, and in what a player does next."""

import numpy as np

from playalike.core.arrays import Bools, Ints, only
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.sequences import NEVER, combined, last_time, since

STUNG_SECONDS = 1.0
"""In real time, how long a setback counts as fresh."""
FEWEST_SETBACKS = 3


@measure(
    "accuracy",
    "The share of a player's actions that work.",
    more="are more accurate",
    less="are less accurate",
)
def accuracy(scene: TellContext) -> Measurement:
    windows = scene.windows
    outcomes = scene.outcomes if scene.outcomes and scene.outcomes.successes.any() else None
    # A reward comes too late, or for too many reasons, to be preferred to an action's own effect.
    if (outcomes is None or outcomes.column == "reward") and scene.useless is not None:
        basis = "An action works if it changes an observation that it usually changes."
        return Measurement(windows, windows.means(1 - scene.useless), "share", basis)
    if outcomes is None:
        raise UnsupportedError("The log shows no successes, and no action has an evident effect.")
    worked = only(outcomes.known & scene.active, outcomes.successes)
    return Measurement(windows, windows.means(worked), "share", f"Success is read from {outcomes.column}.")


@measure(
    "repeated mistakes",
    "How often an action that failed is taken again the next time the player acts in the same situation.",
    more="repeat their mistakes more",
    less="repeat their mistakes less",
)
def repeated_mistakes(scene: TellContext) -> Measurement:
    rows = np.flatnonzero(scene.active)
    failed, actions = _failures(scene)[rows], scene.evidence.whole[rows]
    earlier = last_time(_situations(scene, rows))
    again = np.full(len(scene.evidence), np.nan, np.float32)
    again[rows] = only((earlier != NEVER) & failed[earlier], actions == actions[earlier])
    return Measurement(scene.spells, scene.spells.means(again), "share")


@measure(
    "change after a setback",
    "How much likelier a player is to change action just after a setback than at other times.",
    more="are readier to change after a setback",
    less="are less ready to change after a setback",
)
def change_after_setback(scene: TellContext) -> Measurement:
    if scene.outcomes is None or not scene.outcomes.setbacks.any():
        raise UnsupportedError("The log shows no setbacks: no low rewards and no losing outcomes.")
    spells, changes = scene.spells, scene.changes
    follows = np.roll(scene.outcomes.setbacks, 1) & ~scene.opens
    age = since(follows)
    stung = (age < scene.clock.steps_in(STUNG_SECONDS)) & (age < since(scene.opens))
    shift = spells.means(only(stung, changes)) - spells.means(only(~stung & ~scene.opens, changes))
    enough = np.bincount(scene.spell, follows) >= FEWEST_SETBACKS
    return Measurement(
        spells, only(enough, shift), "share", f"Setbacks are read from {scene.outcomes.column}."
    )


def _failures(scene: TellContext) -> Bools:
    failed = np.zeros(len(scene.evidence), bool)
    if scene.useless is not None:
        failed |= scene.useless == 1
    if scene.outcomes is not None:
        failed |= scene.outcomes.setbacks
    if not failed.any():
        raise UnsupportedError("The log shows no mistakes: no useless actions and no setbacks.")
    return failed


def _situations(scene: TellContext, rows: Ints) -> Ints:
    """Alike within a spell where the discrete observations are or, with none, the last actions."""
    if scene.discrete:
        seen = scene.evidence.observations
        columns = (np.nan_to_num(seen[rows, index], nan=-1).astype(np.int64) for index in scene.discrete)
        return combined([scene.spell[rows], combined(columns)])
    others = [] if scene.others is None else [scene.others[rows]]
    return combined([scene.spell[rows], scene.evidence.previous(scene.actions, -1)[rows], *others])
