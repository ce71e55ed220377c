"""Style clones at play. Acting runs the policy's traced graph, and the rest runs the same code in NumPy."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from playalike.clones.distribution import Distribution
from playalike.clones.fast import TIERS, Engines, SeatLoop
from playalike.clones.policy import CompiledPolicy, SeatArrays, Widths
from playalike.clones.runtime import CloneAgents
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.layers import Array
from playalike.nn.signals import Signals

if TYPE_CHECKING:
    from playalike.clones.methods.style.model import StyleModel

_ONLY = np.zeros(1, np.int64)


class StyleAgents(CloneAgents):
    model: "StyleModel"

    def __init__(
        self, model: "StyleModel", players: Ints, vectors: Floats, seats: Sequence[Seat], seed: int
    ) -> None:
        super().__init__(model, players, seats, seed)
        self.vectors = np.array(vectors, np.float32, order="C")
        self._loop: SeatLoop | None = None
        self._loop_model = model
        self._follower: SeatLoop | None = None

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        loop = self._loop if self._loop and self._loop_model is self.model else self._get_loop()
        return loop.act(which, observations, None if masks is None else self.model.code.allowed(masks))

    def act_openly(self, which: Ints, observations: Floats, masks: Bools | None) -> tuple[Floats, Floats]:
        """The actions, and all the features behind them."""
        return self._get_loop().act_compiled(which, observations, self.model.code.allowed(masks), True)

    def follow(self, frames: Floats, masks: Bools | None, engines: Engines) -> Floats:
        if self._follower is None:
            own = np.r_[self.framing.own, self.framing.exact]
            seats = SeatArrays(
                self._frames, self._memories, self._states, self.vectors, slice(None), own, slice(0)
            )
            self._follower = SeatLoop(self.model.compiled_policy, seats, self._rng, engines)
        allowed = self.model.code.allowed(masks)
        if len(frames) == 1 and TIERS.is_ready:
            action: Floats = self._follower.act(_ONLY, frames, allowed)[0]
        else:
            action = self._follower.act_compiled(np.zeros(len(frames), np.int64), frames, allowed)[0][-1]
        return action

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        return self.model.distribution_as(features, self.vectors[which], self.model.code.allowed(masks))

    def _get_loop(self) -> SeatLoop:
        # Tuning changes the model in mid-match.
        if self._loop is None or self._loop_model is not self.model:
            framing = self.framing
            columns = framing.seen, np.r_[framing.own, framing.exact], framing.outcome
            seats = SeatArrays(self._frames, self._memories, self._states, self.vectors, *columns)
            self._loop = SeatLoop(self.model.compiled_policy, seats, self._rng)
            self._loop_model = self.model
        return self._loop


def compile_policy(model: "StyleModel") -> CompiledPolicy:
    architecture = model.encoder.architecture
    widths = Widths(
        features=model.features.width,
        frames=architecture.inputs.framing.width,
        state=architecture.state_width,
        vectors=model.vector_width,
        allowed=model.code.width,
        luck=Distribution.luck_width(model.code),
    )
    program = model.features.program_for(architecture.needed(model.needed_features))
    return CompiledPolicy(
        partial(_decide, model.fold_centre()), widths, program, model.features.program, model.matrix_width
    )


def _decide(
    model: "StyleModel",
    outputs: Array,
    frames: Array,
    state: Array,
    vectors: Array,
    allowed: Array,
    luck: Array,
) -> tuple[Array, Array, Array, Array]:
    signals = Signals.of(frames)
    features, state = model.encoder.apply(outputs, signals, state)
    last = signals.columns(model.encoder.architecture.inputs.framing.exact)
    levels, actions = model.distribution_as(features, vectors, allowed).sample(last, luck)
    return actions, np.concatenate([levels, actions], axis=1), state, features
