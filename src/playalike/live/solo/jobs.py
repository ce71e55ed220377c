"""Work that a person waits for. It goes on in a thread, whatever becomes of the page."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from playalike.core.jit.background import is_offloading

Result = TypeVar("Result")


class Job(Generic[Result]):
    def __init__(self, work: Callable[[], Result]) -> None:
        self.began, self.future = time.time(), Future[Result]()
        # Not an executor's thread, which the process would wait for as it ends.
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Result]) -> None:
        is_offloading.set(True)
        try:
            self.future.set_result(work())
        except Exception as error:
            self.future.set_exception(error)
