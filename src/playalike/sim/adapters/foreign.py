"""Another library's environment as a Game.

An environment cannot be copied, so a state holds only a key to the inputs that led to it. One that is
stepped a second time, as a fork is, gets a new environment and those inputs again. Plain play
never needs that, so it works in an environment that its seed does not fix.
"""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.errors import InputError, Note, tell
from playalike.core.game import Game, Outcome
from playalike.core.spec import Choice, Field, Spec, Values
from playalike.shapes import Picture
from playalike.sim.adapters import masks, spaces
from playalike.sim.card import card
from playalike.sim.playthrough import RandomPolicy

USUAL_LENGTH = 1000
SPARE_RUNS = 8


class SeatInput(NamedTuple):
    """What a seat that is to move is given."""

    observation: Any
    info: Any


class Episode(ABC):
    """One environment. Seats are numbered, and once a match is over nobody has a view."""

    observation_spaces: list[Any]
    action_spaces: list[Any]
    length: int

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def reset(self, seed: int) -> dict[int, SeatInput]: ...

    @abstractmethod
    def step(self, actions: dict[int, Any]) -> tuple[dict[int, SeatInput], dict[int, float]]:
        """The views, and the rewards."""

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()


@dataclass(frozen=True)
class _Seat:
    """Where one agent's own fields are among the game's."""

    observed: list[int]
    starts: Floats
    """What is taken from each observed number to give its code."""
    controls: list[int]
    flags: list[int]
    """Where the values of its choices are in a mask."""
    legal: Bools


class ForeignGame(Game):
    version, is_pure = 1, False

    def __init__(self, name: str, new_run: Callable[[], Episode]) -> None:
        self.name, self._new_run = name, new_run
        with self._blaming():
            run = new_run()
            views = run.reset(0)
        self._open_runs, self._idle_runs, self.length = [run], [run], run.length
        seen = [list(spaces.fields_of(s, "observation", is_action=False)) for s in run.observation_spaces]
        done = [list(spaces.fields_of(s, "action", is_action=True)) for s in run.action_spaces]
        self.spec = spec = Spec(spaces.merged(done), spaces.merged(seen), seats=tuple(range(len(done))))
        self._seats = [self._seat(*own) for own in zip(seen, done, strict=True)]
        has_masks = any(masks.find_mask(*view) is not None for view in views.values())
        self._is_masked = has_masks or not all(seat.legal.all() for seat in self._seats)
        each = len(spec.seats)
        self._layout = np.dtype(
            [
                *(("key", "i8"), ("seed", "i8"), ("moving", "?", (each,)), ("scores", "f4", (each,))),
                *(("seen", "f4", (each, len(spec.observations))), ("legal", "?", (each, spec.mask_width))),
            ]
        )
        self._pasts: dict[int, dict[int, tuple[int, dict[int, Any]]]] = defaultdict(dict)
        """By seed and key: the key before it, and the actions between."""
        self._unreleased = Counter[int]()
        """The matches of each seed."""
        self._runs: OrderedDict[tuple[int, int], Episode] = OrderedDict()
        """By key and by place in the state, oldest first."""

    def start(self, setups: Sequence[Values], seeds: Ints) -> Records:
        state = np.zeros(len(setups), self._layout)
        state["seed"], state["key"] = seeds, [_key(0, int(seed)) for seed in seeds]
        with self._blaming():
            for place, match in enumerate(state):
                run = self._free_run(len(state))
                self._unreleased[int(match["seed"])] += 1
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
                match, run = state[place], self._run_at(state, place)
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
                self._pasts[int(match["seed"])][int(match["key"])] = before, given
                self._settle(state, place, run, views)
        state["scores"] += rewards
        return Outcome(rewards, np.empty((*rewards.shape, 0), np.float32))

    def release(self, state: Records) -> None:
        for place, (key, seed) in enumerate(state[["key", "seed"]].tolist()):
            if run := self._runs.pop((key, place), None):
                self._idle_runs.append(run)
            self._unreleased[seed] -= 1
            if self._unreleased[seed] <= 0:
                del self._unreleased[seed]
                self._pasts.pop(seed, None)

    def close(self) -> None:
        runs, self._open_runs, self._idle_runs = self._open_runs, [], []
        self._runs.clear()
        # One that fails to close must not cost the finished work, nor keep the others open.
        for run in runs:
            try:
                with self._blaming():
                    run.close()
            except InputError as error:
                tell([Note("not-closed", f"A copy could not be closed. {error}")])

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
        controls = [spec.names("act").index(field.name) for field in done]
        flags = [
            spec.mask_slices[own.name].start + int(spec.controls[place].encode(value))
            for own, place in zip(done, controls, strict=True)
            if isinstance(own, Choice)
            for value in own.values
        ]
        return _Seat(observed, starts, controls, flags, np.isin(np.arange(spec.mask_width), flags))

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

    def _settle(self, state: Records, place: int, run: Episode, views: dict[int, SeatInput]) -> None:
        match = state[place]
        match["moving"], match["seen"] = False, np.nan
        for seat, view in views.items():
            own, space = self._seats[seat], run.observation_spaces[seat]
            match["moving"][seat], match["legal"][seat] = True, own.legal
            match["seen"][seat, own.observed] = spaces.numbers_of(space, view.observation) - own.starts
            if (mask := masks.find_mask(*view)) is not None:
                match["legal"][seat, own.flags] = masks.read_mask(run.action_spaces[seat], mask)
                # Some environments give none until something is forbidden.
                self._is_masked = True
        if views:
            self._runs[int(match["key"]), place] = run
        else:
            self._idle_runs.append(run)

    def _run_at(self, state: Records, place: int) -> Episode:
        key, seed = int(state[place]["key"]), int(state[place]["seed"])
        if run := self._runs.pop((key, place), None):
            return run
        run, inputs = self._free_run(len(state)), []
        while key in self._pasts[seed]:
            key, given = self._pasts[seed][key]
            inputs.append(given)
        run.reset(seed)
        for given in reversed(inputs):
            run.step(given)
        return run

    def _free_run(self, matches: int) -> Episode:
        """An idle one; else a new one, if there is room; else the one that has waited longest."""
        if self._idle_runs:
            return self._idle_runs.pop()
        if self._runs and len(self._open_runs) >= (self.copies or matches + SPARE_RUNS):
            return self._runs.popitem(last=False)[1]
        self._open_runs.append(self._new_run())
        return self._open_runs[-1]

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
