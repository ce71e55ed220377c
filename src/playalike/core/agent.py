"""Whatever fills a seat: a clone, a stock bot, a person.

A `Policy` makes `Agents`, which play many seats at once in the array form. `Agent` is one such
seat seen through dicts of the log's own values.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, listing, unknown
from playalike.core.spec import REWARD, Legal, Role, Spec, Value, Values
from playalike.core.targets import Candidates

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
        known = self.policy.spec.names("setup")
        if setup and known and not any(name in known for name in setup):
            raise unknown("set-up field", next(iter(setup)), known)
        agents = self.policy.agents([Seat(self.name, seat, setup or {})], seed % 2**63)
        return Agent(agents, self.policy.spec, seat)


_ONLY = np.zeros(1, np.int64)


class Agent:
    """One seat in one match. Observations and actions are dicts of the log's own values."""

    def __init__(self, agents: Agents, spec: Spec, seat: int) -> None:
        self._agents, self._spec, self._seat = agents, spec, seat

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
        done = self._action(action, candidates, exact=True)
        return float(self._agents.likelihood(_ONLY, seen, done, self._mask(legal, candidates))[0])

    def act(self, observation: Values | None = None, legal: Legal | None = None) -> dict[str, Any]:
        """Draw an action, and remember it."""
        seen, candidates = self._observe(observation)
        codes = self._agents.act(_ONLY, seen, self._mask(legal, candidates))[0]
        action = self._spec.decode("act", codes)
        for index, target in self._spec.targets.items():
            action[target.name] = candidates[target.name].decode(codes[index])
        return action

    def watch(self, observation: Values | None, action: Values) -> None:
        """In place of `act`: the person played this."""
        seen, candidates = self._observe(observation)
        self._agents.watch(_ONLY, seen, self._action(action, candidates))

    def outcome(
        self, after: Values | None = None, reward: float | None = None, others: Others | None = None
    ) -> None:
        """What followed. `others` lists the other seats' actions in seat order, or maps seats to them."""
        rewards = np.array([REWARD.encode(reward)], np.float32)
        self._agents.outcome(_ONLY, self._spec.encode("after", after)[None], rewards, self._others(others))

    def explain(self, observation: Values | None = None) -> dict[str, Any]:
        """How the decision would be made, for agents that can say. Changes nothing."""
        return self._agents.explain(0, self._observe(observation)[0][0])

    def _observe(self, observation: Values | None) -> tuple[Floats, dict[str, Candidates]]:
        """The array form, and what each target control can pick."""
        spec, given = self._spec, {} if observation is None else observation
        seen = self._whole("obs", given)
        return seen, {target.name: Candidates(spec, target, given) for target in spec.targets.values()}

    def _action(self, action: Values, candidates: Mapping[str, Candidates], *, exact: bool = False) -> Floats:
        codes = self._whole("act", action)
        for index, target in self._spec.targets.items():
            codes[0, index] = candidates[target.name].encode(action[target.name], exact=exact)
        return codes

    def _whole(self, role: Role, values: Values) -> Floats:
        what = "action" if role == "act" else "observation"
        names = self._spec.names(role)
        if not isinstance(values, Mapping):
            raise InputError(f"An {what} is a dict with the keys {listing(names)}, not {values!r}.")
        if missing := [name for name in names if name not in values]:
            raise InputError(
                f"The {what} lacks {listing(missing)}. Give every name without its prefix, "
                "with None for a value that is not known."
            )
        return self._spec.encode(role, values)[None]

    def _mask(self, legal: Legal | None, candidates: Mapping[str, Candidates]) -> Bools | None:
        if legal is None:
            return None
        if not isinstance(legal, Mapping):
            if len(self._spec.mask_slices) != 1:
                raise InputError('"legal" is a dict of controls and the values that each may take.')
            legal = dict.fromkeys(self._spec.mask_slices, legal)
        allowed = {
            name: candidates[name].encode_legal(values) if name in candidates else values
            for name, values in legal.items()
            if values is not None
        }
        return self._spec.mask(allowed)[None]

    def _others(self, others: Others | None) -> Floats:
        spec = self._spec
        codes = np.full((1, spec.other_seats, len(spec.controls)), np.nan, np.float32)
        for slot, action in self._slotted(others or ()):
            if action is not None and slot is not None and slot < spec.other_seats:
                codes[0, slot] = self._whole("act", action)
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
