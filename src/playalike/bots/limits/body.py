"""Helpers for limits: where a game's senses lie in its arrays, and ways to alter an action."""

import fnmatch
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import unknown
from playalike.core.game import Game
from playalike.core.schema.senses import Inputs
from playalike.core.spec import Choice, Field, Number, Role

UNTIMED_SECONDS = 1.0
"""The time that a decision is taken to last in a turn-based game."""


class Body:
    """One game's senses and controls, in the array form."""

    def __init__(self, game: Game) -> None:
        self.game, self.spec, self.senses = game, game.spec, game.spec.senses
        self.is_timed, self.step = game.tick_seconds is not None, game.tick_seconds or UNTIMED_SECONDS
        self.idle = self.spec.encode("act", game.idle)
        self.choices = [index for index, field in enumerate(self.spec.controls) if isinstance(field, Choice)]

    def indices(self, names: Sequence[str], role: Role = "obs") -> Ints:
        known = self.spec.names(role)
        if strange := [name for name in names if name not in known]:
            what = "observation" if role == "obs" else "control"
            raise unknown(f"{what}, for the senses of {self.game.name}, called", strange[0], known)
        return np.array([known.index(name) for name in names], np.int64)

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The observations that match these patterns, in which * stands for any ending."""
        known = self.spec.names("obs")
        return [name for pattern in patterns for name in fnmatch.filter(known, pattern) or [pattern]]

    def bounds(self, names: Sequence[str], role: Role = "obs") -> tuple[Floats, Floats, Floats]:
        """Each field's minimum, maximum and span. An unbounded field has a span of 1."""
        fields = [self.spec.fields(role)[index] for index in self.indices(names, role)]
        low, high = np.array([_ends(field) for field in fields], np.float32).reshape(-1, 2).T
        return low, high, np.where(np.isfinite(high - low), high - low, 1)

    def position(self, observations: Floats, names: Sequence[str] | None) -> Floats:
        """The position that two observations give, as a complex number."""
        first, second = observations[:, self.indices(names or ())].T
        place: Floats = first + 1j * second
        return place

    def facing(self, observations: Floats) -> Floats:
        """The direction in which each seat faces, as a complex number of length 1."""
        (index,) = self.indices([self.senses.facing or ""])
        degrees, field = observations[:, index], self.spec.observations[index]
        if headings := self.senses.headings:
            degrees = np.select(
                [degrees == field.encode(v) for v in headings], list(headings.values()), np.nan
            )
        facing: Floats = np.exp(1j * np.radians(degrees))
        return facing

    def to_mask(self, inputs: Inputs) -> Bools:
        """The inputs, in the form of a mask."""
        flags = np.zeros(self.spec.mask_width, bool)
        for name, values in inputs.items():
            flags[self.spec.mask_slices[name]] = self.spec.mask({name: values})[self.spec.mask_slices[name]]
        return flags

    def pressed(self, actions: Floats) -> Bools:
        """Actions in the form of a mask. They may have any number of leading axes."""
        return actions[..., self._control_of_flag] == self._value_of_flag  # type: ignore[no-any-return]

    def uses(self, actions: Floats, flags: Bools) -> Bools:
        return (self.pressed(actions) & flags).any(axis=-1)  # type: ignore[return-value]

    def with_one_of(self, flags: Bools, actions: Floats, masks: Bools | None, random: Generator) -> Floats:
        """Each action with one legal input among `flags` put in, where there is one."""
        keys = (
            random.random((len(actions), len(self._value_of_flag))) * flags * (1 if masks is None else masks)
        )
        rows, changed = np.flatnonzero(keys.any(axis=1)), actions.copy()
        drawn = keys[rows].argmax(axis=1) if len(rows) else rows
        changed[rows, self._control_of_flag[drawn]] = self._value_of_flag[drawn]
        return changed

    def at_rest(self, actions: Floats, masks: Bools | None, random: Generator) -> Floats:
        """Replacements for these actions: idling where that is legal, or else a pass, or any other input."""
        others = self.with_one_of(~self.pressed(actions), actions, masks, random)
        if self.senses.passes:
            passing = self.with_one_of(self._passes, actions, masks, random)
            can_pass = self.uses(passing, self._passes) & self.is_legal(passing, masks)
            return np.where(can_pass[:, None], passing, others)
        if self.is_timed and self.game.idle:
            idle = np.broadcast_to(self.idle, actions.shape)
            return np.where(self.is_legal(idle, masks)[:, None], idle, actions)
        return others

    def without(self, flags: Bools, actions: Floats, masks: Bools | None, random: Generator) -> Floats:
        """Rests only the controls that use one of `flags`, so a player who holds fire still moves."""
        rows, banned = np.nonzero(self.pressed(actions) & flags)
        changed, controls = actions.copy(), self._control_of_flag[banned]
        if len(rows):
            allowed = ~flags & (np.ones((len(actions), 1), bool) if masks is None else masks)
            changed[rows, controls] = self.at_rest(actions, allowed, random)[rows, controls]
        return changed

    def is_legal(self, actions: Floats, masks: Bools | None) -> Bools:
        return np.ones(len(actions), bool) if masks is None else ~self.uses(actions, ~masks)

    @cached_property
    def _passes(self) -> Bools:
        return self.to_mask(self.senses.passes)

    @cached_property
    def _control_of_flag(self) -> Ints:
        return np.repeat(np.array(self.choices, np.int64), self._sizes)

    @cached_property
    def _value_of_flag(self) -> Ints:
        return np.array([value for size in self._sizes for value in range(size)], np.int64)

    @property
    def _sizes(self) -> list[int]:
        return [part.stop - part.start for part in self.spec.mask_slices.values()]


def _ends(field: Field) -> tuple[float, float]:
    return (field.low, field.high) if isinstance(field, Number) else (0, len(field.values) - 1)
