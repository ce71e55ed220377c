"""Choosing zoom levels, and how far to trust each, by the log-loss of play set aside."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from playalike._util.progress import Report
from playalike.clones.dataset import Dataset
from playalike.clones.features import Features
from playalike.clones.methods.graph.layers import GraphLayer, Level, facts_of, keys, layers
from playalike.clones.methods.graph.nodes import FLOOR, NodeEvidence, Nodes
from playalike.clones.split import some_stretches
from playalike.core.arrays import Floats

VALIDATION_SHARE = 0.2
STRETCH = 20
USUAL_STRENGTH = 2.0
STRENGTHS = tuple(USUAL_STRENGTH * 2.0**power for power in (-4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 12))
FIRST_TRIES = (USUAL_STRENGTH, 16.0, 512.0)
NATS_PER_DOUBLING = 0.5
"""What a strength must gain to leave the usual one, or a handful of decisions would set it."""
LEAST_GAIN = 0.002
SURE_DEVIATIONS = 2.0
MOST_PAIRED = 10


class _Trial(NamedTuple):
    zoom: list[Level]
    strengths: dict[GraphLayer, float]
    losses: Floats


class GraphTuner:
    """Each head of each decision is a case of its own."""

    def __init__(self, dataset: Dataset, features: Features) -> None:
        self._code = code = dataset.code
        players = dataset.plays.player_index
        facts = [facts_of(players[b.rows], b.levels, b.features) for b in dataset.examples(features)]
        self._facts = np.asfortranarray(np.concatenate(facts))
        levels, self._situations = np.hsplit(self._facts[:, 1:], [len(code.sizes)])
        aside = some_stretches(dataset.plays, dataset.chosen, VALIDATION_SHARE, STRETCH, dataset.seed)
        self._aside = np.tile(aside[dataset.chosen], len(code.heads))
        self._choices = np.concatenate([code.combination(head, levels) for head in range(len(code.heads))])
        even = np.array([1 / len(head) for head in code.heads], np.float32)
        self._even = np.repeat(even, len(dataset))[self._aside]
        self._evidence: dict[GraphLayer, NodeEvidence] = {}

    def strengths(self, zoom: list[Level]) -> list[float]:
        """One for each of the zoom's layers."""
        return list(self._tuned(zoom, {}).strengths.values())

    def zoom(self, candidates: list[Level], most_levels: int, report: Report) -> list[Level]:
        """Each level is the next coarser one and the candidate that helps most, for as long as any does."""
        spare = set(np.flatnonzero(np.ptp(self._situations, axis=0)).tolist())
        best = self._tuned([], {})
        while spare and len(best.zoom) < most_levels and len(best.losses) > 1:
            additions = {tuple(column for column in columns if column in spare) for columns in candidates}
            tried = self._finer(best, additions - {()})
            if not _surely_better(tried[0], best) and len(tried) > 1:
                # Two columns may tell what neither does alone, as both players' last moves do.
                likeliest = [spare.intersection(trial.zoom[0]) for trial in tried[:MOST_PAIRED]]
                tried = self._finer(best, {tuple(sorted(a | b)) for a, b in combinations(likeliest, 2)})
            if not _surely_better(tried[0], best):
                break
            best = self._tuned(tried[0].zoom, tried[0].strengths)
            spare -= set(best.zoom[0])
            report(len(best.zoom) / (most_levels + 1))
        return best.zoom

    def _finer(self, trial: _Trial, additions: set[Level]) -> list[_Trial]:
        """The trial with a new finest level for each addition, best first."""
        tried = []
        for addition in sorted(additions):
            level = (*trial.zoom[0], *addition) if trial.zoom else addition
            zoom = [level, *trial.zoom]
            own, shared = GraphLayer(level, own=True), GraphLayer(level, own=False)
            best = trial
            for layer in (own, shared):
                best = min((self._trial(zoom, best.strengths | {layer: s}) for s in FIRST_TRIES), key=_cost)
            tried.append(best)
            del self._evidence[own], self._evidence[shared]
        return sorted(tried, key=_cost)

    def _tuned(self, zoom: list[Level], strengths: dict[GraphLayer, float]) -> _Trial:
        best = self._trial(zoom, strengths)
        for layer in [*best.strengths] * 2:
            best = min((self._trial(zoom, best.strengths | {layer: value}) for value in STRENGTHS), key=_cost)
        return best

    def _trial(self, zoom: Sequence[Level], strengths: dict[GraphLayer, float]) -> _Trial:
        """The same blend as `Nodes.chances`, for the played choices only."""
        strengths = {layer: strengths.get(layer, USUAL_STRENGTH) for layer in layers(zoom, self._code)}
        chances: Floats = self._even
        for layer, strength in reversed(strengths.items()):
            weights, visits, edges = self._evidence_of(layer)
            doubt = strength * edges
            chances = (weights + doubt * chances) / (visits + doubt)
        return _Trial(list(zoom), strengths, -np.log(chances + FLOOR))

    def _evidence_of(self, layer: GraphLayer) -> NodeEvidence:
        if layer not in self._evidence:
            parts = []
            for head in range(len(self._code.heads)):
                hashing = layer.hashing(self._code, head, self._facts.shape[1])
                used = np.flatnonzero(hashing)
                parts.append(keys(self._facts[:, used[:-1]], hashing[used]))
            found, nodes, learnt = np.concatenate(parts), Nodes(), ~self._aside
            nodes.add(found[learnt], self._choices[learnt], np.ones(learnt.sum(), np.int64))
            weights, visits, edges = nodes.evidence(found[self._aside], self._choices[self._aside])
            # With an edge but no visits, a missing node passes everything on.
            self._evidence[layer] = NodeEvidence(weights, visits, np.maximum(edges, 1))
        return self._evidence[layer]


def _cost(trial: _Trial) -> float:
    doublings = np.abs(np.log2(np.divide([*trial.strengths.values()], USUAL_STRENGTH))).sum()
    return float(trial.losses.sum(dtype=float) + NATS_PER_DOUBLING * doublings)


def _surely_better(trial: _Trial, other: _Trial) -> bool:
    gains = other.losses - trial.losses
    return bool(gains.mean() > max(LEAST_GAIN, SURE_DEVIATIONS * gains.std(ddof=1) / np.sqrt(len(gains))))
