"""The actions that a game's players have been seen to take: the stand-in of last resort."""

import random
from collections import deque
from collections.abc import Sequence
from typing import Any

from playalike.core.errors import InputError
from playalike.core.spec import Choice, Spec
from playalike.live.takeover.fields import flattened, shaped_like
from playalike.live.takeover.protocol import Fields

KEPT, STORED, FEWEST_OWN = 256, 32, 10


class Repertoire:
    def __init__(self, stored: Any) -> None:
        self._actions = deque[Fields](stored["actions"] if stored else (), KEPT)
        self._nested: Fields | None = stored and stored["nested"]

    def add(self, flat: Fields, as_sent: Fields) -> None:
        self._actions.append(flat)
        self._nested = None if flat is as_sent else as_sent

    @property
    def controls(self) -> set[str] | None:
        return set(self._actions[-1]) if self._actions else None

    @property
    def is_empty(self) -> bool:
        return not self._actions

    def as_sent(self, flat: Fields) -> Fields:
        """In the shape that the game's own actions have."""
        if self._nested is None or flat.keys() != flattened(self._nested).keys():
            return flat
        shaped: Fields = shaped_like(self._nested, flat)
        return shaped

    def draw(self, own: Sequence[Fields], legal: Fields, spec: Spec | None, dice: random.Random) -> Fields:
        """One of the player's own latest actions or, if they are few, one of anyone's."""
        pools = [own] * (len(own) >= FEWEST_OWN) + [list(self._actions)]
        for pool in pools:
            if allowed := [action for action in pool if is_legal(action, legal)]:
                return dice.choice(allowed)
        action = dict(dice.choice(pools[-1])) if pools[-1] else _anything(spec, dice) if spec else {}
        action |= {
            name: dice.choice(values) for name, values in legal.items() if action.get(name) not in values
        }
        if not action:
            raise InputError('No action of this game is known yet. Send one first, or "legal", or a "spec".')
        return action

    def to_json(self) -> Any:
        return {"actions": list(self._actions)[-STORED:], "nested": self._nested}


def is_legal(action: Fields, legal: Fields) -> bool:
    return all(action.get(name) in values for name, values in legal.items())


def _anything(spec: Spec, dice: random.Random) -> Fields:
    return {
        c.name: dice.choice(c.values) if isinstance(c, Choice) else c.decode(min(max(0, c.low), c.high))
        for c in spec.controls
    }
