"""Two hidden layers of logistic units, and their gradients.

A network is run once for each head of the action. Its inputs are the features and the flags of the
controls that earlier heads chose, and only that head's outputs are read.
"""

import math
from typing import NamedTuple

import numpy as np

from playalike.clones.actions import UNKNOWN
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import compiled

MOMENTUM, VARIANCE_DECAY = np.float32(0.9), np.float32(0.999)
ONE, TINY = np.float32(1), np.float32(1e-15)


class Layers(NamedTuple):
    """Views of one vector of weights, so that a step of training is a single loop."""

    first: Floats
    """[inputs, width]"""
    second: Floats
    last: Floats
    """[outputs, width]"""
    first_bias: Floats
    second_bias: Floats
    last_bias: Floats

    @staticmethod
    def shapes(inputs: int, width: int, outputs: int) -> list[tuple[int, ...]]:
        return [(inputs, width), (width, width), (outputs, width), (width,), (width,), (outputs,)]

    @classmethod
    def of(cls, weights: Floats, shapes: list[tuple[int, ...]]) -> "Layers":
        views, start = [], 0
        for shape in shapes:
            views.append(weights[start : start + math.prod(shape)].reshape(shape))
            start += math.prod(shape)
        return cls(*views)

    @property
    def matrices(self) -> tuple[Floats, Floats, Floats]:
        return self.first, self.second, self.last

    def logits(self, inputs: Floats, outputs: slice) -> Floats:
        # Written with tanh, the logistic function cannot overflow.
        hidden = 0.5 + 0.5 * np.tanh(0.5 * (inputs @ self.first[: inputs.shape[1]] + self.first_bias))
        hidden = 0.5 + 0.5 * np.tanh(0.5 * (hidden @ self.second + self.second_bias))
        logits: Floats = hidden @ self.last[outputs].T + self.last_bias[outputs]
        return logits


class Decisions(NamedTuple):
    """Most inputs are one-hot, so zeros are not kept. Each row ends with its action's flags."""

    bounds: Ints
    inputs: Ints
    values: Floats
    targets: Ints
    """[rows, heads]: the combination played."""
    legal: Bools
    """[rows, outputs], with no rows where there are no masks."""
    output_bounds: Ints
    """Where each head's outputs start, and the last one's end."""
    unchosen: Ints
    """For each head, how many of a row's flags it may not see."""


class Adam(NamedTuple):
    weights: Floats
    gradient: Floats
    mean: Floats
    variance: Floats
    decay: Floats
    """The penalty's gradient per unit of each weight."""


@compiled
def descend(
    net: Layers,
    slopes: Layers,
    adam: Adam,
    decisions: Decisions,
    rows: Ints,
    batch: int,
    rate: float,
    smoothing: float,
    steps: int,
) -> int:
    """One pass over the rows. `net` and `slopes` are views of Adam's weights and gradient."""
    for start in range(0, len(rows), batch):
        some = rows[start : start + batch]
        for head in range(len(decisions.unchosen)):
            first, second, errors, _ = forward(net, decisions, some, head, smoothing)
            _backward(net, slopes, decisions, some, head, first, second, errors)
        steps += 1
        corrected = rate * math.sqrt(1 - float(VARIANCE_DECAY) ** steps) / (1 - float(MOMENTUM) ** steps)
        _step(adam, np.float32(corrected), np.float32(1 / len(some)))
    return steps


@compiled
def forward(
    net: Layers, decisions: Decisions, rows: Ints, head: int, smoothing: float
) -> tuple[Floats, Floats, Floats, float]:
    """Both layers' activations, the loss's slope at each logit, and the total log-loss."""
    weights, width = net.first, len(net.first_bias)
    first = np.zeros((len(rows), width), np.float32)
    for place, row in enumerate(rows):
        for entry in range(decisions.bounds[row], decisions.bounds[row + 1] - decisions.unchosen[head]):
            source, value = decisions.inputs[entry], decisions.values[entry]
            for unit in range(width):
                first[place, unit] += value * weights[source, unit]
    _activate(first, net.first_bias)
    second = np.dot(first, net.second)
    _activate(second, net.second_bias)

    start, stop = decisions.output_bounds[head], decisions.output_bounds[head + 1]
    errors = np.dot(second, net.last[start:stop].T)
    bias, everything = net.last_bias[start:stop], np.ones(stop - start, np.bool_)
    loss = 0.0
    for place, row in enumerate(rows):
        legal = decisions.legal[row, start:stop] if len(decisions.legal) else everything
        loss += _softmax_error(errors[place], bias, legal, decisions.targets[row, head], smoothing)
    return first, second, errors, loss


@compiled
def _activate(sums: Floats, bias: Floats) -> None:
    for place in range(len(sums)):
        for unit in range(len(bias)):
            sums[place, unit] = ONE / (ONE + math.exp(-sums[place, unit] - bias[unit]))


@compiled
def _softmax_error(logits: Floats, bias: Floats, legal: Bools, target: int, smoothing: float) -> float:
    """Turns the logits into probabilities less their targets, and gives the log-loss."""
    if target == UNKNOWN or not legal[target]:
        logits[:] = 0
        return 0.0
    best, options = logits[target] + bias[target], 0
    for output in range(len(logits)):
        logits[output] += bias[output]
        if legal[output]:
            best, options = max(best, logits[output]), options + 1
    shortfall, total = best - logits[target], np.float32(0)
    for output in range(len(logits)):
        logits[output] = math.exp(logits[output] - best) if legal[output] else np.float32(0)
        total += logits[output]
    scale, spread = ONE / total, np.float32(smoothing / options)
    for output in range(len(logits)):
        logits[output] = logits[output] * scale - spread * legal[output]
    logits[target] -= 1 - smoothing
    return float(shortfall + math.log(total))


@compiled
def _backward(
    net: Layers,
    slopes: Layers,
    decisions: Decisions,
    rows: Ints,
    head: int,
    first: Floats,
    second: Floats,
    errors: Floats,
) -> None:
    start, stop = decisions.output_bounds[head], decisions.output_bounds[head + 1]
    _add(slopes.last[start:stop], np.dot(errors.T, second))
    _add_rows(slopes.last_bias[start:stop], errors)
    errors = _through_units(np.dot(errors, net.last[start:stop]), second)
    _add(slopes.second, np.dot(first.T, errors))
    _add_rows(slopes.second_bias, errors)
    errors = _through_units(np.dot(errors, net.second.T), first)
    _add_rows(slopes.first_bias, errors)
    first_slopes = slopes.first
    for place, row in enumerate(rows):
        for entry in range(decisions.bounds[row], decisions.bounds[row + 1] - decisions.unchosen[head]):
            source, value = decisions.inputs[entry], decisions.values[entry]
            for unit in range(errors.shape[1]):
                first_slopes[source, unit] += value * errors[place, unit]


@compiled
def _through_units(errors: Floats, activations: Floats) -> Floats:
    for place in range(len(errors)):
        for unit in range(errors.shape[1]):
            errors[place, unit] *= activations[place, unit] * (ONE - activations[place, unit])
    return errors


@compiled
def _add(total: Floats, part: Floats) -> None:
    # Numba takes seconds to compile `+=` on whole arrays.
    for row in range(len(part)):
        for column in range(part.shape[1]):
            total[row, column] += part[row, column]


@compiled
def _add_rows(total: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        for column in range(len(total)):
            total[column] += rows[row, column]


@compiled
def _step(adam: Adam, rate: np.float32, share: np.float32) -> None:
    weights, gradient, mean, variance, decay = adam
    for index in range(len(weights)):
        # Weights of unused inputs would fade into subnormal numbers, on which processors crawl.
        slope = share * gradient[index] + decay[index] * weights[index] + TINY
        gradient[index] = 0
        mean[index] = MOMENTUM * mean[index] + (ONE - MOMENTUM) * slope
        variance[index] = VARIANCE_DECAY * variance[index] + (ONE - VARIANCE_DECAY) * (slope * slope + TINY)
        # Unlike `/`, this does not check for zero, so the loop is vectorised.
        weights[index] -= rate * np.divide(mean[index], np.sqrt(variance[index]))
