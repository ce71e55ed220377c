"""Tuned clones of the Overcooked players, in matches that were left out of all training."""

import playalike
from benchmarks.common import Table, kitchen
from benchmarks.rematches import SEEDS, mean, measured, spread
from playalike.clones.split import held_out
from playalike.games.kitchen.layouts import LAYOUTS


def run() -> Table:
    people, runs = kitchen(), []
    # One split for all seeds, since the settings were chosen without these matches.
    held = held_out(people, people.own_decisions, 0.2, "episodes", seed=0)
    for seed in SEEDS:
        clones = playalike.clone(people.filter(~held), method="gail", game="kitchen", holdout=0, seed=seed)
        runs.append(measured(people.filter(held), people, clones, seed))
    plain = measured(people.filter(held), people, clones.plain, seed)

    table = Table(("measure", "plain clones", "tuned clones", "target"))
    for name, label, form in (
        ("soups", "soups against the people's", "+.1%"),
        *((layout, f"on `{layout}`", "+.1%") for layout in LAYOUTS),
        ("error", "mean error in a match's soups", ".2f"),
        ("fresh", "AUC of the fresh detector", ".3f"),
        ("judge", "AUC of the strongest judge", ".3f"),
        ("traced", "traced to their players, against real play", ".0%"),
    ):
        cells = f"{plain[name]:{form}}", spread(runs, name, form), "within 10%" * (name == "soups")
        table.add(label, *cells, detail=name in (*LAYOUTS, "error"))
    table.require(abs(mean(runs, "soups")) <= 0.1, "soups within 10% in unseen matches")
    return table
