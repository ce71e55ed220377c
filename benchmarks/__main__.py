"""Run benchmarks, and write each one's table into its place in docs/figures.md."""

import logging
import sys
from importlib import import_module

from benchmarks.common import DATA, report_missed, write_table

BENCHMARKS = (
    "speed",
    "practice",
    "raw",
    "prediction",
    "identity",
    "chance",
    "cost",
    "reading",
    "growth",
    "refusals",
    "workers",
    "detection",
    "circumstances",
    "assistance",
    "null",
    "leaks",
    "judging",
    "naming",
    "tuning",
    "unseen",
    "true_rules",
    "running",
    "duels",
    "rules",
    "refresh",
    "handover",
    "quitting",
    "ticks",
    "crowd",
    "load",
    "sizes",
    "poker",
    "provenance",
    "credit",
    "tracing",
    "export",
    "source",
    "calibration",
    "judges",
    "tactics",
    "maps",
    "loop",
)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the data sets in {DATA}. docs/figures.md says what they are.")
    logging.getLogger("playalike").setLevel(logging.ERROR)
    missed = []
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        table = import_module(f"benchmarks.{name}").run()
        print(table.markdown(), flush=True)
        missed += table.missed
        write_table(name, table)
    return report_missed(missed)


sys.exit(main(sys.argv[1:]))
