"""One player's logits as a graph, for the methods whose own code picks players' rows apart."""

from functools import singledispatch

import numpy as np

from playalike.clones.actions import UNKNOWN
from playalike.clones.distribution import Logits
from playalike.clones.methods.dpbm import DpbmModel
from playalike.clones.methods.graph import GraphModel
from playalike.clones.methods.graph.layers import GraphLayer
from playalike.clones.methods.graph.nodes import FLOOR
from playalike.clones.model import Model
from playalike.core.arrays import Ints
from playalike.core.errors import InputError
from playalike.nn.tracing import Array

EXACT_BELOW = 2**24
"""The whole numbers that a float32 can hold."""


@singledispatch
def trace_logits(model: Model, player: int, features: Array) -> Logits:
    raise InputError(
        f"A {type(model).__name__} cannot be exported. Clone with one of playalike's own methods."
    )


@trace_logits.register
def _dpbm(model: DpbmModel, player: int, features: Array) -> Logits:
    return lambda head, earlier: model.logits_of(player, head, features, model.code.flags(earlier))


@trace_logits.register
def _graph(model: GraphModel, player: int, features: Array) -> Logits:
    """As `Nodes.chances`, but a node is found by comparing the situation with every edge's."""

    def of_head(head: int, earlier: Array) -> Array:
        facts, options = np.concatenate([earlier, features], axis=1), len(model.code.heads[head])
        chances, left = np.zeros((1, options)), np.ones((1, 1))
        for layer, strength in zip(model.layers, model.details["strengths"], strict=True):
            weights, edges = _node(model, player, layer, head, facts)
            visits, doubt = weights.sum(axis=1, keepdims=True), strength * edges
            per_visit = left / np.maximum(visits + doubt, 1)
            chances, left = chances + per_visit * weights, np.where(visits > 0, per_visit * doubt, left)
        return np.log(chances + left / options + FLOOR)

    return of_head


def _node(model: GraphModel, player: int, layer: GraphLayer, head: int, facts: Array) -> tuple[Array, Array]:
    """The weight of each choice at the node that the facts lead to, and its number of edges."""
    every = model.edges
    edges = every[np.flatnonzero(every.players == player)] if layer.own else every[: model.details["shared"]]
    earlier, options = model.code.heads[head].controls[0], len(model.code.heads[head])
    columns = [*range(earlier if layer.joint else 0), *(earlier + column for column in layer.level)]
    theirs = np.hstack([edges.actions[:, :earlier], edges.facts[:, 1 + len(model.code.sizes) :]])[:, columns]
    choices = model.code.combination(head, edges.actions)
    known = choices != UNKNOWN
    if not known.any():
        return np.zeros((1, options)), np.zeros((1, 1))
    table, places = np.unique(np.column_stack([choices, theirs])[known], axis=0, return_inverse=True)
    matches = _matching(facts[:, columns], table[:, 1:].astype(np.int64))
    running = (matches * np.bincount(places.ravel(), edges.weights[known])).cumsum(axis=1)
    at_ends = np.pad(running, ((0, 0), (1, 0)))[:, np.searchsorted(table[:, 0], np.arange(options + 1))]
    return at_ends[:, 1:] - at_ends[:, :-1], matches.sum(axis=1, keepdims=True)


def _matching(codes: Array, table: Ints) -> Array:
    """[batch, rows of the table]. Codes are packed into as few numbers as will hold them exactly."""
    sizes, digits, unit = table.max(axis=0, initial=0) + 2, [np.zeros(table.shape[1])], 1
    for column, size in enumerate(sizes.tolist()):
        if unit * size > EXACT_BELOW:
            digits, unit = [*digits, np.zeros(len(sizes))], 1
        digits[-1][column], unit = unit, unit * size
    matches = np.ones((1, len(table)))
    for units in digits:
        matches = matches * (np.minimum(codes, sizes - 1) @ units[:, None] == table @ units)
    return matches
