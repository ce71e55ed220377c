"""One player's clone, quick enough to learn between two rounds: a linear correction to a shared model.

With no shared model it corrects an even guess, which makes it a logistic regression on the features of
the `style` method. Either way the loss is convex, and nothing has to be compiled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.dataset import Dataset, Examples
from playalike.clones.distribution import Distribution, Logits
from playalike.clones.encoder import Encoder
from playalike.clones.methods.style.plan import make_plan
from playalike.clones.model import POPULATION, Model, Tensors
from playalike.core.arrays import Bools, Floats, Ints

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
    base: Model | None = None

    @classmethod
    def fit(cls, dataset: Dataset, settings: Any = None) -> Self:
        built = make_plan(dataset, is_trained=False).architecture
        tensors = _learnt(replace(dataset, code=built.code), Encoder(built, {}), None)
        return cls(built.code, built.features, [], NoSettings(), tensors, {}, layout=built.layout)

    @classmethod
    def correcting(cls, base: Model, dataset: Dataset) -> Self:
        """The dataset has the base's code."""
        return cls.upon(base, _learnt(dataset, base.encoder, base))

    @classmethod
    def upon(cls, base: Model, tensors: Tensors) -> Self:
        return cls(base.code, base.features, [], NoSettings(), tensors, {}, base, layout=base.layout)

    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        raise NotImplementedError("A personal model has one player.")

    @cached_property
    def encoder(self) -> Encoder:
        return super().encoder if self.base is None else self.base.encoder

    def logits(self, features: Floats, players: Ints) -> Logits:
        return self.distribution(features, players, None).logits

    def distribution(self, features: Floats, players: Ints, allowed: Bools | None) -> Distribution:
        biases = [self.tensors[f"bias{head}"] for head in range(len(self.code.heads))]
        own = _corrected(self.code, self.base, features, allowed, _shifts(self.tensors, features), biases)
        return replace(own, logits=self.encoder.architecture.rule_out_empty(own.logits, features))


def distribution_of_many(models: Sequence[Model], features: Floats, allowed: Bools | None) -> Distribution:
    """A row by each model. They are one and the same, or a shared model and corrections to it."""
    first = models[0]
    if all(model is first for model in models):
        return first.distribution(features, np.full(len(features), POPULATION), allowed)
    code, base = first.code, first.base if isinstance(first, PersonalModel) else first
    flags = np.zeros((len(features), code.width), np.float32)
    biases: list[Floats] = [np.zeros((len(features), len(head)), np.float32) for head in code.heads]
    for row, model in enumerate(models):
        if model is not base:
            flags[row] = _shifts(model.tensors, features[row])
            for head, bias in enumerate(biases):
                bias[row] = model.tensors[f"bias{head}"]
    return _corrected(code, base, features, allowed, flags, biases)


def _shifts(tensors: Tensors, features: Floats) -> Floats:
    """Of each flag's logit. Only the plain features count, which come first."""
    shifts: Floats = (features[..., : len(tensors["centre"])] - tensors["centre"]) @ tensors["slopes"]
    return shifts


def _corrected(
    code: ActionEncoder,
    base: Model | None,
    features: Floats,
    allowed: Bools | None,
    flags: Floats,
    biases: list[Floats],
) -> Distribution:
    shared = Distribution(code, len(features), lambda head, levels: 0, allowed)
    if base is not None:
        shared = base.distribution(features, np.full(len(features), POPULATION), allowed)
    return replace(
        shared,
        logits=lambda head, levels: code.summed(head, flags) + biases[head] + shared.logits(head, levels),
    )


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
        found: Floats = minimize(self.cost, start, (rows, *pulls), "L-BFGS-B", True, options=options).x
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
