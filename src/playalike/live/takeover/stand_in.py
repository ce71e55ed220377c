"""A policy in a person's seat, which knows the match as if it had watched from the start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playalike.clones.runtime import CloneAgents
from playalike.core.agent import Player, Seat
from playalike.core.arrays import Floats
from playalike.core.spec import Choice, Field
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.tape import Row

_ONLY = np.zeros(1, np.int64)
_NOTHING: Fields = {}


@dataclass(slots=True)
class Past:
    """One of a seat's decisions, and the latest that each seat did from then until its next."""

    row: Row
    others: dict[int, Fields] = field(default_factory=dict)


class StandIn:
    """A clone's memory is brought up to date when it is needed, in one pass over the seat's past.

    So a person at play costs nothing, and a model that was trained a moment ago can take over.
    """

    def __init__(self, player: Player, number: int, setup: Fields, past: Sequence[Past], seed: int) -> None:
        self.player, self._spec, self._number = player, player.policy.spec, number
        self._agents = player.policy.agents([Seat(player.name, number, setup)], seed)
        if past and isinstance(self._agents, CloneAgents):
            seen = _encoded(self._spec.observations, [one.row["obs"] for one in past])
            done = _encoded(self._spec.controls, [one.row["act"] for one in past])
            self._agents.recall(0, seen, done, *self._news(list(past)[:-1]))

    def act(self, last: Past | None, observation: Fields, legal: Fields) -> Fields:
        spec = self._spec
        masks = spec.mask({n: v for n, v in legal.items() if n in spec.mask_slices})[None] if legal else None
        return spec.decode("act", self._agents.act(_ONLY, self._told(last, observation), masks)[0])

    def watch(self, last: Past | None, observation: Fields, action: Fields) -> None:
        self._agents.watch(_ONLY, self._told(last, observation), self._spec.encode("act", action)[None])

    def _told(self, last: Past | None, observation: Fields) -> Floats:
        if last is not None:
            self._agents.outcome(_ONLY, *self._news([last]))
        return self._spec.encode("obs", observation)[None]

    def _news(self, past: Sequence[Past]) -> tuple[Floats, Floats, Floats]:
        spec = self._spec
        others = [_NOTHING] * (len(past) * spec.other_seats)
        for place, one in enumerate(past):
            for seat, action in one.others.items():
                if seat != self._number and (slot := spec.slot(self._number, seat)) is not None:
                    others[place * spec.other_seats + slot] = action
        return (
            _encoded(spec.afters, [one.row.get("after", _NOTHING) for one in past]),
            np.array([one.row.get("reward") for one in past], np.float32),
            _encoded(spec.controls, others).reshape(len(past), spec.other_seats, len(spec.controls)),
        )


def _encoded(fields: Sequence[Field], rows: Sequence[Mapping[str, Any]]) -> Floats:
    """As `Spec.encode` does, but a field at a time, which for many rows is several times as fast."""
    codes = np.empty((len(rows), len(fields)), np.float32)
    for place, item in enumerate(fields):
        values = [row.get(item.name) for row in rows]
        known = {value: item.encode(value) for value in set(values)} if isinstance(item, Choice) else None
        with np.errstate(over="ignore"):
            codes[:, place] = values if known is None else [known[value] for value in values]
    codes[np.isinf(codes)] = np.nan
    return codes
