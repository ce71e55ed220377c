"""Independent pieces of work, side by side: on threads, in other processes or on other machines.

Callers cut their work into pieces, each with its own seed, without knowing who will do them.
That is why a result does not depend on the number of workers.
"""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from playalike.core.progress import Report

Given = TypeVar("Given")
Made = TypeVar("Made")

PIECES_AHEAD = 2
"""For each worker. More would only pile up results that are waiting for their turn."""


class Crew(ABC):
    """Whoever does the pieces."""

    size: int

    @abstractmethod
    def engage(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        """A function that starts `work` on one piece."""

    def collect(self, started: Future[Any]) -> Any:
        return started.result()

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


def spread(
    work: Callable[[Given], Made],
    pieces: Iterable[Given],
    *,
    threads: bool = False,
    report: Report | None = None,
) -> Iterator[Made]:
    """The result for each piece, in order.

    `work` travels to each worker once with all that it holds, and must change nothing but its result.
    Without workers it runs here or, where it is compiled and `threads` is set, on a thread for each core.
    """
    count, crew = len(pieces) if isinstance(pieces, Sized) else None, _crew.get()
    if count == 1 or (crew is None and not threads):
        results: Iterator[Made] = map(work, pieces)
    else:
        results = _in_threads(work, pieces) if crew is None else _in_order(crew, work, pieces)
    for done, result in enumerate(results, 1):
        if report and count:
            report(done / count)
        yield result


def _in_threads(work: Callable[[Given], Made], pieces: Iterable[Given]) -> Iterator[Made]:
    with closing(_Threads()) as crew:
        yield from _in_order(crew, work, pieces)


def _in_order(crew: Crew, work: Callable[[Given], Made], pieces: Iterable[Given]) -> Iterator[Made]:
    start, started = crew.engage(work), deque[Future[Any]]()
    try:
        for piece in pieces:
            started.append(start(piece))
            if len(started) > PIECES_AHEAD * crew.size:
                yield crew.collect(started.popleft())
        while started:
            yield crew.collect(started.popleft())
    finally:
        for unwanted in started:
            unwanted.cancel()


def in_threads(work: Callable[[Given], Made], each: Iterable[Given]) -> list[Made]:
    return list(_in_threads(work, each))
