"""The service as a process, from its start to its signal."""

import logging
import selectors
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from playalike.live.client import PATH
from playalike.live.manager import MatchManager
from playalike.live.service.app import service
from playalike.live.service.config import SERVER_SETTINGS, ServiceConfig
from playalike.live.service.process import answering_ticks, keep_to_cores
from playalike.live.service.workers import Workers
from playalike.web.serving import address_of, listen, running

PATIENCE_SECONDS, POLL_SECONDS = 10.0, 0.1
MOST_SILENT = 400
"""Windows can watch only 512 sockets."""
_FOR_MATCHES = f"GET {PATH}".encode()
Route = Callable[[socket.socket], None]
WATCH_SECONDS = 0.5
_log = logging.getLogger("playalike.live")


@contextmanager
def dispatching(listener: socket.socket, to_matches: Route, to_others: Route) -> Iterator[None]:
    """One address for several processes: a connection is handed on by what its first request asks for."""
    stop = threading.Event()
    thread = threading.Thread(target=_dispatch, args=(listener, to_matches, to_others, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _dispatch(listener: socket.socket, to_matches: Route, to_others: Route, stop: threading.Event) -> None:
    silent: dict[socket.socket, float] = {}
    listener.setblocking(False)
    with selectors.DefaultSelector() as selector:
        selector.register(listener, selectors.EVENT_READ)
        while not stop.is_set():
            ready = {key.fileobj for key, _ in selector.select(POLL_SECONDS)}
            for connection, since in list(silent.items()):
                is_stale = time.monotonic() - since > PATIENCE_SECONDS or len(silent) > MOST_SILENT
                if connection in ready or is_stale:
                    selector.unregister(connection)
                    del silent[connection]
                    (to_matches if _is_for_matches(connection) else to_others)(connection)
            if listener in ready:
                try:
                    connection = listener.accept()[0]
                except OSError:
                    stop.wait(POLL_SECONDS)  # There may be no room for another open file.
                    continue
                connection.setblocking(False)
                selector.register(connection, selectors.EVENT_READ)
                silent[connection] = time.monotonic()
    for connection in silent:
        connection.close()


def _is_for_matches(connection: socket.socket) -> bool:
    """The first process serves every route, so it does no harm to be wrong about a request that is cut up."""
    try:
        return connection.recv(len(_FOR_MATCHES), socket.MSG_PEEK) == _FOR_MATCHES
    except OSError:
        return False


def run(
    new_manager: Callable[[], MatchManager], config: ServiceConfig, host: str, port: int, clones: Path | None
) -> None:
    """Each worker loads the given `clones` for itself."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with answering_ticks(), closing(new_manager()) as manager, ExitStack() as stack:
        app, listener, workers = service(manager, config), stack.enter_context(listen(host, port)), None
        if config.workers > 1:
            workers = stack.enter_context(closing(Workers(manager, clones, config, config.workers - 1)))
            stack.callback(workers.stop_serving)
        server = stack.enter_context(running(app, [] if workers else [listener], **SERVER_SETTINGS))
        if workers:
            server.call_soon(keep_to_cores, 0, config.workers)
            stack.enter_context(dispatching(listener, partial(workers.deal, keep=server.adopt), server.adopt))
        _log.info(
            "listening", extra={"address": address_of(listener, host), "store": str(manager.store.folder)}
        )
        while not stop.wait(WATCH_SECONDS):
            if workers:
                workers.replace_lost()
        _log.info("stopping", extra={"open_matches": len(manager.hosts.placements)})
