"""What counting alone can predict. A clone has to beat these to be worth having."""

import numpy as np
import polars as pl

from playalike.clones.actions import ActionCode
from playalike.clones.quality import Predictor
from playalike.core.arrays import Bools, Floats
from playalike.core.plays import Plays

PRIOR = 2.0
"""Counts lean on the next coarser estimate as if it were this many decisions."""
NONE = -1


def whole_actions(plays: Plays, code: ActionCode) -> pl.DataFrame:
    """For each row: its player, a number for its action, and the number of its seat's action before."""
    levels = code.levels(plays.array("act", code.spec))
    numbers = pl.DataFrame(levels, orient="row").select(pl.struct(pl.all()).rank("dense")).to_series()
    actions = np.where((levels < 0).any(axis=1), NONE, numbers.to_numpy().astype(np.int64))
    order, bounds = plays.stints
    last = np.empty_like(actions)
    last[order] = np.roll(actions[order], 1)
    last[order[bounds[:-1]]] = NONE
    return pl.DataFrame({"player": plays.player_index, "action": actions, "last": last})


def baselines(
    plays: Plays, code: ActionCode, actions: pl.DataFrame, learnt: Bools, tested: Bools
) -> dict[Predictor, tuple[Floats, Bools]]:
    """Each baseline's log-loss and hits on the tested rows. `actions` is from `whole_actions`."""
    known, asked = actions.filter(learnt), actions.filter(tested)

    def count(*keys: str) -> Floats:
        counts = asked.join(known.group_by(keys).len(), on=keys, how="left", maintain_order="left")
        return counts["len"].fill_null(0).to_numpy().astype(float)

    def commonest(*keys: str) -> pl.Series:
        counts = known.group_by(*keys, "action").len().sort("len", "action")
        guesses = counts.group_by(keys).agg(guess=pl.col("action").last())
        return asked.join(guesses, on=keys, how="left", maintain_order="left")["guess"]

    possible = np.prod(code.sizes, dtype=float)
    everyone = (count("action") + PRIOR / possible) / (len(known) + PRIOR)
    counting = (count("player", "action") + PRIOR * everyone) / (count("player") + PRIOR)
    markov = (count("player", "last", "action") + PRIOR * counting) / (count("player", "last") + PRIOR)

    action, last = asked["action"].to_numpy(), asked["last"].to_numpy()
    favourite = commonest("player").fill_null(NONE)
    repeat_share = _extra_repeats(known, len(plays.players))[asked["player"].to_numpy()] * (last != NONE)
    repeat = repeat_share * (action == last) + (1 - repeat_share) * counting
    return {
        "counting": (-np.log(counting), favourite.to_numpy() == action),
        "markov": (-np.log(markov), commonest("player", "last").fill_null(favourite).to_numpy() == action),
        "repeat": (-np.log(repeat), np.where(last == NONE, favourite.to_numpy(), last) == action),
    }


def _extra_repeats(known: pl.DataFrame, players: int) -> Floats:
    """For each player, the share of decisions that repeat beyond what their action shares would give."""
    by_chance = (pl.len().over("player", "action") / pl.len().over("player")).alias("by_chance")
    rates = (
        known.with_columns(by_chance)
        .group_by("player")
        .agg(
            ((pl.col("action") == pl.col("last")).sum() / (pl.len() + PRIOR)).alias("seen"),
            pl.col("by_chance").mean(),
        )
    )
    seen, chance = rates["seen"].to_numpy(), rates["by_chance"].to_numpy()
    extra = np.zeros(players)
    extra[rates["player"].to_numpy()] = np.maximum(seen - chance, 0) / np.maximum(1 - chance, 1e-9)
    return extra
