"""Run benchmarks, and write each one's table into its place in docs/figures.md."""

import logging
import sys
from importlib import import_module

from benchmarks.common import report_missed, write_table
from benchmarks.data import NEEDS, require, say_missing


def main(names: list[str]) -> int:
    """With no names, run every benchmark whose data is there."""
    if unknown := set(names) - set(NEEDS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(NEEDS)}.")
    require({name: NEEDS[name] for name in names})
    logging.getLogger("playalike").setLevel(logging.ERROR)
    missed = []
    for name in names or NEEDS:
        if missing := say_missing(name, NEEDS[name]):
            print(f"\nSkipped: {missing}", flush=True)
            continue
        print(f"\n{name}", flush=True)
        table = import_module(f"benchmarks.{name}").run()
        print(table.markdown(), flush=True)
        missed += table.missed
        write_table(name, table)
    return report_missed(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
