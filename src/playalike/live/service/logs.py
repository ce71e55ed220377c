"""The service's log: a JSON object a line. It names matches and games, but no player and no token."""

import json
import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener

MOST_WAITING = 10_000
_USUAL = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": record.getMessage()}
        line |= {key: value for key, value in vars(record).items() if key not in _USUAL}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _Dropping(QueueHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A log that nobody reads must not stop the matches."""


@contextmanager
def logging_as_json() -> Iterator[None]:
    """To standard error, from a thread of its own."""
    lines = queue.Queue[logging.LogRecord](MOST_WAITING)
    handler, loggers = _Dropping(lines), [logging.getLogger(name) for name in ("playalike.live", "uvicorn")]
    handler.setFormatter(_Json())
    listener = QueueListener(lines, logging.StreamHandler())
    listener.start()
    for logger in loggers:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
            logger.setLevel(logging.NOTSET)
            logger.propagate = True
        # Stopping waits for the thread, which a full pipe would hold for ever.
        stopping = threading.Thread(target=listener.stop, daemon=True)
        stopping.start()
        stopping.join(1)
