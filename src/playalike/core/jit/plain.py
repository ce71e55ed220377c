"""Runs code that was written for Numba in Python, with the same result.

Numbers are read out of arrays as Python's own, so all arithmetic is on 64 bits. That is what Numba does too,
as long as the code never combines two float32 values, takes functions of floats from `math`, and
multiplies where it could raise to a power.
"""

from collections.abc import Callable, Iterator
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_get_item, _set_item = np.ndarray.__getitem__, np.ndarray.__setitem__


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, key: Any) -> Any:
        return to_plain(_get_item(self, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        _set_item(self, key, value._void if isinstance(value, _Record) else value)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class _Record:
    """Its fields are attributes. Each dtype has a subclass, from `_make_record_class`."""

    def __init__(self, void: np.void) -> None:
        self._void = void

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    # Dice overflow on purpose, and compiled code never warns.
    with np.errstate(all="ignore"):
        result = _make_plain(function)(*map(to_plain, arguments))
    return np.asarray(result) if isinstance(result, np.ndarray) else result


def to_plain(value: Any) -> Any:
    kind = type(value)
    if convert := _CONVERSIONS.get(kind):
        return convert(value)
    if isinstance(value, tuple):
        return getattr(kind, "_make", kind)(map(to_plain, value))
    return value


@cache
def _make_record_class(dtype: np.dtype[np.void]) -> type:
    def make_field(name: str) -> property:
        def store(record: _Record, value: Any) -> None:
            record._void[name] = value._void if isinstance(value, _Record) else value

        return property(lambda record: to_plain(record._void[name]), store)

    return type("Record", (_Record,), {name: make_field(name) for name in dtype.names or ()})


_CONVERSIONS: dict[type, Callable[[Any], Any]] = {
    np.ndarray: lambda array: array.view(_Array),
    _Array: lambda array: array,
    np.void: lambda void: _make_record_class(void.dtype)(void),
    np.bool_: bool,
    np.complex128: complex,
    **dict.fromkeys((np.float32, np.float64), float),
    # A uint64 stays as it is, so that it wraps round.
    **dict.fromkeys((np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32), int),
}


@cache
def _make_plain(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same code, whose globals are plain too."""
    return FunctionType(function.__code__, _Globals(function.__globals__), argdefs=function.__defaults__)


class _Globals(dict[str, Any]):
    """Each is converted when it is first used, since functions may call each other in a circle."""

    def __init__(self, original: dict[str, Any]) -> None:
        super().__init__(__builtins__=original["__builtins__"])
        self._original = original

    def __missing__(self, name: str) -> Any:
        value = self._original[name] if name in self._original else self["__builtins__"][name]
        if isinstance(value, ModuleType) and value.__name__.startswith("playalike."):
            self[name] = _Module(_Globals(vars(value)))
        else:
            self[name] = _make_plain(value.py_func) if hasattr(value, "py_func") else to_plain(value)
        return self[name]


class _Module:
    def __init__(self, names: _Globals) -> None:
        self._names = names

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, self._names[name])
        return self._names[name]
