"""Clones of the people who met each kind of stable bot, against that kind."""

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, rps
from benchmarks.rematches import SEEDS
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game

MATCHES_EACH = 4
MOST_GAP = 0.05


def run() -> Table:
    """Tuning is not told the kinds: it recognises the bots by their play."""
    people = rps("stable", with_kinds=True).table.filter(kind="human")
    kinds = dict(people.select("player", "setup.bot_strategy").unique().sort("player").iter_rows())
    real = _win_rates(people.rename({"after.player_outcome": "after.outcome"}), kinds)
    tuned, verdicts = [], []
    for seed in SEEDS:
        clones = playalike.clone(rps("stable"), method="gail", game="rps", holdout=0, seed=seed)
        tuned.append(_against_their_bots(clones, kinds, seed))
        verdicts.append((clones.quality["tuning"]["plain_likeness"], clones.quality["likeness"]))
    plain = _against_their_bots(clones.plain, kinds, seed)

    table = Table(("measure", "people win", "plain clones", "tuned clones"))
    for kind, rate in sorted(real.items()):
        rates = rate, plain[kind], np.mean([each[kind] for each in tuned])
        table.add(f"against `{kind}`", *(f"{each:.3f}" for each in rates), detail=True)
    first, *gaps = (np.mean([abs(rates[kind] - real[kind]) for kind in real]) for rates in (plain, *tuned))
    each = ", ".join(f"{gap:.3f}" for gap in gaps)
    table.add("mean gap from the people's win rates", "", f"{first:.3f}", f"{np.mean(gaps):.3f} ({each})")
    aucs = np.mean([[v["detectors"][0]["window_auc"]["value"] for v in both] for both in verdicts], axis=0)
    table.add("AUC of the default judge", "", *(f"{auc:.3f}" for auc in aucs))
    table.require(np.mean(gaps) <= MOST_GAP, "win rates within 0.05 of the people's")
    return table


def _against_their_bots(clones: playalike.Clones, kinds: dict[str, str], seed: int) -> dict[str, float]:
    game = find_game("rps")
    bots = game.bots()
    pairs = [(clones[name], bots[kind]) for name, kind in kinds.items()] * MATCHES_EACH
    plays = play(game, [Match(str(number), pair) for number, pair in enumerate(pairs)], seed)
    return _win_rates(plays.table.filter(seat=0), kinds)


def _win_rates(rows: pl.DataFrame, kinds: dict[str, str]) -> dict[str, float]:
    by_kind = rows.group_by(pl.col("player").replace_strict(kinds))
    return dict(by_kind.agg((pl.col("after.outcome") == "win").mean()).iter_rows())
