"""A process of the lowest priority that runs the functions of `learning`, so that no tick waits for them."""

import logging
import os
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from playalike._util.executors import THREAD_LIMITS, follow_parent
from playalike.core.errors import InputError

LONGEST_JOB_SECONDS = 3600.0
"""Generous, since a busy machine gives the worker next to no time."""
IDLE_PRIORITY_CLASS = 0x40


class WorkerStoppedError(InputError):
    pass


class Worker:
    """It starts when it is first needed, and again after it has been stopped or has died."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def start(self) -> ProcessPoolExecutor:
        with self._lock:
            if self._pool is None:
                # Loky would take the growth of importing JAX for a leak, and start the worker again.
                env = dict.fromkeys(THREAD_LIMITS, "1") | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
                self._pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=(os.getpid(),), env=env)
                self._pool.submit(int)  # Its process is made with the first job.
                # Left to the worker, its first imports would hold up the ticks.
                for process in list(self._pool._processes):
                    _give_way(process)
            return self._pool

    def do(self, function: str, *arguments: Any) -> Any:
        try:
            error, result = self.start().submit(_run, function, arguments).result(LONGEST_JOB_SECONDS)
        except (BrokenProcessPool, ShutdownExecutorError, CancelledError, TimeoutError):
            self.stop()
            raise WorkerStoppedError(f"The worker was stopped during {function}.") from None
        if error:
            raise InputError(error)
        return result

    def stop(self) -> None:
        """At once. Whatever it writes appears whole or not at all."""
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def _give_way(process: int) -> None:
    with suppress(AttributeError, OSError):
        os.setpriority(os.PRIO_PROCESS, process, 19)
        os.sched_setscheduler(process, os.SCHED_IDLE, os.sched_param(0))


def _prepare(parent: int) -> None:
    follow_parent(parent)
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(-1), IDLE_PRIORITY_CLASS)
    logging.getLogger("playalike").setLevel(logging.ERROR)
    from playalike.live.takeover import learning  # noqa: F401


def _run(function: str, arguments: tuple[Any, ...]) -> tuple[str | None, Any]:
    """What went wrong, or the result. Not every exception survives pickling."""
    from playalike.live.takeover import learning

    try:
        return None, getattr(learning, function)(*arguments)
    except Exception as error:
        return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}", None
