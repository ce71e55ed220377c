"""Workers in other processes: this machine's, or a Dask cluster's."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from importlib.metadata import version
from logging.handlers import BufferingHandler
from typing import Any

from playalike.core.errors import InputError, listing
from playalike.core.parallel import Crew, cores, employing

SECONDS_TO_CONNECT, SECONDS_FOR_A_WORKER = 10, 60
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
_log = logging.getLogger("playalike")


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
    jobs = jobs or cores()
    crew = _Cluster(cluster) if cluster is not None else _Processes(jobs) if jobs > 1 else None
    with nullcontext() if crew is None else employing(crew):
        yield


class _Processes(Crew):
    """Loky starts them afresh, since a fork after Polars or JAX hangs, and needs no guard in a script."""

    def __init__(self, size: int) -> None:
        from loky import ProcessPoolExecutor

        self.size = size
        threads = dict.fromkeys(THREAD_LIMITS, str(max(cores() // size, 1)))
        # JAX would otherwise claim most of a GPU's memory in the first of them.
        self._pool = ProcessPoolExecutor(size, env=threads | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})

    def engage(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        packed = _packed(work)
        return lambda piece: self._pool.submit(_do, packed, _packed(piece))

    def collect(self, started: Future[Any]) -> Any:
        from loky import BrokenProcessPool

        try:
            return _delivered(*started.result())
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process was ended, most likely for want of memory. Try fewer --jobs."
            ) from error

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


class _Cluster(Crew):
    def __init__(self, address: str) -> None:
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

    def engage(self, work: Callable[[Any], Any]) -> Callable[[Any], Future[Any]]:
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        packed = self._client.submit(bytes, _packed(work), pure=False)
        return lambda piece: self._client.submit(_do, packed, _packed(piece), pure=False)

    def collect(self, started: Future[Any]) -> Any:
        from distributed import KilledWorker

        try:
            return _delivered(*started.result())
        except KilledWorker as error:
            raise InputError(
                "One piece of work ended every worker that took it, most likely for want of memory."
            ) from error

    def close(self) -> None:
        self._client.close()


def _packed(anything: object) -> bytes:
    """Unlike plain pickles, these can hold a game or an agent from the user's own script."""
    import cloudpickle

    packed: bytes = cloudpickle.dumps(anything)
    return packed


_unpacked = lru_cache(maxsize=1)(pickle.loads)


def _do(work: bytes, piece: bytes) -> tuple[bytes, list[str]]:
    """In a worker. Its warnings go back with the result, since nobody reads its terminal."""
    heard = BufferingHandler(capacity=10**6)
    _log.addHandler(heard)
    try:
        result = _unpacked(work)(pickle.loads(piece))
    finally:
        _log.removeHandler(heard)
    return _packed(result), [record.getMessage() for record in heard.buffer]


def _delivered(result: bytes, warnings: list[str]) -> Any:
    for warning in warnings:
        _log.warning("%s", warning)
    return pickle.loads(result)
