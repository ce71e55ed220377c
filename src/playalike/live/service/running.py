"""The service as a process, from its start to its signal."""

import logging
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from playalike.live.manager import MatchManager
from playalike.live.service.app import service
from playalike.live.service.config import SERVER_SETTINGS, ServiceConfig
from playalike.live.service.dispatcher import dispatching
from playalike.live.service.process import answering_ticks, keep_to_cores
from playalike.live.service.workers import Workers
from playalike.web.serving import address_of, listen, running

WATCH_SECONDS = 0.5
_log = logging.getLogger("playalike.live")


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
