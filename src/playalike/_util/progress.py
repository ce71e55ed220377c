"""Long work says how far it has come. It is silent unless the caller asks to be shown."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[float], None]
"""Takes the share of the work that is done."""

SECONDS_BETWEEN_LINES = 10.0
_shown = ContextVar("shown", default=False)


@contextmanager
def showing(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def stage(title: str) -> Iterator[Report]:
    """One piece of work, shown on standard error. Stages within it stay silent."""
    if not _shown.get():
        yield lambda _: None
        return
    with showing(False), (_bar if sys.stderr.isatty() else _lines)(title) as report:
        # Work that goes in rounds may overshoot its budget.
        yield lambda share: report(min(share, 1.0))


@contextmanager
def _bar(title: str) -> Iterator[Report]:
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    with progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task(f"{title:<42}", total=None)
        yield lambda share: bar.update(task, total=1.0, completed=min(share, 0.99))
        bar.update(task, total=1.0, completed=1.0)


@contextmanager
def _lines(title: str) -> Iterator[Report]:
    print(f"{title}...", file=sys.stderr)
    last_line = time.monotonic()

    def report(share: float) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print(f"{title}: {share:.0%}", file=sys.stderr)

    yield report
