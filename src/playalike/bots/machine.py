"""Finite state machines, run for many seats at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Spec
from playalike.sim.records import as_records


@dataclass(frozen=True)
class Moment:
    """What conditions and actions go by. Each has an item for each seat."""

    seen: Any
    """The observations, as attributes."""
    age: Ints
    """The decisions that the seat has made in its present state."""
    draw: Floats
    """From 0 to 1, drawn on entering the state."""


@dataclass(frozen=True)
class State:
    act: Callable[[Moment], Sequence[ArrayLike]]
    """A value in the array form for each control."""
    exits: Mapping[str, Callable[[Moment], Bools]]
    """Where to go and when. The first that holds is taken, and a decision takes at most one."""


@dataclass(frozen=True, eq=False)
class StateMachine(Policy):
    """It starts in the first of its states."""

    spec: Spec
    states: Mapping[str, State]

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _Machines(self, len(seats), np.random.default_rng(seed))


class _Machines(Agents):
    def __init__(self, machine: StateMachine, seats: int, random: np.random.Generator) -> None:
        self._spec, self._random = machine.spec, random
        self._names, self._states = list(machine.states), list(machine.states.values())
        self._current, self._ages = np.zeros((2, seats), np.int64)
        self._draw = random.random(seats)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        seen = as_records(observations, self._spec.observations).view(np.recarray)
        self._take_exits(which, Moment(seen, self._ages[which], self._draw[which]))
        moment, current = Moment(seen, self._ages[which], self._draw[which]), self._current[which]
        actions = np.empty((len(which), len(self._spec.controls)), np.float32)
        for state in np.unique(current):
            for control, values in enumerate(self._states[state].act(moment)):
                np.copyto(actions[:, control], values, "unsafe", where=current == state)
        self._ages[which] += 1
        return actions

    def _take_exits(self, which: Ints, moment: Moment) -> None:
        current = self._current[which]
        for state in np.unique(current):
            staying = current == state
            for name, holds in self._states[state].exits.items():
                leaving = staying & holds(moment)
                if len(seats := which[leaving]):
                    self._current[seats], self._ages[seats] = self._names.index(name), 0
                    self._draw[seats] = self._random.random(len(seats))
                    staying &= ~leaving
