"""Graphs at play, where they can grow and say why they act."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from playalike.clones.actions import UNKNOWN
from playalike.clones.methods.graph.edges import NOWHERE, Edges
from playalike.clones.methods.graph.explanation import explanation
from playalike.clones.methods.graph.layers import facts_of
from playalike.clones.runtime import CloneAgents
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from playalike.clones.methods.graph.model import GraphModel


class GraphAgents(CloneAgents):
    model: "GraphModel"

    def __init__(self, model: "GraphModel", players: Ints, seats: Sequence[Seat], seed: int) -> None:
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
