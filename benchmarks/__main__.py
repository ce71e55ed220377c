"""Run benchmarks, and write each one's table into its place in docs/figures.md."""

import sys
import traceback

from benchmarks.common import report_missed, write_table
from benchmarks.data import NEEDS, require, say_missing
from benchmarks.runner import measure_all


def main(names: list[str]) -> int:
    """With no names, run every benchmark whose data is there."""
    if unknown := set(names) - set(NEEDS):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(NEEDS)}.")
    require({name: NEEDS[name] for name in names})
    runnable, missed = [], []
    for name in names or NEEDS:
        if missing := say_missing(name, NEEDS[name]):
            print(f"Skipped: {missing}", flush=True)
        else:
            runnable.append(name)
    for name, job in measure_all(runnable):
        # One that fails must not cost the hours of the others.
        if error := job.exception():
            traceback.print_exception(error)
            missed.append(f"{name} ran to its end")
            continue
        table = job.result()
        print(f"\n{name}\n{table.markdown()}", flush=True)
        missed += table.missed
        write_table(name, table)
    return report_missed(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
