"""Telling real people from the bots that they played, by moves and outcomes alone."""

import numpy as np
import polars as pl
from scipy import stats

import playalike
from benchmarks.common import Table, format_figure, rps

FLOORS = {"stable": 0.98, "adaptive": 0.90}
RATE = 0.01
GROUPS = 5


def run() -> Table:
    table = Table(("measure", "stable bots", "adaptive bots", "target"))
    trained = {
        name: [
            playalike.train_detector(
                rps(kind, with_kinds=True),
                detector=name,
                bot_kind="bot_strategy" if name == "trees" else None,
            ).training
            for kind in FLOORS
        ]
        for name in ("trees", "recurrent")
    }
    for name, both in trained.items():
        scores = [training["performance"]["macro_f1"] for training in both]
        table.add(f"macro-F1, `{name}`", *map(format_figure, scores), "0.98, 0.90" if name == "trees" else "")
    trees = trained["trees"]
    for (kind, floor), training in zip(FLOORS.items(), trees, strict=True):
        table.require(training["performance"]["macro_f1"]["value"] >= floor, f"macro-F1 on {kind} bots")
    table.add("Brier score", *(f"{t['performance']['brier']:.3f}" for t in trees), "")
    table.add("AUC from 37 rounds", *(format_figure(t["rungs"][0]["auc"]) for t in trees), "")
    aucs = [[kind["auc"]["value"] for kind in t["unseen_kinds"]] for t in trees]
    table.add(
        "AUC on a kind left out of training: mean, worst",
        *(f"{np.mean(a):.3f}, {min(a):.3f}" for a in aucs),
        "",
    )

    verdicts = [_unseen_verdicts(rps(kind)) for kind in FLOORS]
    accused, caught = ([rows.filter(kind=kind)["flagged"] for rows in verdicts] for kind in ("human", "bot"))
    table.add(
        "unseen people accused, at 1%", *(f"{a.sum()} of {len(a)}" for a in accused), "consistent with 1%"
    )
    table.add("unseen bots caught, at 1%", *(f"{c.mean():.1%}" for c in caught), "90% of the stable")
    for flags in accused:
        table.require(stats.binomtest(flags.sum(), len(flags), RATE).pvalue > 0.05, "1% false accusations")
    table.require(caught[0].mean() >= 0.9, "90% of the stable bots caught")
    return table


def _unseen_verdicts(plays: playalike.Plays) -> pl.DataFrame:
    """Each fifth of the games, scored by a detector that was trained and thresholded on the rest."""
    group = plays.episode_index % GROUPS
    accounts = pl.concat(
        playalike.train_detector(plays.filter(group != held), false_accusations=RATE)
        .score(plays.filter(group == held))
        .accounts
        for held in range(GROUPS)
    )
    labelled = accounts.join(plays.table.select("player", "kind").unique(), on="player")
    return labelled.with_columns(flagged=pl.col("verdict") == "bot")
