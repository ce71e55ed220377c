"""Settings of a whole process that answers ticks: its log, cores and garbage collection."""

import gc
import json
import logging
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from logging.handlers import QueueHandler, QueueListener

from threadpoolctl import threadpool_limits

MOST_WAITING = 10_000
_USUAL = {*vars(logging.makeLogRecord({})), "message", "color_message"}
SWITCH_SECONDS = 0.0003
"""How long a background thread may keep a tick from running."""
FREEZING_SECONDS, TURNS_TO_A_CHECK = 0.1, 600


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        line |= {key: value for key, value in vars(record).items() if key not in _USUAL}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _Dropping(QueueHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A log that nobody reads must not stop the matches."""


@contextmanager
def logging_as_json() -> Iterator[None]:
    """A JSON object a line to standard error, from a thread of its own. It names no player and no token."""
    lines = queue.Queue[logging.LogRecord](MOST_WAITING)
    handler, loggers = _Dropping(lines), [logging.getLogger(name) for name in ("playalike.live", "uvicorn")]
    handler.setFormatter(_Json())
    listener = QueueListener(lines, logging.StreamHandler())
    listener.start()
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)
            logger.propagate = True
        # Stopping waits for the thread, which a full pipe would hold for ever.
        stopping = threading.Thread(target=listener.stop, daemon=True)
        stopping.start()
        stopping.join(1)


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

    So whatever survives a young collection is frozen, until memory has doubled since the start.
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
