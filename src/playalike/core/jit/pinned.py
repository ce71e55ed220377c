"""Arguments that are handed to compiled code once, since unboxing an array takes 40 ns at every call."""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from playalike.core.jit import lean
from playalike.core.jit.function import specialize


class _PinnedType(types.Type):
    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(f"Pinned({contents})")


register_model(_PinnedType)(models.OpaqueModel)


class Pinner:
    """Stores tuples of arrays in Numba's own form. Each must have the very types of the example."""

    def __init__(self, example: tuple[Any, ...]) -> None:
        contents, context = numba.typeof(example), cpu_target.target_context
        self.type = _PinnedType(contents)
        """For an argument that takes an address from `pin`, and gives it to `unpin`."""
        self._size = context.get_abi_sizeof(context.get_value_type(contents))
        self._write = specialize(_write, contents, types.uint8[::1])

    def pin(self, value: tuple[Any, ...]) -> tuple[int, object]:
        """Its address, and what must be kept for as long as that is used."""
        room = np.empty(self._size, np.uint8)
        return self._write(value, room), (value, room)


@unbox(_PinnedType)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, pinned: Any, context: Any) -> Any:
    return NativeValue(context.pyapi.long_as_voidptr(pinned))


def _load(_: Any, pinned: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.bitcast(arguments[0], pointer), align=1)

    return pinned.contents(pinned), generate


def _store(_: Any, value: Any, room: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(room)(context, builder, arguments[1]).data
        builder.store(arguments[0], builder.bitcast(data, arguments[0].type.as_pointer()), align=1)

    return types.void(value, room), generate


unpin: Any = intrinsic(_load)
"""Only for `lean` code, since it counts no references."""
_store_in: Any = intrinsic(_store)


@lean
def _write(value: Any, room: Any) -> int:
    _store_in(value, room)
    return int(room.ctypes.data)
