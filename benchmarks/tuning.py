"""Tuned clones of the Overcooked players, in the 54 matches that they learnt from."""

import tempfile
from pathlib import Path

import playalike
from benchmarks.common import KITCHEN_LOG, Table, kitchen, timed
from benchmarks.rematches import SEEDS, mean, measured, spread
from playalike.games.kitchen.layouts import LAYOUTS


def run() -> Table:
    people, runs = kitchen(), []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            options = "--method", "gail", "--game", "kitchen", "--seed", seed
            seconds, _ = timed("clone", KITCHEN_LOG, "-o", folder, *options)
            clones = playalike.load(Path(folder))
        runs.append(measured(people, people, clones, seed) | {"minutes": seconds / 60})
    plain = measured(people, people, clones.plain, seed)

    table = Table(("measure", "plain clones", "tuned clones", "at least", "aim"))
    rows = [
        ("soups", "soups against the people's", "+.1%", 0.05, "within 5%", ""),
        *((layout, f"on `{layout}`", "+.1%", 0.15, "within 15%", "within 5%") for layout in LAYOUTS),
        ("error", "mean error in a match's soups", ".2f", 2.5, "2.5 or less", "1.5"),
        ("fresh", "AUC of the fresh detector", ".3f", 0.62, "0.62 or less", "0.55"),
        ("judge", "AUC of the strongest judge", ".3f", 0.70, "0.70 or less", "0.55"),
        ("match", "the same, on a whole match", ".3f", 1, "", ""),
    ]
    for name, label, form, most, floor, aim in rows:
        table.add(
            label,
            f"{plain[name]:{form}}",
            spread(runs, name, form),
            floor,
            aim,
            detail=name in (*LAYOUTS, "error"),
        )
        table.require(abs(mean(runs, name)) <= most, f"{label}: {floor}")
    traced = spread(runs, "traced", ".0%")
    table.add("traced to their players, against real play", f"{plain['traced']:.0%}", traced, "70%", "100%")
    table.require(mean(runs, "traced") >= 0.7, "clones traced to their players")
    table.add("minutes for the whole command", "", spread(runs, "minutes", ".1f"), "10 or less", "")
    table.require(max(run["minutes"] for run in runs) <= 10, "tuning within 10 minutes")
    return table
