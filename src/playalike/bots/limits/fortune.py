"""How things are going for each seat, as it can tell from its rewards and from health."""

import numpy as np

from playalike.bots.limits.body import Body
from playalike.bots.limits.layer import LimitLayer
from playalike.core.arrays import Floats, Ints

HEALTH_WORTH = 10
"""To lose a tenth of one's health is a whole setback."""


class Fortune:
    def __init__(self, body: Body, seats: int) -> None:
        senses = body.senses
        friends = [thing.health for thing in senses.things if thing.side == "friend" and thing.health]
        # Where a player has several units, their own health is only that of the one in hand.
        ours = friends or ([senses.health] if senses.health else [])
        theirs = [thing.health for thing in senses.things if thing.side == "foe" and thing.health]
        self._places = body.places([*ours, *theirs])
        self._worth = (
            HEALTH_WORTH * np.repeat([-1, 1], [len(ours), len(theirs)]) / body.bounds(ours + theirs)[2]
        )
        self._healths = np.full((seats, len(self._places)), np.nan, np.float32)
        self._rewards = np.zeros(seats)

    def hear(self, which: Ints, rewards: Floats) -> None:
        self._rewards[which] += np.nan_to_num(rewards)

    def news(self, which: Ints, observations: Floats) -> Floats:
        """Since it was last asked: from -1 for a setback to 1 for a success."""
        healths = observations[:, self._places]
        falls = np.nan_to_num(self._healths[which] - healths).clip(0)
        news: Floats = (np.sign(self._rewards[which]) + falls @ self._worth).clip(-1, 1)
        self._healths[which], self._rewards[which] = healths, 0
        return news


class Feeling(LimitLayer):
    """A layer that minds its fortune."""

    def _begin(self, seats: int) -> None:
        self._fortune = Fortune(self._body, seats)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._fortune.hear(which, rewards)
        super().outcome(which, afters, rewards, others)
