"""The actions that a game's players have been seen to take: the stand-in of last resort."""

import random
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from playalike.core.nested import unflatten
from playalike.core.spec import Choice, Spec
from playalike.live.takeover.fields import shaped_like
from playalike.live.takeover.presence import is_legal
from playalike.live.takeover.protocol import Fields

KEPT, STORED, FEWEST_OWN = 256, 32, 10


class Example(NamedTuple):
    """An action, which shows the controls and the shape that a game's actions have."""

    flat: Fields
    as_sent: Fields

    def shaped(self, action: Fields) -> Fields:
        if self.flat == self.as_sent:
            return action
        is_alike = action.keys() == self.flat.keys()
        shaped: Fields = shaped_like(self.as_sent, action) if is_alike else unflatten(action)
        return shaped


class Repertoire:
    def __init__(self, stored: Any) -> None:
        self._examples = deque((Example(*pair) for pair in stored or ()), KEPT)
        self.add, self.clear = self._examples.append, self._examples.clear

    @property
    def latest(self) -> Example | None:
        # One step, since a match may open on one thread while a tick adds an example on another.
        with suppress(IndexError):
            return self._examples[-1]
        return None

    def draw(
        self,
        own: Sequence[Fields],
        like: Example | None,
        legal: Fields,
        spec: Spec | None,
        dice: random.Random,
    ) -> Fields:
        """One of the player's own latest actions or, if they are few, anyone's. Empty if nothing is known."""
        anyone = [one.flat for one in list(self._examples) if like and one.flat.keys() == like.flat.keys()]
        for pool in [own] * (len(own) >= FEWEST_OWN) + [anyone]:
            if allowed := [action for action in pool if is_legal(action, legal)]:
                return dice.choice(allowed)
        action = like.flat if like else _anything(spec, dice) if spec else {}
        return action | {
            name: dice.choice(values)
            for name, values in legal.items()
            if not is_legal(action, {name: values})
        }

    def to_json(self) -> Any:
        return list(self._examples)[-STORED:]


def _anything(spec: Spec, dice: random.Random) -> Fields:
    return {
        c.name: c.decode(
            dice.randrange(len(c.values)) if isinstance(c, Choice) else min(max(0, c.low), c.high)
        )
        for c in spec.controls
    }
