"""The data sets as plays, and a result with its place in docs/figures.md."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import polars as pl

import playalike
from benchmarks.data import MELEE, OVERCOOKED, RPS
from playalike.stats.intervals import Figure

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "figures.md"
DATA = OVERCOOKED.parent
KITCHEN_LOG = OVERCOOKED / "inputs.csv.gz"
RPS_COLUMNS = {"episode": "game_id", "step": "round_index", "player": "player_id", "kind": "is_bot"}


@dataclass
class Table:
    """All of it is printed. The page gets the columns that it already has, and no row that is a detail."""

    header: tuple[str, ...]
    rows: list[tuple[str, ...]] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    details: set[int] = field(default_factory=set)

    def add(self, *cells: object, detail: bool = False) -> None:
        if detail:
            self.details.add(len(self.rows))
        self.rows.append(tuple(map(str, cells)))

    def require(self, met: bool, target: str) -> None:
        if not met:
            self.missed.append(target)

    def markdown(self) -> str:
        lines = [self.header, ("---",) * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_table(name: str, table: Table) -> None:
    text = _for_page(name, table).markdown() + "\n"
    PAGE.write_text(_place(name).sub(lambda _: text, PAGE.read_text("utf-8"), count=1), "utf-8")


def replace_rows(name: str, table: Table, titles: list[str]) -> None:
    """Only those of the page's rows that start as one of this table's does. `titles` gives their order."""
    table = _for_page(name, table)
    new = {row[0] for row in table.rows}
    rows = [row for row in _read_lines(name)[2:] if row[0] not in new] + table.rows
    write_table(name, Table(table.header, [row for title in titles for row in rows if row[0] == title]))


def _for_page(name: str, table: Table) -> Table:
    """Where the page has no table yet, or a column that this one lacks, it gets every column."""
    listed = next(iter(_read_lines(name)), ())
    header = listed if listed and set(listed) <= set(table.header) else table.header
    columns = [table.header.index(title) for title in header]
    rows = [row for index, row in enumerate(table.rows) if index not in table.details]
    return replace(
        table, header=header, rows=[tuple(row[at] for at in columns) for row in rows], details=set()
    )


def _read_lines(name: str) -> list[tuple[str, ...]]:
    """The cells of a benchmark's table as the page has it now, from its header on."""
    lines = _place(name).findall(PAGE.read_text("utf-8"))[0].splitlines()
    return [tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in lines]


def _place(name: str) -> re.Pattern[str]:
    return re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def report_missed(targets: list[str]) -> int:
    """Print them, and give the exit status."""
    for target in targets:
        print(f"Missed: {target}", file=sys.stderr)
    return 1 if targets else 0


def format_figure(figure: Figure, form: str = ".3f") -> str:
    return f"{figure['value']:{form}} ({figure['low']:{form}} to {figure['high']:{form}})"


@cache
def rps(kind: str, with_kinds: bool = False) -> playalike.Plays:
    """Valid moves and outcomes only: a time-out counts as no input."""
    table = pl.read_csv(RPS / f"{kind}_bots.csv.gz")
    table = table.with_columns(pl.col("player_move").replace("none", None))
    table = table.select(*RPS_COLUMNS.values(), "player_move", "player_outcome", "bot_strategy")
    return playalike.read(
        table,
        **RPS_COLUMNS,
        action="player_move",
        after="player_outcome",
        setup="bot_strategy" if with_kinds else None,
    )


@cache
def kitchen() -> playalike.Plays:
    return playalike.read(KITCHEN_LOG, game="kitchen")


@cache
def melee() -> playalike.Plays:
    return playalike.read(MELEE / "online.parquet")


def timed(*arguments: object, cache_folder: Path | None = None, busy: bool = False) -> tuple[float, float]:
    """A playalike command's seconds, by the clock or that all cores were `busy`, and its peak gigabytes."""
    environment = os.environ | ({"PLAYALIKE_CACHE": str(cache_folder)} if cache_folder else {})
    # A small go-between, since a child's peak starts at the size of the process that forked it.
    go_between = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", go_between, sys.executable, "-m", "playalike", *map(str, arguments)]
    start = time.perf_counter()
    answer = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    work, peak = map(float, answer.split())
    return work if busy else time.perf_counter() - start, peak * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e9
