"""What counting alone can predict. A clone has to beat these to be worth having.

They know the masks, as the clones do.
"""

import numpy as np
import polars as pl

from playalike.clones.actions import UNKNOWN, ActionEncoder
from playalike.clones.quality import Predictor
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.plays import Plays

PRIOR = 2.0
"""One control's counts lean on the next coarser estimate as if it were this many decisions."""
PREFERENCE_ROUNDS, PREFERENCE_PRIOR = 10, 10.0
ROWS_AT_ONCE = 5_000


class Baselines:
    """Counts from the `learnt` rows, put to the `tested` ones."""

    def __init__(self, plays: Plays, code: ActionEncoder, learnt: Bools, tested: Bools) -> None:
        self._code, self._learnt, self._tested = code, learnt, tested
        self._players, self._player_count = plays.player_index, len(plays.players)
        self._levels = code.levels(plays.array("act", code.spec))
        self._last_levels = plays.previous(self._levels, UNKNOWN)
        masks = plays.masks(code.spec)
        self._allowed = None if masks is None else code.allowed(masks[tested])
        self._offered = None if masks is None else code.allowed(masks[learnt])
        # A whole action goes by the first row that has it.
        levels = pl.DataFrame(self._levels, orient="row")
        firsts = (
            levels.with_row_index()
            .select(pl.col("index").cast(int).min().over(levels.columns))
            .to_series()
            .to_numpy()
        )
        actions = np.where(self._levels.min(axis=1) == UNKNOWN, UNKNOWN, firsts)
        table = pl.DataFrame(
            {"player": self._players, "action": actions, "last": plays.previous(actions, UNKNOWN)}
        )
        self._known, self._asked = table.filter(learnt), table.filter(tested).with_row_index("row")
        self._action, self._last = self._asked["action"].to_numpy(), self._asked["last"].to_numpy()

    @property
    def changes(self) -> Bools:
        """The tested rows whose action differs from the one before."""
        changed: Bools = (self._action != self._last) & (self._last != UNKNOWN)
        return changed

    def scores(self) -> dict[Predictor, tuple[Floats, Bools]]:
        """Each baseline's log-losses, and where its first guess was right."""
        shares, repeat = np.prod([self._one_control(index) for index in range(len(self._code.sizes))], axis=0)
        counting, favourite = self._counted(["player"], shares)
        if self._allowed is not None and len(self._code.sizes) == 1:
            counting = shares
        markov, after_last = self._counted(["player", "last"], repeat)
        again = np.where(self._legal(np.arange(len(self._last)), self._last), self._last, UNKNOWN)

        def scored(chances: Floats, guesses: Ints) -> tuple[Floats, Bools]:
            hits = np.where(guesses == UNKNOWN, favourite, guesses) == self._action
            return -np.log(np.maximum(chances, np.finfo(float).tiny)), hits

        return {
            "counting": scored(counting, favourite),
            "markov": scored(markov, after_last),
            "repeat": scored(repeat, again),
        }

    def _one_control(self, index: int) -> tuple[Floats, Floats]:
        """The chance of each tested level by its player's shares, and by those plus their repeating."""
        size, levels, last = self._code.sizes[index], self._levels[:, index], self._last_levels[:, index]
        who = self._players[self._learnt]
        counts = np.zeros((self._player_count, size))
        np.add.at(counts, (who, levels[self._learnt]), 1)
        totals = counts.sum(axis=1) + PRIOR
        shares = (counts + PRIOR * (counts.sum(axis=0) + PRIOR / size) / (len(who) + PRIOR)) / totals[:, None]
        if self._offered is not None:
            shares = _preferences(counts, who, self._offered[:, self._code.part(index)])
        by_chance = (shares**2).sum(axis=1)
        seen = np.bincount(who, (levels == last)[self._learnt], self._player_count) / totals
        beyond_chance = np.maximum(seen - by_chance, 0) / np.maximum(1 - by_chance, 1e-9)

        asked, levels, last = self._players[self._tested], levels[self._tested], last[self._tested]
        share, can_repeat = shares[asked, levels], last != UNKNOWN
        if self._allowed is not None:
            allowed = self._allowed[:, self._code.part(index)]
            share /= (shares[asked] * allowed).sum(axis=1)
            can_repeat &= allowed[np.arange(len(last)), last]
        holding = beyond_chance[asked] * can_repeat
        return share, holding * (levels == last) + (1 - holding) * share

    def _counted(self, keys: list[str], fallback: Floats) -> tuple[Floats, Ints]:
        """The chance of each tested action among those counted under the same keys, and the commonest.

        The more varied they were, the more is left to `fallback`, as Witten and Bell proposed.
        """
        times = self._known.group_by(*keys, option="action").agg(times=pl.len()).sort("times", "option")
        summary = {"total": pl.col("times").sum(), "kinds": pl.len(), "guess": pl.col("option").last()}
        if self._allowed is None:
            found = self._asked.join(times.group_by(keys).agg(**summary), on=keys, how="left")
        else:
            parts = []
            for asked in self._asked.iter_slices(ROWS_AT_ONCE):
                options = asked.join(times, on=keys, maintain_order="right")
                legal = self._legal(options["row"].to_numpy(), options["option"].to_numpy())
                parts.append(
                    asked.join(options.filter(legal).group_by("row").agg(**summary), on="row", how="left")
                )
            found = pl.concat(parts)
        found = found.join(times.rename({"option": "action"}), on=[*keys, "action"], how="left").sort("row")
        seen, total, kinds = found.select("times", "total", "kinds").fill_null(0).to_numpy().T.astype(float)
        return (seen + (kinds + 1) * fallback) / (total + kinds + 1), found["guess"].fill_null(
            UNKNOWN
        ).to_numpy()

    def _legal(self, rows: Ints, actions: Ints) -> Bools:
        legal: Bools = actions != UNKNOWN
        if self._allowed is not None:
            legal &= self._allowed[rows[:, None], self._levels[actions] + self._code.starts].all(axis=1)
        return legal


def _preferences(counts: Floats, who: Ints, offered: Bools) -> Floats:
    """Each player's shares if every level were always allowed, by Luce's rule of choice.

    Raw counts would mostly measure how often a level was on offer.
    """
    offers = offered.astype(np.float32)
    weights = np.ones(offered.shape[1])
    for _ in range(PREFERENCE_ROUNDS):
        expected = weights * (offers.T @ (1 / (offers @ weights)))
        weights *= (counts.sum(axis=0) + PREFERENCE_PRIOR) / (expected + PREFERENCE_PRIOR)
    expected = np.zeros_like(counts)
    np.add.at(expected, who, offers * weights / (offers @ weights)[:, None])
    own = weights * (counts + PREFERENCE_PRIOR) / (expected + PREFERENCE_PRIOR)
    shares: Floats = own / own.sum(axis=1, keepdims=True)
    return shares
