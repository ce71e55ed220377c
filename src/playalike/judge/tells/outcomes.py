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
        good, bad = _good_and_bad(field)
        if good or bad:
            successes, setbacks = np.isin(codes, good), np.isin(codes, bad)
            return Outcomes(f"after.{field.name}", ~np.isnan(codes), successes, setbacks)
    return _of_rewards(evidence.rewards)


def _good_and_bad(field: Field) -> tuple[list[int], list[int]]:
    """The codes of a field that mean each."""
    if not isinstance(field, Choice):
        return [], []
    if field.is_button:
        yes, no = [field.values.index(True)], [field.values.index(False)]
        return (yes, no) if _says(GOOD, field.name) else (no, yes) if _says(BAD, field.name) else ([], [])
    values = list(enumerate(field.values))
    return (
        [code for code, value in values if _says(GOOD, value)],
        [code for code, value in values if _says(BAD, value)],
    )


def _says(meaning: set[str], name: object) -> bool:
    return bool(words(name) & meaning) and not words(name) & TURNED_ROUND


def _of_rewards(rewards: Floats) -> Outcomes | None:
    known = ~np.isnan(rewards)
    if not known.any() or np.ptp(rewards[known]) == 0:
        return None
    usual = float(np.median(rewards[known]))
    # Zero divides good from bad, unless every step costs something or none does.
    setbacks = rewards < (0 if rewards[known].min() < 0 <= rewards[known].max() else usual)
    gains = rewards > 0
    return Outcomes("reward", known, (gains if gains.any() else rewards > usual) & ~setbacks, setbacks)
