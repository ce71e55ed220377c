"""The numbers that stand for a choice's values in an engine's arrays."""

import re

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice

LONGEST_BRANCH = 256


def codes(choice: Choice) -> Floats:
    """Each value's code as an observation: numbers, flags and digits keep their value, words get an index."""
    if all(not isinstance(value, str) or re.fullmatch("[0-9]{1,7}", value) for value in choice.values):
        own = np.array(choice.values, np.float32)
        if len(np.unique(own)) == len(own):
            return own
    return np.arange(len(choice.values), dtype=np.float32)


def branch(choice: Choice) -> Ints:
    """Each value's index as a discrete action. Logged indices are kept, even with gaps between them."""
    is_index = all(isinstance(value, int) and 0 <= value < LONGEST_BRANCH for value in choice.values)
    return np.array(choice.values, np.int64) if is_index else np.arange(len(choice.values))


def branch_size(choice: Choice) -> int:
    return int(branch(choice).max()) + 1
