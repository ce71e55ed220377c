"""`playalike clone` with default settings, which practises in a learnt world, refereed in the true game.

With names, as in `python -m benchmarks.practice star boxing`, only those logs' rows are replaced.
"""

import argparse
import logging
import math
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import playalike
from benchmarks.common import Table, replace_rows, report_missed, timed
from benchmarks.data import OVERCOOKED, STAR, require
from benchmarks.raw import overcooked, shooter, star
from benchmarks.raw.cache import cached_file
from benchmarks.raw.table import Row
from benchmarks.rematches import SEEDS, mean, spread
from playalike.clones.split import held_out
from playalike.games.kitchen.layouts import LAYOUTS
from playalike.judge.rematch import judge_likeness
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game

HEADER = ("log", "measure", "without practice", "by default", "at least", "aim")
SUMMARY = ("log", "score, against the players'", "AUC", "the report's estimate", "practice", "seconds")
NEEDS = {"overcooked": (OVERCOOKED,), "left-out": (OVERCOOKED,), "star": (STAR,)}
"""The other logs are generated."""
MATCHES = {"boxing": 24, "dodgeball": 96, "elements": 6, "fighter": 24, "rps": 0, "tactics": 60}
MOST_MISS, CLEARLY_WORSE = 0.2, 0.05

Figures = dict[str, float]
Runs = tuple[Figures, ...]


@dataclass(frozen=True)
class Log:
    title: str
    file: Callable[[], Path]
    referee: Callable[[playalike.Clones, int], Figures]
    rows: tuple[Row, ...]
    score: str = ""
    """The figure that the report's estimate is of."""
    options: tuple[object, ...] = ()


def _left_out() -> list[str]:
    people = overcooked.log()
    return people.filter(held_out(people, people.own_decisions, 0.2, "episodes", seed=0)).episodes


def _rest_of_overcooked() -> Path:
    rest = overcooked.log().filter(~overcooked.log().table["episode"].is_in(_left_out()).to_numpy())
    return cached_file("overcooked-rest.parquet", partial(playalike.write, rest))


def _simulated(name: str) -> Path:
    """`rps` has no simulated players, so there each stock bot meets each other."""
    game = find_game(name)

    def record(path: Path) -> None:
        if MATCHES[name]:
            plays = playalike.play(name, ["simulated"] * len(game.spec.seats), episodes=MATCHES[name])
        else:
            pairs = combinations(game.bots().values(), 2)
            plays = play(game, [Match(f"{index:03}", pair, seed=index) for index, pair in enumerate(pairs)])
        playalike.write(plays, path)

    return cached_file(f"{name}-{game.version}-{MATCHES[name]}.parquet", record)


def _rematch(name: str, clones: playalike.Clones, seed: int) -> Figures:
    people = playalike.read(_simulated(name))
    again = playalike.rematch(name, people, clones, seed)
    # Where one seat's gain is another's loss, the report too counts only the gains.
    least = 0 if abs(people.table["reward"].mean()) < people.table["reward"].abs().mean() / 5 else None
    won = [log.table["reward"].clip(least).sum() for log in (again, people)]
    verdict = judge_likeness(people, again, list(clones), seed)
    return {"won": won[0] / won[1], "auc": verdict["detectors"][0]["window_auc"]["value"]}


SECONDS = Row("seconds", "seconds for the command", ".0f", "under 300", high=300)
LOGS = {
    "overcooked": Log(
        "Overcooked",
        overcooked.log_file,
        overcooked.referee,
        (
            Row("soups", "soups, against the people's", ".0%", "within 15%", "", 0.85, 1.15),
            *(Row(each, f"on `{each}`", ".0%", "60%", "within 5%", low=0.6) for each in LAYOUTS),
            Row("auc", "AUC", ".2f", "0.70 or less", "0.55", high=0.7),
            SECONDS,
            Row("gigabytes", "its peak memory, GB", ".1f"),
        ),
        "soups",
    ),
    "left-out": Log(
        "12 Overcooked matches left out of everything",
        _rest_of_overcooked,
        lambda clones, seed: overcooked.referee(clones, seed, auc=False, episodes=_left_out()),
        (Row("soups", "soups, against the people's", ".0%", "within 20%", "within 10%", 0.8, 1.2),),
        "soups",
    ),
    "star": Log(
        "the star",
        star.log_file,
        star.referee,
        (
            Row("laps", "laps finished", ".0%", "98%", low=0.975),
            Row("auc", "AUC", ".2f", "0.65 or less", "0.55", high=0.65),
            SECONDS,
        ),
    ),
    "shooter": Log(
        "the shooter, simulated",
        shooter.log_file,
        shooter.referee,
        (Row("kills", "kills, against the players'", ".0%", "within 10%", "", 0.9, 1.1), SECONDS),
        "kills",
        ("--map", shooter.MAP),
    ),
    **{
        name: Log(
            f"`{name}`, simulated",
            partial(_simulated, name),
            partial(_rematch, name),
            (
                Row("won", "score, against the players'", ".0%", "", "within 10%"),
                Row("auc", "AUC of our judge", ".2f"),
            ),
            "won",
        )
        for name in MATCHES
    },
}


def run(names: tuple[str, ...] = tuple(LOGS), seeds: tuple[int, ...] = SEEDS) -> Table:
    """Prints every figure beside its target, and gives a row for each log."""
    table, summary = Table(HEADER), Table(SUMMARY)
    for log in (LOGS[name] for name in names):
        plain, saved, outcomes = zip(*(_measure(log, seed) for seed in seeds), strict=True)
        summary.add(*_summarise(log, plain, saved, outcomes))
        for row in log.rows:
            cells = (
                spread(runs, row.figure, row.form) if row.figure in runs[0] else "" for runs in (plain, saved)
            )
            table.add(log.title, row.label, *cells, row.floor, row.aim)
            table.require(
                row.low <= mean(saved, row.figure) <= row.high, f"{log.title}, {row.label}: {row.floor}"
            )
        table.add(log.title, "practice", "", ", ".join(outcomes), "never clearly worse", "")
        for figure, best in ((log.score, 1.0), ("auc", 0.5)):
            if figure in saved[0]:
                before, after = (abs(mean(runs, figure) - best) for runs in (plain, saved))
                table.require(after <= before + CLEARLY_WORSE, f"{log.title}: no worse in {figure}")
        if log.score:
            table.add(
                log.title, "the report's estimate", "", _estimates(saved), "within 20 points", "within 10"
            )
            misses = np.nan_to_num([abs(each["estimate"] - each[log.score]) for each in saved])
            table.require(misses.max() <= MOST_MISS, f"{log.title}: the estimate within 20 points")
    print(table.markdown(), end="\n\n", flush=True)
    summary.missed = table.missed
    return summary


def _summarise(log: Log, plain: Runs, saved: Runs, outcomes: tuple[str, ...]) -> tuple[str, ...]:
    score, practice = log.rows[0].figure, ", ".join(dict.fromkeys(outcomes))
    if log is LOGS["left-out"]:  # For the other real logs, benchmarks.raw has this figure.
        practice += f"; {mean(plain, score):.0%} without it"
    return (
        log.title,
        spread(saved, score, ".0%"),
        f"{mean(saved, 'auc'):.2f}" if "auc" in saved[0] else "",
        _estimates(saved) if log.score else "",
        practice,
        f"{mean(saved, 'seconds'):.0f}" if SECONDS in log.rows else "",
    )


def _estimates(saved: Runs) -> str:
    each = ["none" if math.isnan(run["estimate"]) else f"{run['estimate']:.0%}" for run in saved]
    return "none" if set(each) == {"none"} else ", ".join(each)


def _measure(log: Log, seed: int) -> tuple[Figures, Figures, str]:
    with tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = timed("clone", log.file(), *log.options, "-o", folder, "--seed", seed)
        clones = playalike.load(folder)
    forecast, saved = clones.quality["forecast"], log.referee(clones, seed)
    plain = saved if clones.tuned is None else log.referee(clones.plain, seed)
    share = forecast["estimate"] and forecast["estimate"]["share"]
    saved = saved | {
        "seconds": seconds,
        "gigabytes": gigabytes,
        "estimate": share["value"] if share else math.nan,
    }
    print(log.title, seed, forecast["practice"], forecast["check"], saved, flush=True)
    return plain, saved, forecast["practice"]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.practice", description=__doc__)
    parser.add_argument("logs", nargs="+", choices=LOGS)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments, missed = parser.parse_args(), []
    require({name: NEEDS.get(name, ()) for name in arguments.logs})
    logging.getLogger("playalike").setLevel(logging.ERROR)
    for name in arguments.logs:
        table = run((name,), tuple(arguments.seeds))
        print(table.markdown(), flush=True)
        missed += table.missed
        replace_rows("practice", table, [log.title for log in LOGS.values()])
    return report_missed(missed)


if __name__ == "__main__":
    sys.exit(main())
