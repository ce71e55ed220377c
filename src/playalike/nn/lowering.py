"""From a traced graph to a list of steps on flat arrays.

A tensor becomes an array of *ids*, one for each of its numbers in one row of the batch. An id names a place
in some step's result or, if it is negative, holds the bits of a constant. So slicing, reshaping, joining
and broadcasting are done here to the ids, and cost nothing in play unless a step needs its operand in a
new order. Constants are folded, and a step that was already taken is not taken again.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.nn.tracing import ARITHMETIC, COMPARISONS, LOGIC, Array, Tensor, sort_nodes

WIDTH = 16
"""The floats in a vector of the interpreter's."""
CONSTANTS, INPUTS = range(2)
"""The first two steps, which stand for the numbers that no step makes."""
PLACE_BITS = 32
"""An id's low bits are the place, and the rest the step."""
SHORTEST_RUN = 4
"""Numbers in runs shorter than this are quicker to copy one by one."""

_NUMPY: dict[str, Any] = {name: ufunc for ufunc, name in (ARITHMETIC | COMPARISONS | LOGIC).items()}
_NUMPY |= {
    "Trunc": np.trunc,
    "ReduceSum": np.sum,
    "ReduceMax": np.max,
    "ArgMax": np.argmax,
    "CumSum": np.cumsum,
}
_ON_FLAGS = {"And": "Mul", "Or": "Max"}
_NEUTRAL = {"Add": 0, "Or": 0, "Mul": 1, "And": 1}
"""The operations whose operands may change places, and the operand that changes nothing."""


class View(NamedTuple):
    """Numbers from a step's result: those from `start` on or, with a `stride` of 0, the same over again."""

    step: int
    start: int
    stride: int


class LoweredStep(NamedTuple):
    """An instruction that has no place in memory yet. Its arrays are bytes, so that it can be hashed."""

    op: str
    size: int
    operands: tuple[View, ...] = ()
    axes: tuple[int, int, int] = (0, 0, 0)
    """Outer, length and inner."""
    table: bytes = b""
    weights: bytes = b""


class Lowering:
    def __init__(self, inputs: Sequence[Tensor], outputs: Sequence[Array], has_matrix: bool) -> None:
        """The inputs stand side by side in the step `INPUTS`. If it `has_matrix`, that is the last."""
        self.constants = bytearray()
        self.steps = [
            LoweredStep("Constants", 0),
            LoweredStep("Inputs", sum(tensor.shape[1] for tensor in inputs)),
        ]
        self._constant_starts, self._step_numbers = dict[bytes, int](), dict[LoweredStep, int]()
        self._ids: dict[int, Ints] = {}
        start = INPUTS << PLACE_BITS
        for tensor in inputs:
            self._ids[id(tensor)] = np.arange(start, start := start + tensor.shape[1])[None]
        self._own_matrix = start - inputs[-1].shape[1] if has_matrix else None
        # So that an operand that an instruction does not have can be read all the same.
        self._place_constants(_encode(np.zeros(WIDTH)))
        self.nodes = {id(tensor): tensor for tensor in sort_nodes(outputs)}
        with np.errstate(all="ignore"):
            for tensor in self.nodes.values():
                # Those with no shape only work out the size of the batch.
                if tensor.shape and id(tensor) not in self._ids:
                    self._ids[id(tensor)] = self._lower(tensor).reshape(tensor.shape)
        self.outputs = [self._place_constants(self._get_ids(output).ravel()) for output in outputs]

    def _get_ids(self, array: Array) -> Ints:
        return self._ids[id(array)] if isinstance(array, Tensor) else _encode(array)

    def _lower(self, tensor: Tensor) -> Ints:
        op, inputs, axis = tensor.op, tensor.inputs, tensor.attributes.get("axis", 0)
        if op == "ConstantOfShape":
            return _encode(np.zeros(tensor.shape))
        x = self._get_ids(inputs[0])
        match op:
            case "Reshape":
                return x
            case "Slice":
                return x[:, inputs[1][0] : inputs[2][0]]
            case "Gather" if axis:
                return x[:, inputs[1]]
            case "Transpose":
                return x.transpose(tensor.attributes["perm"])
            case "Tile":
                return np.tile(x, inputs[1])
            case "Concat":
                return np.concatenate([self._get_ids(part) for part in inputs], axis)
            case "Cast":
                is_rounded = inputs[0].dtype is np.float32
                return self._map("Trunc", [x], x.shape) if is_rounded else x
            case "Gather" | "GatherElements":
                # Taking rounds its indices by itself.
                indices = inputs[1].inputs[0] if inputs[1].op == "Cast" else inputs[1]
                return self._take(x, self._get_ids(indices), axis, tensor.shape)
            case "MatMul":
                return self._multiply(x, self._get_ids(inputs[1]))
            case "ReduceSum" | "CumSum":
                return self._reduce(op, x, inputs[1].item())
            case "ReduceMax" | "ArgMax":
                return self._reduce(op, x, axis or tensor.attributes["axes"][0])
        if op != "Where" and op not in _NUMPY:
            raise ValueError(f"A graph with the operator {op} cannot be compiled.")
        return self._map(op, [x, *map(self._get_ids, inputs[1:])], tensor.shape)

    def _map(self, op: str, operands: list[Ints], shape: tuple[int, ...]) -> Ints:
        operands = [_broadcast(ids, shape) for ids in operands]
        if op == "Where":
            if _is_constant(operands[0]):
                return np.where(_decode(operands[0]), operands[1], operands[2])
        elif all(map(_is_constant, operands)):
            return _encode(_NUMPY[op](*map(_decode, operands)))
        if op == "Sub" and _is_constant(operands[1]):
            op, operands = "Add", [operands[0], _encode(-_decode(operands[1]))]
        if op in _NEUTRAL:
            # Later results first and constants last, so that patterns have one form.
            operands.sort(key=lambda ids: -ids.item(0))
            if _is_constant(operands[1]) and (_decode(operands[1]) == _NEUTRAL[op]).all():
                return operands[0]
        views = tuple(self._view(ids, may_repeat=True) for ids in operands)
        return self._add(LoweredStep(_ON_FLAGS.get(op, op), math.prod(shape), views)).reshape(shape)

    def _reduce(self, op: str, x: Ints, axis: int) -> Ints:
        if _is_constant(x):
            return _encode(_NUMPY[op](_decode(x), axis=axis))
        if x.shape[axis] == 1:
            return _encode(np.zeros(x.shape)) if op == "ArgMax" else x
        axes = _split_axes(x.shape, axis)
        return self._add(
            LoweredStep(op, x.size if op == "CumSum" else x.size // axes[1], (self._view(x),), axes)
        )

    def _multiply(self, x: Ints, y: Ints) -> Ints:
        if y.item(0) == self._own_matrix:
            inputs, outputs = y.shape[2], y.shape[1] * WIDTH
            operands = self._view(x), self._view(_encode(np.zeros(outputs)))
            return self._add(LoweredStep("MatMulOwn", outputs, operands, (1, inputs, outputs)))
        if y.ndim > 2 or not _is_constant(y):
            factors = [x[..., None], y[..., None, :, :]]
            products = self._map("Mul", factors, np.broadcast_shapes(*(ids.shape for ids in factors)))
            return self._reduce("ReduceSum", products, products.ndim - 2)
        matrix, (inputs, outputs) = _decode(y), y.shape
        if _is_constant(x):
            return _encode(_decode(x) @ matrix)
        operands = self._view(x), self._view(_encode(np.zeros(outputs)))._replace(stride=0)
        rows, weights = x.size // inputs, to_panels(matrix).tobytes()
        return self._add(
            LoweredStep("MatMul", rows * outputs, operands, (rows, inputs, outputs), weights=weights)
        )

    def _take(self, source: Ints, indices: Ints, axis: int, shape: tuple[int, ...]) -> Ints:
        """Along axis 0 the source is a table, of which each index takes a whole row."""
        _, length, inner = _split_axes(source.shape, axis)
        starts = _broadcast(
            np.arange(source.size).reshape(source.shape).take([0] if axis else 0, axis), shape
        )
        indices = _broadcast(indices.reshape(indices.shape + (1,) * (len(shape) - indices.ndim)), shape)
        if _is_constant(indices):
            places = np.nan_to_num(_decode(indices)).clip(0, length - 1).astype(np.int64)
            return source.take(starts + places * inner)
        step = LoweredStep("Take", indices.size, (self._view(indices),), (0, length, inner), starts.tobytes())
        if _is_constant(source):
            return self._add(step._replace(op="Lookup", weights=_decode(source).tobytes()))
        return self._add(step._replace(operands=(*step.operands, self._view(source))))

    def _view(self, ids: Ints, may_repeat: bool = False) -> View:
        """These numbers side by side, by way of a copy if they are not."""
        ids, first = ids.ravel(), ids.item(0)
        stride = int(not may_repeat or ids.tobytes() != ids[:1].tobytes() * len(ids))
        if not stride:
            # A number that repeats must fill a vector, unless the rest of the vector goes unused.
            if first < 0:
                first = self._place_constants(ids[:1].repeat(WIDTH)).item(0)
            elif len(ids) > 1:
                first = self._copy(ids[:1]).item(0)
            else:
                stride = 1
        elif first < 0 or ids.tobytes() != np.arange(first, first + len(ids)).tobytes():
            placed = self._place_constants(ids)
            first = (placed if _is_constant(ids) else self._copy(placed)).item(0)
        return View(*divmod(first, 1 << PLACE_BITS), stride)

    def _copy(self, ids: Ints) -> Ints:
        """In runs of neighbours or of one number, whichever are fewer, or else one by one."""
        gaps = ids[1:] - ids[:-1]
        stride = int(np.count_nonzero(gaps == 1) > np.count_nonzero(gaps == 0))
        bounds = np.concatenate([[0], np.flatnonzero(gaps != stride) + 1, [len(ids)]])
        runs = len(bounds) - 1
        if runs > 1 and runs * SHORTEST_RUN > len(ids):
            return self._add(LoweredStep("Pick", len(ids), table=ids.tobytes()))
        table = np.array([ids[bounds[:-1]], bounds[1:] - bounds[:-1]]).tobytes("F")
        return self._add(LoweredStep("Copy", len(ids), (View(CONSTANTS, 0, stride),), (runs, 0, 0), table))

    def _place_constants(self, ids: Ints) -> Ints:
        """The same, but each constant has a place in the step `CONSTANTS`."""
        is_constant = ids < 0
        values = _decode(ids[is_constant]).tobytes()
        if not values:
            return ids
        if values not in self._constant_starts:
            self._constant_starts[values] = len(self.constants) // 4
            self.constants += values + bytes(-len(values) % (4 * WIDTH))
        placed, start = ids.copy(), self._constant_starts[values]
        placed[is_constant] = np.arange(start, start + len(values) // 4)
        return placed

    def _add(self, step: LoweredStep) -> Ints:
        number = self._step_numbers.setdefault(step, len(self.steps))
        if number == len(self.steps):
            self.steps.append(step)
        return np.arange(number << PLACE_BITS, (number << PLACE_BITS) + step.size)


def to_panels(matrix: Floats) -> Floats:
    """As one row, with its columns in whole vectors."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % WIDTH)))
    return padded.reshape(len(matrix), -1, WIDTH).swapaxes(0, 1).reshape(1, -1)


def multiply_own(x: Array, panels: Array, outputs: int) -> Array:
    """Each row of `x`, less any last columns that it has no use for, times a matrix from `to_panels`."""
    count = -(-outputs // WIDTH)
    inputs = panels.shape[1] // (count * WIDTH)
    product = x[:, :inputs].reshape(-1, 1, 1, inputs) @ panels.reshape(-1, count, inputs, WIDTH)
    return product.reshape(-1, count * WIDTH)[:, :outputs]


def _encode(values: Array) -> Ints:
    return np.asarray(~np.asarray(values, np.float32).view(np.uint32).astype(np.int64))


def _decode(ids: Ints) -> Floats:
    return (~ids).astype(np.uint32).view(np.float32)


def _is_constant(ids: Ints) -> bool:
    return bool(ids.item(0) < 0 and ids.max() < 0)


def _broadcast(ids: Ints, shape: tuple[int, ...]) -> Ints:
    return ids if ids.shape == shape else np.full(shape, ids)


def _split_axes(shape: tuple[int, ...], axis: int) -> tuple[int, int, int]:
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
