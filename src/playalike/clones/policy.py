"""A whole decision as one function of arrays, which NumPy can run and the compiler can trace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from playalike.clones import features
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.tracing import Array, zeros

if TYPE_CHECKING:
    from playalike.nn.compiler import CompiledGraph

BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))
"""The largest random number. Rounding one to float32 could make it 1."""


class SeatArrays(NamedTuple):
    """The float32 arrays have a row for each seat. They are used in place, so change them only in place."""

    frames: Floats
    memories: Floats
    states: Floats
    vectors: Floats
    observed: Any
    """The columns of a frame that take the observation, as a slice or an array of indices."""
    own: Any
    """Those that take the policy's `own`."""
    outcome: Any
    """Those that are unknown after a decision."""


class Widths(NamedTuple):
    """Of the arguments of a policy's `decide`."""

    features: int
    frames: int
    state: int
    vectors: int
    allowed: int
    uniforms: int


@dataclass(frozen=True, eq=False)
class CompiledPolicy:
    """One model's decision. All its agents share it, and each form of it is compiled when first needed."""

    decide: Callable[..., Sequence[Array]]
    """`(features, frames, state, vectors, allowed, uniforms) -> (actions, own, state, seen)`, to be traced.

    `allowed` has ones and zeros, and `uniforms` random numbers below 1. It is pickled with the agents.
    """
    widths: Widths
    controls: int
    """The width of its `actions`."""
    program: features.Program
    open_program: features.Program | None = None
    """For when `seen` is asked for, if that needs more features than `program` makes."""
    matrix_width: int = 0
    """How much of the end of a vector is a matrix for `multiply_own`."""
    _graphs: dict[tuple[bool, bool], "CompiledGraph"] = field(default_factory=dict, init=False)

    @cached_property
    def with_all_features(self) -> Self:
        """It keeps every feature's memory up to date, not only those that its actions need."""
        return replace(self, program=self.open_program or self.program)

    def compile(self, is_masked: bool, is_open: bool) -> "CompiledGraph":
        """Without a mask or without `seen`, the work that serves only them is left out."""
        from playalike.nn.compiler import compile_function

        def decide(*inputs: Array) -> Sequence[Array]:
            *before, allowed, uniforms, vectors = inputs[:6]
            vectors = np.concatenate([vectors, *inputs[6:]], axis=1) if self.matrix_width else vectors
            allowed = allowed if is_masked else zeros(uniforms, self.widths.allowed) + 1
            *outputs, seen = self.decide(*before, vectors, allowed, uniforms)
            return *outputs, seen if is_open else np.empty((1, 0))

        if (is_masked, is_open) not in self._graphs:
            matrix = [self.matrix_width] if self.matrix_width else []
            *before, vectors, allowed, uniforms = self.widths
            varying, steady = (*before, allowed, uniforms), (vectors - self.matrix_width, *matrix)
            self._graphs[is_masked, is_open] = compile_function(
                decide, *varying, *steady, varying=len(varying), has_matrix=bool(matrix)
            )
        return self._graphs[is_masked, is_open]

    def act_in_numpy(
        self, seats: SeatArrays, which: Ints, observations: Floats, allowed: Bools | None, uniforms: Floats
    ) -> Floats:
        """What the engine does, for seats that come once each. The two agree but for rounding."""
        frames, memories, rows = seats.frames[which], seats.memories[which], np.arange(len(which))
        frames[:, seats.observed] = observations
        outputs = features.run_program(self.program, self.widths.features, frames, rows, memories)
        flags = np.ones((len(which), self.widths.allowed)) if allowed is None else allowed
        given = seats.states[which], seats.vectors[which], flags.astype(np.float32)
        actions, frames[:, seats.own], seats.states[which], _ = self.decide(
            outputs, frames, *given, np.minimum(uniforms.astype(np.float32), BELOW_ONE)
        )
        frames[:, seats.outcome] = np.nan
        seats.frames[which], seats.memories[which] = frames, memories
        return np.asarray(actions, np.float32)
