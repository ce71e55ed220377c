"""Ctrl-C and SIGTERM end a command, whatever JAX or Numba is doing at the time."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_STATUSES = (128 + signal.SIGINT, 128 + signal.SIGTERM, 129)
"""The last is that of a terminal that has closed."""
_SECONDS_TO_RETRY = 0.05


@contextmanager
def stoppable() -> Iterator[None]:
    """For the whole life of a process."""
    status: int | None = None

    # Registered first, so it runs once the other handlers have tidied up.
    @atexit.register
    def leave() -> None:
        """XLA may still be compiling in a thread of its own, and would crash as Python is taken down."""
        if status is not None:
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(status)

    # An orderly exit removes a streamed log's scratch files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))
    sys.unraisablehook = _repeat_a_lost_stop
    try:
        yield
    except SystemExit as stop:
        status = next((each for each in _STATUSES if each == stop.code), None)
        raise


def _repeat_a_lost_stop(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised inside a callback from C, such as JAX's for the garbage collector."""
    if not isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
        sys.__unraisablehook__(lost)
        return
    number = signal.SIGINT if isinstance(lost.exc_value, KeyboardInterrupt) else signal.SIGTERM
    retry = threading.Timer(_SECONDS_TO_RETRY, _signal_the_main_thread, [number])
    retry.daemon = True
    retry.start()


def _signal_the_main_thread(number: int) -> None:
    """A signal to this thread would not wake the main one from a wait, except on Windows."""
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)
