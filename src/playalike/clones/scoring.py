"""A model's guesses on recorded decisions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from playalike.clones.dataset import Dataset, Examples
from playalike.clones.model import POPULATION, Model
from playalike.clones.quality import Limit, Predictor
from playalike.core.arrays import Bools, Floats, Ints

OTHERS = 4
"""Other players' clones tried on each decision, each time drawn afresh."""
MIX_PATHS = 2


@dataclass(frozen=True)
class Guesses:
    scores: dict[Predictor, tuple[Floats, Floats | Bools]]
    """Log-losses and hits, for the chosen rows in their order."""
    played: Floats
    """[players of the plays, flags]: how often each level was played."""
    expected: Floats
    """The same, as the clones would have played."""

    limited: dict[Limit, Floats]
    """The clones' log-losses under each limit."""


def log_losses(model: Model, test: Dataset) -> Floats:
    """Each chosen decision's log-loss under its own player's clone."""
    own = model.indices(test.plays.players)[test.plays.player_index]
    batches = replace(test, code=model.code).examples(model.encoder)
    return np.concatenate([_score(model, batch, own[batch.rows])[0] for batch in batches])


def guesses(model: Model, test: Dataset, withheld: Mapping[Limit, Bools] | None = None) -> Guesses:
    """`withheld` has the features that a clone must do without under each limit."""
    limited: dict[Limit, list[Floats]] = {limit: [] for limit in withheld or ()}
    plays, rng = test.plays, np.random.default_rng(test.seed)
    indices, count = model.indices(plays.players), len(model.players)
    parts: dict[Predictor, list[Floats]] = {}
    played, expected = np.zeros((2, len(plays.players), model.code.width))
    for batch in test.examples(model.encoder):
        who = plays.player_index[batch.rows]
        own = indices[who]
        tried: dict[Predictor, list[Ints]] = {"clone": [own], "population": [np.full_like(own, POPULATION)]}
        if count > 1:
            shifts = rng.integers(1, count, (min(OTHERS, count - 1), len(own)))
            tried["others"] = list((own - 1 + shifts) % count + 1)
        for name, lineups in tried.items():
            scores = [_score(model, batch, players) for players in lineups]
            parts.setdefault(name, []).append(np.mean(scores, axis=0))
        for limit, denied in (withheld or {}).items():
            limited[limit].append(_score(model, replace(batch, features=batch.features * ~denied), own)[0])
        np.add.at(played, who, model.code.flags(batch.levels))
        np.add.at(expected, who, model.distribution(batch.features, own, batch.allowed).marginals(MIX_PATHS))
        test.report(batch.rows[-1] / len(plays))
    joined = {name: np.concatenate(scores, axis=1) for name, scores in parts.items()}
    by_name = {name: (both[0], both[1]) for name, both in joined.items()}
    return Guesses(
        by_name, played, expected, {limit: np.concatenate(each) for limit, each in limited.items()}
    )


def _score(model: Model, batch: Examples, players: Ints) -> Floats:
    log_chances, hits = model.distribution(batch.features, players, batch.allowed).judge(batch.levels)
    return np.stack([-log_chances, hits])
