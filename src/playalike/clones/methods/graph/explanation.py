"""A decision in the log's own names and values: the level, the node and its edges."""

from typing import TYPE_CHECKING, Any

import numpy as np

from playalike.clones.methods.graph.edges import NOWHERE, Edges
from playalike.clones.methods.graph.layers import GraphLayer
from playalike.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from playalike.clones.methods.graph.model import GraphModel

MOST_DESTINATIONS = 5


def explanation(model: "GraphModel", player: int, situation: Floats) -> dict[str, Any]:
    """Describes the first node that is known. The population's last level always has one."""
    place, edges = next(
        (place, edges)
        for place, layer in enumerate(model.layers)
        if len(edges := _edges_of_node(model, layer, player, situation))
    )
    layer, names = model.layers[place], list(model.details["labels"])
    columns = {names[column] for column in layer.level}
    actions, taken, weights = _tally(edges.actions, edges.weights)
    rows = len(actions)
    chances = model.distribution(np.tile(situation, (rows, 1)), np.full(rows, player), None).judge(actions)[0]
    labels = {name: model.code.labels(control) for control, name in enumerate(model.spec.names("act"))}
    return {
        "graph": "player" if layer.own else "population",
        "level": [*map(set, model.zoom), set()].index(columns),
        "node": _node(model, layer, situation[list(layer.level)]),
        "visits": int(weights.sum()),
        "edges": [
            {
                "action": {
                    name: labels[name][level] for name, level in zip(labels, actions[edge], strict=True)
                },
                "weight": int(weights[edge]),
                "probability": float(np.exp(chances[edge])),
                "leads_to": _destinations(model, layer, edges[np.flatnonzero(taken == edge)]),
            }
            for edge in np.argsort(-weights, kind="stable")
        ],
    }


def _edges_of_node(model: "GraphModel", layer: GraphLayer, player: int, situation: Floats) -> Edges:
    edges, level = model.edges, list(layer.level)
    graph = edges[np.flatnonzero(edges.players == player)] if layer.own else edges[: model.details["shared"]]
    return graph[np.flatnonzero((graph.situations[:, level] == situation[level]).all(axis=1))]


def _destinations(model: "GraphModel", layer: GraphLayer, edges: Edges) -> list[dict[str, Any]]:
    if not layer.level:
        return []
    edges = edges[np.flatnonzero(edges.destinations[:, 0] != NOWHERE)]
    nodes, _, weights = _tally(edges.destinations[:, list(layer.level)], edges.weights)
    commonest = np.argsort(-weights, kind="stable")[:MOST_DESTINATIONS]
    return [{"node": _node(model, layer, nodes[node]), "weight": int(weights[node])} for node in commonest]


def _node(model: "GraphModel", layer: GraphLayer, codes: Floats | Ints) -> dict[str, Any]:
    columns = [*model.details["labels"].items()]
    named = (columns[column] for column in layer.level)
    return {name: labels[int(code)] for (name, labels), code in zip(named, codes, strict=True)}


def _tally(rows: Ints, weights: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct rows, which of them each row is, and their total weights."""
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    return distinct, which.ravel(), np.bincount(which.ravel(), weights).astype(np.int64)
