"""How work, its result and its warnings travel between processes."""

import io
import logging
import pickle
import sys
import sysconfig
import threading
from functools import cache
from logging.handlers import BufferingHandler
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import polars as pl

from playalike._util.parallel import SerializationError
from playalike.core.errors import InputError

PackedResult = tuple[bytes, list[str]]
"""A packed result, and the warnings that came with it."""

_LARGE_TABLE_BYTES = 1024**2

_log = logging.getLogger("playalike")
_held = threading.local()
"""The latest work, unpacked. Threads do not share it, since another library's environment has a state."""
_packing = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: object) -> Any:
        """A large table is compressed, since its bytes are copied many times on their way."""
        if type(item) is pl.DataFrame and item.estimated_size() > _LARGE_TABLE_BYTES:
            return pl.read_ipc_stream, (item.write_ipc_stream(None, compression="lz4").getvalue(),)
        return super().reducer_override(item)


def serialize(anything: object) -> bytes:
    """Unlike a plain pickle, this holds the code of the user's own files, which a worker may lack."""
    with _packing, io.BytesIO() as buffer:
        known = cloudpickle.list_registry_pickle_by_value()
        own = [module for name, module in _find_user_modules().items() if name not in known]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(buffer).dump(anything)
        except Exception as error:
            raise SerializationError(
                f"Some of the work cannot pass between processes ({error}). Leave out --jobs and --cluster."
            ) from error
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)
        return buffer.getvalue()


def _find_user_modules() -> dict[str, ModuleType]:
    """Single files that were not installed."""
    plain = {n: vars(m) for n, m in sys.modules.copy().items() if "." not in n and type(m) is ModuleType}
    return {
        name: sys.modules[name]
        for name, held in plain.items()
        if held.get("__name__") == name
        and "__path__" not in held
        and _is_user_file(str(held.get("__file__")))
    }


@cache
def _is_user_file(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return path.suffix == ".py" and not installed and not path.is_relative_to(sysconfig.get_path("stdlib"))


def run_piece(key: str, work: bytes | Path, piece: bytes) -> PackedResult:
    """In a worker. Its warnings go back with the result, since nobody reads its terminal."""
    handler, thread = BufferingHandler(capacity=10**6), threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread)
    _log.addHandler(handler)
    try:
        if getattr(_held, "key", None) != key:
            _held.key = _held.work = None
            _held.work, _held.key = pickle.loads(work.read_bytes() if isinstance(work, Path) else work), key
        result = _held.work(pickle.loads(piece))
    except ModuleNotFoundError as error:
        raise InputError(
            f'A worker lacks the module "{error.name}". Install it there, or leave out --jobs and --cluster.'
        ) from error
    finally:
        _log.removeHandler(handler)
    return serialize(result), [record.getMessage() for record in handler.buffer]


def unpack_result(answer: PackedResult) -> Any:
    result, warnings = answer
    for warning in warnings:
        _log.warning("%s", warning)
    return pickle.loads(result)
