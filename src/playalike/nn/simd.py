"""Vectors of 16 floats for Numba code, and fast functions of them.

Numba's own vectorised loops check for overlaps and finish one number at a time, which on a narrow array
costs more than the work. LLVM splits these vectors into whatever registers the processor has.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, register_model

from playalike.nn.lowering import WIDTH

_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_FRACTION_BITS, _EXPONENT_BIAS = 23, 127
_WHOLE_BITS = 2.0**_FRACTION_BITS + _EXPONENT_BIAS
"""Added to a power of two's exponent, this leaves its stored form in a float's lowest bits."""


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)  # type: ignore[no-untyped-call]


_VECTOR = _VectorType()
Operand: TypeAlias = "Vector | float"


def _arithmetic(name: str, reflected: bool = False) -> Callable[["Vector", Operand], "Vector"]:
    def emit(self: "Vector", other: Operand) -> "Vector":
        operands = self.value, self.like(other).value
        # A product and a sum may be rounded as one.
        result = getattr(self.builder, name)(*operands[:: -1 if reflected else 1], flags=["contract"])
        return Vector(self.builder, result)

    return emit


class Vector:
    """A vector while code is being generated: arithmetic on it emits instructions. True is 1, false 0."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__ = __radd__ = _arithmetic("fadd")
    __mul__ = __rmul__ = _arithmetic("fmul")
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", reflected=True)

    def __neg__(self) -> "Vector":
        return Vector(self.builder, self.builder.fneg(self.value))

    def __abs__(self) -> "Vector":
        return self.call("fabs")

    def __lt__(self, other: Operand) -> "Vector":
        return self.compare("<", other)

    def __gt__(self, other: Operand) -> "Vector":
        return self.compare(">", other)

    def like(self, other: Operand) -> "Vector":
        return other if isinstance(other, Vector) else Vector(self.builder, _FLOATS([float(other)] * WIDTH))

    def compare(self, relation: str, other: Operand) -> "Vector":
        """As in NumPy, NaN is unequal to everything and stands in no other relation."""
        test = self.builder.fcmp_unordered if relation == "!=" else self.builder.fcmp_ordered
        holds = test(relation, self.value, self.like(other).value)
        return Vector(self.builder, self.builder.select(holds, self.like(1).value, self.like(0).value))

    def call(self, name: str) -> "Vector":
        """One of LLVM's own functions."""
        signature = ir.FunctionType(_FLOATS, [_FLOATS])
        function = get_or_insert_function(self.builder.module, signature, f"llvm.{name}.v{WIDTH}f32")
        return Vector(self.builder, self.builder.call(function, [self.value]))

    def shuffle(self, order: Sequence[int]) -> "Vector":
        return Vector(self.builder, self.builder.shuffle_vector(self.value, self.value, _INTS(list(order))))

    def on_bits(self, name: str, number: int) -> "Vector":
        """An integer instruction on each float's bits."""
        bits = getattr(self.builder, name)(self.builder.bitcast(self.value, _INTS), _INTS([number] * WIDTH))
        return Vector(self.builder, self.builder.bitcast(bits, _FLOATS))


def where(condition: Vector, then: Operand, otherwise: Operand) -> Vector:
    builder, like = condition.builder, condition.like
    holds = builder.fcmp_unordered("!=", condition.value, like(0).value)
    return Vector(builder, builder.select(holds, like(then).value, like(otherwise).value))


def maximum(x: Vector, y: Vector) -> Vector:
    return where(x.compare("!=", x), x, where(x > y, x, y))


def clip(x: Vector, low: float, high: float) -> Vector:
    x = where(x < low, low, x)
    return where(x > high, high, x)


def across(combine: Callable[[Vector, Vector], Vector], x: Vector) -> Vector:
    """All of a vector's numbers combined, in each of its places."""
    for level in range(WIDTH.bit_length() - 1):
        x = combine(x, x.shuffle([place ^ (1 << level) for place in range(WIDTH)]))
    return x


def exp(x: Vector) -> Vector:
    """Zero and infinity come a little early, below -87.7 and above 88.4."""
    x = clip(x, -88, 89)
    twos = (x * math.log2(math.e)).call("rint")
    # The logarithm of 2 in two parts, of which the first multiplies exactly.
    rest = x - twos * 0.693359375 + twos * 2.12194440e-4
    power = (twos + _WHOLE_BITS).on_bits("shl", _FRACTION_BITS)
    return _polynomial(rest, [1 / math.factorial(n) for n in range(7)]) * power


def log(x: Vector) -> Vector:
    """Anything between 0 and 1e-38 counts as about that."""
    fraction = x.on_bits("and_", 2**_FRACTION_BITS - 1).on_bits("or_", _EXPONENT_BIAS << _FRACTION_BITS)
    shifted = x.on_bits("lshr", _FRACTION_BITS).on_bits(
        "or_", (_EXPONENT_BIAS + _FRACTION_BITS) << _FRACTION_BITS
    )
    is_high = fraction > math.sqrt(2)
    twos = shifted - _WHOLE_BITS + is_high
    fraction = where(is_high, fraction * 0.5, fraction)
    ratio = (fraction - 1) / (fraction + 1)
    result = ratio * _polynomial(ratio * ratio, [2 / n for n in range(1, 10, 2)]) + twos * math.log(2)
    return where(x > 0, where(x < math.inf, result, x), where(x.compare("==", 0), -math.inf, math.nan))


def tanh(x: Vector) -> Vector:
    return 1 - 2 / (exp(x * 2) + 1)


def sine(x: Vector, shift: float = 0) -> Vector:
    """Of x and so many half turns more. It is accurate up to about 1e5, and bounded beyond."""
    halves = (x * (1 / math.pi) + shift).call("rint")
    for part in (3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7):
        x = x - (halves - shift) * part
    x = clip(x, -2, 2)
    result = x * _polynomial(x * x, [(-1) ** n / math.factorial(2 * n + 1) for n in range(6)])
    return where(halves - (halves * 0.5).call("floor") * 2, -result, result)


def arctan(x: Vector) -> Vector:
    size = abs(x)
    is_steep, is_middling = size > math.tan(3 * math.pi / 8), size > math.tan(math.pi / 8)
    rest = where(is_steep, -1, size - is_middling) / where(is_steep, size, size * is_middling + 1)
    series = _polynomial(rest * rest, [(-1) ** n / (2 * n + 1) for n in range(8)])
    result = (is_steep + is_middling) * (math.pi / 4) + rest * series
    return where(x < 0, -result, result)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """The constant term comes first."""
    *lower, highest = coefficients
    return reduce(lambda total, coefficient: total * x + coefficient, reversed(lower), x.like(highest))


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return Vector(builder, first).shuffle([0] * WIDTH).value


def _emit(function: Callable[..., Vector], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    vectors = (
        value if kind == _VECTOR else _spread(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(kinds, values, strict=True)
    )
    return function(*(Vector(builder, vector) for vector in vectors)).value


def for_numba(function: Callable[..., Vector]) -> Any:
    """A function of vectors, for compiled code to call. A plain number fills a whole vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = signature.args[0]
        values = [builder.extract_value(arguments[0], at) for at in range(len(kinds))]
        return _emit(function, context, builder, kinds, values)

    def type_call(_: Any, *operands: Any) -> Any:
        return _VECTOR(types.StarArgTuple.from_types(operands)), generate

    return intrinsic(type_call)


def for_numba_by_number(functions: Sequence[Callable[..., Vector]]) -> Any:
    """For compiled code to call with the number of one of these functions, and then three vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cases, end = [builder.append_basic_block() for _ in functions], builder.append_basic_block()
        switch = builder.switch(arguments[0], cases[0])
        builder.position_at_end(end)
        result = builder.phi(_FLOATS)
        for number, (function, case) in enumerate(zip(functions, cases, strict=True)):
            switch.add_case(number, case)
            with builder.goto_block(case):
                used = arguments[1 : 1 + function.__code__.co_argcount]
                result.add_incoming(function(*(Vector(builder, value) for value in used)).value, case)
                builder.branch(end)
        return result

    def type_call(_: Any, number: Any, x: Any, y: Any, z: Any) -> Any:
        return _VECTOR(types.intp, _VECTOR, _VECTOR, _VECTOR), generate

    return intrinsic(type_call)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any = _FLOATS) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _VECTOR(array, types.intp), generate


def _load_one(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.FloatType())
        return _spread(builder, builder.load(address))

    return _VECTOR(array, types.intp), generate


def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _VECTOR), generate


def _nonzero_bits(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        holds = builder.fcmp_unordered("!=", arguments[0], _FLOATS(None))
        return builder.zext(builder.bitcast(holds, ir.IntType(WIDTH)), context.get_value_type(types.intp))

    return types.intp(_VECTOR), generate


load: Any = intrinsic(_load)
"""`load(array, at)`: the vector that starts there. Like the rest, it checks no bounds."""
load_one: Any = intrinsic(_load_one)
"""`load_one(array, at)`: one number, in each place of a vector."""
store: Any = intrinsic(_store)
"""`store(array, at, vector)`"""
nonzero_bits: Any = intrinsic(_nonzero_bits)
"""`nonzero_bits(vector)`: an integer with a bit for each of its numbers that is not 0."""
