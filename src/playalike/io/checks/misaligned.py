"""Actions that are one step out of line with the observations.

An action changes the state, so the change in an observation from one row to the next should tell of the
action on the first of the two. If it tells of the action on the second, the state was logged after the
action. If it tells only of the action before both, the actions were logged early.
"""

from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.errors import Note, listing
from playalike.core.spec import Choice, Field
from playalike.io.checks.information import FEW_LEVELS, MANY_LEVELS, ConditionalEntropy, to_levels
from playalike.io.checks.sample import DecisionSample

LATE, ALIGNED, EARLY = 0, 1, 2
"""How many rows before a change its action stands."""
LEAST_SHARE = 0.12
FAR_BETTER = 3.0
LEAD_OVER_ALIGNED = {LATE: 1.15, EARLY: FAR_BETTER}
"""Where controls are held, a change tells of the actions before its cause too, but never of those after."""
BEYOND_REACTION = 1.1
"""A player who reacts to a state is explained by the state itself at least as well as by its change."""


@dataclass(frozen=True)
class _Link:
    """How well an observation's change explains a control, at the wrong lag and at the right one."""

    control: str
    observation: str
    lag: int
    share: float
    aligned: float


def find_misalignment(sample: DecisionSample) -> list[Note]:
    if not len(sample):
        return []
    now, before = sample.columns("obs"), sample.columns("obs", 1)
    changes = {name: _discretise_changes(sample.fields[name], now[name], before[name]) for name in now}
    links, best_aligned = [], 0.0
    for control in sample.columns("act"):
        played = np.stack([sample.columns("act", lag)[control] for lag in range(EARLY + 2)])
        levels = to_levels(played, isinstance(sample.fields[control], Choice), FEW_LEVELS)
        entropy = [ConditionalEntropy(levels[lag], levels[lag + 1]) for lag in (LATE, ALIGNED, EARLY)]
        for name, clues in changes.items():
            shares = [at_lag.share_told_by(clues) for at_lag in entropy]
            best_aligned = max(best_aligned, shares[ALIGNED])
            lag = LATE if shares[LATE] >= shares[EARLY] else EARLY
            if shares[lag] >= max(LEAST_SHARE, LEAD_OVER_ALIGNED[lag] * shares[ALIGNED]):
                by_state = entropy[lag].share_told_by(_discretise_states(sample.fields[name], now[name]))
                if shares[lag] >= BEYOND_REACTION * by_state:
                    links.append(_Link(control, name, lag, shares[lag], shares[ALIGNED]))

    links.sort(key=lambda link: -link.share)
    # One column from after the action does harm among any number of sound ones. But slow effects are
    # natural, so actions look early only if nothing at all follows them promptly.
    if late := [link for link in links if link.lag == LATE and link.share * FAR_BETTER >= best_aligned]:
        return [_note(late)]
    early = [link for link in links if link.lag == EARLY]
    return [_note(early)] if early and early[0].share >= FAR_BETTER * best_aligned else []


def _may_be_labels(field: Field, values: Floats) -> bool:
    """Whole numbers are often ids, of animations for instance."""
    return isinstance(field, Choice) or not np.nansum(values % 1)


def _discretise_states(field: Field, values: Floats) -> list[Ints]:
    readings = [(False, FEW_LEVELS), (False, MANY_LEVELS), (_may_be_labels(field, values), MANY_LEVELS)]
    return [to_levels(values, is_choice, most) for is_choice, most in readings]


def _discretise_changes(field: Field, now: Floats, before: Floats) -> list[Ints]:
    """Ways to describe a change, with 0 for none: by how far a number moved, by the label taken."""
    moved = (now != before) & ~np.isnan(now) & ~np.isnan(before)
    readings = []
    if not isinstance(field, Choice):
        readings.append(to_levels(now[moved].astype(np.float64) - before[moved], False, FEW_LEVELS))
    if _may_be_labels(field, now):
        readings.append(to_levels(now[moved], True, MANY_LEVELS))
    changes = np.zeros((len(readings), len(now)), np.int64)
    changes[:, moved] = np.add(readings, 1)
    return list(changes)


def _note(links: list[_Link]) -> Note:
    best = links[0]
    others = dict.fromkeys(f'"{link.observation}"' for link in links if link.observation != best.observation)
    evidence = (
        f'the change in "{best.observation}" from step t-1 to t explains {best.share:.0%} of what is new in '
        f'"{best.control}" at step {"t" if best.lag == LATE else "t-2"}, but {best.aligned:.0%} at step t-1, '
        f"where its cause should be{f' (likewise {listing(others, 5)})' if others else ''}."
    )
    if best.lag == LATE:
        message = (
            f"The actions look one step late, or the state was logged after the action: {evidence} "
            "A clone would learn from what it cannot see in play. Give such columns with --after (in a flat "
            "table, as after.NAME), or move the actions one step earlier within each seat."
        )
    else:
        message = (
            f"The actions look one step early: {evidence} Unless the game delays all input by a step, "
            "move the actions one step later within each seat."
        )
    return Note("misaligned", message)
