"""Whatever fills a seat: a clone, a stock bot, a person.

A `Policy` makes `Agents`, which play many seats at once in the array form. `Agent` is one such
seat seen through dicts of the log's own values.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.encoding.targets import (
    Candidates,
    decode_action,
    encode_action,
    find_candidates,
    mask_legal,
)
from playalike.core.errors import InputError, Note, likely_meant, listing, tell, unknown
from playalike.core.spec import REWARD, Choice, Items, Legal, Number, Role, Spec, Value, Values

Others: TypeAlias = Sequence[Values | None] | Mapping[Any, Any]
Chances: TypeAlias = list[tuple[Sequence[Value], Floats]]
"""For each control: its values (for a number, typical ones) and their probabilities, [seats, values]."""


@dataclass(frozen=True)
class Seat:
    """A place in one match, and who is to be played there."""

    player: str
    number: int = 0
    setup: Values = field(default_factory=dict)


class Agents(ABC):
    """Many seats, each with its own memory of its match.

    `which` picks the seats that a call is about, none twice. Every other argument has a row for each.
    """

    @abstractmethod
    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        """Draw an action for each seat, [seats, controls], and remember it."""

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:  # noqa: B027
        """Remember that someone else played these actions in these seats."""

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:  # noqa: B027
        """Learn what followed; `others` is [seats, other seats, controls].

        It may be called any number of times between decisions. NaN is no news, rewards add up,
        and otherwise the latest news stands.
        """

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        """What `act` would draw from, control by control. Changes nothing."""
        raise NotImplementedError(f"{type(self).__name__} cannot state its probabilities.")

    def likelihood(
        self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None = None
    ) -> Floats:
        """The probability of each whole action. Changes nothing."""
        raise NotImplementedError(f"{type(self).__name__} cannot state its probabilities.")

    def explain(self, seat: int, observation: Floats) -> dict[str, Any]:
        """How one seat would come to its decision. Changes nothing."""
        raise NotImplementedError("This agent cannot explain its decisions. Clones by the graph method can.")


class Policy(ABC):
    """A way to play, for one player or for many."""

    spec: Spec

    @abstractmethod
    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        """Agents for these seats, at the start of their matches."""


@dataclass(frozen=True)
class Player:
    """Someone who can be put in a seat."""

    name: str
    policy: Policy = field(repr=False)
    kind: str = "bot"

    def agent(self, seed: int = 0, seat: int = 0, setup: Values | None = None) -> "Agent":
        """An agent for one seat in one match."""
        spec = self.policy.spec
        flat = spec.shapes["setup"].read(setup or {}, seat).values
        if setup and spec.setups and not flat:
            raise unknown("set-up field", next(iter(setup)), spec.names("setup"))
        agents = self.policy.agents([Seat(self.name, seat, {**(setup or {}), **flat})], seed % 2**63)
        return Agent(agents, spec, seat)


_ONLY = np.zeros(1, np.int64)


class Agent:
    """One seat in one match. Observations and actions are dicts, flat or as they were logged."""

    def __init__(self, agents: Agents, spec: Spec, seat: int) -> None:
        self._agents, self._spec, self._seat = agents, spec, seat
        self._told: set[str] = set()
        self._unchecked = list(spec.lists)

    def probabilities(
        self, observation: Values | None = None, legal: Legal | None = None
    ) -> dict[str, dict[Value, float]]:
        """The chance of each value of each control. Changes nothing."""
        seen, candidates = self._observe(observation)
        chances = self._agents.probabilities(_ONLY, seen, self._mask(legal, candidates))
        return {
            name: candidates[name].name_chances(shares[0])
            if name in candidates
            else dict(zip(values, shares[0].tolist(), strict=True))
            for name, (values, shares) in zip(self._spec.names("act"), chances, strict=True)
        }

    def likelihood(self, observation: Values | None, action: Values, legal: Legal | None = None) -> float:
        """The probability of a whole action, all controls together. Changes nothing."""
        seen, candidates = self._observe(observation)
        if self._find_strange_keys(done := self._flatten("act", action, self._seat)):
            return 0.0
        codes = encode_action(self._spec, done, candidates, exact=True)
        return float(self._agents.likelihood(_ONLY, seen, codes[None], self._mask(legal, candidates))[0])

    def act(
        self, observation: Values | None = None, legal: Legal | None = None, *, nested: bool = False
    ) -> dict[str, Any]:
        """Draw an action, and remember it. It has flat names or, if `nested`, the logged shape."""
        seen, candidates = self._observe(observation)
        codes = self._agents.act(_ONLY, seen, self._mask(legal, candidates))[0]
        action = decode_action(self._spec, codes.tolist(), candidates)
        return self._spec.shapes["act"].nest(action, self._seat) if nested else action

    def watch(self, observation: Values | None, action: Values) -> None:
        """In place of `act`: the person played this."""
        seen, candidates = self._observe(observation)
        done = self._flatten("act", action, self._seat)
        codes = encode_action(self._spec, done, candidates)
        self._check_spelling(done, codes)
        self._agents.watch(_ONLY, seen, codes[None])

    def outcome(
        self, after: Values | None = None, reward: float | None = None, others: Others | None = None
    ) -> None:
        """What followed. `others` lists the other seats' actions in seat order, or maps seats to them."""
        rewards = np.array([REWARD.encode(reward)], np.float32)
        self._agents.outcome(
            _ONLY, self._spec.encode("after", after, self._seat)[None], rewards, self._others(others)
        )

    def explain(self, observation: Values | None = None) -> dict[str, Any]:
        """How the decision would be made, for agents that can say. Changes nothing."""
        return self._agents.explain(0, self._observe(observation)[0][0])

    def _observe(self, observation: Values | None) -> tuple[Floats, dict[str, Candidates]]:
        """The array form, and what each target control can pick."""
        spec, seen = self._spec, self._flatten("obs", {} if observation is None else observation, self._seat)
        if self._unchecked:
            self._check_lists(seen)
        return spec.encode_flat("obs", seen)[None], find_candidates(spec, seen)

    def _flatten(self, role: Role, record: Values, seat: int | None) -> Values:
        what = "action" if role == "act" else "observation"
        if not isinstance(record, Mapping):
            raise InputError(
                f"An {what} is a dict with the keys {listing(self._spec.names(role))}, not {record!r}."
            )
        values, missing = self._spec.shapes[role].read(record, seat)
        if missing:
            raise InputError(
                f"The {what} lacks {listing(missing)}. Give it as it was logged, or every name without its "
                "prefix, with None for a value that is not known."
            )
        return values

    def _check_spelling(self, action: Values, codes: Floats) -> None:
        """A value close to a known one is refused. Any other may be new to the game, and is told once."""
        strange = [
            (control.name, value, control.values)
            for control, code in zip(self._spec.controls, codes.tolist(), strict=True)
            if math.isnan(code)
            and type(control) is Choice
            and (value := action.get(control.name)) is not None
        ]
        for name, value, known in (*strange, *self._find_strange_keys(action)):
            cause = f'"{value}" is not a value of the control "{name}" ({listing(known)}).'
            if (meant := likely_meant(value, known)) is not None:
                raise InputError(f'{cause} Did you mean "{meant}"? Give None for a value that is not known.')
            if cause not in self._told:
                self._told.add(cause)
                tell([Note("unknown-action", f"{cause} It is taken as not known.")])

    def _find_strange_keys(self, action: Values) -> list[tuple[str, Any, tuple[str, ...]]]:
        """Each held key that the log never had, between its list's name and the keys that it had."""
        strange = []
        for stem, buttons in self._spec.shapes["act"].held.items():
            if isinstance(pressed := action.get(stem), str) and pressed:
                raise InputError(f'"{stem}" is a list of the keys held, such as ["{pressed}"].')
            if isinstance(pressed, list | tuple | set | frozenset):
                keys = tuple(name.removeprefix(f"{stem}.") for name in buttons)
                strange += [(stem, key, keys) for key in pressed if str(key) not in keys]
        return strange

    def _check_lists(self, seen: Values) -> None:
        """Only each list's first things are checked, since a game keeps to one shape."""
        for items in list(self._unchecked):
            if things := self._spec.read_list(items, seen)[0]:
                for thing in things:
                    _check_vectors(items, thing)
                self._unchecked.remove(items)

    def _mask(self, legal: Legal | None, candidates: Mapping[str, Candidates]) -> Bools | None:
        if legal is None:
            return None
        if not isinstance(legal, Mapping):
            if len(self._spec.mask_slices) != 1:
                raise InputError('"legal" is a dict of controls and the values that each may take.')
            legal = dict.fromkeys(self._spec.mask_slices, legal)
        return mask_legal(self._spec, legal, candidates)[None]

    def _others(self, others: Others | None) -> Floats:
        spec = self._spec
        codes = np.full((1, spec.other_seats, len(spec.controls)), np.nan, np.float32)
        for slot, action in self._slotted(others or ()):
            if action is not None and slot is not None and slot < spec.other_seats:
                seats = (
                    seat for seat in spec.seats if seat != self._seat and spec.slot(self._seat, seat) == slot
                )
                codes[0, slot] = spec.encode_flat("act", self._flatten("act", action, next(seats, None)))
        return codes

    def _slotted(self, others: Others) -> list[tuple[int | None, Values | None]]:
        spec = self._spec
        if not isinstance(others, Mapping):
            # A list one longer than the other seats has a place for this seat too.
            if (
                len(others) != len(spec.seats)
                or len(others) <= spec.other_seats
                or self._seat not in spec.seats
            ):
                return list(enumerate(others))
            others = dict(zip(spec.seats, others, strict=True))
        if not all(action is None or isinstance(action, Mapping) for action in others.values()):
            return [(0, others)]
        try:
            by_seat = {int(seat): action for seat, action in others.items()}
        except ValueError:
            if len(others) == spec.other_seats == 1:
                return list(enumerate(others.values()))
            raise InputError(
                f'"others" goes by seat ({listing(spec.seats)}), not by {listing(others)}.'
            ) from None
        return [(spec.slot(self._seat, seat), act) for seat, act in by_seat.items() if seat != self._seat]


def _check_vectors(items: Items, thing: Values) -> None:
    """A thing may lack fields, but a place under other names, as `x` for `pos.x`, would go unseen."""
    names = {field.name for field in items.fields}
    accounted = {part for name in names & thing.keys() for part in name.split(".")}
    others = {name: set(name.split(".")) - accounted for name in thing.keys() - names}
    numbers = (field.name for field in items.fields if isinstance(field, Number) and field.name not in thing)
    lacking = [name for name in numbers if any(parts & set(name.split(".")) for parts in others.values())]
    if len(lacking) > 1:
        raise InputError(
            f'A thing in "{items.name}" lacks {listing(lacking)}, and has {listing(sorted(others))}. '
            "Give it as it was logged."
        )
