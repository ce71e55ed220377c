"""One player's clone, quick enough to learn between two rounds: a linear correction to a shared model.

With no shared model it corrects an even guess, which makes it a logistic regression on the features of
the `style` method. Either way the loss is convex, and learning it compiles nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import scipy

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.dataset import Dataset, Examples
from playalike.clones.distribution import Distribution, Logits
from playalike.clones.encoder import Encoder
from playalike.clones.methods.style.model import StyleAgents, StyleModel
from playalike.clones.methods.style.network import Network
from playalike.clones.methods.style.plan import make_plan
from playalike.clones.model import POPULATION, Model, Tensors
from playalike.core.agent import Agents, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.layers import Array
from playalike.nn.lowering import multiply_own, to_panels

PULLS = (500.0, 100.0, 20.0, 4.0, 0.8)
"""How hard the slopes may be held to zero, in nats. Each is tried until play set aside gets no better."""
BIAS_SHARE, LONE_BIAS_PULL = 0.1, 0.5
"""Biases are held by this share of the pull, or only gently where there is no shared model to trust."""
VALIDATION_SHARE, ITERATIONS = 0.2, 10
DOUBT = 150
"""A correction from this many decisions counts half: the start of a match says little of the rest."""
ILLEGAL = -60.0


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(eq=False)
class PersonalModel(Model):
    """Whoever is seated, it plays as its one player. Its code and features are those of any `base`."""

    Settings = NoSettings
    base: StyleModel | None = None

    @classmethod
    def fit(cls, dataset: Dataset, settings: Any = None) -> Self:
        built = make_plan(dataset, is_trained=False).architecture
        tensors = _learnt(replace(dataset, code=built.code), Encoder(built, {}), None)
        return cls(built.code, built.features, [], NoSettings(), tensors, {}, layout=built.layout)

    @classmethod
    def correcting(cls, base: StyleModel, dataset: Dataset) -> Self:
        """The dataset has the base's code."""
        return cls.upon(base, _learnt(dataset, base.encoder, base))

    @classmethod
    def upon(cls, base: StyleModel, tensors: Tensors) -> Self:
        """The base is the one that was corrected, or what practice made of it."""
        return cls(base.code, base.features, [], NoSettings(), tensors, {}, base, layout=base.layout)

    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        raise NotImplementedError("A personal model has one player.")

    @cached_property
    def encoder(self) -> Encoder:
        return super().encoder if self.base is None else self.base.encoder

    @cached_property
    def correction(self) -> Floats:
        """As one row, in the order that `_correct` reads."""
        slopes = self.tensors["slopes"]
        biases = (self.tensors[f"bias{head}"] for head in range(len(self.code.heads)))
        return np.concatenate([-self.tensors["centre"] @ slopes, *biases, to_panels(slopes)[0]])[None]

    @cached_property
    def corrected(self) -> "CorrectedModel":
        assert self.base is not None
        return _make_corrected(self.base, len(self.tensors["centre"]))

    def logits(self, features: Floats, players: Ints) -> Logits:
        return self.distribution(features, players, None).logits

    def distribution(self, features: Floats, players: Ints, allowed: Bools | None) -> Distribution:
        shared = Distribution(self.code, len(features), lambda head, levels: 0, allowed)
        if self.base is not None:
            shared = self.base.distribution(features, np.full(len(features), POPULATION), allowed)
        own = _correct(shared, features, self.correction)
        return replace(own, logits=self.encoder.architecture.rule_out_empty(own.logits, features))

    def agents_as(self, players: Ints, seats: Sequence[Seat], seed: int) -> Agents:
        if self.base is None:
            return super().agents_as(players, seats, seed)
        vectors = np.hstack(
            [self.base.vectors_of(players, seats), self.correction.repeat(len(seats), axis=0)]
        )
        return StyleAgents(self.corrected, players, vectors, seats, seed)


@dataclass(eq=False, kw_only=True)
class CorrectedModel(StyleModel):
    """A shared model whose vectors go on with a correction, so that one compiled policy plays everyone."""

    base: StyleModel
    columns: int
    """How many features a correction has slopes for."""

    @cached_property
    def network(self) -> Network:
        return self.base.network

    @property
    def vector_width(self) -> int:
        return self.base.vector_width + self.code.width + sum(map(len, self.code.heads)) + self.matrix_width

    @property
    def matrix_width(self) -> int:
        return to_panels(np.zeros((self.columns, self.code.width))).size

    @property
    def needed_features(self) -> Bools:
        return np.ones_like(self.base.needed_features)

    def distribution_as(self, features: Array, vectors: Array, allowed: Array | None) -> Distribution:
        split = self.base.vector_width
        return _correct(
            super().distribution_as(features, vectors[:, :split], allowed), features, vectors[:, split:]
        )


@lru_cache(16)
def _make_corrected(base: StyleModel, columns: int) -> CorrectedModel:
    """One for all who correct the base, and compiled once."""
    parts = base.code, base.features, base.players, base.settings, base.tensors, base.details
    return CorrectedModel(*parts, layout=base.layout, base=base, columns=columns)


def _correct(shared: Distribution, features: Array, corrections: Array) -> Distribution:
    """A correction has a shift for each flag, a bias for each head's combinations, and each flag's slopes.

    Only the plain features have slopes, and they come first. It can be traced.
    """
    code = shared.code
    starts = list(accumulate(map(len, code.heads), initial=code.width))
    flags = corrections[:, : code.width] + multiply_own(features, corrections[:, starts[-1] :], code.width)

    def logits(head: int, levels: Array) -> Array:
        biases = corrections[:, starts[head] : starts[head + 1]]
        return code.summed(head, flags) + biases + shared.logits(head, levels)

    return replace(shared, logits=logits)


def _learnt(dataset: Dataset, encoder: Encoder, base: Model | None) -> Tensors:
    problem = _Problem(dataset.code, list(dataset.examples(encoder)), base)
    split = len(dataset) - int(VALIDATION_SHARE * len(dataset))
    learnt, aside = slice(split), slice(split, None)
    best: Floats = np.zeros(problem.size)
    least, chosen = np.inf, PULLS[0]
    # With nothing to correct, the strongest pull is never the best.
    for pull in PULLS[base is None :] if split < len(dataset) else ():
        weights = problem.solved(best, learnt, pull)
        if (loss := problem.cost(weights, aside, 0, 0)[0]) >= least:
            break
        best, least, chosen = weights, loss, pull
    slopes, biases = problem.parts(problem.solved(best, slice(None), chosen))
    trust = 1.0 if base is None else len(dataset) / (len(dataset) + DOUBT)
    tensors = {f"bias{head}": trust * bias for head, bias in enumerate(biases)}
    return tensors | {"centre": problem.centre, "slopes": trust * slopes}


class _Problem:
    """The weights are one vector: a slope for each feature and level, then a bias for each combination."""

    def __init__(self, code: ActionEncoder, batches: list[Examples], base: Model | None) -> None:
        inputs, levels = (
            np.concatenate([getattr(b, part) for b in batches]) for part in ("features", "levels")
        )
        shared = None if base is None else base.logits(inputs, np.full(len(inputs), POPULATION))
        inputs = inputs if base is None else inputs[:, : base.encoder.architecture.inputs.width]
        self._code, self._has_base, self.centre = code, base is not None, inputs.mean(axis=0)
        self._inputs, self._heads = inputs - self.centre, []
        for index, head in enumerate(code.heads):
            start = (
                np.zeros((len(inputs), len(head)), np.float32) if shared is None else shared(index, levels)
            )
            if batches[0].allowed is not None:
                allowed = np.concatenate([batch.allowed for batch in batches if batch.allowed is not None])
                start = np.where(code.legal(index, allowed), start, np.float32(ILLEGAL))
            self._heads.append((start, code.combination(index, levels)))
        self._bounds = np.cumsum([inputs.shape[1] * code.width, *map(len, code.heads)])
        self.size = int(self._bounds[-1])
        # A bias meets every row and a slope only some, so the search takes them in different units.
        self._unit = 1 / np.sqrt(self._inputs.var(axis=0)[:, None] + 0.05)

    def parts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        slopes = weights[: self._bounds[0]].reshape(-1, self._code.width) * self._unit
        biases = [(10 * weights[a:b]).astype(np.float32) for a, b in pairwise(self._bounds)]
        return slopes.astype(np.float32), biases

    def solved(self, start: Floats, rows: slice, pull: float) -> Floats:
        pulls = pull, BIAS_SHARE * pull if self._has_base else LONE_BIAS_PULL
        options = {"maxiter": ITERATIONS, "maxcor": 6}
        found: Floats = scipy.optimize.minimize(
            self.cost, start, (rows, *pulls), "L-BFGS-B", True, options=options
        ).x
        return found

    def cost(self, weights: Floats, rows: slice, pull: float, bias_pull: float) -> tuple[float, Floats]:
        """The log-loss and the penalties, and their gradient."""
        (slopes, biases), inputs, code = self.parts(weights), self._inputs[rows], self._code
        flags = inputs @ slopes
        total, flag_errors, bias_slopes = pull / 2 * float(np.square(slopes).sum()), np.zeros_like(flags), []
        for index, ((start, played), bias) in enumerate(zip(self._heads, biases, strict=True)):
            logits = start[rows] + code.summed(index, flags) + bias
            logits -= logits.max(axis=1, keepdims=True)
            errors, known = np.exp(logits), played[rows] != UNKNOWN
            sums, targets = errors.sum(axis=1), (np.flatnonzero(known), played[rows][known])
            total += float(np.log(sums[known]).sum(dtype=float) - logits[targets].sum(dtype=float))
            total += bias_pull / 2 * float(bias @ bias)
            errors *= (known / sums)[:, None]
            errors[targets] -= 1
            flag_errors += errors @ code.incidence[index].T
            bias_slopes.append(10 * (errors.sum(axis=0) + bias_pull * bias))
        gradient = (inputs.T @ flag_errors + pull * slopes) * self._unit
        return total, np.concatenate([gradient.ravel(), *bias_slopes], dtype=float)
