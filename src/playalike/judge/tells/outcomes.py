"""Which decisions went well and which badly, from whatever the log has."""

from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.spec import Choice, Field
from playalike.judge.evidence import Evidence
from playalike.judge.tells.sequences import words

GOOD = {"win", "won", "hit", "success", "correct", "scored", "kill", "victory"}
BAD = {"loss", "lose", "lost", "miss", "missed", "fail", "failed", "failure", "wrong", "died", "death"}
TURNED_ROUND = {"was", "got", "taken", "by", "not", "no", "opponent", "enemy", "other"}
"""With one of these, as in `was_hit`, a name may mean the opposite."""


@dataclass(frozen=True)
class Outcomes:
    column: str
    known: Bools
    successes: Bools
    setbacks: Bools


def find_outcomes(evidence: Evidence) -> Outcomes | None:
    """From an after column that speaks of winning or losing, or else from the rewards."""
    for field, codes in zip(evidence.spec.afters, evidence.afters.T, strict=True):
        good, bad = _codes_meaning(GOOD, BAD, field), _codes_meaning(BAD, GOOD, field)
        if good or bad:
            return Outcomes(
                f"after.{field.name}", ~np.isnan(codes), np.isin(codes, good), np.isin(codes, bad)
            )
    return _of_rewards(evidence.rewards)


def _codes_meaning(meaning: set[str], opposite: set[str], field: Field) -> list[int]:
    if not isinstance(field, Choice):
        return []
    if not field.is_button:
        return [index for index, value in enumerate(field.values) if _says(meaning, value)]
    # Not to hit is to miss, but not to die is no success.
    if _says(meaning, field.name):
        return [field.values.index(True)]
    return [field.values.index(False)] if opposite is GOOD and _says(GOOD, field.name) else []


def _says(meaning: set[str], name: object) -> bool:
    return bool(words(name) & meaning) and not words(name) & TURNED_ROUND


def _of_rewards(rewards: Floats) -> Outcomes | None:
    known = ~np.isnan(rewards)
    if not known.any() or np.ptp(rewards[known]) == 0:
        return None
    usual = float(np.median(rewards[known]))
    # Zero divides good from bad, unless every step costs something or every step pays.
    losses = rewards < min(usual, 0)
    if usual < 0 and not losses.any() and (rewards > 0).any():
        losses = rewards < 0
    setbacks = losses if losses.any() else rewards < usual
    gains = rewards > 0
    return Outcomes("reward", known, (gains if gains.any() else rewards > usual) & ~setbacks, setbacks)
