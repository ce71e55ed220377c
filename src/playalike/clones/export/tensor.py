"""Arrays that note what NumPy is asked to do with them, as ONNX nodes.

So the code that runs a network in play also writes its graph, and the two cannot drift apart. Only
operators that Unity's runtime has are used.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper

Array: TypeAlias = Any
"""A `Tensor`, or a NumPy array or number, which becomes a constant."""
Shape: TypeAlias = tuple[int, ...]

INPUT = "input"
_ARITHMETIC = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.maximum: "Max",
    np.minimum: "Min",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.sign: "Sign",
    np.floor: "Floor",
    np.rint: "Round",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.log: "Log",
    np.tanh: "Tanh",
}
_COMPARISONS = {np.equal: "Equal", np.less: "Less", np.greater: "Greater", np.greater_equal: "GreaterOrEqual"}
_LOGIC = {np.invert: "Not", np.bitwise_and: "And", np.bitwise_or: "Or"}


class Tensor(NDArrayOperatorsMixin):
    """One node's output. The first axis is the batch, which has any size and counts as 1 in `shape`."""

    def __init__(
        self, op: str, inputs: Sequence[Array], shape: Shape, dtype: type = np.float32, **attributes: Any
    ) -> None:
        self.op, self.inputs, self.attributes = op, inputs, attributes
        self.shape, self.dtype = shape, dtype

    def __getitem__(self, index: tuple[slice, Any]) -> Array:
        """Columns, as `[:, columns]`. None at all are a constant, since runtimes dislike empty tensors."""
        columns = np.arange(self.shape[1])[index[1]]
        shape = (1, len(columns), *self.shape[2:])
        if not len(columns):
            return np.empty(shape, self.dtype)
        if (np.diff(columns) != 1).any():
            return Tensor("Gather", [self, columns.astype(np.int32)], shape, self.dtype, axis=1)
        if len(columns) == self.shape[1]:
            return self
        return Tensor("Slice", [self, *map(_whole, (columns[0], columns[-1] + 1, 1))], shape, self.dtype)

    def astype(self, dtype: type) -> "Tensor":
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self if dtype is self.dtype else Tensor("Cast", [self], self.shape, dtype, to=to)

    def reshape(self, *shape: int) -> "Tensor":
        """The first size is -1."""
        return Tensor("Reshape", [self, _whole(*shape)], (1, *shape[1:]), self.dtype)

    def sum(self, axis: int, keepdims: bool = False) -> "Tensor":
        inputs = [_floats(self), _whole(axis)]
        return Tensor("ReduceSum", inputs, self._reduced(axis, keepdims), keepdims=int(keepdims))

    def max(self, axis: int, keepdims: bool = False) -> "Tensor":
        shape = self._reduced(axis, keepdims)
        return Tensor("ReduceMax", [_floats(self)], shape, axes=[axis], keepdims=int(keepdims))

    def argmax(self, axis: int, keepdims: bool = False) -> "Tensor":
        shape = self._reduced(axis, keepdims)
        return Tensor("ArgMax", [_floats(self)], shape, np.int64, axis=axis, keepdims=int(keepdims))

    def cumsum(self, axis: int) -> "Tensor":
        return Tensor("CumSum", [_floats(self), np.array(axis, np.int64)], self.shape)

    def _reduced(self, axis: int, keepdims: bool) -> Shape:
        return (*self.shape[:axis], *[1] * keepdims, *self.shape[axis + 1 :])

    def __bool__(self) -> bool:
        raise TypeError("A graph cannot branch on its values.")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Array, **more: Any) -> Any:
        if method != "__call__" or more:
            return NotImplemented
        if ufunc is np.matmul:
            return Tensor("MatMul", [*map(_floats, operands)], (1, operands[1].shape[1]))
        shape = np.broadcast_shapes(*map(_shape, operands))
        if ufunc in _LOGIC:
            return Tensor(_LOGIC[ufunc], operands, shape, bool)
        if ufunc in _COMPARISONS:
            return Tensor(_COMPARISONS[ufunc], [*map(_floats, operands)], shape, bool)
        return Tensor(_ARITHMETIC[ufunc], [*map(_floats, operands)], shape)

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Array:
        return _FUNCTIONS[function](*arguments, **named)


def given(name: str, *shape: int) -> Tensor:
    """One of the graph's inputs, by its shape after the batch."""
    return Tensor(INPUT, [], (1, *shape), name=name)


def zeros(like: Tensor, width: int = 1) -> Tensor:
    """As many rows as another has, whatever it holds."""
    rows = Tensor("Slice", [Tensor("Shape", [like], (), np.int64), _whole(0), _whole(1)], (), np.int64)
    return Tensor(
        "ConstantOfShape", [Tensor("Concat", [rows, _whole(width)], (), np.int64, axis=0)], (1, width)
    )


def uniform(like: Tensor, width: int) -> Tensor:
    """Random numbers from 0 up to, but never, 1."""
    below_one: Tensor = Tensor("RandomUniformLike", [zeros(like, width)], (1, width)) * (1 - 1e-6)
    return below_one


def entries(table: Array, places: Tensor) -> Tensor:
    """A constant table's values, or each row's own, at places that the graph works out."""
    if isinstance(table, Tensor):
        return Tensor("GatherElements", [table, places.astype(np.int32)], places.shape, axis=1)
    return Tensor("Gather", [_floats(table), places.astype(np.int32)], places.shape, axis=0)


def repeated(rows: Tensor, times: int) -> Tensor:
    """Each row so many times over."""
    return Tensor("Tile", [_floats(rows), _whole(1, times)], rows.shape).reshape(-1, rows.shape[1])


def _shape(array: Array) -> Shape:
    return getattr(array, "shape", ())


def _floats(array: Array) -> Array:
    return array.astype(np.float32) if isinstance(array, Tensor) else np.asarray(array, np.float32)


def _whole(*numbers: int) -> Array:
    return np.array(numbers, np.int64)


def _concatenate(parts: Sequence[Array], axis: int) -> Array:
    like = next(part for part in parts if isinstance(part, Tensor))
    parts = [
        _floats(part) if isinstance(part, Tensor) else zeros(like, part.shape[1]) + part
        for part in parts
        if math.prod(part.shape)
    ]
    width = sum(part.shape[1] for part in parts)
    return parts[0] if len(parts) == 1 else Tensor("Concat", parts, (1, width), axis=axis)


def _where(condition: Array, then: Array, otherwise: Array) -> Tensor:
    shape = np.broadcast_shapes(*map(_shape, (condition, then, otherwise)))
    return Tensor("Where", [condition.astype(bool), _floats(then), _floats(otherwise)], shape)


def _pad(array: Tensor, margins: Sequence[tuple[int, int]]) -> Array:
    before, after = (np.zeros((1, width)) for width in margins[1])
    return _concatenate([before, array, after], axis=1)


_FUNCTIONS: dict[Any, Callable[..., Array]] = {
    np.concatenate: _concatenate,
    np.where: _where,
    np.pad: _pad,
    np.clip: lambda array, low, high: np.minimum(np.maximum(array, low), high),
}
