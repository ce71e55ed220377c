"""Functions that Numba compiles, without importing it until one is called."""

import copy
import inspect
import logging
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any

from playalike.core.jit import plain
from playalike.core.jit.background import Tiers, is_offloading
from playalike.core.jit.cache import find_code_folder

NOTICE_SECONDS = 2.0
_log = logging.getLogger("playalike.compiling")
_configuring = threading.Lock()


class Compiled:
    """Python and compiled code can both call it. In all else it stands for Numba's dispatcher."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._options: dict[str, Any] = {"nogil": True, **options}
        self.is_ours = function.__module__.startswith("playalike.")
        """Ours are never recursive, have no defaults, and can be imported by a child."""
        self._call: Callable[..., Any] = self._call_first

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._call(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.dispatcher, name)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # A user's module may be unknown to a worker, and Numba pickles a function whole.
        return self.py_func.__name__ if self.is_ours else (copy.copy, (self.dispatcher,))

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        config: Any = numba.config
        folder = find_code_folder(self.py_func)
        with _configuring:
            users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
            try:
                return self._make_dispatcher(cache=folder is not None)
            finally:
                config.CACHE_DIR = users_folder

    @cached_property
    def _numba_type_(self) -> Any:
        """What compiled code calls. Wrappers for Python would be much of its compile time."""
        import numba

        bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        # The type holds its dispatcher only weakly.
        self._callee = self._make_dispatcher(**bare) if self.is_ours else self.dispatcher
        return numba.typeof(self._callee)

    def _make_dispatcher(self, **options: Any) -> Any:
        import numba

        return numba.njit(**self._options, **options)(self.py_func)

    def _call_first(self, *arguments: Any, **keywords: Any) -> Any:
        if self.is_ours and not keywords:
            _compile_for(self, *arguments)
        self._call = self.dispatcher
        return self._call(*arguments, **keywords)


class Tiered(Compiled):
    @cached_property
    def tiers(self) -> Tiers:
        return Tiers(self.py_func, _compile_for)

    def _call_first(self, *arguments: Any, **keywords: Any) -> Any:
        if keywords:
            arguments = inspect.signature(self.py_func).bind(*arguments, **keywords).args
        if not self.tiers.is_plain(self, *arguments):
            self._call = self.dispatcher
            return self._call(*arguments)
        with self.tiers.running_plainly(self, *arguments):
            return plain.call(self.py_func, *arguments)


def specialize(function: Any, *types: Any) -> Callable[..., Any]:
    """The machine code for these Numba types. It skips the microseconds of checking its arguments."""
    if is_offloading.get():
        Tiers(function.py_func, specialize).offload(function, *types)
    notice = threading.Timer(NOTICE_SECONDS, _log.info, ["Compiling for this machine, which is done once..."])
    notice.daemon = True
    notice.start()
    try:
        entry: Callable[..., Any] = function.dispatcher.compile(types)
    finally:
        notice.cancel()
    return entry


def _compile_for(function: Compiled, *arguments: Any) -> None:
    import numba

    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        specialize(function, *map(function.dispatcher.typeof_pyval, arguments))
