"""A list of things as a set: one small network for every item, and attention over them."""

from types import ModuleType

import numpy as np

from playalike.nn.layers import RULED_OUT, Array, Weights, dense, gelu, init_dense, softmax

UNITS, QUERIES, KEY = 32, 3, 16


def pooled_width(features: int) -> int:
    return QUERIES * (UNITS + features) + UNITS


def init_set(rng: np.random.Generator, name: str, features: int, context: int) -> Weights:
    return (
        init_dense(rng, f"{name}.first", features, UNITS)
        | init_dense(rng, f"{name}.context", context, UNITS, 0.3)
        | init_dense(rng, f"{name}.second", UNITS, UNITS)
        | init_dense(rng, f"{name}.attention", UNITS, QUERIES)
    )


def encode_set(
    xp: ModuleType, weights: Weights, name: str, items: Array, context: Array
) -> tuple[Array, Array]:
    """What the whole list comes to, and each item's units. Their order changes neither.

    `items` is [rows, slots, 1 + features], of which the first says whether a slot is filled.
    """
    filled, features = items[:, :, :1], items[:, :, 1:]
    situation = dense(weights, f"{name}.context", context)[:, None]
    units = gelu(xp, dense(weights, f"{name}.first", features) + situation)
    units = units + gelu(xp, dense(weights, f"{name}.second", units))
    scores = 2 * dense(weights, f"{name}.attention", units) + RULED_OUT * (1 - filled)
    attention = softmax(xp, scores, axis=1) * filled
    # The features go along unchanged, so that a bearing can drive a control without loss.
    values = xp.concatenate([units, features], axis=2)
    attended = [(attention[:, :, query : query + 1] * values).sum(axis=1) for query in range(QUERIES)]
    total = (units * filled).sum(axis=1) / xp.sqrt(1 + filled.sum(axis=1))
    return xp.concatenate([*attended, total], axis=1), units
