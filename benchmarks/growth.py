"""How time and memory grow with the decisions and with the players, on scripted logs."""

import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import Table, timed

DECISIONS, PLAYERS = (1_000_000, 10_000_000), (100, 10_000)
STEPS, ROWS_AT_ONCE, NUMBERS = 100, 200_000, 6
MOVES, ZONES = ("left", "right", "jump", "duck", "wait"), ("bridge", "gate", "yard", "roof")
ONE_BOT_IN = 5
EFFORT = 0.2
MOST_GIGABYTES = 4


def _rows(first_episode: int, players: int, rng: np.random.Generator) -> pl.DataFrame:
    """Duels in which each player has a taste of their own in each zone, and bots also hold a move less."""
    stints = first_episode * 2 + np.arange(ROWS_AT_ONCE // STEPS)
    who = np.repeat(stints % players, STEPS)
    is_bot, zone = who % ONE_BOT_IN == 0, rng.integers(len(ZONES), size=ROWS_AT_ONCE)
    numbers = rng.normal(size=(ROWS_AT_ONCE, NUMBERS)).astype(np.float32)
    tastes = np.random.default_rng(0).normal(size=(players, len(ZONES), len(MOVES)))
    move = (tastes[who, zone] + numbers[:, : len(MOVES)] + rng.gumbel(size=(len(who), len(MOVES)))).argmax(1)
    step = np.tile(np.arange(STEPS), len(stints))
    is_fresh = (step == 0) | (rng.random(len(who)) > np.where(is_bot, 0.1, 0.4))
    move = move[np.maximum.accumulate(np.arange(len(who)) * is_fresh)]
    columns = {
        "episode": np.repeat(stints // 2, STEPS),
        "step": step,
        "seat": np.repeat(stints % 2, STEPS),
        "player": pl.Series(who).cast(pl.String).str.zfill(5),
        "kind": pl.Series(["simulated", "bot"]).gather(is_bot.astype(int)),
        "obs.zone": pl.Series(ZONES).gather(zone),
        **{f"obs.number{index}": column for index, column in enumerate(numbers.T)},
        "act.move": pl.Series(MOVES).gather(move),
        "act.fire": numbers[:, -1] + rng.logistic(size=len(who)) > 1,
    }
    return pl.DataFrame(columns)


def write_log(file: Path, decisions: int, players: int) -> None:
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, decisions, ROWS_AT_ONCE):
            _rows(start // (2 * STEPS), players, rng).write_parquet(Path(folder, f"{start:012}.parquet"))
        pl.scan_parquet(sorted(Path(folder).iterdir())).sink_parquet(file)


def commands(log: Path, folder: Path) -> Iterator[tuple[str, tuple[object, ...]]]:
    yield "`inspect`", ("inspect", log)
    yield "`clone`", ("clone", log, "-o", folder / "clones", "--set", f"effort={EFFORT}", "--minutes", 0)
    yield "`detector train`", ("detector", "train", log, "-o", folder / "detector")
    yield "`detector score`", ("detector", "score", folder / "detector", log, "-o", folder / "scores.csv")


def measured(decisions: int, players: int) -> dict[str, tuple[float, float]]:
    """Each command's processor seconds and peak gigabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        write_log(log := Path(scratch, "log.parquet"), decisions, players)
        costs = {}
        for name, command in commands(log, Path(scratch)):
            costs[name] = timed(*command, busy=True)
            print(f"{decisions:,} by {players:,}, {name}: {costs[name]}", file=sys.stderr, flush=True)
        return costs


def table_of(results: dict[tuple[int, int], dict[str, tuple[float, float]]]) -> Table:
    table = Table(("decisions", "players", *next(iter(results.values()))))
    for (decisions, players), costs in results.items():
        cells = (f"{seconds:,.0f} s, {gigabytes:.1f} GB" for seconds, gigabytes in costs.values())
        table.add(f"{decisions:,}", f"{players:,}", *cells)
        for name, (seconds, gigabytes) in costs.items():
            case = f"{name} of {decisions:,} decisions by {players:,} players"
            table.require(gigabytes < MOST_GIGABYTES, f"the memory of {case}")
            least = results[DECISIONS[0], players][name][0]
            table.require(seconds <= least * (decisions // DECISIONS[0]), f"the time of {case}")
    return table


def run() -> Table:
    # Once, so that no figure includes compiling.
    measured(ROWS_AT_ONCE, PLAYERS[0])
    return table_of({sizes: measured(*sizes) for sizes in product(DECISIONS, PLAYERS)})
