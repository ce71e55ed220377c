"""Several sides take their laps in turn, so that a slow spell of the machine falls on all alike."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from benchmarks.common import ROOT
from benchmarks.peers import python_of
from benchmarks.speed.laps import Lap
from benchmarks.speed.terms import LAPS

OURS = "ours"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
NO_GPU = {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}


class Side:
    """A child process that does one work, for us or for a peer."""

    def __init__(self, who: str, work: str, folder: Path, cache: Path | None = None) -> None:
        python, module = (sys.executable, OURS) if who == OURS else (python_of(who), f"by_{who}")
        self._name, self._command = (
            f"{who}'s {work}",
            [python, "-m", "benchmarks.speed.laps", module, work, folder],
        )
        self._environment = (
            os.environ | ONE_THREAD | NO_GPU | ({"PLAYALIKE_CACHE": str(cache)} if cache else {})
        )
        # An installed package has its bytecode.
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.who, self.laps = who, list[Lap]()

    def __enter__(self) -> Self:
        self._log, began = tempfile.TemporaryFile("w+"), time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._process = subprocess.Popen(self._command, cwd=ROOT, env=self._environment, text=True, **pipes)
        self._answer()
        self.start = time.perf_counter() - began
        """Seconds from its launch to the end of its first lap, which is not counted."""
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def run(self) -> None:
        print(file=self._process.stdin, flush=True)
        self.laps.append(self._answer())

    @property
    def rate(self) -> float:
        return statistics.median(lap.count / lap.seconds for lap in self.laps)

    @property
    def check(self) -> float:
        return self.laps[-1].check

    def _answer(self) -> Lap:
        if not (line := self._process.stdout.readline()):
            self._log.seek(0)
            raise RuntimeError(f"The process for {self._name} ended:\n{self._log.read()[-3000:]}")
        return Lap(**json.loads(line))


def race(*sides: Side, laps: int = LAPS) -> tuple[Side, ...]:
    with ExitStack() as stack:
        for side in sides:
            stack.enter_context(side)
        for side in sides * laps:
            side.run()
    return sides
