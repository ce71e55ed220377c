"""A queue of slow jobs, with a thread and a worker process of its own."""

import gc
import logging
import os
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.process_executor import ShutdownExecutorError

from playalike._util.executors import THREAD_LIMITS, follow_parent
from playalike.core.errors import InputError

LONGEST_JOB_SECONDS = 3600.0
PATIENCE_SECONDS, STARVED_SHARE = 5.0, 0.05
"""A job starves if, after so long, it has had less than this share of a core."""
NICENESS = 5
"""Of a starved worker's replacement, which so gets a quarter of a busy core."""
_log = logging.getLogger("playalike.live")


class WorkerStoppedError(InputError):
    pass


class Worker:
    """A process that runs the functions of `learning` on idle cores, so no tick waits for them.

    It starts when it is first needed, and again after it has been stopped or has died.
    Where no core is ever idle, it is replaced by one of merely low priority.
    """

    starts_idle = True

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._idle: psutil.Process | None = None
        """Its process, if that runs only on idle cores."""
        self._lock = threading.Lock()

    def start(self) -> ProcessPoolExecutor:
        with self._lock:
            # Loky ends a worker that has grown too much, and would start the next at full priority.
            if self._pool and not self._pool._processes:
                self._pool.shutdown(wait=False)
                self._pool = None
            return self._pool or self._launch(self.starts_idle)

    def do(self, function: str, *arguments: Any) -> Any:
        try:
            pool = self.start()
            if self._starves(job := pool.submit(_run, function, arguments)):
                job = self._replace(pool).submit(_run, function, arguments)
            error, result = job.result(LONGEST_JOB_SECONDS)
        except (BrokenProcessPool, ShutdownExecutorError, CancelledError, TimeoutError, psutil.Error):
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

    def _launch(self, is_idle: bool) -> ProcessPoolExecutor:
        # Loky would take the growth of importing JAX for a leak, and start the worker again.
        env = dict.fromkeys(THREAD_LIMITS, "1") | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
        self._pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=(os.getpid(),), env=env)
        self._pool.submit(int)  # Its process is made with the first job.
        self._idle = None
        # Left to the worker, its first imports would hold up the ticks.
        for number in list(self._pool._processes):
            with suppress(psutil.Error, OSError):
                _lower_priority(process := psutil.Process(number), is_idle)
                self._idle = process if is_idle else None
        return self._pool

    def _starves(self, job: Future[Any]) -> bool:
        """Waits until the job has ended, or has had so little of its time that starting again is cheap."""
        if (process := self._idle) is None:
            return False
        began, before = time.monotonic(), sum(process.cpu_times()[:2])
        while not wait([job], PATIENCE_SECONDS).done:
            if (seconds := time.monotonic() - began) > LONGEST_JOB_SECONDS:
                raise TimeoutError
            if sum(process.cpu_times()[:2]) - before < STARVED_SHARE * seconds:
                return True
        return False

    def _replace(self, starved: ProcessPoolExecutor) -> ProcessPoolExecutor:
        """Only root can raise a process's priority again."""
        with self._lock:
            if self._idle is None or starved != self._pool:
                raise CancelledError
            # A starved process is slow even to exit, so this does not wait.
            self._idle.kill()
            starved.shutdown(wait=False, kill_workers=True)
            return self._launch(is_idle=False)


def _lower_priority(process: psutil.Process, is_idle: bool) -> None:
    if sys.platform == "win32":
        process.nice(psutil.IDLE_PRIORITY_CLASS if is_idle else psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(process.nice(), 19 if is_idle else NICENESS))
    if sys.platform == "linux":
        os.sched_setscheduler(process.pid, os.SCHED_IDLE if is_idle else os.SCHED_BATCH, os.sched_param(0))


def _prepare(parent: int) -> None:
    follow_parent(parent)
    # Importing JAX makes millions of objects that live on, and each collection visits them.
    gc.set_threshold(50_000)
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
