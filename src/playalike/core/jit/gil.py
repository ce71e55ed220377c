"""Compiled code that lets go of Python's lock only for long work.

To get the lock back from a busy thread takes 5 ms, which is far more than a short call.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from playalike.core.jit.function import Compiled


def holding_gil(function: Callable[..., Any]) -> Any:
    """As `lean`, for Python alone to call. It must not raise between `release_gil` and `acquire_gil`."""
    return Compiled(function, _nrt=False, nogil=False)


def _release(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(
            context.get_python_api(builder).save_thread(), context.get_value_type(types.intp)
        )

    return types.intp(), generate


def _acquire(_: Any, thread: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        python = context.get_python_api(builder)
        python.restore_thread(builder.inttoptr(arguments[0], python.voidptr))

    return types.void(types.intp), generate


release_gil: Any = intrinsic(_release)
"""`thread = release_gil()`, which is never 0."""
acquire_gil: Any = intrinsic(_acquire)
"""`acquire_gil(thread)`"""
