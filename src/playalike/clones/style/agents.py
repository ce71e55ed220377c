"""Style clones at play."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from playalike.clones.distribution import Distribution
from playalike.clones.export.drawing import Drawing, by_luck, drawn_number, flags
from playalike.clones.export.signals import Signals
from playalike.clones.fast import CompiledPolicy, SeatLoop, Seats, Widths
from playalike.clones.frames import Framing
from playalike.clones.runtime import CloneAgents
from playalike.clones.style.network import Array, Network, Weights
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from playalike.clones.style.model import StyleModel


class StyleAgents(CloneAgents):
    model: "StyleModel"

    def __init__(
        self, model: "StyleModel", players: Ints, vectors: Floats, seats: Sequence[Seat], seed: int
    ) -> None:
        super().__init__(model, players, seats, seed)
        self.vectors = np.array(vectors, np.float32, order="C")
        self._loop = self._make_loop()

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        allowed = None if masks is None else self.model.code.allowed(masks)
        return self._get_loop().act(which, observations, allowed)

    def act_openly(self, which: Ints, observations: Floats, masks: Bools | None) -> tuple[Floats, Floats]:
        """The actions, and all the features behind them. Use this or `act` throughout a match."""
        return self._get_loop().act_openly(which, observations, self.model.code.allowed(masks))

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        logits, code = self.model.logits_as(features, self.vectors[which]), self.model.code
        return Distribution(code, len(features), logits, code.allowed(masks))

    def _get_loop(self) -> SeatLoop:
        # Tuning changes the model in mid-match.
        if self._loop.policy is not self.model.compiled_policy:
            self._loop = self._make_loop()
        return self._loop

    def _make_loop(self) -> SeatLoop:
        columns = self._framing.observed, self._framing.own, self._framing.outcome
        seats = Seats(self._frames, self._memories, self._last_actions, self.vectors, *columns)
        return SeatLoop(self.model.compiled_policy, seats, self._rng)


def compile_policy(model: "StyleModel") -> CompiledPolicy:
    """Its state is the last action, which a number may hold."""
    code, features, weights = model.code, model.features, model.tensors
    controls, is_used = len(code.sizes), weights["reach"] > 0
    widths = Widths(
        features=features.width,
        frames=len(Framing(code).columns),
        state=controls,
        vectors=len(weights["first.player"]),
        allowed=code.width,
        luck=len(code.heads) + controls * bool(code.bins),
    )
    # With the centre in the bias, most inputs stay zero and are skipped.
    centred = {
        "centre": np.zeros(1),
        "first.bias": weights["first.bias"] - weights["centre"] @ weights["first"],
    }
    decide = partial(_decide, model.network, weights | centred)
    return CompiledPolicy(decide, widths, features.program_for(is_used), features.program)


def _decide(
    network: Network,
    weights: Weights,
    seen: Array,
    frames: Array,
    last: Array,
    vectors: Array,
    allowed: Array,
    luck: Array,
) -> tuple[Array, Array, Array, Array]:
    code, features = network.code, seen * weights["reach"]
    hidden = network.hidden(np, weights, features, vectors)

    def compute_logits(head: int, earlier: Array) -> Array:
        return network.logits(np, weights, head, features, hidden, flags(code, earlier))

    draws = [
        _derive_draw(luck[:, [index]], place)
        for index, head in enumerate(code.heads)
        for place in range(len(head.controls))
    ]
    levels = Drawing(code, compute_logits, allowed).walk(by_luck(np.concatenate(draws, axis=1)))
    actions = [levels[:, [control]] for control in range(len(code.sizes))]
    for control, bins in code.bins.items():
        draw = luck[:, [len(code.heads) + control]]
        own = np.concatenate([draw, _derive_draw(draw, 1)], axis=1)
        actions[control] = drawn_number(bins, actions[control], Signals.of(last[:, [control]]), own)
    action = np.concatenate(actions, axis=1)
    return action, levels, action, seen


def _derive_draw(draw: Array, number: int) -> Array:
    """Another uniform draw, from the later digits of one. Number 0 is the draw itself."""
    if not number:
        return draw
    scaled = draw * (256 + 97 * number)
    return scaled - np.floor(scaled)
