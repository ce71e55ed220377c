"""The shooter's clones, tuned in the shooter while it runs in a process of its own.

RUNNING_BUILDS names the builds to tune in, with commas between them.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import playalike
from benchmarks.common import Table
from benchmarks.raw import shooter
from benchmarks.raw.shooter.builds import BUILDS

STEPS, FEWEST_STEPS, MATCHES, MOST_MISS, ROUGHEST = 100_000, 20_000, 12, 0.05, 1.2


def tune(clones: Path, build: str, steps: int, out: Path) -> None:
    game = [sys.executable, "-m", "benchmarks.raw.shooter.client", "ws://127.0.0.1:{port}/v1/matches", build]
    command = [sys.executable, "-m", "playalike", "tune", clones, shooter.log_file(), "--map", shooter.MAP]
    command += ["--steps", str(steps), "--launch", shlex.join(game), "-o", out, "--overwrite"]
    subprocess.run(command, check=True, capture_output=True)


def run() -> Table:
    table = Table(("build", "real steps", "kills before", "kills after", "the mouse after"))
    builds = os.environ.get("RUNNING_BUILDS", ",".join(BUILDS)).split(",")
    with tempfile.TemporaryDirectory() as folder:
        plain, tuned = Path(folder, "plain"), Path(folder, "tuned")
        (clones := playalike.clone(shooter.log())).save(plain)
        for build in builds:
            before = shooter.referee(clones, 0, MATCHES, BUILDS[build])
            for steps in (FEWEST_STEPS, STEPS) if build == "same" else (STEPS,):
                tune(plain, build, steps, tuned)
                result = playalike.load(tuned)
                after = shooter.referee(result, 0, MATCHES, BUILDS[build])
                shares = (f"{share:.0%}" for share in (before["kills"], after["kills"], after["mouse"]))
                table.add(build, f"{result.quality['tuning']['steps']:,}", *shares)
            table.require(abs(after["kills"] - 1) <= MOST_MISS, f"kills within 5%: {build}")
            table.require(build != "same" or after["mouse"] <= ROUGHEST, "a mouse as smooth as the players'")
    return table
