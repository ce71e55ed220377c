"""One side of a race, as a child process: `python -m benchmarks.speed.laps MODULE WORK FOLDER`.

A *work* is a generator of laps. Its first lap warms it up, and each line of input asks for another.
"""

import json
import os
import sys
import time
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path


@dataclass
class Lap:
    """Times its `with` block."""

    count: int = 0
    """The samples, actions, steps or simulations in it."""
    check: float = 0.0
    """How well the work was done, measured outside the block."""
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    def __enter__(self) -> "Lap":
        self.seconds, self.cpu_seconds = -time.perf_counter(), -_cpu_seconds()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter()
        self.cpu_seconds += _cpu_seconds()


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def pin() -> None:
    """Keep this process and its children to one core, the same for all. Only Linux can."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _serve(module: str, work: str, folder: str) -> None:
    pin()
    # The peers print, even when asked not to.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for lap in getattr(import_module(f"benchmarks.speed.{module}"), work)(Path(folder)):
        print(json.dumps(asdict(lap)), file=answers, flush=True)
        if not sys.stdin.readline():
            return


if __name__ == "__main__":
    _serve(*sys.argv[1:])
