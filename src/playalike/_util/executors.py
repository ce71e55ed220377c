"""Workers in other processes: this machine's, or a Dask cluster's."""

import os
import signal
import sys
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

from playalike._util.parallel import Executor, count_cores, using_executor
from playalike._util.serialization import PackedResult, run_piece, serialize, unpack_result
from playalike.core.errors import InputError, listing

SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 10, 60
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


@contextmanager
def workers(jobs: int = 1, *, cluster: str | None = None) -> Iterator[None]:
    """Within this block, long work is shared out. The results are the same as without it.

    Args:
        jobs: How many processes to start on this machine; 0 is one for each core.
        cluster: The address of a Dask scheduler, whose workers have this version of playalike.
    """
    if not isinstance(jobs, int) or jobs < 0:
        raise InputError(f"--jobs is a number of processes, or 0 for one on each core, not {jobs}.")
    if cluster is not None and jobs != 1:
        raise InputError("Give --jobs for this machine or --cluster for a scheduler, not both.")
    jobs = jobs or count_cores()
    executor = _Cluster(cluster) if cluster is not None else _Processes(jobs) if jobs > 1 else None
    with nullcontext() if executor is None else using_executor(executor):
        yield


class _Processes(Executor):
    """Loky starts them afresh, since a fork after Polars or JAX hangs, and needs no guard in a script."""

    def __init__(self, size: int) -> None:
        from loky import ProcessPoolExecutor

        self.size = size
        threads = dict.fromkeys(THREAD_LIMITS, str(max(count_cores() // size, 1)))
        # JAX would otherwise claim most of a GPU's memory in the first of them.
        env = threads | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        self._pool = ProcessPoolExecutor(size, initializer=follow_parent, initargs=(os.getpid(),), env=env)
        self._folder = tempfile.TemporaryDirectory(prefix="playalike-", ignore_cleanup_errors=True)

    def bind(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        # Through a file, which each worker reads once. As an argument it would go with every piece.
        file = Path(self._folder.name, uuid4().hex)
        file.write_bytes(serialize(work))

        def start(piece: Any) -> Future[Any]:
            with _explaining_broken_pool():
                started: Future[Any] = self._pool.submit(_run_piece_locally, sys.path, file, serialize(piece))
            return started

        weakref.finalize(start, file.unlink, missing_ok=True)
        return start

    def collect(self, started: Future[Any]) -> Any:
        with _explaining_broken_pool():
            return unpack_result(super().collect(started))

    def drop(self, unwanted: Future[Any]) -> None:
        """It is left to run: loky's own thread fails on a cancelled piece as it ends the workers."""

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
        self._folder.cleanup()


@contextmanager
def _explaining_broken_pool() -> Iterator[None]:
    from loky import BrokenProcessPool

    try:
        yield
    except BrokenProcessPool as error:
        raise InputError(
            "A worker process was ended, most likely for want of memory. Try fewer --jobs."
        ) from error


def follow_parent(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    # Windows keeps a dead parent's id, and in a virtual environment a launcher stands between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _run_piece_locally(paths: list[str], work: Path, piece: bytes) -> PackedResult:
    """The parent may have found a game's folder since this worker was started."""
    sys.path.extend([path for path in paths if path not in sys.path])
    return run_piece(work.name, work, piece)


class _Cluster(Executor):
    def __init__(self, address: str) -> None:
        if not isinstance(address, str) or not address.rpartition("://")[2].partition(":")[0].strip():
            raise InputError(
                f"--cluster takes a scheduler's address, as in tcp://HOST:8786, not {address!r}."
            )
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--cluster needs Dask. Get it with: pip install "playalike[cluster]"') from None
        try:
            self._client: Any = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. It prints its address, as in tcp://HOST:8786."
            ) from error
        try:
            self._check_workers(address)
        except BaseException:
            self.close()
            raise
        self.size = sum(self._client.nthreads().values())

    def _check_workers(self, address: str) -> None:
        try:
            self._client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start some: dask worker {address}") from None
        ours, theirs = version("playalike"), self._client.run(version, "playalike", on_error="return")
        if unfit := [worker for worker, found in theirs.items() if found != ours]:
            raise InputError(f"These workers lack playalike {ours}: {listing(unfit)}. Install it there.")

    def bind(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        held = self._submit(bytes, serialize(work))
        return lambda piece: self._submit(run_piece, str(held.key), held, serialize(piece))

    def _submit(self, *call: Any) -> Any:
        with warnings.catch_warnings():
            # Dask's advice, to load the data on the workers, is not something that a user could follow.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False)

    def collect(self, started: Future[Any]) -> Any:
        from distributed import KilledWorker

        try:
            return unpack_result(started.result())
        except KilledWorker as error:
            raise InputError(
                "One piece of work ended every worker that took it, most likely for want of memory."
            ) from error
        except CancelledError as error:
            raise InputError(
                "The scheduler went away before the work was done. Start it, and run again."
            ) from error

    def close(self) -> None:
        self._client.close()
