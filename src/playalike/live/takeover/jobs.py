"""A queue of slow jobs, with a thread and a worker process of its own."""

import gc
import logging
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from playalike._util.executors import THREAD_LIMITS, follow_parent
from playalike.core.errors import InputError

LONGEST_JOB_SECONDS = 3600.0
"""Generous, since a busy machine gives the worker next to no time."""
IDLE_PRIORITY_CLASS = 0x40
PRIORITY_VARIABLE = "PLAYALIKE_LEARNING_PRIORITY"
"""Set it to `normal` where other work fills every core, since next to nothing is learnt there otherwise."""
_log = logging.getLogger("playalike.live")


class WorkerStoppedError(InputError):
    pass


class Worker:
    """A process of the lowest priority that runs the functions of `learning`, so no tick waits for them.

    It starts when it is first needed, and again after it has been stopped or has died.
    """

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
                for process in list(self._pool._processes) if _gives_way() else ():
                    _lower_priority(process)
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


def _gives_way() -> bool:
    return os.environ.get(PRIORITY_VARIABLE) != "normal"


def _lower_priority(process: int) -> None:
    with suppress(AttributeError, OSError):
        os.setpriority(os.PRIO_PROCESS, process, 19)
        os.sched_setscheduler(process, os.SCHED_IDLE, os.sched_param(0))


def _prepare(parent: int) -> None:
    follow_parent(parent)
    # Importing JAX makes millions of objects that live on, and each collection visits them.
    gc.set_threshold(50_000)
    if sys.platform == "win32" and _gives_way():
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


Job = Callable[[Worker], None]


class JobQueue:
    """A job that is already waiting is not added again, so the queue cannot outgrow what there is to do."""

    def __init__(self) -> None:
        self.worker, self._changed = Worker(), threading.Condition()
        self._jobs = OrderedDict[Hashable, Job]()
        self._running: Hashable = None
        self.is_paused = self._is_cancelled = self._is_closed = False
        self.failures = 0
        threading.Thread(target=self._run, daemon=True).start()

    def __len__(self) -> int:
        with self._changed:
            return len(self._jobs) + (self._running is not None)

    @property
    def is_interrupted(self) -> bool:
        """Whether the job under way is being stopped on purpose."""
        return self.is_paused or self._is_cancelled

    def add(self, key: Hashable, job: Job, first: bool = False) -> None:
        with self._changed:
            self._jobs.setdefault(key, job)
            if first:
                self._jobs.move_to_end(key, last=False)
            self._changed.notify_all()

    def wait(self, seconds: float | None = None) -> bool:
        """Whether all was done in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not len(self), seconds)

    def cancel(self, key: Hashable) -> None:
        """Whether it is waiting or under way."""
        with self._changed:
            while self._running == key:
                self._is_cancelled = True
                self.worker.stop()
                self._changed.wait(0.05)
            self._jobs.pop(key, None)
            self._changed.notify_all()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The job under way is broken off, and starts again afterwards."""
        with self._changed:
            self.is_paused = True
            while self._running is not None:
                self.worker.stop()
                self._changed.wait(0.05)
        try:
            yield
        finally:
            with self._changed:
                self.is_paused = False
                self._changed.notify_all()

    def close(self) -> None:
        with self.paused():
            self._is_closed = True
            self.worker.stop()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._running, self._is_cancelled = None, False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._is_closed or (self._jobs and not self.is_paused))
                if self._is_closed:
                    return
                key, job = self._jobs.popitem(last=False)
                self._running = key
            try:
                job(self.worker)
            except Exception as error:
                if isinstance(error, WorkerStoppedError) and self.is_interrupted:
                    if not self._is_cancelled:
                        self.add(key, job, first=True)
                else:
                    self.failures += 1
                    _log.error(
                        "A background job failed: %s", error, exc_info=not isinstance(error, InputError)
                    )
            del key, job
