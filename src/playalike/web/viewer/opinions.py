"""What a clone would do at a recorded moment, having watched the match until then."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from playalike.clones.collection import Clones
from playalike.clones.features import number_stints
from playalike.clones.frames import Framing
from playalike.clones.methods.graph.model import GraphModel, explanation
from playalike.core.arrays import Floats
from playalike.web.viewer.reel import Reel

MOST_VALUES, MOST_EDGES = 5, 6


class Opinions:
    def __init__(self, clones: Clones, reel: Reel) -> None:
        self._clones, self._reel = clones, reel

    def at(self, moment: int) -> list[dict[str, Any]]:
        return [self._of_row(row) for row in self._reel.rows(moment)]

    @cached_property
    def _features(self) -> Floats:
        model, plays = self._clones.model, self._reel.plays
        memories = model.encoder.blank_memory(len(plays.stints[1]) - 1)
        return model.encoder.run(Framing(model.code).of_plays(plays), number_stints(plays.stints), memories)

    def _of_row(self, row: int) -> dict[str, Any]:
        model, one = (
            self._clones.model,
            replace(self._reel.plays, table=self._reel.plays.table[row : row + 1]),
        )
        code, features, players = model.code, self._features[row : row + 1], model.indices(one.players)
        shares = model.distribution(features, players, code.allowed(one.masks(model.spec))).marginals()[0]
        played = code.levels(one.array("act", model.spec))[0]
        controls = {}
        for control, name in enumerate(model.spec.names("act")):
            chances, labels = shares[code.part(control)], code.labels(control)
            shown = [
                level for level in np.argsort(-chances, kind="stable")[:MOST_VALUES] if chances[level] > 0
            ]
            shown += [played[control]] if played[control] >= 0 and played[control] not in shown else []
            controls[name] = [
                {"value": labels[n], "chance": float(chances[n]), "was_played": bool(n == played[control])}
                for n in shown
            ]
        opinion = {
            "seat": one.table["seat"][0],
            "is_own": one.players[0] in self._clones,
            "controls": controls,
        }
        if isinstance(model, GraphModel):
            graph = explanation(model, int(players[0]), features[0])
            opinion["graph"] = graph | {"edges": graph["edges"][:MOST_EDGES], "levels": len(model.zoom)}
        return opinion
