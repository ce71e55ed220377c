"""How well each method predicts the last fifth of every player's play."""

import playalike
from benchmarks.common import Table, format_figure, kitchen, melee, rps

# Each with the log-loss that style must stay under.
LOGS = {
    "rps-bots, stable": (lambda: rps("stable"), 0.58),
    "rps-bots, adaptive": (lambda: rps("adaptive"), 0.94),
    "overcooked-2019": (kitchen, 0.76),
    "melee-slippi": (melee, 0.65),
}


def run() -> Table:
    table = Table(
        ("data", "counting", "repeat", "Markov", "`dpbm`", "`graph`", "`style`", "its accuracy", "target")
    )
    for name, (log, target) in LOGS.items():
        dpbm, graph, style = (
            playalike.clone(log(), method=method, split="tail", finish=False, minutes=0).quality["held_out"][
                "scores"
            ]
            for method in ("dpbm", "graph", "style")
        )
        others = [style["counting"], style["repeat"], style["markov"], dpbm["clone"], graph["clone"]]
        loss, accuracy = style["clone"]["log_loss"], style["clone"]["accuracy"]["value"]
        table.add(
            name,
            *(f"{s['log_loss']['value']:.3f}" for s in others),
            format_figure(loss),
            f"{accuracy:.1%}",
            target,
        )
        table.require(loss["value"] <= target, f"log-loss at most {target} on {name}")
    return table
