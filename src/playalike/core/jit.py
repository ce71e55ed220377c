"""Numba compilation with a cache that cannot go stale."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def cache_folder() -> Path:
    return Path(os.environ.get("PLAYALIKE_CACHE") or platformdirs.user_cache_path("playalike"))


@cache
def _code_folder(source_folder: Path, *callee_folders: Path) -> Path | None:
    """Where one folder's machine code is kept, or None if nowhere can be written.

    Numba watches only a function's own file, and would keep the old code of a callee or a constant
    in another. So the place depends on the sources beside it, in the folder above it, in the core, and
    beside any compiled function that its file imports by name.
    """
    digest = hashlib.sha256()
    watched = source_folder, source_folder.parent, Path(__file__).parent, *callee_folders
    for source in sorted({source for folder in watched for source in folder.glob("*.py")}):
        digest.update(source.read_bytes())
    folder = cache_folder() / "compiled" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def constants(count: int) -> list[int]:
    """0, 1, 2 and so on. Numba would compile a function anew for each plain integer that it is given."""
    return list(np.arange(count))


def compiled(function: Function) -> Function:
    """Compile on first call. Compiled code may use only the sources that `_code_folder` watches."""
    # Said outright, or it would be inherited from a `lean` caller.
    return _compiled(function, _nrt=True)


def lean(function: Function) -> Function:
    """As `compiled`, without counting references to arrays. It can neither make one nor return one."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """As `lean`, but copied into each caller. That saves handing over its arrays, and lengthens compiling."""
    return _compiled(function, _nrt=False, forceinline=True)


class Unchecked:
    """A compiled function whose `call` skips the microseconds of finding its arguments' types.

    Every call must give the very types of the first, down to each array's layout. Arrays that cannot
    be written to are taken for those that can, so it must write only to its caller's own.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self.call: Callable[..., Any] = self._first_call if hasattr(function, "compile") else function

    def _first_call(self, *arguments: Any) -> Any:
        writable = (np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments)
        self.call = self._function.compile(tuple(map(numba.typeof, writable)))
        return self.call(*arguments)


def _compiled(function: Function, **options: Any) -> Function:
    source = Path(function.__code__.co_filename)
    callees = (value.py_func for value in function.__globals__.values() if is_jitted(value))
    callee_folders = {Path(callee.__code__.co_filename).parent for callee in callees} - {source.parent}
    folder = _code_folder(source.parent, *sorted(callee_folders)) if source.is_file() else None
    config: Any = numba.config
    users_folder = config.CACHE_DIR
    config.CACHE_DIR = str(folder)
    try:
        return cast(Function, numba.njit(cache=folder is not None, nogil=True, **options)(function))
    finally:
        config.CACHE_DIR = users_folder
