"""The judge on plain clones of the Overcooked players, and on a million decisions."""

import tempfile
from pathlib import Path

import polars as pl

import playalike
from benchmarks.common import Table, format_figure, kitchen, timed

SEED = 1
TOP_TELLS = 5
COPIES = 4


def run() -> Table:
    table, people = Table(("measure", "result", "target")), kitchen()
    again = playalike.rematch(
        "kitchen", people, playalike.clone(people, holdout=0, seed=SEED, minutes=0), SEED
    )
    verdict = playalike.judge_bots(again, people, detector="all")
    for found in verdict["detectors"]:
        default = found["detector"] == "trees"
        table.add(
            f"`{found['detector']}`: AUC on 200 steps",
            format_figure(found["window_auc"]),
            "0.85" if default else "",
        )
        table.add(f"`{found['detector']}`: AUC on a whole match", format_figure(found["auc"]), "")
        table.require(not default or found["window_auc"]["value"] >= 0.85, "plain clones caught")
    table.add("human-likeness", format_figure(verdict["likeness"]["score"], ".2f"), "")
    top = [tell["name"] for tell in verdict["tells"][:TOP_TELLS]]
    table.add(
        f"the top {TOP_TELLS} tells of {len(verdict['tells'])}",
        ", ".join(top),
        "stalls or useless interactions",
    )
    table.require(bool({"stalls", "useless interactions"} & set(top)), "stalls among the top tells")

    both = pl.concat(
        [people.table, again.table.with_columns(pl.col("episode") + "-again")], how="diagonal_relaxed"
    )
    copies = pl.concat(both.with_columns(pl.col("episode", "player") + f"-{copy}") for copy in range(COPIES))
    with tempfile.TemporaryDirectory() as folder:
        log = playalike.write(
            playalike.Plays(copies, people.spec, game="kitchen"), Path(folder, "big.parquet")
        )
        seconds, gigabytes = timed("judge", log, "-o", folder)
    table.add(f"`judge` on {len(copies):,} decisions", f"{seconds:.0f} s, {gigabytes:.1f} GB", "60 s, 2 GB")
    table.require(seconds < 60 and gigabytes < 2, "a million decisions in a minute and 2 GB")
    return table
