"""All that differs between the languages, besides their templates."""

import base64
import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Floats
from playalike.nn.listing import ListedStep, Operand

_ARITHMETIC = {
    "Add": "{0} + {1}",
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
    "Div": "{0} / {1}",
    "Neg": "-{0}",
    "MulAdd": "{0} * {1} + {2}",
}
_CONDITIONS = {
    "Equal": "{0} == {1}",
    "Xor": "{0} != {1}",
    "Less": "{0} < {1}",
    "LessOrEqual": "{0} <= {1}",
    "Greater": "{0} > {1}",
    "GreaterOrEqual": "{0} >= {1}",
    "Not": "{0} == 0",
}
_CHOICES = {
    "Where": ("{0} != 0", "{1}", "{2}"),
    "Max": ("{0} > {1}", "{0}", "{1}"),
    "Min": ("{0} < {1}", "{0}", "{1}"),
}
_HELPERS = {
    "Copy": "copy_runs",
    "Pick": "pick",
    "MatMul": "multiply",
    "ReduceSum": "add_up",
    "ReduceMax": "find_largest",
    "ArgMax": "find_place_of_largest",
    "CumSum": "add_up_so_far",
    "Take": "take",
    "Lookup": "take",
}
_C_WORDS = """alignas alignof and asm auto bool break case catch char class const continue default delete do
double else enum errno explicit export extern false far float for friend goto if inline int linux long mutable
namespace near new not operator or private protected public register restrict return short signed sizeof small
static struct switch template this throw true try typedef typename union unix unsigned using virtual void
volatile while xor and_eq bitand bitor co_await co_return co_yield compl complex concept const_cast consteval
constexpr constinit decltype dynamic_cast imaginary interface math_errhandling noexcept noreturn not_eq
nullptr or_eq reinterpret_cast requires static_assert static_cast stderr stdin stdout thread_local typeid
typeof wchar_t xor_eq"""
_C_TYPES = (
    "clock dev div fpos gid id key locale mode off pid pthread ptrdiff size ssize stack time timer uid wchar"
)
_CSHARP_WORDS = """Observation Controls After Setup Legal Chances Equals GetHashCode GetType ToString Finalize
MemberwiseClone ReferenceEquals"""


@dataclass(frozen=True)
class Language:
    title: str
    suffixes: tuple[str, ...]
    functions: Mapping[str, str]
    """An expression for each operation that is not plain arithmetic."""
    choose: str
    loop: str
    end: str
    spell: Callable[[list[str]], str]
    """An identifier from its words."""
    reserved: frozenset[str]
    quote: Callable[[str], str]
    write_data: Callable[[Floats], list[str]]
    float_mark: str = "f"
    reserved_for_files: frozenset[str] = frozenset()
    """What a file's class or prefix may not be, though a field may."""

    def name(self, text: str, taken: set[str], otherwise: str = "field") -> str:
        """An identifier that is not yet taken, and then is."""
        plain = unicodedata.normalize("NFKD", text.replace("#+", " next ").replace("#", " own "))
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain.encode("ascii", "ignore").decode())
        words = [otherwise] * (not words or words[0].isdecimal()) + [word.lower() for word in words]
        for more in ([], ["value"], *([str(number)] for number in range(2, len(taken) + 3))):
            if (name := self.spell(words + more)) not in taken and name not in self.reserved:
                break
        taken.add(name)
        return name

    def write_number(self, value: float) -> str:
        text = str(np.float32(value)) if self.float_mark else repr(float(np.float32(value)))
        return text + self.float_mark

    def write_operation(self, operation: ListedStep, prefix: str) -> str:
        """One line, in which `m` is the memory. The helpers' names start with the prefix."""
        op, target, size, operands, (outer, length, inner), table, weights = operation
        starts = [operand.start for operand in operands]
        if op in _HELPERS:
            numbers: list[object] = [*starts[:1], outer, length, inner]
            if op in ("Copy", "Pick"):
                numbers = [table, outer, operands[0].stride] if op == "Copy" else [table, size]
            elif op == "MatMul":
                numbers = [*starts, operands[1].stride, weights, outer, length, inner]
            elif op in ("Take", "Lookup"):
                source = ["m", starts[1]] if op == "Take" else ["data", weights]
                numbers = [starts[0], *source, table, size, length, inner]
            name = self.spell(_HELPERS[op].split("_"))
            return f"{prefix}{name}({', '.join(map(str, ['m', target, *numbers]))}){self.end}"
        values = [self._write_operand(operand, size) for operand in operands]
        result = self._write_operand(Operand(target, 1, None), size)
        line = f"{result} = {self._find_formula(op).format(*values)}"
        return (line if size == 1 else self.loop.format(size=size, line=line)) + self.end

    def _find_formula(self, op: str) -> str:
        if op in _CONDITIONS:
            return self.choose.format(_CONDITIONS[op], self.write_number(1), self.write_number(0))
        if op in _CHOICES:
            return self.choose.format(*_CHOICES[op])
        return self.functions.get(op) or _ARITHMETIC[op]

    def _write_operand(self, operand: Operand, size: int) -> str:
        start, stride, value = operand
        # Not every language can read the very smallest numbers.
        if value is not None and (value == 0 or 1e-30 < abs(value) < math.inf):
            return f"({self.write_number(value)})" if np.signbit(value) else self.write_number(value)
        return f"m[{start} + i]" if stride and size > 1 else f"m[{start}]"


def _quote_for_c(text: str) -> str:
    is_plain = re.compile(rb"[ !#->@-\[\]-~]").fullmatch
    return (
        '"'
        + "".join(chr(byte) if is_plain(bytes([byte])) else f"\\{byte:03o}" for byte in text.encode())
        + '"'
    )


def _write_literals(data: Floats) -> list[str]:
    special = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
    numbers = [
        special.get(text) or (text[:-2] if text.endswith(".0") else f"{text}f") for text in data.astype(str)
    ]
    return [",".join(numbers[start : start + 8]) for start in range(0, len(numbers), 8)]


def _write_base64(data: Floats) -> list[str]:
    """Compilers are slow on so many literals. Each line is whole numbers."""
    raw = data.astype("<f4").tobytes()
    return [f'"{base64.b64encode(raw[at : at + 3000]).decode()}"' for at in range(0, len(raw), 3000)]


def _call(**names: str) -> dict[str, str]:
    return {op: f"{name}({{0}})" for op, name in names.items()}


_SIGMOID = "1 + {exp}(-2 * {{0}} * {{1}})"
_SINGLE = {name: name.lower() for name in ("Sqrt", "Exp", "Log", "Tanh", "Sin", "Cos", "Atan", "Floor")}
LANGUAGES = {
    "c": Language(
        "C or C++",
        (".h", ".c"),
        _call(**{op: f"{name}f" for op, name in _SINGLE.items()}, Abs="fabsf", Round="rintf", Trunc="truncf")
        | {"Sign": "(float)(({0} > 0) - ({0} < 0))"}
        | {
            op: f"{top} / ({_SIGMOID.format(exp='expf')})" for op, top in (("Sigmoid", "1"), ("Swish", "{0}"))
        },
        "{0} ? {1} : {2}",
        "for (int i = 0; i < {size}; i++) {line}",
        ";",
        "_".join,
        frozenset(_C_WORDS.split()),
        _quote_for_c,
        _write_literals,
        # With `_t`, these are the standard library's.
        reserved_for_files=frozenset(_C_TYPES.split()),
    ),
    "csharp": Language(
        "C#",
        (".cs",),
        _call(**{op: f"(float)Math.{op}" for op in (*_SINGLE, "Round")}, Trunc="(float)Math.Truncate")
        | {"Abs": "Math.Abs({0})", "Sign": "{0} > 0 ? 1f : {0} < 0 ? -1f : 0f"}
        | {
            op: f"{top} / ({_SIGMOID.format(exp='(float)Math.Exp')})"
            for op, top in (("Sigmoid", "1"), ("Swish", "{0}"))
        },
        "{0} ? {1} : {2}",
        "for (int i = 0; i < {size}; i++) {line}",
        ";",
        lambda words: "".join(word.title() if not word.isdecimal() else word for word in words),
        frozenset(_CSHARP_WORDS.split()),
        json.dumps,
        _write_base64,
        reserved_for_files=frozenset({"Recall", "Weigh", "Draw", "Playalike", "PlayalikeSeat"}),
    ),
    "gdscript": Language(
        "Godot",
        (".gd",),
        _call(**_SINGLE, Abs="abs", Sign="sign", Round="_round_to_even")
        | {"Trunc": "float(int({0}))", "Div": "{0} / {1} if {1} != 0 else {0} * INF"}
        # Its numbers are doubles, and a difference that is then compared must round as it does in Python.
        | {"Sub": "Vector2({0} - {1}, 0).x"}
        | {op: f"{top} / ({_SIGMOID.format(exp='exp')})" for op, top in (("Sigmoid", "1"), ("Swish", "{0}"))},
        "{1} if {0} else {2}",
        "for i in {size}: {line}",
        "",
        "_".join,
        frozenset(),
        lambda text: json.dumps(text, ensure_ascii=False),
        _write_base64,
        float_mark="",
    ),
}
