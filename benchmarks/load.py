"""The service under load, with the load's generator on the same cores. LOAD_MINUTES shortens it."""

import asyncio
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.common import Table
from benchmarks.traffic import ABSENT, Traffic, scripts

MATCHES, MORE_MATCHES, MINUTES = 200, 50, float(os.environ.get("LOAD_MINUTES", "10"))
SETTLING_SECONDS, TRIAL_SECONDS = 5, 15
SLOWEST, MOST_GROWTH = 0.02, 0.1
INTRODUCED_STEPS = 300


class Service:
    def __init__(self, folder: Path) -> None:
        log = folder / "log"
        command = [sys.executable, "-m", "playalike", "serve", "--store", folder / "store", "--port", "0"]
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stderr=file)
        while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.1)
        self.address = json.loads(lines[0])["address"]
        self._http = httpx.Client(base_url=self.address, trust_env=False, timeout=60)

    def metrics(self) -> dict[str, float]:
        families = text_string_to_metric_families(self._http.get("metrics").text)
        return {
            sample.name.removeprefix("playalike_"): sample.value for f in families for sample in f.samples
        }

    def settle(self) -> None:
        while self.metrics()["jobs"]:
            time.sleep(0.5)


async def measured(traffic: Traffic, seconds: float) -> np.ndarray:
    """The delays of the ticks that fall due in the next so many seconds."""
    traffic.delays.clear()
    start = time.perf_counter()
    await asyncio.sleep(seconds)
    delays = np.array(traffic.delays)
    return delays[delays[:, 0] >= start, 1] if (delays[:, 0] >= start).any() else delays[:, 1]


async def under_load(service: Service, traffic: Traffic, table: Table) -> None:
    servers: list[asyncio.Task] = []

    async def add_servers(count: int) -> None:
        for _ in range(count):
            servers.append(asyncio.create_task(traffic.server(len(servers))))
            await asyncio.sleep(0.02)
        await asyncio.sleep(SETTLING_SECONDS)

    await add_servers(MATCHES)
    before, parts, memory = await asyncio.to_thread(service.metrics), [], []
    traffic.by_clones.clear()
    spent = [time.process_time()]
    for _ in range(10):
        parts.append(await measured(traffic, 6 * MINUTES))
        after = await asyncio.to_thread(service.metrics)
        memory.append(after["process_resident_memory_bytes"] / 1e6)
        spent.append(time.process_time())
        slow = np.quantile(parts[-1], 0.99)
        print(f"  99% within {slow * 1000:.1f} ms, {memory[-1]:.0f} MB, {after['jobs']:.0f} jobs", flush=True)
    for server in servers:
        if server.done():
            server.result()
    delays, rose = np.concatenate(parts), {name: after[name] - before[name] for name in before}
    middle, slow, slowest = np.quantile(delays, (0.5, 0.99, 0.999))
    table.add(
        f"replies in {MINUTES:g} minutes",
        f"{len(delays):,}, {traffic.by_clones[True] / traffic.by_clones.total():.1%} with a clone's action",
        "",
    )
    table.add(
        "reply time: median, 99%, 99.9%",
        f"{middle * 1000:.1f}, {slow * 1000:.1f}, {slowest * 1000:.0f} ms",
        "99% within 20 ms",
    )
    table.add("99% in each tenth", ", ".join(f"{np.quantile(p, 0.99) * 1000:.0f}" for p in parts) + " ms", "")
    # Its work is always the same, so this shows how the machine's speed varied.
    shares = np.diff(spent) / (6 * MINUTES)
    table.add("the generator's share of one core in each", ", ".join(f"{share:.0%}" for share in shares), "")
    table.add(
        "the service's share of one core", f"{rose['process_cpu_seconds_total'] / (60 * MINUTES):.0%}", ""
    )
    table.add(
        "its memory after each tenth of the run", ", ".join(f"{mb:.0f}" for mb in memory) + " MB", "flat"
    )
    waited = rose["refresh_seconds_sum"] / max(rose["refresh_seconds_count"], 1)
    table.add(
        "clones refreshed, and their mean wait", f"{rose['clones_refreshed_total']:,.0f}, {waited:.0f} s", ""
    )
    table.add("background jobs waiting at the end", f"{after['jobs']:.0f}", "")
    table.require(slow <= SLOWEST and not after["failed_jobs"], "replies under load")
    table.require(memory[-1] <= (1 + MOST_GROWTH) * memory[1], "flat memory")

    tried, rises = {MATCHES: slow}, slow <= SLOWEST
    while (tried[len(servers)] <= SLOWEST) == rises and len(servers) > MORE_MATCHES:
        for _ in range(0 if rises else MORE_MATCHES):
            servers.pop().cancel()
        await add_servers(MORE_MATCHES if rises else 0)
        tried[len(servers)] = np.quantile(await measured(traffic, TRIAL_SECONDS), 0.99)
    ceiling = max((matches for matches, slow in tried.items() if slow <= SLOWEST), default=0)
    table.add(
        "the most matches with 99% within 20 ms",
        f"{ceiling}; with {ceiling + MORE_MATCHES} it is {tried[ceiling + MORE_MATCHES] * 1000:.0f} ms",
        "",
    )
    for server in servers:
        server.cancel()
    await asyncio.gather(*servers, return_exceptions=True)


def run() -> Table:
    table = Table(("measure", "result", "target"))
    present, absent = scripts(None), scripts(ABSENT)
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder))
        try:
            uvloop.run(Traffic(service.address, present).introduce(MATCHES, INTRODUCED_STEPS))
            service.settle()
            # The generator's own pauses would count against the service.
            gc.disable()
            uvloop.run(under_load(service, Traffic(service.address, absent), table))
        finally:
            gc.enable()
            service.process.terminate()
            service.process.wait()
            for line in (Path(folder) / "log").read_text().splitlines():
                if '"error"' in line.lower():
                    print(line, file=sys.stderr)
    return table
