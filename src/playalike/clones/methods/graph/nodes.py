"""A hash table of nodes, each with a chain of weighted edges. It can grow one decision at a time."""

from typing import NamedTuple

import numpy as np

from playalike.clones.actions import UNKNOWN
from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit import compiled

NODE = np.dtype([("key", "i8"), ("visits", "i8"), ("edges", "i4"), ("first", "i4")])
EDGE = np.dtype([("weight", "i8"), ("choice", "i4"), ("next", "i4")])
FLOOR = 1e-12
"""Added to every chance."""
NO_EDGE = 0
"""Edge 0 is never used, so that zeroed memory is an empty table."""
WEAK_BITS = 24
"""The low bits of a sum of products are poorly mixed."""


class NodeEvidence(NamedTuple):
    """What some nodes know of some choices."""

    weights: Floats
    visits: Floats
    edges: Floats


class Nodes:
    def __init__(self) -> None:
        self._nodes, self._edges = np.zeros(2, NODE), np.zeros(1, EDGE)
        self._node_count, self._edge_count = 0, 1

    def add(self, keys: Ints, choices: Ints, weights: Ints) -> None:
        self._make_room(len(keys))
        new_nodes, self._edge_count = _add(self._nodes, self._edges, self._edge_count, keys, choices, weights)
        self._node_count += new_nodes

    def evidence(self, keys: Ints, choices: Ints) -> NodeEvidence:
        found = np.zeros((3, len(keys)), np.float32)
        _look_up(self._nodes, self._edges, keys, choices, found)
        return NodeEvidence(*found)

    def chances(self, keys: Ints, strengths: Floats, options: int) -> Floats:
        """[rows, options], from each row's nodes in the order in which they are asked."""
        chances = np.zeros((len(keys), options))
        _blend(self._nodes, self._edges, keys, strengths, chances)
        return chances + FLOOR

    def _make_room(self, more: int) -> None:
        if (slots := 2 * (self._node_count + more)) > len(self._nodes):
            nodes = np.zeros(1 << (slots - 1).bit_length(), NODE)
            _move(self._nodes, nodes)
            self._nodes = nodes
        if self._edge_count + more > len(self._edges):
            edges = np.zeros(2 * self._edge_count + more, EDGE)
            edges[: len(self._edges)] = self._edges
            self._edges = edges


@compiled
def _slot(nodes: Records, key: int) -> int:
    """Where the node is, or would go."""
    slot = (key >> WEAK_BITS) & (len(nodes) - 1)
    while nodes[slot]["visits"] and nodes[slot]["key"] != key:
        slot = (slot + 1) & (len(nodes) - 1)
    return slot


@compiled
def _edge(edges: Records, first: int, choice: int) -> int:
    edge = first
    while edge != NO_EDGE and edges[edge]["choice"] != choice:
        edge = edges[edge]["next"]
    return edge


@compiled
def _move(old: Records, new: Records) -> None:
    for node in old:
        if node["visits"]:
            new[_slot(new, node["key"])] = node


@compiled
def _add(
    nodes: Records, edges: Records, edge_count: int, keys: Ints, choices: Ints, weights: Ints
) -> tuple[int, int]:
    new_nodes = 0
    for row in range(len(keys)):
        if choices[row] == UNKNOWN:
            continue
        node = nodes[_slot(nodes, keys[row])]
        new_nodes += node["visits"] == 0
        node["key"] = keys[row]
        node["visits"] += weights[row]
        edge = _edge(edges, node["first"], choices[row])
        if edge == NO_EDGE:
            edge, edge_count = edge_count, edge_count + 1
            edges[edge]["choice"], edges[edge]["next"] = choices[row], node["first"]
            node["first"] = edge
            node["edges"] += 1
        edges[edge]["weight"] += weights[row]
    return new_nodes, edge_count


@compiled
def _look_up(nodes: Records, edges: Records, keys: Ints, choices: Ints, found: Floats) -> None:
    for row in range(len(keys)):
        node = nodes[_slot(nodes, keys[row])]
        found[0, row] = edges[_edge(edges, node["first"], choices[row])]["weight"]
        found[1, row], found[2, row] = node["visits"], node["edges"]


@compiled
def _blend(nodes: Records, edges: Records, keys: Ints, strengths: Floats, chances: Floats) -> None:
    """Witten and Bell: a node passes on more, the fewer its visits and the more varied its edges."""
    for row in range(len(keys)):
        left = 1.0
        for layer in range(len(strengths)):
            node = nodes[_slot(nodes, keys[row, layer])]
            if node["visits"]:
                doubt = strengths[layer] * node["edges"]
                per_visit = left / (node["visits"] + doubt)
                edge = node["first"]
                while edge != NO_EDGE:
                    chances[row, edges[edge]["choice"]] += per_visit * edges[edge]["weight"]
                    edge = edges[edge]["next"]
                left = per_visit * doubt
        for option in range(chances.shape[1]):
            chances[row, option] += left / chances.shape[1]
