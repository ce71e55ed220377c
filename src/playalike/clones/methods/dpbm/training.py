"""Training networks on some of a dataset's decisions."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from types import ModuleType
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.dataset import Dataset, Examples
from playalike.clones.methods.dpbm.network import DpbmNetwork, count_inputs
from playalike.clones.methods.dpbm.settings import DpbmSettings
from playalike.clones.split import some_stretches
from playalike.core.arrays import Floats, Ints
from playalike.nn.layers import RULED_OUT, Array, Weights, logsumexp
from playalike.nn.trainer import Schedule, TrainState, train

VALIDATION_SHARE = 0.15
STRETCHES_PER_PLAYER, SHORTEST_STRETCH, LONGEST_STRETCH = 30, 10, 300
"""In a fast game a short stretch is so like its neighbours that it would reward learning by heart."""
MOST_VALIDATED = 4_000
ROWS_BETWEEN_CHECKS = 8_000
PATIENCE = 10
"""Checks without a gain, after which training stops..."""
PATIENT_STEPS = 200
"""...though never within this many steps, since logistic units are slow to start."""
LEAST_GAIN = 1e-3
SETTLING_SHARE = 0.5
"""Of the training that led to the best check."""
START_SPREAD = 2.0
MATRICES = ("first", "second", "last")
MOST_STEPS_A_CALL = 32
INPUT_BLOCK, OUTPUT_BLOCK = 32, 8
"""Networks are padded to multiples of these, so that logs of about the same sizes share one compilation."""
NO_ROW = -1
NO_CLIP = 1e9


class DpbmBatch(NamedTuple):
    inputs: Array
    targets: Array
    """[rows, heads]: the combination played, or `UNKNOWN` where there is nothing to learn."""
    legal: Array
    """[rows, outputs]"""


class DpbmConstants(NamedTuple):
    visible: Array
    """[heads, inputs]: 1 for the inputs that a head sees."""
    smoothing: float = 0.0
    penalty: float = 0.0


@dataclass(frozen=True)
class Loss:
    """The mean log-loss of whole actions against smoothed targets, and the penalty on the matrices."""

    network: DpbmNetwork
    xp: ModuleType = jnp

    def __call__(self, packed: Weights, batch: DpbmBatch, constants: DpbmConstants) -> tuple[Array, None]:
        xp, weights = self.xp, self.network.unpack(packed["vector"])
        total = 0
        for head, outputs in enumerate(self.network.heads):
            logits = self.network.logits(xp, weights, head, batch.inputs * constants.visible[head])
            legal, targets = batch.legal[:, outputs], batch.targets[:, head, None]
            played = targets == np.arange(self.network.outputs[head])
            even = legal / xp.maximum(legal.sum(axis=1, keepdims=True), 1)
            wanted = (1 - constants.smoothing) * played + constants.smoothing * even
            losses = logsumexp(xp, xp.where(legal, logits, RULED_OUT)) - logits
            total += xp.where(targets != UNKNOWN, wanted * losses, 0).sum()
        rows = (batch.targets != UNKNOWN).any(axis=1).sum()
        squares = sum((weights[name] ** 2).sum() for name in MATRICES)
        return total / xp.maximum(rows, 1) + (rows > 0) * constants.penalty * squares / 2, None


class DpbmTrainer:
    """Rows are numbered as the dataset's chosen decisions are. Several threads may train at once."""

    def __init__(
        self, dataset: Dataset, examples: Iterable[Examples], inputs: int, settings: DpbmSettings
    ) -> None:
        self._settings, self.network = settings, DpbmNetwork.of(dataset.code, inputs, settings.width)
        outputs = tuple(_round_up(size, OUTPUT_BLOCK) for size in self.network.outputs)
        self._padded = DpbmNetwork(_round_up(self.network.inputs, INPUT_BLOCK), settings.width, outputs)
        self._places = _find_places(self.network, self._padded)
        seen = np.array(count_inputs(dataset.code, inputs))
        self._visible = (np.arange(self._padded.inputs) < seen[:, None]).astype(np.float32)
        self._data = _encode(dataset.code, examples, self._padded)
        self._batch = min(settings.batch, _round_up(len(dataset), DpbmSettings.batch))
        self._steps_a_call = min(MOST_STEPS_A_CALL, math.ceil(ROWS_BETWEEN_CHECKS / self._batch))
        stretch = len(dataset) // (STRETCHES_PER_PLAYER * len(dataset.players))
        stretch = min(max(stretch, SHORTEST_STRETCH), LONGEST_STRETCH)
        aside = some_stretches(dataset.plays, dataset.chosen, VALIDATION_SHARE, stretch, dataset.seed)
        self._aside = aside[dataset.chosen]

    def train(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """The weights of a new network."""
        settings, loss = self._settings, Loss(self._padded)
        # Smoothed as if one more decision had been spread evenly, so that a short log rules no action out.
        constants = DpbmConstants(self._visible, 1 / (len(rows) + 1), settings.penalty / len(rows))

        def run(state: TrainState, calls: Iterable[Ints], schedule: Schedule) -> TrainState:
            for call in calls:
                state, _ = train(loss, state, self._gather(call), constants, schedule)
            return state

        state = TrainState.of({"vector": self._init_vector(rows, rng)})
        steady = Schedule(settings.learning_rate, clip=NO_CLIP)
        if not settings.stop_early:
            return self._unpad(run(state, self._draw_calls(rows, settings.epochs, rng), steady))

        learnt, aside = rows[~self._aside[rows]], rows[self._aside[rows]]
        learnt, aside = learnt if len(learnt) else rows, aside if len(aside) else rows
        checked = self._gather(rng.permutation(aside)[:MOST_VALIDATED])
        calls = self._draw_calls(learnt, settings.epochs, rng)
        pass_rows = min(len(learnt), ROWS_BETWEEN_CHECKS)
        calls_a_check = math.ceil(pass_rows / (self._batch * self._steps_a_call))
        patience = max(PATIENCE * pass_rows / self._batch, PATIENT_STEPS)
        best, least_loss, best_steps, steps = state, math.inf, 0, 0
        while steps - best_steps < patience and (part := list(islice(calls, calls_a_check))):
            state, steps = run(state, part, steady), steps + sum(map(len, part))
            checked_loss, _ = Loss(self._padded, np)(state.result(), checked, DpbmConstants(self._visible))
            if checked_loss < least_loss - LEAST_GAIN:
                best, least_loss, best_steps = state, checked_loss, steps

        # The best network then settles on all the rows, as the rate falls from its full value to zero.
        count = max(math.ceil(best_steps * SETTLING_SHARE / self._steps_a_call), 1)
        end = best_steps + count * self._steps_a_call
        falling = steady._replace(rate=steady.rate * end / (end - best_steps), cooling=1 / end)
        endless = self._draw_calls(rows, count * self._steps_a_call, rng)
        return self._unpad(run(best, islice(endless, count), falling))

    def _init_vector(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """The outputs begin at about the player's share of each action."""
        vector = np.zeros(self.network.size, np.float32)
        weights = self.network.unpack(vector)
        for matrix in map(weights.__getitem__, MATRICES):
            matrix[:] = rng.normal(0, START_SPREAD / math.sqrt(sum(matrix.shape)), matrix.shape)
        targets = self._data.targets[rows]
        played = (targets + [head.start for head in self.network.heads])[targets != UNKNOWN]
        counts = np.bincount(played, minlength=len(weights["last"]))
        # A logistic unit at rest gives a half.
        weights["second.bias"][:] = -weights["second"].sum(axis=0) / 2
        weights["last.bias"][:] = np.log(counts + 0.5) - weights["last"].sum(axis=1) / 2
        padded = np.zeros(self._padded.size, np.float32)
        padded[self._places] = vector
        return padded

    def _unpad(self, state: TrainState) -> Floats:
        vector: Floats = state.result()["vector"][self._places]
        return vector

    def _draw_calls(self, rows: Ints, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
        """Shuffled passes over the rows, in arrays of one shape: [steps, batch]."""
        size, filler = self._steps_a_call * self._batch, np.full(-len(rows) % self._batch, NO_ROW)
        # Spare steps come first, where Adam has no momentum yet and so they change nothing.
        waiting = np.full(-epochs * (len(rows) + len(filler)) % size, NO_ROW)
        for _ in range(epochs):
            waiting = np.concatenate([waiting, rng.permutation(rows), filler])
            ready, waiting = np.split(waiting, [len(waiting) // size * size])
            yield from ready.reshape(-1, self._steps_a_call, self._batch)

    def _gather(self, rows: Ints) -> DpbmBatch:
        inputs = self._data.inputs[rows.ravel()].toarray().reshape(*rows.shape, -1)
        targets = np.where(rows[..., None] == NO_ROW, UNKNOWN, self._data.targets[rows])
        return DpbmBatch(inputs, targets, self._data.legal[rows])


def _round_up(number: int, block: int) -> int:
    return max(math.ceil(number / block), 1) * block


def _find_places(network: DpbmNetwork, padded: DpbmNetwork) -> Ints:
    """Where each of a network's weights is in the padded one's vector."""
    places = padded.unpack(np.arange(padded.size))
    outputs = np.concatenate(
        [head.start + np.arange(size) for head, size in zip(padded.heads, network.outputs, strict=True)]
    )
    places["first"] = places["first"][: network.inputs]
    places["last"], places["last.bias"] = places["last"][outputs], places["last.bias"][outputs]
    return np.concatenate([part.ravel() for part in places.values()])


def _encode(code: ActionEncoder, examples: Iterable[Examples], padded: DpbmNetwork) -> DpbmBatch:
    """All the rows. Most inputs are one-hot, so they are kept as a sparse matrix."""
    inputs, targets, masks = [], [], []
    real = np.concatenate([np.arange(n) < len(h) for n, h in zip(padded.outputs, code.heads, strict=True)])
    heads = range(len(code.heads))
    for batch in examples:
        inputs.append(sparse.csr_array(np.hstack([batch.features, code.flags(batch.levels)])))
        inputs[-1].resize(len(batch), padded.inputs)
        played = np.column_stack([code.combination(head, batch.levels) for head in heads])
        if batch.allowed is not None:
            masks.append(np.zeros((len(batch), len(real)), bool))
            masks[-1][:, real] = np.hstack([code.legal(head, batch.allowed) for head in heads])
            was_legal = np.take_along_axis(masks[-1], played + [head.start for head in padded.heads], axis=1)
            played = np.where(was_legal, played, UNKNOWN)
        targets.append(played.astype(np.int32))
    matrix = sparse.vstack(inputs, format="csr")
    legal = np.concatenate(masks) if masks else np.broadcast_to(real, (matrix.shape[0], len(real)))
    return DpbmBatch(matrix, np.concatenate(targets), legal)
