"""Tells in how play follows the other seat, and in how it changes over a match."""

import numpy as np
from scipy import special

from playalike.core.arrays import Floats, Ints, only
from playalike.judge.tells.measure import Measurement, UnsupportedError, measure
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.sequences import since
from playalike.judge.windows import joins_matches

KINDS = 6
"""Few enough kinds of action that one match can fill a table of three of them."""
DRIFT_KINDS = 16
SHORTEST = 40
BALANCED_HALVES = np.array([0, 1, 1, 0, 1, 0, 0, 1])
"""Eighths of a match, dealt into two halves that a steady change over the match leaves alike."""


@measure(
    "adaptation",
    "How much the other seat's latest action says about a player's next, beyond what their own last does.",
    more="respond more to the other seat",
    less="respond less to the other seat",
)
def adaptation(scene: TellContext) -> Measurement:
    if scene.others is None:
        raise UnsupportedError("The log has no actions by another seat.")
    others = np.minimum(scene.others, KINDS - 1)
    start, size = scene.spells.start[scene.spell], scene.spells.sizes[scene.spell]
    # Counting finds some information by chance: as much as in the other's actions of half a match away.
    unrelated = others[start + (since(scene.opens) + size // 2) % size]
    bits = _information(scene, others) - _information(scene, unrelated)
    in_company = np.bincount(scene.spell, scene.evidence.opposed)
    return Measurement(scene.spells, only(in_company >= SHORTEST, bits.round(6)), "bits")


@measure(
    "drift",
    "The share of a player's actions that shifts between the halves of a match, beyond their usual wobble.",
    more="change their play more over a match",
    less="change their play less over a match",
)
def drift(scene: TellContext) -> Measurement:
    spells = scene.spells
    if joins_matches(scene.evidence) or spells.sizes.max() < SHORTEST:
        raise UnsupportedError("Matches are too short to show a change.")
    eighths = 8 * since(scene.opens) // spells.sizes[scene.spell]
    shift = _distance(scene, eighths // 4) - _distance(scene, BALANCED_HALVES[eighths])
    return Measurement(spells, only(spells.sizes >= SHORTEST, shift.round(6)), "share")


def _information(scene: TellContext, others: Ints) -> Floats:
    """Each spell's mutual information of `others` and the action, given the action before, in bits."""
    actions = np.minimum(scene.actions, KINDS - 1)
    cells = np.where(scene.opens, -1, (np.roll(actions, 1) * KINDS + others) * KINDS + actions)
    counts = scene.spells.counts(cells, KINDS**3).reshape(-1, KINDS, KINDS, KINDS)
    shares = counts / np.maximum(scene.spells.sizes - 1, 1)[:, None, None, None]

    def entropy(*summed_out: int) -> Floats:
        nats: Floats = special.entr(shares.sum(axis=summed_out, keepdims=True)).sum(axis=(1, 2, 3))
        return nats

    bits: Floats = (entropy(2) + entropy(3) - entropy(2, 3) - entropy()) / np.log(2)
    return bits


def _distance(scene: TellContext, halves: Ints) -> Floats:
    """Each spell's total variation distance between the actions of its two halves."""
    cells = halves * DRIFT_KINDS + np.minimum(scene.actions, DRIFT_KINDS - 1)
    counts = scene.spells.counts(cells, 2 * DRIFT_KINDS).reshape(-1, 2, DRIFT_KINDS).astype(np.float64)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    distances: Floats = np.abs(shares[:, 0] - shares[:, 1]).sum(axis=1) / 2
    return distances
