"""Where machine code is kept between runs."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("PLAYALIKE_CACHE") or platformdirs.user_cache_path("playalike"))


def make_folder(*names: str) -> Path | None:
    """In the cache, or None if that cannot be written to."""
    folder = cache_folder().joinpath(*names)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def find_code_folder(function: Callable[..., Any], *more: Path) -> Path | None:
    """Where a function's machine code is kept, if anywhere.

    Numba watches only the function's own file, and would keep the old code of a callee or a constant
    in another. So the place depends on the sources beside it, in the folder above it, in the core, and
    beside any compiled function that it can reach.
    """
    source = Path(function.__code__.co_filename)
    if not source.is_file():
        return None
    reached = {file.parent for file in _find_sources(function, set())}
    return _name_folder(*sorted({*reached, *more, source.parents[1], *Path(__file__).parents[:2]}))


def find_receipt(function: Callable[..., Any], *more: Path) -> Path | None:
    """A file that is there once the function's code is cached. Finding it does not import Numba.

    `more` are folders of sources that it depends on but does not import.
    """
    folder, numba = find_code_folder(function, *more), find_spec("numba")
    if folder is None or numba is None or numba.origin is None:
        return None
    # Numba drops its cache when any of these changes.
    stamps = [Path(file).stat().st_mtime_ns for file in (function.__code__.co_filename, numba.origin)]
    stamp = hashlib.sha256(repr((stamps, sys.version)).encode()).hexdigest()[:8]
    return folder / f"{function.__module__}.{function.__name__}.{stamp}"


def _find_sources(function: Callable[..., Any], seen: set[str]) -> Iterator[Path]:
    if (file := function.__code__.co_filename) not in seen:
        seen.add(file)
        yield Path(file)
        names = list(function.__globals__.values())
        modules = [each for each in names if isinstance(each, type(sys)) and _is_near(each, function)]
        for value in [*names, *(value for module in modules for value in vars(module).values())]:
            if "py_func" in getattr(value, "__dict__", ()):
                yield from _find_sources(value.py_func, seen)


def _is_near(module: Any, function: Callable[..., Any]) -> bool:
    return bool(module.__name__.partition(".")[0] == function.__module__.partition(".")[0])


@cache
def _name_folder(*watched: Path) -> Path | None:
    digest = hashlib.sha256()
    for source in sorted(source for folder in watched for source in folder.glob("*.py")):
        digest.update(source.read_bytes())
    return make_folder("compiled", digest.hexdigest()[:16])
