"""How soon `inspect` refuses a file that is past each limit, with 2 GB of address space."""

import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import polars as pl
import xlsxwriter

from benchmarks.common import Table
from playalike.io import limits

SECONDS, MEMORY = 2, 2 * 1024**3
HEADER = b"player,act.go\n"
_CAPPED = (
    "import resource, runpy;"
    f"resource.setrlimit(resource.RLIMIT_AS, ({MEMORY}, {MEMORY}));"
    "runpy.run_module('playalike', run_name='__main__')"
)


def _lines(records: list[object]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _rows(header: str, row: str, count: int) -> bytes:
    return (header + "\n" + "".join(row.format(index) + "\n" for index in range(count))).encode()


def _sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.write(b'[{"player": "a"}')
        file.truncate(limits.FILE_BYTES + 1)


def _members(path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for index in range(limits.MEMBERS + 1):
            archive.writestr(f"{index}.csv", b"")


def _far_cell(path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write("XFD1048576", "stray")


def _long_parquet(path: Path) -> None:
    rows = pl.select(player=pl.repeat(True, limits.ROWS + 1))
    rows.write_parquet(path, row_group_size=limits.ROWS)


CASES: dict[str, tuple[str, Callable[[Path], object]]] = {
    "2 GB in a file": ("log.json", _sparse),
    "a gzip bomb of one row": ("log.csv.gz", lambda _: gzip.compress(HEADER + b"a,b\n" * 50_000_000)),
    "a gzip bomb of line breaks": ("log.csv.gz", lambda _: gzip.compress(HEADER + b"\n" * 200_000_000)),
    "files in an archive": ("log.zip", _members),
    "a line": ("log.csv", lambda _: HEADER + b"a" * (limits.LINE_BYTES + 1)),
    "nesting": ("log.jsonl", lambda _: b'{"a": ' + b"[" * 100_000 + b"]" * 100_000 + b"}"),
    "columns of CSV": ("log.csv", lambda _: (",".join(f"c{n}" for n in range(60_000)) + "\n").encode() * 3),
    "60,000 keys in a record": ("log.jsonl", lambda _: _lines([{f"k{n}": 1 for n in range(60_000)}] * 3)),
    "60,000 keys, one a line": (
        "log.jsonl",
        lambda _: _lines([{"player": "a", "act": {"go": 1}, f"k{n}": 1} for n in range(60_000)]),
    ),
    "items of a vector": (
        "log.jsonl",
        lambda _: _lines([{"player": "a", "act": {"go": [0.5] * (limits.LIST_ITEMS + 1)}}]),
    ),
    "rows": ("log.parquet", _long_parquet),
    "cells of a worksheet": ("log.xlsx", _far_cell),
    "values of a choice": ("log.csv", lambda _: _rows("player,act.go", "a,word{}", 100_000)),
    "keys in an event log": (
        "log.csv",
        lambda _: _rows("time,player,key,event", "{0},a,k{0},down\n{0},a,k{0},up", 9000),
    ),
    "seats": ("log.csv", lambda _: _rows("player,act.go", "p{},x", 100_000)),
    "rows made by resampling": (
        "log.csv",
        lambda _: b"time,player,key,event\n0,a,k,down\n0.1,a,k,up\n9e7,a,k,down\n",
    ),
}


def run() -> Table:
    table, slowest = Table(("past the limit", "seconds")), 0.0
    for case, (name, make) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(content := make(path := Path(folder, name)), bytes):
                path.write_bytes(content)
            start = time.perf_counter()
            ended = subprocess.run(
                [sys.executable, "-c", _CAPPED, "inspect", path], capture_output=True, text=True
            )
            seconds = time.perf_counter() - start
        table.add(case, f"{seconds:.1f}", detail=True)
        slowest = max(slowest, seconds)
        table.require(
            ended.returncode == 2
            and re.search("limit|may have|must be", ended.stderr) is not None
            and seconds <= SECONDS,
            f"the refusal of {case}",
        )
    table.add(f"the slowest of {len(CASES)} files", f"{slowest:.1f}")
    return table
