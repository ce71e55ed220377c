"""Our clones and the peer's, through the same referees, against the targets."""

import math
import tempfile
from dataclasses import dataclass
from types import ModuleType

import playalike
from benchmarks.common import Table, timed
from benchmarks.data import CASES, OVERCOOKED, STAR
from benchmarks.raw import fighter, overcooked, peer, shooter, star, steering
from benchmarks.raw.cache import cached_figures, digest
from benchmarks.rematches import SEEDS, mean, spread
from playalike.games.kitchen.layouts import LAYOUTS

HEADER = ("log", "measure", "ours", "`imitation`", "at least", "aim")
NEEDS = {"overcooked": (OVERCOOKED,), "star": (STAR,), "steering": (CASES,)}
"""The other logs are generated."""
DETAILS = (*LAYOUTS, "seconds", "gigabytes")


@dataclass(frozen=True)
class Row:
    """One of a referee's figures, whose mean over the seeds must be from `low` to `high`."""

    figure: str
    label: str
    form: str
    floor: str = ""
    aim: str = ""
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Log:
    title: str
    module: ModuleType
    rows: tuple[Row, ...]
    options: tuple[object, ...] = ()


COST = (
    Row("seconds", "seconds for `playalike clone`", ".0f", "under 120", high=120),
    Row("gigabytes", "its peak memory, GB", ".2f", "under 2", high=2),
)
LOGS = {
    "overcooked": Log(
        "Overcooked",
        overcooked,
        (
            Row("soups", "soups, against the people's", ".0%", "55%", "75%", low=0.55),
            *(Row(layout, f"on `{layout}`", ".0%") for layout in LAYOUTS),
            Row("auc", "AUC", ".2f", "0.82 or less", "0.70", high=0.82),
            Row("log_loss", "held-out log-loss", ".3f", "0.71 or less", "0.67", high=0.71),
            *COST,
        ),
    ),
    "star": Log(
        "the star",
        star,
        (
            Row("laps", "laps finished", ".0%", "95%", "100%", low=0.95),
            Row("error", "error, against the people's", ".2f", "1.2 or less", high=1.2),
            Row("time", "lap time, against the people's", ".2f", "within 10%", low=0.9, high=1.1),
            Row("auc", "AUC", ".2f", "0.70 or less", "0.55", high=0.7),
            *COST,
        ),
    ),
    "shooter": Log(
        "the shooter, simulated",
        shooter,
        (
            Row("kills", "kills, against the players'", ".0%", "within 15%", "within 5%", 0.85, 1.15),
            Row(
                "mouse", "the mouse's second difference, likewise", ".0%", "within 20%", "within 5%", 0.8, 1.2
            ),
            *COST,
        ),
        ("--map", shooter.MAP),
    ),
    "steering": Log(
        "steering, simulated",
        steering,
        (
            Row("reversals", "reversals, against the player's", ".2f", "2 or less", "1", high=2),
            Row("travel", "the wheel's travel, likewise", ".2f"),
        ),
    ),
    "fighter": Log(
        "`fighter`, simulated",
        fighter,
        (
            Row("specials", "special moves, against the players'", ".0%", "50%", "100%", low=0.5),
            Row("attacks", "all attacks, likewise", ".0%"),
            Row("changes", "changes of keys, likewise", ".0%"),
        ),
    ),
}


def measure(names: list[str]) -> Table:
    table = Table(HEADER)
    for name in names:
        log = LOGS[name]
        ours = [our_figures(name, seed) for seed in SEEDS]
        theirs = [peer_figures(name, seed) for seed in SEEDS]
        for row in log.rows:
            cells = (_cell(runs, row) for runs in (ours, theirs))
            table.add(log.title, row.label, *cells, row.floor, row.aim, detail=row.figure in DETAILS)
            if row.floor:
                met = row.low <= mean(ours, row.figure) <= row.high
                table.require(met, f"{log.title}, {row.label}: {row.floor}")
    return table


def our_figures(name: str, seed: int) -> dict[str, float]:
    log = LOGS[name]
    with tempfile.TemporaryDirectory() as folder:
        options = *log.options, "-o", folder, "--seed", seed, "--minutes", 0
        seconds, gigabytes = timed("clone", log.module.log_file(), *options)
        figures = log.module.referee(playalike.load(folder), seed)
    if log.module is overcooked:
        figures["log_loss"] = overcooked.log_loss(seed)
    return _reported("playalike", name, seed, figures | {"seconds": seconds, "gigabytes": gigabytes})


def peer_figures(name: str, seed: int) -> dict[str, float]:
    module = LOGS[name].module
    policy = peer.Imitation(module.log(), name, seed)

    def referee() -> dict[str, float]:
        figures = module.referee(policy.clones(), seed)
        if module is overcooked:
            figures["log_loss"] = peer.tail_log_loss(module.log(), name, seed)
        return figures

    figures = cached_figures(f"{policy.key}-{digest(module.__file__, peer.__file__)}", referee)
    return _reported("imitation", name, seed, figures)


def _reported(side: str, name: str, seed: int, figures: dict[str, float]) -> dict[str, float]:
    print(f"{side}, {name}, seed {seed}:", ", ".join(f"{k} {v:.3f}" for k, v in figures.items()), flush=True)
    return figures


def _cell(runs: list[dict[str, float]], row: Row) -> str:
    # With no finished lap there is no lap time.
    return spread(runs, row.figure, row.form).replace("nan", "none") if row.figure in runs[0] else ""
