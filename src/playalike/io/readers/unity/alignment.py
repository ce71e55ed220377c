"""Which record holds the action that was chosen on seeing an observation: the same one, or the next.

Unity's recorder writes the previous decision beside each observation. Files of its first releases were
converted the other way, which is also how its loader pairs them.
"""

from typing import NamedTuple

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.io.readers.unity.demonstration import Demonstration

SAME, NEXT = "same", "next"
MOST_PAIRS, MOST_CONTROLS, MOST_VALUES = 5000, 16, 8
FEWEST_CHANGES = 12
LEAST_SHARE = 0.4
FAR_BETTER = 3.0
FEWEST_FORBIDDEN = 3


class Alignment(NamedTuple):
    alignment: str
    reason: str


def detect(demo: Demonstration) -> Alignment:
    if demo.is_ours:
        return Alignment(SAME, "playalike wrote the file")
    marked = _align_by_marks(demo)
    if (shown := _align_by_masks(demo) or _align_by_effects(demo)) is None:
        return Alignment(marked.alignment, f"the play does not show which, but {marked.reason}")
    link = "and" if shown.alignment == marked.alignment else "although"
    return Alignment(shown.alignment, f"{shown.reason}, {link} {marked.reason}")


def _align_by_marks(demo: Demonstration) -> Alignment:
    if demo.ends_with_header:
        return Alignment(NEXT, "the file ends as Unity's recorder leaves it")
    if not demo.has_action[-1] and demo.has_action[0]:
        return Alignment(SAME, "the last record has no action, as in files of early releases")
    if demo.is_early:
        return Alignment(SAME, "the file is from an early release")
    return Alignment(NEXT, "Unity's recorder writes each action a record late")


def _find_pairs(demo: Demonstration) -> Ints:
    """The records that, like the one after them, have an action and lie within an episode."""
    sound = ~demo.done & np.isfinite(demo.actions).all(axis=1)
    return np.flatnonzero(sound[:-1] & sound[1:])[:MOST_PAIRS]


def _align_by_masks(demo: Demonstration) -> Alignment | None:
    """Nobody chooses what is forbidden."""
    sizes = np.array(demo.branches, int)
    starts, broken = np.cumsum(sizes) - sizes, {SAME: 0, NEXT: 0}
    for record in _find_pairs(demo):
        if flags := demo.forbidden[record]:
            for alignment, source in ((SAME, record), (NEXT, record + 1)):
                chosen = demo.actions[source, demo.continuous :].clip(0, sizes - 1).astype(int)
                broken[alignment] += any(flags[place] for place in starts + chosen)
    right, wrong = sorted(broken, key=broken.__getitem__)
    if broken[right] or broken[wrong] < FEWEST_FORBIDDEN:
        return None
    return Alignment(right, f"the other way {broken[wrong]:,} actions would be ones that their masks forbid")


def _align_by_effects(demo: Demonstration) -> Alignment | None:
    """An action changes the observation that it was chosen on."""
    pairs = _find_pairs(demo)
    controls, now, then = _make_signals(demo, pairs)
    if not controls or not demo.observations.size:
        return None
    before, after = np.nan_to_num(demo.observations[np.stack([pairs, pairs + 1])], posinf=0, neginf=0).astype(
        float
    )
    change, before, after, now, then = map(_standardise, (after - before, before, after, now, then))
    shares = {
        SAME: _measure_explained(change, now, then, before),
        NEXT: _measure_explained(change, then, now, after),
    }
    wrong, right = sorted(shares, key=lambda alignment: shares[alignment].max())
    best = shares[right].max()
    if best < max(LEAST_SHARE, FAR_BETTER * shares[wrong].max()):
        return None
    signal, observation = np.unravel_index(shares[right].argmax(), shares[right].shape)
    seen = [name for sensor in demo.sensors for name in sensor.observations][observation]
    effect = f'"{demo.controls[controls[signal]]}" there explains {best:.0%} of the change in "{seen}"'
    return Alignment(right, f"{effect} ({shares[wrong][signal, observation]:.0%} the other way)")


def _make_signals(demo: Demonstration, pairs: Ints) -> tuple[list[int], Floats, Floats]:
    """Continuous actions, and a flag for each common discrete one: whose they are, now and a record later."""
    controls, signals = [], []
    for control, column in enumerate(demo.actions.T[:MOST_CONTROLS]):
        both = np.stack([column[pairs], column[pairs + 1]])
        values, counts = np.unique(both, return_counts=True)
        common = values[np.argsort(-counts)[:MOST_VALUES]]
        for signal in [both] if control < demo.continuous else [both == value for value in common]:
            if (signal[0] != signal[1]).sum() >= FEWEST_CHANGES:
                controls.append(control)
                signals.append(signal)
    now, then = np.array(signals, float).reshape(len(signals), 2, len(pairs)).transpose(1, 2, 0)
    return controls, now, then


def _standardise(columns: Floats) -> Floats:
    """So that the product of two columns is their correlation."""
    centred = columns - columns.mean(axis=0)
    scaled: Floats = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    return scaled


def _measure_explained(change: Floats, action: Floats, rival: Floats, state: Floats) -> Floats:
    """[signals, observations]: the share of a change that an action explains and its rival does not.

    It is 0 where the action looks more like a reaction to the `state` beside it than the change's cause.
    """
    held = (action * rival).sum(axis=0)[:, None]
    own, rivals = action.T @ change, rival.T @ change
    shares = (own - held * rivals) ** 2 / np.maximum((1 - held**2) * (1 - rivals**2), 1e-6)
    return np.where(np.abs(own) > np.abs(action.T @ state), shares.clip(0, 1), 0)
