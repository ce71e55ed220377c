"""More processes that answer ticks. The first one keeps the store, the routes and the hosted matches."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any, cast

from playalike.clones.collection import load
from playalike.live.manager import MatchManager
from playalike.live.service.config import SERVER_SETTINGS, ServiceConfig
from playalike.live.service.connection import add_matches
from playalike.live.service.process import answering_ticks, keep_to_cores
from playalike.live.takeover.host import Counters, HostLostError, HostStatus, MatchHost
from playalike.web.serving import local_app, running

PATIENCE_SECONDS, RETRY_SECONDS = 20.0, 30.0
_COORDINATING = ("open", "finish", "restart", "relearn")
_log = logging.getLogger("playalike.live")


class _Link(BaseManager):
    """Python's own remote objects, over a Unix socket or a named pipe and with a secret key."""


class _RemoteCoordinator:
    """The first process's manager, as a worker calls it."""

    def __init__(self, address: Any) -> None:
        _Link.register("manager", exposed=_COORDINATING)
        link: Any = _Link(address)
        link.connect()
        self._manager, self._courier = link.manager(), ThreadPoolExecutor(1)
        self.open, self.finish, self.restart = self._manager.open, self._manager.finish, self._manager.restart
        self.unsent = set[Future[None]]()

    def relearn(self, *arguments: Any) -> None:
        """A tick must not wait for another process."""
        self.unsent.add(request := self._courier.submit(self._manager.relearn, *arguments))
        request.add_done_callback(self.unsent.discard)


class _WorkerHost(MatchHost):
    def __init__(
        self, number: int, place: int, address: Any, folder: Path, clones: Path | None, config: ServiceConfig
    ) -> None:
        self._stack, self._remote = ExitStack(), _RemoteCoordinator(address)
        self._stack.enter_context(answering_ticks())
        super().__init__(number, self._remote, folder, load(clones) if clones else None)
        add_matches(app := local_app("status", config.origins, config.token is not None), self, config)
        self._server = self._stack.enter_context(running(app, [], **SERVER_SETTINGS))
        self._server.call_soon(keep_to_cores, place, config.workers)

    def get_pid(self) -> int:
        return os.getpid()

    def adopt(self, connection: socket.socket) -> None:
        self._server.adopt(connection)

    def stop_serving(self) -> None:
        self._stack.close()

    def summarise(self) -> HostStatus:
        return replace(super().summarise(), jobs=len(self._remote.unsent))


_Link.register("host", _WorkerHost)


def _follow_parent() -> None:
    """The first process closes the matches when it is told to stop. If it is killed, a worker ends too."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def watch(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()


class _Worker:
    """A `_WorkerHost`, as the first process calls it."""

    def __init__(self, number: int, place: int, *arguments: Any) -> None:
        """A worker that replaces another has a new number and the same place."""
        self.place, self._link = place, _Link(ctx=multiprocessing.get_context("spawn"))
        self._link.start(_follow_parent)
        try:
            self._host = cast(Any, self._link).host(number, place, *arguments)
        except BaseException:
            self._link.shutdown()
            raise
        pid, self.courier, self._prober = self._host.get_pid(), ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._process = next(child for child in multiprocessing.active_children() if child.pid == pid)
        self.counts = Counters()
        """As of the latest probe."""

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def probe(self) -> bool:
        """Whether it answers in time. If not it is killed, which frees whatever waits for it."""
        try:
            self.counts = self._prober.submit(self.summarise).result(PATIENCE_SECONDS).counts
        except (HostLostError, TimeoutError):
            self._process.kill()
            return False
        return True

    def end(self) -> None:
        for threads in (self.courier, self._prober):
            threads.shutdown(wait=False)
        self._link.shutdown()

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._host, method)(*arguments)
        except (EOFError, ConnectionError, FileNotFoundError):
            # Its matches are about to be filed, so it must write no more.
            self._process.kill()
            raise HostLostError("A worker of the service has ended. Connect again.") from None


class Workers:
    def __init__(self, manager: MatchManager, clones: Path | None, config: ServiceConfig, more: int) -> None:
        class Link(BaseManager):
            pass

        Link.register("manager", lambda: manager, exposed=_COORDINATING)
        server = Link().get_server()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._manager, self._arguments = manager, (server.address, manager.store.folder, clones, config)
        self._numbers, self._turns, self._workers = count(1), count(), dict[int, _Worker]()
        self._places, self._retry_at = set(range(1, more + 1)), 0.0
        with ThreadPoolExecutor(more) as threads:
            list(threads.map(self._start, [next(self._numbers) for _ in range(more)], self._places))

    def deal(self, connection: socket.socket, keep: Callable[[socket.socket], None]) -> None:
        """To each process in turn. This one is to `keep` its share, and any that a worker cannot take."""

        def send(worker: _Worker) -> None:
            try:
                worker.adopt(connection)
            except HostLostError:
                keep(connection)
            else:
                connection.close()

        workers = list(self._workers.copy().values())
        if (turn := next(self._turns) % (len(workers) + 1)) == len(workers):
            keep(connection)
        else:
            try:
                workers[turn].courier.submit(send, workers[turn])
            except RuntimeError:
                keep(connection)  # It has just been replaced.

    def replace_lost(self) -> None:
        for number, worker in self._workers.copy().items():
            if not worker.probe():
                _log.error("A worker has ended, and another is started.")
                self._manager.hosts.past_counts.append(replace(worker.counts, connections=0))
                self._manager.remove_host(number)
                self._workers.pop(number).end()
        vacant = self._places - {worker.place for worker in self._workers.values()}
        if vacant and time.monotonic() > self._retry_at:
            try:
                self._start(next(self._numbers), min(vacant))
            except Exception:
                _log.exception("A worker could not be started.")
                self._retry_at = time.monotonic() + RETRY_SECONDS

    def stop_serving(self) -> None:
        for worker in self._workers.values():
            with suppress(HostLostError):
                worker.stop_serving()

    def close(self) -> None:
        self._manager.close_matches()
        for number, worker in self._workers.items():
            self._manager.remove_host(number)
            worker.end()

    def _start(self, number: int, place: int) -> None:
        worker: Any = _Worker(number, place, *self._arguments)
        self._manager.add_host(number, worker)
        self._workers[number] = worker
