"""One action for each of 10,000 players, by default clones: today's against the first release's."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import playalike

PLAYERS, TICKS, LAPS, EPISODES = 10_000, 5, 5, 18
MOST = 2.0


def time_crowd(log: str, folder: str) -> float:
    """Milliseconds for a tick, in the best lap. It uses only what both releases have."""
    plays = playalike.read(log)
    if not Path(folder).exists():
        playalike.clone(plays).save(folder)
    clones, rng = playalike.load(folder), np.random.default_rng(0)
    names, model = plays.players, clones[plays.players[0]].policy
    vectors = model.tensors["vectors"]
    drawn = vectors[rng.integers(1, len(names) + 1, PLAYERS)] + rng.normal(
        0, 0.01, (PLAYERS, vectors.shape[1])
    )
    tensors = model.tensors | {"vectors": np.vstack([vectors[:1], drawn], dtype=np.float32)}
    model = replace(model, players=list(map(str, range(PLAYERS))), tensors=tensors)
    rows = rng.integers(len(plays) - 2 * TICKS, size=PLAYERS)
    setups = plays.table.select(pl.col("^setup\\..*$").name.map(lambda name: name[6:]))[rows].to_dicts()
    agents = model.agents(
        [playalike.Seat(name, 0, setup) for name, setup in zip(model.players, setups, strict=True)]
    )
    seen, laps = [plays.array("obs", model.spec)[rows + 2 * tick] for tick in range(TICKS)], []
    for _ in range(LAPS):
        start = time.perf_counter()
        for observations in seen:
            agents.act(np.arange(PLAYERS), observations)
        laps.append(1000 * (time.perf_counter() - start) / TICKS)
    return min(laps)


def run():
    from benchmarks.common import Table
    from benchmarks.raw.overcooked import LOG
    from benchmarks.service import unpack_release

    table = Table(("work", "ms", "ratio", "at most", "aim"))
    with tempfile.TemporaryDirectory() as name:
        folder, whole = Path(name), pl.read_parquet(LOG)
        some = whole["episode"].unique().sort().sample(EPISODES, seed=0)
        whole.filter(pl.col("episode").is_in(some.implode())).write_parquet(folder / "log.parquet")
        sides, times = {"release": unpack_release(folder), "today": None}, {}
        # In turn, so that a change in the machine's speed meets both.
        for side in 3 * list(sides):
            command = [sys.executable, "-P", __file__, folder / "log.parquet", folder / f"clones of {side}"]
            took = json.loads(
                subprocess.run(command, env=sides[side], check=True, stdout=subprocess.PIPE).stdout
            )
            times[side] = min(took, times.get(side, took))
    table.add("the first release", f"{times['release']:.0f}", "", "", "", detail=True)
    cells = f"{times['today']:.0f}", f"{times['today'] / times['release']:.1f}×", f"{MOST:g}×", "1×"
    table.add(f"{PLAYERS:,} players' default clones, one action each", *cells)
    table.require(times["today"] <= MOST * times["release"], "a crowd of default clones")
    return table


if __name__ == "__main__":
    print(time_crowd(*sys.argv[1:]))
