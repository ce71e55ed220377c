"""Random play with every step kept, for the conformance test to examine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.game import EVENT, Game, Outcome
from playalike.core.spec import Choice, Field, Spec

Choose = Callable[[Bools, Bools | None], Floats]
"""From who is to move and their masks, to actions."""


def same(first: NDArray[Any] | None, second: NDArray[Any] | None) -> bool:
    """Equality in which NaN equals NaN, also within records."""
    if first is None or second is None:
        return first is second
    if first.dtype.names:
        return all(same(first[name], second[name]) for name in first.dtype.names)
    return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")


def _checked(what: str, array: Any, shape: tuple[int, ...], kind: type[np.generic]) -> Any:
    if not (isinstance(array, np.ndarray) and array.shape == shape and np.issubdtype(array.dtype, kind)):
        found = f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array).__name__
        raise TypeError(f"{what} must be a {kind.__name__} array of shape {shape}, not {found}")
    return array.copy()


@dataclass(frozen=True)
class RecordedStep:
    """All that a game said and did in one step."""

    step: int
    before: Records
    moving: Bools
    observations: Floats
    masks: Bools | None
    actions: Floats
    outcome: Outcome
    after: Records

    @classmethod
    def of(cls, game: Game, step: int, state: Records, choose: Choose) -> Self:
        """Advance the state, checking the shape of everything that the game gives."""
        spec, before = game.spec, state.copy()
        seats = (len(state), len(spec.seats))
        moving = _checked("to_move", game.to_move(state), seats, np.bool_)
        observations = _checked("observe", game.observe(state), (*seats, len(spec.observations)), np.floating)
        if (masks := game.legal(state)) is not None:
            masks = _checked("legal", masks, (*seats, spec.mask_width), np.bool_)
        actions = choose(moving, masks)
        outcome = game.step(state, actions.copy())
        if outcome.events.dtype != EVENT:
            raise TypeError("events must be an array of EVENT")
        rewards = _checked("rewards", outcome.rewards, seats, np.floating)
        afters = _checked("afters", outcome.afters, (*seats, len(spec.afters)), np.floating)
        outcome = Outcome(rewards, afters, outcome.events.copy())
        return cls(step, before, moving, observations, masks, actions, outcome, state.copy())

    def only(self, match: int) -> Self:
        """One match, as if it had been played alone."""
        one = slice(match, match + 1)
        events = self.outcome.events[self.outcome.events["match"] == match]
        events["match"] = 0
        outcome = Outcome(self.outcome.rewards[one], self.outcome.afters[one], events)
        masks = None if self.masks is None else self.masks[one]
        seen = self.before[one], self.moving[one], self.observations[one], masks
        return type(self)(self.step, *seen, self.actions[one], outcome, self.after[one])

    def equals(self, other: Self) -> bool:
        return all(map(same, self._said(), other._said()))

    def _said(self) -> list[NDArray[Any] | None]:
        outcome = self.outcome
        seen = [self.before, self.moving, self.observations, self.masks]
        return [*seen, outcome.rewards, outcome.afters, outcome.events, self.after]


class Playthrough:
    """Matches with varied set-ups, played until one step after the last has ended."""

    def __init__(self, game: Game, matches: int, steps: int, seed: int, choose: Choose | None = None) -> None:
        self.game, self.random = game, np.random.default_rng(seed)
        if game.spec.seats != tuple(range(len(game.spec.seats))):
            raise TypeError(f"seats must be numbered from 0, not {game.spec.seats}")
        self.setups = [
            {field.name: field.decode(self._setup_code(field, match)) for field in game.spec.setups}
            for match in range(matches)
        ]
        self.seeds: Ints = self.random.integers(2**31, size=matches)
        state = game.start(self.setups, self.seeds)
        _checked("the state", state, (matches,), np.void)
        self.frames: list[RecordedStep] = []
        for step in range(steps + 1):
            self.frames.append(RecordedStep.of(game, step, state, choose or self.random_actions))
            if not self.frames[-1].moving.any():
                break

    def random_actions(self, moving: Bools, masks: Bools | None) -> Floats:
        """Legal actions for the seats that are to move, and NaN for the rest."""
        actions = _random_actions(self.game.spec, moving.shape, masks, self.random)
        return np.where(moving[..., None], actions, np.float32(np.nan))

    def _setup_code(self, field: Field, match: int) -> float:
        if isinstance(field, Choice):
            return match % len(field.values)
        return float(self.random.uniform(field.low, field.high))


def _random_actions(
    spec: Spec, shape: tuple[int, ...], masks: Bools | None, random: np.random.Generator
) -> Floats:
    actions = np.empty((*shape, len(spec.controls)), np.float32)
    for index, control in enumerate(spec.controls):
        if isinstance(control, Choice):
            allowed = True if masks is None else masks[..., spec.mask_slices[control.name]]
            actions[..., index] = (random.random((*shape, len(control.values))) + allowed).argmax(axis=-1)
        else:
            numbers = random.uniform(control.low, control.high, shape)
            actions[..., index] = numbers.round() if control.whole else numbers
    return actions


@dataclass(frozen=True, eq=False)
class RandomPolicy(Policy):
    """Any legal action, under any spec."""

    spec: Spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _RandomAgents(self.spec, np.random.default_rng(seed))


@dataclass
class _RandomAgents(Agents):
    spec: Spec
    random: np.random.Generator

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return _random_actions(self.spec, (len(which),), masks, self.random)
