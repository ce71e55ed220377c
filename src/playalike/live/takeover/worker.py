"""A process of the lowest priority that runs the functions of `lessons`, so that no tick waits for them."""

import json
import logging
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from playalike.core.errors import InputError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_MAIN = "from playalike.live.takeover.worker import main; main()"


class Worker:
    """It starts when it is first needed, and again after it has been stopped or has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> subprocess.Popen[str]:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ONE_THREAD,
                text=True,
                # Ctrl+C is for the program alone. A session of its own would undo its low priority on Linux.
                process_group=0 if os.name == "posix" else None,
            )
        return self._process

    def do(self, function: str, *arguments: Any) -> Any:
        process = self.start()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            print(json.dumps([function, arguments], default=str), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
        except (OSError, ValueError):
            self.stop()
            raise WorkerStoppedError(f"The worker was stopped during {function}.") from None
        if "error" in answer:
            raise InputError(answer["error"])
        return answer["result"]

    def stop(self) -> None:
        """At once. Whatever it writes appears whole or not at all."""
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(OSError), process:
                pass


class WorkerStoppedError(InputError):
    pass


def main() -> None:
    with suppress(AttributeError, OSError):
        os.nice(19)
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    answers, jobs = os.fdopen(os.dup(1), "w"), queue.Queue[str]()
    os.dup2(2, 1)

    def listen() -> None:
        for line in sys.stdin:
            jobs.put(line)
        # The program has gone, and the next to run must have the store to itself.
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    logging.getLogger("playalike").setLevel(logging.ERROR)
    from playalike.live.takeover import lessons

    while True:
        function, arguments = json.loads(jobs.get())
        try:
            answer = {"result": getattr(lessons, function)(*arguments)}
        except Exception as error:
            answer = {
                "error": str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            }
        print(json.dumps(answer), file=answers, flush=True)
