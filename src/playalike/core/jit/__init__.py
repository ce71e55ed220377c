"""Numba, imported only when it is needed, with a cache that cannot go stale and a quick start."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from playalike.core.jit.function import Compiled, Tiered

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compiled on its first call, or loaded from the cache."""
    # Said outright, or it would be inherited from a `lean` caller.
    return cast(Function, Compiled(function, _nrt=True))


def tiered(function: Function) -> Function:
    """As `compiled`, but it runs in Python until its machine code is ready.

    Both must give the same bits, so it and its callees keep to the arithmetic that `plain` describes.
    """
    return cast(Function, Tiered(function, _nrt=True))


def lean(function: Function) -> Function:
    """As `compiled`, without counting references to arrays. It can neither make one nor return one."""
    return cast(Function, Compiled(function, _nrt=False))


def inlined(function: Function) -> Function:
    """As `lean`, but copied into each caller. That saves handing over its arrays, and lengthens compiling."""
    return cast(Function, Compiled(function, _nrt=False, forceinline=True, error_model="numpy"))


def constants(count: int) -> list[int]:
    """0, 1, 2 and so on. Numba would compile a function anew for each plain integer that it is given."""
    return list(np.arange(count))
