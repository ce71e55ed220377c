"""Another library's environment as a Game.

An environment cannot be copied, so a state holds only a key to the inputs that led to it. One that is
stepped a second time, as a fork is, gets a new environment and those inputs again.
"""

import hashlib
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playalike.adapters import spaces
from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.card import card
from playalike.core.errors import InputError
from playalike.core.game import Game, Outcome
from playalike.core.playthrough import RandomPolicy
from playalike.core.shapes import Picture
from playalike.core.spec import Choice, Field, Spec, Values

USUAL_LENGTH = 1000
SPARE_RUNS = 8


class View(NamedTuple):
    """What a seat that is to move is given."""

    observation: Any
    info: Any


class Run(ABC):
    """One environment. Seats are numbered, and once a match is over nobody has a view."""

    observation_spaces: list[Any]
    action_spaces: list[Any]
    length: int

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def reset(self, seed: int) -> dict[int, View]: ...

    @abstractmethod
    def step(self, actions: dict[int, Any]) -> tuple[dict[int, View], dict[int, float]]:
        """The views, and the rewards."""


@dataclass(frozen=True)
class _Seat:
    """Where one agent's own fields are among the game's."""

    observed: list[int]
    starts: Floats
    """What is taken from each observed number to give its code."""
    controls: list[int]
    legal: Bools


class ForeignGame(Game):
    version = 1

    def __init__(self, name: str, new_run: Callable[[], Run]) -> None:
        self.name, self._new_run = name, new_run
        with self._blaming():
            run = new_run()
            views = run.reset(0)
        self._idle_runs, self.length = [run], run.length
        seen = [list(spaces.fields_of(s, "observation", is_action=False)) for s in run.observation_spaces]
        done = [list(spaces.fields_of(s, "action", is_action=True)) for s in run.action_spaces]
        self.spec = spec = Spec(spaces.merged(done), spaces.merged(seen), seats=tuple(range(len(done))))
        self._seats = [self._seat(*own) for own in zip(seen, done, strict=True)]
        has_masks = any(spaces.mask_in(*view) is not None for view in views.values())
        self._is_masked = has_masks or not all(seat.legal.all() for seat in self._seats)
        each = len(spec.seats)
        self._layout = np.dtype(
            [
                *(("key", "i8"), ("seed", "i8"), ("moving", "?", (each,)), ("scores", "f4", (each,))),
                *(("seen", "f4", (each, len(spec.observations))), ("legal", "?", (each, spec.mask_width))),
            ]
        )
        self._pasts: dict[int, tuple[int, dict[int, Any]]] = {}
        """For each key, the one before it and the actions between."""
        self._runs: OrderedDict[tuple[int, int], Run] = OrderedDict()
        """By key and by place in the state, oldest first."""

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = np.zeros(len(setups), self._layout)
        state["seed"], state["key"] = seeds, [_key(0, int(seed)) for seed in seeds]
        with self._blaming():
            for place, match in enumerate(state):
                run = self._free_run()
                self._settle(state, place, run, run.reset(int(match["seed"])))
        return state

    def to_move(self, state: Records) -> Bools:
        return state["moving"].copy()

    def observe(self, state: Records) -> Floats:
        return state["seen"].copy()

    def legal(self, state: Records) -> Bools | None:
        return state["legal"].copy() if self._is_masked else None

    def step(self, state: Records, actions: Floats) -> Outcome:
        rewards = np.zeros(state["scores"].shape, np.float32)
        with self._blaming():
            for place in np.flatnonzero(state["moving"].any(axis=1)).tolist():
                match, run = state[place], self._run_at(state[place], place)
                seats = np.flatnonzero(match["moving"]).tolist()
                numbers = {
                    seat: self._numbers(seat, actions[place, seat], match["legal"][seat]) for seat in seats
                }
                given = {
                    seat: spaces.value_of(run.action_spaces[seat], iter(numbers[seat])) for seat in seats
                }
                views, won = run.step(given)
                rewards[place, list(won)] = list(won.values())
                before, match["key"] = int(match["key"]), _key(int(match["key"]), numbers)
                self._pasts[int(match["key"])] = before, given
                self._settle(state, place, run, views)
        state["scores"] += rewards
        return Outcome(rewards, np.empty((*rewards.shape, 0), np.float32))

    def picture(self, match: np.void) -> Picture:
        columns = {}
        for seat in self.spec.seats:
            seen = self.spec.decode("obs", match["seen"][seat]) if match["moving"][seat] else {}
            columns[seat] = {"score": float(match["scores"][seat]), **seen}
        return card(self.name, columns)

    def bots(self) -> dict[str, Player]:
        return {"random": Player("random", RandomPolicy(self.spec))}

    def _seat(self, seen: list[Field], done: list[Field]) -> _Seat:
        spec = self.spec
        places = {name: place for place, name in enumerate(spec.names("obs"))}
        observed = [places[field.name] for field in seen]
        shared = (spec.observations[place] for place in observed)
        starts = np.array([int(f.values[0]) if isinstance(f, Choice) else 0 for f in shared], np.float32)
        legal = spec.mask({field.name: field.values for field in done if isinstance(field, Choice)})
        return _Seat(observed, starts, [spec.names("act").index(field.name) for field in done], legal)

    def _numbers(self, seat: int, codes: Floats, legal: Bools) -> list[float]:
        """Where no input came, or one that is not legal, a control takes its first legal value or 0."""
        numbers = []
        for place in self._seats[seat].controls:
            control, code = self.spec.controls[place], codes[place]
            if isinstance(control, Choice):
                allowed = legal[self.spec.mask_slices[control.name]]
                is_fit = 0 <= code < len(allowed) and allowed[int(code)]
                numbers.append(float(control.values[int(code) if is_fit else allowed.argmax()]))
            else:
                numbers.append(float(np.nan_to_num(code)))
        return numbers

    def _settle(self, state: Records, place: int, run: Run, views: dict[int, View]) -> None:
        match = state[place]
        match["moving"], match["seen"] = False, np.nan
        for seat, view in views.items():
            own, space = self._seats[seat], run.observation_spaces[seat]
            match["moving"][seat], match["legal"][seat] = True, own.legal
            match["seen"][seat, own.observed] = spaces.numbers_of(space, view.observation) - own.starts
            mask = spaces.mask_in(*view)
            mask = np.concatenate(mask) if isinstance(mask, tuple) else mask
            if np.size(mask) == own.legal.sum() and np.any(mask):
                match["legal"][seat, own.legal] = mask
        if not views:
            self._idle_runs.append(run)
            return
        self._runs[int(match["key"]), place] = run
        while len(self._runs) > len(state) + SPARE_RUNS:
            self._idle_runs.append(self._runs.popitem(last=False)[1])

    def _run_at(self, match: np.void, place: int) -> Run:
        key = int(match["key"])
        if run := self._runs.pop((key, place), None):
            return run
        run, inputs = self._free_run(), []
        while key in self._pasts:
            key, given = self._pasts[key]
            inputs.append(given)
        run.reset(int(match["seed"]))
        for given in reversed(inputs):
            run.step(given)
        return run

    def _free_run(self) -> Run:
        return self._idle_runs.pop() if self._idle_runs else self._new_run()

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The environment {self.name} failed: {type(error).__name__}: {error}"
            ) from error


def _key(before: int, inputs: object) -> int:
    return int.from_bytes(
        hashlib.blake2b(repr((before, inputs)).encode(), digest_size=8).digest(), signed=True
    )
