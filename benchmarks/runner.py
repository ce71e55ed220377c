"""Runs each benchmark in a process of its own, and several at once where their figures allow."""

import logging
import os
import queue
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from importlib import import_module
from multiprocessing import active_children, get_context

from benchmarks.common import Table
from playalike.core.jit.background import waiting

ALONE = ("cold", "cost", "reading", "workers", "judging", "crowd", "load", "judges")
"""These time the whole machine. The others run side by side, each on one core."""
MOST_AT_ONCE = 4
"""Each may need 3 GB."""


def measure_all(names: list[str]) -> Iterator[tuple[str, Future[Table]]]:
    """Each as it ends."""
    with ThreadPoolExecutor(1) as thread:
        yield from ((name, thread.submit(_measure, name)) for name in names if name in ALONE)
    # Only Linux can keep a process to one core.
    cores = sorted(os.sched_getaffinity(0))[:MOST_AT_ONCE] if hasattr(os, "sched_getaffinity") else []
    free = queue.SimpleQueue[int]()
    for core in cores:
        free.put(core)

    def take_core() -> None:
        """This thread's children inherit it."""
        if cores:
            os.sched_setaffinity(0, {free.get()})

    threads = ThreadPoolExecutor(len(cores) or 1, initializer=take_core)
    try:
        jobs = {threads.submit(_measure, name): name for name in names if name not in ALONE}
        yield from ((jobs[job], job) for job in as_completed(jobs))
    finally:
        threads.shutdown(cancel_futures=True)


def _measure(name: str) -> Table:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run, name).result()


def _run(name: str) -> Table:
    logging.getLogger("playalike").setLevel(logging.ERROR)
    try:
        # Only `cold` is about the plain path, and it has processes of its own.
        with waiting():
            table: Table = import_module(f"benchmarks.{name}").run()
    finally:
        # This process would wait for ever for a pool that was left open.
        for child in active_children():
            child.kill()
    return table
