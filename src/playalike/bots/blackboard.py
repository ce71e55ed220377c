"""What the layers of a bot know and have decided, in one place."""

from typing import Any

import numpy as np

from playalike.core.arrays import Floats

NO_ORDER = NO_TARGET = -1
DUTY = np.dtype([("order", "i8"), ("target", "i8"), ("score", "f8")])


class Blackboard:
    """Perception writes the `facts`, Utility AI writes the `duties`, and whatever acts reads both.

    Both are records, so that compiled code and NumPy work on the same memory.
    """

    def __init__(self, facts: np.dtype[np.void], units: int, targets: int = 1) -> None:
        self.facts: Any = np.zeros(1, facts)[0]
        self.duties = np.array([(NO_ORDER, NO_TARGET, 0.0)] * units, DUTY)
        self.targets = targets
        """How many things an order could be about. All orders count them in the same way."""

    def claims(self) -> Floats:
        """[units, targets]: 1 where a unit has an order about a target."""
        claims: Floats = (self.duties["target"][:, None] == np.arange(self.targets)).astype(float)
        return claims
