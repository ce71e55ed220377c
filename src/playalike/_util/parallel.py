"""Independent pieces of work, side by side: on threads, in other processes or on other machines.

Callers cut their work into pieces, each with its own seed, without knowing who will do them.
That is why a result does not depend on the number of workers.
"""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from playalike._util.progress import Report
from playalike.core.errors import InputError, Note, tell

Given = TypeVar("Given")
Made = TypeVar("Made")

PIECES_AHEAD = 2
"""For each worker. More would only pile up results that are waiting for their turn."""


class CannotTravelError(InputError):
    """Something that cannot be sent to another process, such as an open window or connection."""


class Crew(ABC):
    """Whoever does the pieces."""

    size: int

    @abstractmethod
    def engage(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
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


class _Threads(Crew):
    def __init__(self) -> None:
        self.size = cores()
        self._pool = ThreadPoolExecutor(self.size)

    def engage(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        return lambda piece: self._pool.submit(work, piece)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


_crew = ContextVar[Crew | None]("crew", default=None)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def employing(crew: Crew) -> Iterator[None]:
    token = _crew.set(crew)
    try:
        yield
    finally:
        _crew.reset(token)
        crew.close()


def parallel_map(
    work: Callable[[Given], Made],
    pieces: Iterable[Given],
    *,
    threads: bool = False,
    workers: bool = True,
    report: Report | None = None,
) -> Iterator[Made]:
    """The result for each piece, in order.

    `work` travels to each worker once with all that it holds, and must change nothing but its result.
    Without workers it runs here or, where it is compiled and `threads` is set, on a thread for each core.
    So does work that cannot travel, with a warning, and work that is kept from the `workers`.
    """
    count, crew = len(pieces) if isinstance(pieces, Sized) else None, _crew.get() if workers else None
    if count != 1 and crew is not None and (start := _engaged(crew, work)):
        results: Iterator[Made] = _in_order(crew, start, pieces)
    else:
        results = _in_threads(work, pieces) if threads and count != 1 else map(work, pieces)
    for done, result in enumerate(results, 1):
        if report and count:
            report(done / count)
        yield result


def _engaged(crew: Crew, work: Callable[[Given], Made]) -> Callable[[Given], Future[Any]] | None:
    try:
        return crew.engage(work)
    except CannotTravelError as error:
        message = (
            f"Some of the work cannot be sent to the workers ({error.__cause__}), so this process does it."
        )
        tell([Note("stays-here", message)])
        return None


def _in_threads(work: Callable[[Given], Made], pieces: Iterable[Given]) -> Iterator[Made]:
    with closing(_Threads()) as crew:
        yield from _in_order(crew, crew.engage(work), pieces)


def _in_order(crew: Crew, start: Callable[[Given], Future[Any]], pieces: Iterable[Given]) -> Iterator[Any]:
    started = deque[Future[Any]]()
    try:
        for piece in pieces:
            started.append(start(piece))
            if len(started) > PIECES_AHEAD * crew.size:
                yield crew.collect(started.popleft())
        while started:
            yield crew.collect(started.popleft())
    finally:
        for unwanted in started:
            crew.drop(unwanted)
