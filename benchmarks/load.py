"""The service under load, with the load's generator on the same cores.

LOAD_MINUTES shortens the runs, and LOAD_FROM is the number of matches that is tried first.
"""

import asyncio
import gc
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uvloop

from benchmarks.common import Table
from benchmarks.service import Service, unpack_release
from benchmarks.traffic import ABSENT, TICK_SECONDS, Traffic, scripts

MINUTES = float(os.environ.get("LOAD_MINUTES", "10"))
MOST_MATCHES, FEWER_MATCHES, USUAL_MATCHES = int(os.environ.get("LOAD_FROM", "1000")), 50, 200
SETTLING_SECONDS, INTRODUCED_STEPS, PARTS = 3, 300, 60
SLOWEST, MOST_LATE, MOST_GROWTH, LEAST_GAIN, LONGEST_WAIT = 0.02, 0.01, 0.1, 2, 10
DROPS, STEPS_BEFORE_A_DROP = 12, 250


class Load:
    def __init__(self, service: Service, script: list[list[str]]) -> None:
        self.traffic, self.servers = Traffic(service.address, script), list[asyncio.Task]()

    async def grow_to(self, matches: int) -> None:
        while len(self.servers) < matches:
            self.servers.append(asyncio.create_task(self.traffic.server(len(self.servers))))
            await asyncio.sleep(0.02)
        await asyncio.sleep(SETTLING_SECONDS)

    async def measure(self, seconds: float) -> np.ndarray:
        """The delays of the ticks that fall due in the next so many seconds."""
        self.traffic.delays.clear()
        start = time.perf_counter()
        await asyncio.sleep(seconds)
        for server in self.servers:
            if server.done():
                server.result()
        delays = np.array(self.traffic.delays)
        return delays[delays[:, 0] >= start, 1] if (delays[:, 0] >= start).any() else delays[:, 1]


@asynccontextmanager
async def loading(service: Service, script: list[list[str]]) -> AsyncIterator[Load]:
    load = Load(service, script)
    # The generator's own pauses would count against the service.
    gc.disable()
    try:
        yield load
    finally:
        gc.enable()
        for server in load.servers:
            server.cancel()
        await asyncio.gather(*load.servers, return_exceptions=True)


async def time_waits(service: Service, script: list[list[str]], present: list[list[str]]) -> list[float]:
    """From a player's dropping out until their clone has learnt from every decision that they made."""

    async def drop_out(number: int) -> float:
        await asyncio.sleep(3 * number)
        name = f"leaver {number}"
        steps = [*present[0][:STEPS_BEFORE_A_DROP], script[0][STEPS_BEFORE_A_DROP]]
        async with load.traffic.playing(name, steps):
            start = time.perf_counter()
            while True:
                found = await asyncio.to_thread(service.http.get, "v1/players", params={"name": name})
                if found.json()[0]["learnt_from"] == STEPS_BEFORE_A_DROP:
                    return time.perf_counter() - start
                await asyncio.sleep(0.1)

    async with loading(service, script) as load:
        await load.grow_to(USUAL_MATCHES)
        return await asyncio.gather(*map(drop_out, range(DROPS)))


class Run(NamedTuple):
    is_held: bool
    growth: float
    """Of memory, after the first fifth."""
    figures: dict[str, str]


async def hold(service: Service, script: list[list[str]], matches: int) -> Run:
    """It stops once more replies are late than the whole run allows."""
    allowed, parts, memory = MOST_LATE * matches * 60 * MINUTES / TICK_SECONDS, [], []
    async with loading(service, script) as load:
        await load.grow_to(matches)
        before, tickers = await asyncio.to_thread(service.metrics), service.list_tickers()
        load.traffic.by_clones.clear()
        began, generating = time.perf_counter(), time.process_time()
        ticking = sum(sum(each.cpu_times()[:2]) for each in tickers)
        while len(parts) < PARTS and allowed >= 0:
            parts.append(await load.measure(60 * MINUTES / PARTS))
            memory.append(sum(each.memory_info().rss for each in tickers) / 1e6)
            allowed -= np.count_nonzero(parts[-1] > SLOWEST)
            print(f"  {matches} matches: 99% within {np.quantile(parts[-1], 0.99) * 1000:.1f} ms", flush=True)
        ticking = sum(sum(each.cpu_times()[:2]) for each in tickers) - ticking
        seconds, generating = time.perf_counter() - began, time.process_time() - generating
        after = await asyncio.to_thread(service.metrics)
    delays, rose = np.concatenate(parts), {name: after[name] - before[name] for name in before}
    middle, slow, slowest = 1000 * np.quantile(delays, (0.5, 1 - MOST_LATE, 0.999))
    by_clones = load.traffic.by_clones[True] / load.traffic.by_clones.total()
    waited = rose["refresh_seconds_sum"] / max(rose["refresh_seconds_count"], 1)
    is_held = allowed >= 0 and slow <= 1000 * SLOWEST and not after["failed_jobs"]
    settled = memory[len(memory) // 5]
    figures = {
        "matches": f"**{matches}**",
        "outcome": f"{'held for' if is_held else 'failed after'} {seconds / 60:.1f} minutes",
        "replies": f"{len(delays):,}, {by_clones:.0%} with a clone's action",
        "reply time: median, 99%, 99.9%": f"{middle:.1f}, {slow:.1f}, {slowest:.0f} ms",
        "share of a core: service, generator": f"{ticking / seconds:.0%}, {generating / seconds:.0%}",
        "memory after a fifth of the run, and at its end": f"{settled:.0f}, {memory[-1]:.0f} MB",
        "clones refreshed, and their mean wait": f"{rose['clones_refreshed_total']:,.0f}, {waited:.0f} s",
    }
    return Run(is_held, memory[-1] / settled - 1, figures)


def run() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        return compare(Path(folder))


def compare(root: Path) -> Table:
    table = Table(("measure", "with `--workers 2`", "the first release"))
    present, absent = scripts(None), scripts(ABSENT)

    def introduce(service: Service, matches: int) -> None:
        uvloop.run(Traffic(service.address, present).introduce(matches, INTRODUCED_STEPS))
        service.settle()

    @contextmanager
    def serving(*options: str) -> Iterator[Service]:
        """Each starts from the same store."""
        with Service(shutil.copytree(root / "known", root / "run"), *options) as service:
            yield service
        shutil.rmtree(root / "run")

    with Service(root / "known") as service:
        introduce(service, max(MOST_MATCHES, USUAL_MATCHES))
    for matches in range(MOST_MATCHES, 0, -FEWER_MATCHES):
        with serving("--workers", "2") as service:
            today = uvloop.run(hold(service, absent, matches))
        if today.is_held:
            break
    with Service(root / "first", env=unpack_release(root)) as service:
        # If it fails one step above half as many, it holds half as many at most.
        introduce(service, too_many := (matches + FEWER_MATCHES) // LEAST_GAIN)
        released = uvloop.run(hold(service, absent, too_many))
    for measure, figure in today.figures.items():
        table.add(measure, figure, released.figures[measure])
    table.require(today.growth <= MOST_GROWTH, "flat memory")
    table.require(today.is_held and not released.is_held, "twice the first release's matches")
    with serving() as service:
        waits = uvloop.run(time_waits(service, absent, present))
    label = f"a dropped player's wait, at {USUAL_MATCHES} matches on one worker: median, longest of {DROPS}"
    table.add(label, f"{np.median(waits):.1f}, {max(waits):.1f} s", "")
    table.require(max(waits) <= LONGEST_WAIT, "a dropped player's wait")
    return table
