"""Independent pieces of work, side by side: on threads, in other processes or on other machines.

Callers cut their work into pieces, each with its own seed, without knowing who will do them.
That is why a result does not depend on the number of workers.
"""

import os
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from playalike._util.progress import Report
from playalike.core.errors import InputError, Note, tell

Given = TypeVar("Given")
Made = TypeVar("Made")

PIECES_AHEAD = 2
"""For each worker. More would only pile up results that are waiting for their turn."""


class SerializationError(InputError):
    """Something that cannot be sent to another process, such as an open window or connection."""


class Executor(ABC):
    """Runs pieces of work: on threads, in processes or on a cluster."""

    size: int

    @abstractmethod
    def bind(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        """A function that starts `work` on one piece."""

    def collect(self, started: Future[Any]) -> Any:
        # Polars sets up Ctrl-C so that it does not end a wait that has no time limit.
        while not wait([started], timeout=0.2).done:
            pass
        return started.result()

    def drop(self, unwanted: Future[Any]) -> None:
        unwanted.cancel()

    @abstractmethod
    def close(self) -> None: ...


class _Threads(Executor):
    def __init__(self) -> None:
        self.size = count_cores()
        self._pool = ThreadPoolExecutor(self.size)

    def bind(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        return lambda piece: self._pool.submit(work, piece)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


_executor = ContextVar[Executor | None]("executor", default=None)


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> AbstractContextManager[object]:
    pools = _find_thread_pools(len(sys.modules))
    return cast(AbstractContextManager[object], pools.limit(limits=1, user_api="blas"))


@lru_cache(1)
def _find_thread_pools(modules: int) -> ThreadpoolController:
    """It takes milliseconds, so it is done again only when the number of `modules` has changed."""
    return ThreadpoolController()


@contextmanager
def using_executor(executor: Executor) -> Iterator[None]:
    token = _executor.set(executor)
    try:
        yield
    finally:
        _executor.reset(token)
        executor.close()


def parallel_map(
    work: Callable[[Given], Made],
    pieces: Iterable[Given],
    *,
    threads: bool = False,
    workers: bool = True,
    report: Report | None = None,
) -> Iterator[Made]:
    """The result for each piece, in order.

    `work` is pickled and sent to each worker once, and must change nothing but its result.
    Without workers it runs here or, where it is compiled and `threads` is set, on a thread for each core.
    So does work that cannot be pickled, with a warning, and any work if `workers` is off.
    """
    count, executor = len(pieces) if isinstance(pieces, Sized) else None, _executor.get() if workers else None
    if count != 1 and executor is not None and (start := _try_binding(executor, work)):
        results: Iterator[Made] = _map_in_order(executor, start, pieces)
    else:
        results = _map_in_threads(work, pieces) if threads and count != 1 else map(work, pieces)
    for done, result in enumerate(results, 1):
        if report and count:
            report(done / count)
        yield result


def _try_binding(executor: Executor, work: Callable[[Given], Made]) -> Callable[[Given], Future[Any]] | None:
    try:
        return executor.bind(work)
    except SerializationError as error:
        message = (
            f"Some of the work cannot be sent to the workers ({error.__cause__}), so this process does it."
        )
        tell([Note("stays-here", message)])
        return None


def _map_in_threads(work: Callable[[Given], Made], pieces: Iterable[Given]) -> Iterator[Made]:
    with closing(_Threads()) as executor:
        yield from _map_in_order(executor, executor.bind(work), pieces)


def _map_in_order(
    executor: Executor, start: Callable[[Given], Future[Any]], pieces: Iterable[Given]
) -> Iterator[Any]:
    started = deque[Future[Any]]()
    try:
        for piece in pieces:
            started.append(start(piece))
            if len(started) > PIECES_AHEAD * executor.size:
                yield executor.collect(started.popleft())
        while started:
            yield executor.collect(started.popleft())
    finally:
        for unwanted in started:
            executor.drop(unwanted)
