"""An acting graph for each player, and one for them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from playalike.clones.actions import UNKNOWN
from playalike.clones.dataset import Dataset
from playalike.clones.distribution import Logits
from playalike.clones.features import Features
from playalike.clones.methods.graph.edges import NOWHERE, Edges
from playalike.clones.methods.graph.layers import GraphLayer, facts_of, keys, layers
from playalike.clones.methods.graph.nodes import Nodes
from playalike.clones.methods.graph.settings import GraphSettings
from playalike.clones.methods.graph.situations import Aspect, aspects, candidates, durations, full_names
from playalike.clones.methods.graph.tuning import GraphTuner
from playalike.clones.model import CloneAgents, Model, Tensors
from playalike.core.agent import Agents, Seat
from playalike.core.arrays import Bools, Floats, Ints

SAMPLE_ROWS = 80_000
EXACT_STRENGTH = 1e-6
"""Just enough for a coarser level to decide where a mask rules out all of a node's edges."""


class GraphModel(Model):
    """The details are `zoom` (column names by level), `labels` (the meaning of each column's codes, in
    the order of the features), `strengths` (by layer) and `shared` (how many of the first edges make up
    the population's graph, which therefore stays as it is when players are added or grow).
    """

    Settings = GraphSettings

    def __post_init__(self) -> None:
        super().__post_init__()
        self.growing: bool = self.settings.grow
        """Whether what agents watch is added to their players' graphs. May be changed at any time."""
        self._room = self.tensors["edges"]

    @classmethod
    def fit(cls, dataset: Dataset, settings: GraphSettings) -> Self:
        sample = dataset.sample(SAMPLE_ROWS)
        known = aspects(sample, settings.buckets)
        if settings.zoom is None:
            tuner, names = (
                GraphTuner(sample, Features(aspect.output for aspect in known.values())),
                list(known),
            )
            levels = tuner.zoom(candidates(names), settings.most_levels, dataset.report)
            zoom = [[names[column] for column in level] for level in levels]
        else:
            names = [*known, *durations(dataset.code)]
            zoom = [[full for name in level for full in full_names(name, names)] for level in settings.zoom]
        return cls._with_zoom(dataset, settings, known, zoom)

    def finished(self, dataset: Dataset) -> Self:
        known = aspects(dataset.sample(SAMPLE_ROWS), self.settings.buckets)
        return self._with_zoom(dataset, self.settings, known, self.zoom)

    @classmethod
    def _with_zoom(
        cls, dataset: Dataset, settings: GraphSettings, known: dict[str, Aspect], zoom: list[list[str]]
    ) -> Self:
        known = known | durations(dataset.code)
        labels = {name: known[name].labels for level in zoom for name in level}
        features = Features(known[name].output for name in labels)
        levels = _levels(zoom, list(labels))
        if settings.exact:
            strengths = [EXACT_STRENGTH] * len(layers(levels, dataset.code))
        else:
            strengths = GraphTuner(dataset.sample(SAMPLE_ROWS), features).strengths(levels)
        indices = np.isin(dataset.plays.players, dataset.players).cumsum(dtype=np.int64)
        edges = Edges.learnt(dataset, features, indices[dataset.plays.player_index])
        details = {"zoom": zoom, "labels": labels, "strengths": strengths, "shared": len(edges)}
        return cls(dataset.code, features, list(dataset.players), settings, {"edges": edges.table}, details)

    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        return {"edges": Edges.learnt(dataset, self.features, np.full(len(dataset.plays), index)).table}

    def with_players(self, datasets: Mapping[str, Dataset]) -> Self:
        model = super().with_players(datasets)
        model.growing = self.growing
        return model

    def _only(self, kept: list[int]) -> Self:
        """The population's graph is made of the players' edges, so it loses theirs too."""
        is_kept = np.isin(self.edges.players, kept)
        edges = self.edges[np.flatnonzero(is_kept)]
        edges.players[:] = np.searchsorted(kept, edges.players)
        details = self.details | {"shared": int(is_kept[: self.details["shared"]].sum())}
        return replace(self, tensors={"edges": edges.table}, details=details)

    @property
    def zoom(self) -> list[list[str]]:
        """The columns of each level, finest first."""
        return [list(level) for level in self.details["zoom"]]

    @property
    def edges(self) -> Edges:
        return Edges(self.tensors["edges"], len(self.spec.controls))

    @cached_property
    def layers(self) -> list[GraphLayer]:
        return layers(_levels(self.zoom, list(self.details["labels"])), self.code)

    def logits(self, features: Floats, players: Ints) -> Logits:
        def of_head(head: int, levels: Ints) -> Floats:
            later = len(self.code.sizes) - levels.shape[1]
            levels = np.pad(levels.astype(np.int64), ((0, 0), (0, later)), constant_values=UNKNOWN)
            found = keys(facts_of(players, levels, features[:, : self.features.width]), self._hashings[head])
            return np.log(self._nodes.chances(found, self._strengths, len(self.code.heads[head])))

        return of_head

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        if self.growing:
            # Someone new starts with an empty graph, and so plays as the population does.
            for name in dict.fromkeys(seat.player for seat in seats if seat.player not in self._indices):
                self.players.append(name)
                self._indices[name] = len(self.players)
        return super().agents(seats, seed)

    def agents_as(self, players: Ints, seats: Sequence[Seat], seed: int) -> Agents:
        return GraphAgents(self, players, seats, seed)

    def grow(self, edges: Edges) -> Ints:
        """Add edges to their players' graphs, and give their places in the table."""
        self._index(self._nodes, edges, own=True)
        start, stop = len(self.edges), len(self.edges) + len(edges)
        if stop > len(self._room):
            self._room = np.pad(self.edges.table, ((0, stop), (0, 0)))
        self._room[start:stop] = edges.table
        self.tensors["edges"] = self._room[:stop]
        return np.arange(start, stop)

    @cached_property
    def _strengths(self) -> Floats:
        return np.array(self.details["strengths"], np.float64)

    @cached_property
    def _hashings(self) -> list[Ints]:
        width, heads = self.edges.facts.shape[1], range(len(self.code.heads))
        return [np.column_stack([layer.hashing(self.code, h, width) for layer in self.layers]) for h in heads]

    @cached_property
    def _nodes(self) -> Nodes:
        nodes = Nodes()
        self._index(nodes, self.edges, own=True)
        self._index(nodes, self.edges[: self.details["shared"]], own=False)
        return nodes

    def _index(self, nodes: Nodes, edges: Edges, own: bool) -> None:
        facts, weights = edges.facts.astype(np.int64), edges.weights.astype(np.int64)
        for head, hashing in enumerate(self._hashings):
            choices = self.code.combination(head, edges.actions)
            for place, layer in enumerate(self.layers):
                if layer.own == own:
                    nodes.add(keys(facts, hashing[:, place]), choices, weights)


def _levels(zoom: list[list[str]], names: list[str]) -> list[tuple[int, ...]]:
    return [tuple(sorted({names.index(name) for name in level})) for level in zoom]


class GraphAgents(CloneAgents):
    model: GraphModel

    def __init__(self, model: GraphModel, players: Ints, seats: Sequence[Seat], seed: int) -> None:
        super().__init__(model, players, seats, seed)
        self._open_edges = np.full(len(seats), NOWHERE)
        """Each seat's newest edge, while it waits for its destination."""

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        self._arrive(which, observations)
        return super().act(which, observations, masks)

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._arrive(which, observations)
        if self.model.growing:
            levels, situations = self.model.code.levels(actions), self._situations(which, observations)
            whole = (levels != UNKNOWN).all(axis=1)
            facts = facts_of(self.players[which], levels, situations)[whole]
            edges = Edges.of(facts, np.full(situations[whole].shape, NOWHERE))
            self._open_edges[which[whole]] = self.model.grow(edges)
        super().watch(which, observations, actions)

    def explain(self, seat: int, observation: Floats) -> dict[str, Any]:
        features = self.look(np.array([seat]), observation[None])[0]
        return explanation(self.model, int(self.players[seat]), features[0])

    def _arrive(self, which: Ints, observations: Floats) -> None:
        if (waiting := self._open_edges[which] != NOWHERE).any():
            seats = which[waiting]
            self.model.edges.destinations[self._open_edges[seats]] = self._situations(
                seats, observations[waiting]
            )
            self._open_edges[seats] = NOWHERE

    def _situations(self, which: Ints, observations: Floats) -> Floats:
        return self.look(which, observations)[0][:, : self.model.features.width]


MOST_DESTINATIONS = 5


def explanation(model: GraphModel, player: int, situation: Floats) -> dict[str, Any]:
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


def _edges_of_node(model: GraphModel, layer: GraphLayer, player: int, situation: Floats) -> Edges:
    edges, level = model.edges, list(layer.level)
    graph = edges[np.flatnonzero(edges.players == player)] if layer.own else edges[: model.details["shared"]]
    return graph[np.flatnonzero((graph.situations[:, level] == situation[level]).all(axis=1))]


def _destinations(model: GraphModel, layer: GraphLayer, edges: Edges) -> list[dict[str, Any]]:
    if not layer.level:
        return []
    edges = edges[np.flatnonzero(edges.destinations[:, 0] != NOWHERE)]
    nodes, _, weights = _tally(edges.destinations[:, list(layer.level)], edges.weights)
    commonest = np.argsort(-weights, kind="stable")[:MOST_DESTINATIONS]
    return [{"node": _node(model, layer, nodes[node]), "weight": int(weights[node])} for node in commonest]


def _node(model: GraphModel, layer: GraphLayer, codes: Floats | Ints) -> dict[str, Any]:
    columns = [*model.details["labels"].items()]
    named = (columns[column] for column in layer.level)
    return {name: labels[int(code)] for (name, labels), code in zip(named, codes, strict=True)}


def _tally(rows: Ints, weights: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct rows, which of them each row is, and their total weights."""
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    return distinct, which.ravel(), np.bincount(which.ravel(), weights).astype(np.int64)
