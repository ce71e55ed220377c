"""Held-out guesses summed up, for everyone and for each player."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playalike.clones.baselines import Baselines
from playalike.clones.dataset import Dataset
from playalike.clones.model import Model
from playalike.clones.quality import BASELINES, CurvePoint, Limit, Metrics, Mix, Predictor, Score
from playalike.clones.scoring import guesses
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.stats.intervals import clip_interval, means

ENOUGH_GROUPS = 8
"""Players are resampled if there are this many, failing that matches, and failing that stretches of play."""
STRETCHES = 12


@dataclass(frozen=True)
class Trial:
    """How a model that learnt from only some rows did on the held-out ones."""

    share: float
    learnt: Bools
    log_losses: Floats


def standings(
    model: Model, learnt: Bools, test: Dataset, trials: Sequence[Trial], withheld: Mapping[Limit, Bools]
) -> tuple[Metrics, dict[str, Metrics]]:
    """`withheld` has the features that a clone must do without under each limit."""
    results = _Results(model, learnt, test, trials, withheld)
    by_player = np.argsort(results.players, kind="stable")
    each = np.split(by_player, runs(results.players[by_player])[1:-1])
    names = test.plays.players
    return results.standing(by_player), {
        names[results.players[rows[0]]]: results.standing(rows) for rows in each
    }


class _Results:
    def __init__(
        self,
        model: Model,
        learnt: Bools,
        test: Dataset,
        trials: Sequence[Trial],
        withheld: Mapping[Limit, Bools],
    ) -> None:
        plays = test.plays
        self._code, self._seed = model.code, test.seed
        self.players, self._episodes = plays.player_index[test.chosen], plays.episode_index[test.chosen]
        baselines = Baselines(plays, model.code, learnt, test.chosen)
        self._changes = baselines.changes
        self._guesses = guesses(model, test, withheld)
        self._scores = {**self._guesses.scores, **baselines.scores()}
        self._trials = [*trials, Trial(1.0, learnt, self._scores["clone"][0])]
        self._learnt = [np.bincount(plays.player_index, t.learnt, len(plays.players)) for t in self._trials]

    def standing(self, rows: Ints) -> Metrics:
        """`rows` are among the held-out ones, ordered by player and then as played."""
        groups, changes = self._groups(rows), self._changes[rows]
        players = np.unique(self.players[rows])
        loss = {name: losses[rows] for name, (losses, _) in self._scores.items()}
        best = min(BASELINES, key=lambda name: loss[name].mean())
        rivals: dict[Any, Floats] = {"baseline": loss[best]}
        rivals |= {name: loss[name] for name in loss if name in ("population", "others")}
        rivals |= {limit: losses[rows] for limit, losses in self._guesses.limited.items()}
        paired = means(np.column_stack([*rivals.values()]) - loss["clone"][:, None], groups, self._seed)
        gains = dict(zip(rivals, paired, strict=True))
        without = {limit: gains.pop(limit) for limit in self._guesses.limited}
        return Metrics(
            decisions=len(rows),
            changes=int(changes.sum()),
            scores=self._summed(rows, groups),
            scores_on_changes=self._summed(rows[changes], groups[changes]) if changes.any() else {},
            best_baseline=best,
            gains=gains,
            without=without,
            curve=[
                CurvePoint(
                    share=t.share,
                    decisions=int(sizes[players].sum()),
                    log_loss=float(t.log_losses[rows].mean()),
                )
                for t, sizes in zip(self._trials, self._learnt, strict=True)
            ],
            mix=self._mix(players, len(rows)),
        )

    def _groups(self, rows: Ints) -> Ints:
        for groups in (self.players[rows], self._episodes[rows]):
            if len(np.unique(groups)) >= ENOUGH_GROUPS:
                return groups
        return np.arange(len(rows)) * STRETCHES // len(rows)

    def _summed(self, rows: Ints, groups: Ints) -> dict[Predictor, Score]:
        columns = np.column_stack([values[rows] for both in self._scores.values() for values in both])
        figures = iter(means(columns, groups, self._seed))
        return {
            name: Score(
                log_loss=clip_interval(next(figures), 0.0), accuracy=clip_interval(next(figures), 0.0, 1.0)
            )
            for name in self._scores
        }

    def _mix(self, players: Ints, decisions: int) -> dict[str, Mix]:
        code = self._code
        person = self._guesses.played[players].sum(axis=0) / decisions
        clone = self._guesses.expected[players].sum(axis=0) / decisions
        return {
            control.name: Mix(
                values=list(code.labels(index)),
                numeric=index in code.bins,
                person=person[code.part(index)].round(5).tolist(),
                clone=clone[code.part(index)].round(5).tolist(),
            )
            for index, control in enumerate(code.spec.controls)
        }
