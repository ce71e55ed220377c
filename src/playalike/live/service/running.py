"""The service as a process, from its start to its signal."""

import gc
import logging
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress

from threadpoolctl import threadpool_limits

from playalike.live.service.app import service
from playalike.live.service.logs import logging_as_json
from playalike.live.service.terms import LONGEST_FRAME, Terms
from playalike.live.takeover.desk import Desk
from playalike.web.serving import serving

SWITCH_SECONDS = 0.001
"""How long a background thread may keep a tick from running."""
COLLECTING_SECONDS, FULL_COLLECTING_SECONDS = 0.1, 3600
_log = logging.getLogger("playalike.live")


def run(new_desk: Callable[[], Desk], terms: Terms, host: str, port: int) -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    settings = {"ws_max_size": LONGEST_FRAME, "ws_per_message_deflate": False, "log_config": None}
    with logging_as_json(), threadpool_limits(1), closing(new_desk()) as desk:
        app = service(desk, terms)
        _fit_the_process()
        # Uvicorn's log of requests would show the links of lobbies.
        with serving(app, port, host, access_log=False, **settings) as address:
            _log.info("listening", extra={"address": address, "store": str(desk.store.folder)})
            # Old rows are freed as fast as new ones come, so the collector would never see a reason to run,
            # and then find them all young at once.
            while not stop.wait(COLLECTING_SECONDS):
                gc.collect(1)
            _log.info("stopping", extra={"open_matches": len(desk.matches)})


def _fit_the_process() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection walks every remembered row while all matches wait, so it is made rare.
    gc.collect()
    gc.freeze()
    gc.set_threshold(2000, 5, round(FULL_COLLECTING_SECONDS / COLLECTING_SECONDS))
    with suppress(ImportError, OSError, ValueError):
        import resource

        # Each match has a socket and a journal open.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (10_240 if most < 0 else most, most))
