"""Settings of a whole process that answers ticks."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from threadpoolctl import threadpool_limits

from playalike.live.service.logs import logging_as_json

SWITCH_SECONDS = 0.0003
"""How long a background thread may keep a tick from running."""
FREEZING_SECONDS, TURNS_TO_A_CHECK = 0.1, 600


@contextmanager
def answering_ticks() -> Iterator[None]:
    sys.setswitchinterval(SWITCH_SECONDS)
    with suppress(ImportError, OSError, ValueError):
        import resource

        # Each match has a socket and a journal open.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        # macOS gives no limit as the largest number, and then refuses more than its OPEN_MAX.
        resource.setrlimit(resource.RLIMIT_NOFILE, (10_240 if most == resource.RLIM_INFINITY else most, most))
    stop = threading.Event()
    threading.Thread(target=_collect_garbage, args=[stop], daemon=True).start()
    try:
        with logging_as_json(), threadpool_limits(1):
            yield
    finally:
        stop.set()


def keep_to_cores(place: int, workers: int) -> None:
    """Give the calling thread cores that no other worker has.

    While learning fills every core, Linux now and then runs all the workers on one of them for 100 ms.
    """
    if sys.platform == "linux" and workers <= len(cores := sorted(os.sched_getaffinity(0))):
        os.sched_setaffinity(0, cores[place::workers])


def _collect_garbage(stop: threading.Event) -> None:
    """Every match would wait while the collector walked all that there is, and matches hold no cycles.

    So whatever lives a moment is put out of its sight, until there is twice as much as after the start.
    """
    usual = None
    for turn in count(1):
        if stop.wait(FREEZING_SECONDS):
            return
        gc.collect(1)
        if not turn % TURNS_TO_A_CHECK:
            if usual and sys.getallocatedblocks() > 2 * usual:
                gc.unfreeze()
                gc.collect()
                usual = None
            usual = usual or sys.getallocatedblocks()
        gc.freeze()
