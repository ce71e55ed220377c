"""Compiling in another process, while this one goes on in plain Python.

A thread would hold the interpreter's lock for most of the time, and could not be stopped. So a child
fills the cache, and a thread only loads from it.
"""

import atexit
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from playalike.core.jit.cache import find_receipt

HEAD_START = 0.5
"""Seconds of plain work before compiling begins, so that a short job never starts it."""
IDLE_SECONDS = 5.0
"""The child stays so long for another job, which may share code with the last."""
_must_wait = ContextVar("must_wait", default=False)
_must_be_exact = ContextVar("must_be_exact", default=False)
is_offloading = ContextVar("is_offloading", default=False)
"""Whether a thread that must wait for some code has the child compile it, to leave other threads free."""
_busy = threading.RLock()
"""Held while a thread loads code. A process that forked or ended just then could hang or crash."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_busy.acquire, after_in_parent=_busy.release, after_in_child=_busy.release)


def waiting(must_wait: bool = True) -> AbstractContextManager[None]:
    """Within this, nothing takes the plain path: for work that is too large for it."""
    return _setting(_must_wait, must_wait)


def exactly() -> AbstractContextManager[None]:
    """Within this, no plain path is taken that rounds differently, so that a seed fixes every bit."""
    return _setting(_must_be_exact, True)


@contextmanager
def _setting(flag: ContextVar[bool], value: bool) -> Iterator[None]:
    token = flag.set(value or flag.get())
    try:
        yield
    finally:
        flag.reset(token)


class Tiers:
    """Says whether some code is to run plainly or compiled, and has it compiled once that pays.

    `prepare(*arguments)` compiles the code or loads it. It is pickled, and `function` is where it lies.
    """

    is_eager = False
    """Whether all code is compiled where it is first called."""

    def __init__(
        self,
        function: Callable[..., Any],
        prepare: Callable[..., object],
        is_exact: bool = True,
        sources: Sequence[Path] = (),
    ) -> None:
        self._function, self._prepare, self._is_exact = function, prepare, is_exact
        self._sources = sources
        self.is_ready, self._plain_seconds, self._asker = False, 0.0, 0
        self.done = threading.Event()
        """Set when what `begin` asked for is over."""

    def is_plain(self, *arguments: Any) -> bool:
        """If not, the compiled code is there to be called."""
        if self.is_ready:
            return False
        if _must_wait.get() or (_must_be_exact.get() and not self._is_exact) or self._is_cached:
            self.load(*arguments)
        return not self.is_ready

    @contextmanager
    def running_plainly(self, *arguments: Any) -> Iterator[None]:
        began = time.perf_counter()
        if self._plain_seconds >= HEAD_START:
            self.begin(*arguments)
        yield
        self._plain_seconds += time.perf_counter() - began

    def begin(self, *arguments: Any, is_awaited: bool = False) -> None:
        """Have it compiled or loaded in the background, if there is a cache to pass it through."""
        # A forked process has none of its parent's threads, and must ask for itself.
        if not self.is_ready and self._receipt is not None and self._asker != os.getpid():
            self._asker = os.getpid()
            job = None if self._is_cached else pickle.dumps((self._prepare, arguments))
            _get_compiler(os.getpid(), is_awaited).jobs.put((job, lambda: self.load(*arguments), self))

    def offload(self, *arguments: Any) -> None:
        """Wait while the child compiles it."""
        if not self._is_cached:
            self.begin(*arguments, is_awaited=True)
            self.done.wait()

    def load(self, *arguments: Any) -> None:
        self._prepare(*arguments)
        self.is_ready = True
        if self._receipt is not None:
            with suppress(OSError):
                self._receipt.touch()

    @cached_property
    def _receipt(self) -> Path | None:
        return find_receipt(self._function, *self._sources)

    @cached_property
    def _is_cached(self) -> bool:
        """Or cannot be, so that a child's work would be lost."""
        return self.is_eager or self._receipt is None or self._receipt.exists()


class _Compiler:
    """Has a child do each job in turn, and then loads its result."""

    def __init__(self) -> None:
        self.jobs = queue.SimpleQueue[tuple[bytes | None, Callable[[], None], Tiers]]()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop, os.getpid())
        threading.Thread(target=self._work, name="playalike-compiler", daemon=True).start()

    def _work(self) -> None:
        while True:
            try:
                job, load, tiers = self.jobs.get(timeout=IDLE_SECONDS if self._child else None)
            except queue.Empty:
                self._end_child()
                continue
            try:
                if job is not None and not tiers.is_ready:
                    self._compile(job)
                with _busy:
                    load()
            except Exception:
                # This ends the plain path. The next call compiles for itself, and raises any error.
                tiers.is_ready = True
                self._end_child()
            tiers.done.set()

    def _compile(self, job: bytes) -> None:
        if getattr(sys, "frozen", False):
            raise ChildProcessError("A frozen program's executable is not Python.")
        with _busy:
            child = self._child = self._child or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )
        assert child.stdin is not None
        assert child.stdout is not None
        child.stdin.write(job)
        child.stdin.flush()
        if not child.stdout.readline():
            raise ChildProcessError

    def _end_child(self) -> None:
        with _busy:
            if self._child is not None:
                with suppress(OSError), self._child:
                    self._child.kill()
                self._child = None

    def _stop(self, owner: int) -> None:
        """The lock is kept, so that nothing more begins."""
        if owner == os.getpid():
            _busy.acquire()
            if self._child is not None:
                self._child.kill()
                self._child.wait()


@cache
def _get_compiler(process: int, is_awaited: bool) -> _Compiler:
    """Code that someone waits for does not queue behind code that has a plain path."""
    return _Compiler()


def _serve() -> None:
    gc.disable()
    with suppress(EOFError):
        while True:
            prepare, arguments = pickle.load(sys.stdin.buffer)
            prepare(*arguments)
            print(flush=True)


if __name__ == "__main__":
    _serve()
