"""Arrays that record what NumPy is asked to do with them, as a graph of ONNX operators.

So the code that runs a network in play also writes its graph, and the two cannot drift apart. Only
operators that Unity's runtime has are used.

Axis 0 is always the batch. A constant has a leading axis of 1, or none. Arithmetic is in float32.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

Array: TypeAlias = Any
"""A `Tensor`, or a NumPy array or number, which becomes a constant."""
Shape: TypeAlias = tuple[int, ...]

INPUT = "input"
ARITHMETIC: dict[Any, str] = {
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
    np.sin: "Sin",
    np.cos: "Cos",
    np.arctan: "Atan",
}
COMPARISONS: dict[Any, str] = {
    np.equal: "Equal",
    np.less: "Less",
    np.less_equal: "LessOrEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
}
LOGIC: dict[Any, str] = {
    np.logical_not: "Not",
    np.logical_and: "And",
    np.logical_or: "Or",
    np.logical_xor: "Xor",
}


class Tensor(NDArrayOperatorsMixin):
    """One node's output.

    The batch has any size and counts as 1 in `shape`, or as more where each row was reshaped into several.
    """

    def __init__(
        self, op: str, inputs: Sequence[Array], shape: Shape, dtype: type = np.float32, **attributes: Any
    ) -> None:
        self.op, self.inputs, self.attributes = op, inputs, attributes
        self.shape, self.dtype = shape, dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, index: Any) -> Array:
        """By constants that keep the whole batch. Nothing at all is a constant: runtimes dislike empties."""
        width = math.prod(self.shape[1:])
        picked = np.arange(width).reshape(1, *self.shape[1:])[index]
        first = index[0] if isinstance(index, tuple) else index
        keeps_batch = first is ... or (isinstance(first, slice) and first == slice(None))
        if not keeps_batch or picked.shape[:1] != (1,):
            raise IndexError("An index into a traced array must keep the batch whole, as its first axis.")
        if not picked.size:
            return np.empty(picked.shape, self.dtype)
        flat, columns, shape = self.reshape(-1, width), picked.ravel(), (self.shape[0], picked.size)
        if columns.tobytes() != np.arange(columns[0], columns[0] + len(columns)).tobytes():
            flat = Tensor("Gather", [flat, columns.astype(np.int32)], shape, self.dtype, axis=1)
        elif len(columns) < width:
            flat = Tensor("Slice", [flat, *map(_whole, (columns[0], columns[-1] + 1, 1))], shape, self.dtype)
        return flat.reshape(-1, *picked.shape[1:])

    def astype(self, dtype: Any) -> "Tensor":
        """A `Cast` is to its own `dtype`."""
        kind = np.dtype(dtype)
        dtype = {"f": np.float32, "b": bool}.get(kind.kind, kind.type)
        if dtype is self.dtype:
            return self
        # Unity's cast to bool truncates.
        cast: Tensor = self != 0 if dtype is bool else Tensor("Cast", [self], self.shape, dtype)
        return cast

    def reshape(self, *shape: Any) -> "Tensor":
        """The first size is -1."""
        first, *rest = map(int, shape[0] if isinstance(shape[0], tuple | list) else shape)
        rows, left = divmod(math.prod(self.shape), max(math.prod(rest), 1))
        if first != -1 or left or min(rest, default=0) < 0:
            raise ValueError(f"A traced array of shape {self.shape} cannot be reshaped to {(first, *rest)}.")
        source, new = self.inputs[0] if self.op == "Reshape" else self, (rows or self.shape[0], *rest)
        if source.shape == new:
            return source
        return Tensor("Reshape", [source, _whole(-1, *rest)], new, self.dtype)

    def swapaxes(self, axis1: int, axis2: int) -> "Tensor":
        order, first, second = list(range(self.ndim)), _axis(axis1, self.ndim), _axis(axis2, self.ndim)
        order[first], order[second] = second, first
        return Tensor("Transpose", [self], tuple(self.shape[at] for at in order), self.dtype, perm=order)

    def sum(self, axis: int, keepdims: bool = False) -> "Tensor":
        axis, shape = self._reduce_shape(axis, keepdims)
        return Tensor("ReduceSum", [_floats(self), _whole(axis)], shape, keepdims=int(keepdims))

    def mean(self, axis: int, keepdims: bool = False) -> Array:
        return self.sum(axis, keepdims) / self.shape[axis]

    def max(self, axis: int, keepdims: bool = False) -> "Tensor":
        axis, shape = self._reduce_shape(axis, keepdims)
        return Tensor("ReduceMax", [_floats(self)], shape, axes=[axis], keepdims=int(keepdims))

    def min(self, axis: int, keepdims: bool = False) -> Array:
        return -(-self).max(axis, keepdims)

    def any(self, axis: int, keepdims: bool = False) -> Array:
        return self.astype(bool).sum(axis, keepdims) > 0

    def all(self, axis: int, keepdims: bool = False) -> Array:
        return (self == 0).sum(axis, keepdims) == 0

    def argmax(self, axis: int, keepdims: bool = False) -> "Tensor":
        axis, shape = self._reduce_shape(axis, keepdims)
        return Tensor("ArgMax", [_floats(self)], shape, np.int64, axis=axis, keepdims=int(keepdims))

    def argmin(self, axis: int, keepdims: bool = False) -> Array:
        return (-self).argmax(axis, keepdims)

    def cumsum(self, axis: int) -> "Tensor":
        return Tensor("CumSum", [_floats(self), np.array(_axis(axis, self.ndim), np.int64)], self.shape)

    def _reduce_shape(self, axis: int, keepdims: bool) -> tuple[int, Shape]:
        axis = _axis(axis, self.ndim)
        return axis, (*self.shape[:axis], *[1] * keepdims, *self.shape[axis + 1 :])

    def __bool__(self) -> bool:
        raise TypeError("A graph cannot branch on its values.")

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("A traced array has no values. To look it up in a table, use `entries`.")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Array, **more: Any) -> Any:
        # Tensors never change, so `x += y` only binds the name anew.
        if method != "__call__" or (more and not isinstance(more.get("out", [None])[0], Tensor)):
            return NotImplemented
        if ufunc in _COMPOSED:
            return _COMPOSED[ufunc](*operands)
        if ufunc is np.add and all(getattr(operand, "dtype", None) == np.dtype(bool) for operand in operands):
            ufunc = np.logical_or
        if ufunc in LOGIC:
            return _elementwise(LOGIC[ufunc], [*map(_bools, operands)], bool)
        if ufunc in COMPARISONS:
            return _elementwise(COMPARISONS[ufunc], [*map(_floats, operands)], bool)
        if ufunc in ARITHMETIC:
            return _elementwise(ARITHMETIC[ufunc], [*map(_floats, operands)], np.float32)
        return NotImplemented

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Array:
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*arguments, **named)
        if method := getattr(Tensor, function.__name__, None):
            return method(*arguments, **named)
        return NotImplemented


def given(name: str, *shape: int) -> Tensor:
    """One of the graph's inputs, by its shape after the batch."""
    return Tensor(INPUT, [], (1, *shape), name=name)


def zeros(like: Array, width: int = 1) -> Array:
    """As many rows as another has, whatever it holds."""
    if not isinstance(like, Tensor):
        return np.zeros((len(like), width), np.float32)
    rows = Tensor("Slice", [Tensor("Shape", [like], (), np.int64), _whole(0), _whole(1)], (), np.int64)
    shape = Tensor("Concat", [rows, _whole(width)], (), np.int64, axis=0)
    return Tensor("ConstantOfShape", [shape], (like.shape[0], width))


def uniform(like: Tensor, width: int) -> Tensor:
    """Random numbers from 0 up to, but never, 1."""
    blank = zeros(like, width)
    below_one: Tensor = Tensor("RandomUniformLike", [blank], blank.shape) * (1 - 1e-6)
    return below_one


def entries(table: Array, places: Array) -> Array:
    """`np.take(table, places, axis=0)` for a constant table, which NumPy gives a tracer no way to see."""
    places = places.astype(np.int32)
    if not isinstance(places, Tensor):
        return places.__array_namespace__().take(table, places, axis=0, mode="clip")
    table = _floats(table)
    return Tensor("Gather", [table, places], (*places.shape, *table.shape[1:]), axis=0)


def repeated(rows: Array, times: int) -> Array:
    """Each row so many times over."""
    if not isinstance(rows, Tensor):
        return rows.repeat(times, axis=0)
    count, width = rows.shape
    return Tensor("Tile", [_floats(rows), _whole(1, times)], (count, width * times)).reshape(-1, width)


def sort_nodes(outputs: Iterable[Array]) -> Iterator[Tensor]:
    """Whatever the outputs need, each after its own inputs. Chains are too long for recursion."""
    done, stack = set[int](), [array for array in outputs if isinstance(array, Tensor)]
    while stack:
        if waiting := [one for one in stack[-1].inputs if isinstance(one, Tensor) and id(one) not in done]:
            stack += waiting
        elif id(tensor := stack.pop()) not in done:
            done.add(id(tensor))
            yield tensor


def _floats(array: Array) -> Array:
    if isinstance(array, Tensor):
        return array if array.dtype is np.float32 else array.astype(np.float32)
    return np.asarray(array, np.float32)


def _bools(array: Array) -> Array:
    return array.astype(bool) if isinstance(array, Tensor) else np.asarray(array, bool)


def _whole(*numbers: int) -> Array:
    return np.array(numbers, np.int64)


def _axis(axis: int, ndim: int) -> int:
    if not 0 < abs(axis) < ndim:
        raise ValueError(f"Axis {axis} of a traced array with {ndim} axes is the batch, or does not exist.")
    return axis % ndim


def _find_tensor(arrays: Iterable[Array]) -> Tensor:
    return next(array for array in arrays if isinstance(array, Tensor))


def _expand(array: Array, like: Tensor, shape: Shape) -> Array:
    """As floats with the rows of `like`, and this shape after the batch."""
    if isinstance(array, Tensor) and array.shape[1:] == shape:
        return _floats(array)
    return zeros(like, math.prod(shape)).reshape(-1, *shape) + array


def _elementwise(op: str, operands: Sequence[Array], dtype: type) -> Array:
    shapes = {operand.shape for operand in operands} - {()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    if any(
        isinstance(one, Tensor) and (one.ndim, one.shape[0]) != (len(shape), shape[0]) for one in operands
    ):
        raise ValueError(f"Shapes {[one.shape for one in operands]} would broadcast across the batch.")
    return Tensor(op, operands, shape, dtype) if all(shape) else np.empty((1, *shape[1:]), dtype)


def _matmul(left: Array, right: Array) -> Array:
    left, right = _floats(left), _floats(right)
    if right.ndim == 1 and not isinstance(right, Tensor):
        return _matmul(left, right[:, None])[..., 0]
    fewest = 3 if isinstance(right, Tensor) else 2
    if left.ndim < 2 or right.ndim < fewest or left.shape[-1] != right.shape[-2]:
        raise ValueError(f"Shapes {left.shape} and {right.shape} cannot be multiplied for each row.")
    shape = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
    if not all(left.shape + right.shape):
        return np.zeros((1, *shape[1:]), np.float32)
    return Tensor("MatMul", [left, right], shape)


def _power(base: Tensor, exponent: Array) -> Array:
    if not np.isscalar(exponent) or exponent not in (2, 3, 4):
        raise ValueError("A traced array can only be raised to the power of 2, 3 or 4.")
    return base * (base if exponent == 2 else _power(base, int(np.real(exponent)) - 1))


def _concatenate(parts: Sequence[Array], axis: int) -> Array:
    like = _find_tensor(parts)
    axis = _axis(axis, like.ndim)
    before, after = like.shape[1:axis], like.shape[axis + 1 :]
    sizes = [part.shape[axis - like.ndim] for part in parts]
    shape = (like.shape[0], *before, sum(sizes), *after)
    if not all(shape):
        return np.empty((1, *shape[1:]), np.float32)
    parts = [_expand(part, like, (*before, n, *after)) for part, n in zip(parts, sizes, strict=True) if n]
    return parts[0] if len(parts) == 1 else Tensor("Concat", parts, shape, axis=axis)


def _expand_dims(array: Tensor, axis: int) -> Array:
    return array[(slice(None),) * _axis(axis, array.ndim + 1) + (None,)]


def _stack(parts: Sequence[Array], axis: int) -> Array:
    like = _find_tensor(parts)
    return _concatenate([_expand_dims(_expand(part, like, like.shape[1:]), axis) for part in parts], axis)


def _pad(array: Tensor, pad_width: Sequence[tuple[int, int]], constant_values: float = 0) -> Array:
    for axis, margins in enumerate(pad_width):
        if any(margins):
            before, after = (np.full((n, *array.shape[axis + 1 :]), constant_values) for n in margins)
            array = _concatenate([before, array, after], axis)
    return array


def _where(condition: Array, then: Array, otherwise: Array) -> Array:
    return _elementwise("Where", [_bools(condition), _floats(then), _floats(otherwise)], np.float32)


def _clip(array: Array, low: Array, high: Array) -> Array:
    array = array if low is None else np.maximum(array, low)
    return array if high is None else np.minimum(array, high)


def _take_along_axis(array: Array, indices: Array, axis: int) -> Array:
    like = _find_tensor([array, indices])
    axis = _axis(axis, like.ndim)
    before = np.broadcast_shapes(array.shape[1:axis], indices.shape[1:axis])
    after = np.broadcast_shapes(array.shape[axis + 1 :], indices.shape[axis + 1 :])
    array, indices = (_expand(one, like, (*before, one.shape[axis], *after)) for one in (array, indices))
    return Tensor("GatherElements", [array, indices.astype(np.int32)], indices.shape, axis=axis)


def _zeros_like(array: Tensor, dtype: Any = None) -> Array:
    return zeros(array, math.prod(array.shape[1:])).reshape(-1, *array.shape[1:]).astype(dtype or array.dtype)


_COMPOSED: dict[Any, Callable[..., Array]] = {
    np.matmul: _matmul,
    np.power: _power,
    np.square: lambda x: x * x,
    np.log1p: lambda x: np.log(1 + x),
    np.ceil: lambda x: -np.floor(-x),
    np.not_equal: lambda x, y: ~(x == y),
    np.isnan: lambda x: x != x,
    np.invert: np.logical_not,
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
}
_FUNCTIONS: dict[Any, Callable[..., Array]] = {
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.expand_dims: _expand_dims,
    np.pad: _pad,
    np.where: _where,
    np.clip: _clip,
    np.take_along_axis: _take_along_axis,
    np.zeros_like: _zeros_like,
    np.ones_like: lambda array, dtype=None: (_zeros_like(array) + 1).astype(dtype or array.dtype),
}
