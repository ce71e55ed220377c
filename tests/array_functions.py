"""Functions that run on NumPy's arrays and on traced ones, and use all that can be traced."""

import numpy as np

from playalike.nn.layers import gelu, sigmoid, softmax
from playalike.nn.tracing import entries, repeated, zeros

WIDTHS = 24, 24, 1, 0


def make_inputs(rows):
    """The second has small whole numbers, many of them zero."""
    rng = np.random.default_rng(rows)
    x, _, one, empty = (rng.normal(size=(rows, width)).astype(np.float32) for width in WIDTHS)
    return x, rng.choice(np.float32([0, 0, 1, 2, 3]), x.shape), one, empty


def constant(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def cube(x):
    return x.reshape(-1, 2, 3, 4)


def flatten(array):
    return array.reshape(-1, int(np.prod(array.shape[1:]))) if all(array.shape[1:]) else array


def wide(x):
    return np.concatenate([x, -x, x * 2, x[:, ::-1] / 3, x + 1], axis=1)


def reductions(x, y, one, empty):
    shaped = [x, y, one, cube(x), wide(y), wide(x).reshape(-1, 2, 3, 20), wide(x).reshape(-1, 3, 40)]
    return [
        result
        for array in shaped
        for axis in (*range(1, array.ndim), -1)
        for result in (
            *(array.sum(axis), array.max(axis=axis, keepdims=True), np.min(array, axis), array.mean(axis)),
            *(array.argmax(axis), array.argmin(axis), array.cumsum(axis), array.any(axis), array.all(axis)),
        )
    ]


def products(x, y, one, empty):
    return [
        *(array @ constant(24, n) + constant(n) for array in (x, y) for n in (1, 7, 16, 49, 64, 150)),
        *(cube(y) @ constant(4, n) + constant(n) for n in (1, 5, 70)),
        x @ constant(24, 24) + y @ constant(24, 24) + 1,
        x @ constant(24, 9) + one,
        x @ constant(24),
        empty @ constant(0, 3) + one,
        x.reshape(-1, 6, 4) @ y.reshape(-1, 4, 6),
        x.reshape(-1, 6, 4) @ y.reshape(-1, 6, 4).swapaxes(1, -1),
        constant(2, 6) @ y.reshape(-1, 6, 4),
        (zeros(x, 3) + 1) @ constant(3, 4),
    ]


def taking(x, y, one, empty):
    places = y.astype(np.int32)
    return [
        entries(constant(4), y + 0.5),
        entries(constant(4, 19), places[:, :3]),
        entries(constant(4, 3), y.argmax(axis=1) * 0),
        entries(constant(4), zeros(x, 2) + 3),
        np.take_along_axis(x, places[:, :5], axis=1),
        np.take_along_axis(x, y.argmax(axis=1, keepdims=True), axis=1),
        np.take_along_axis(constant(1, 4), places, axis=1),
        np.take_along_axis(x.reshape(-1, 4, 6), places[:, :2, None], axis=1),
        np.take_along_axis(x.reshape(-1, 6, 4), places.reshape(-1, 6, 4), axis=-1),
    ]


def joining(x, y, one, empty):
    return [
        np.tanh(np.concatenate([one, x, empty, zeros(x, 2) + constant(2), y[:, 3:]], axis=-1)),
        np.concatenate([cube(x), cube(y)[:, :, :1]], axis=2) * 2,
        *(np.stack([cube(x), cube(y)], axis) * 2 for axis in (1, 3, -1)),
        np.pad(cube(x), ((0, 0), (1, 0), (0, 0), (2, 3))) + 1,
        repeated(x, 3).reshape(-1, 3, 24) * constant(3, 1),
        np.expand_dims(x, 1) * y[:, :, None],
        np.zeros_like(cube(x)),
        np.ones_like(x),
    ]


_UNARY = (
    np.negative,
    np.abs,
    np.sign,
    np.floor,
    np.ceil,
    np.rint,
    np.exp,
    np.tanh,
    np.sin,
    np.cos,
    np.arctan,
)
_BINARY = (np.add, np.subtract, np.multiply, np.maximum, np.minimum)
_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_INDICES = np.s_[:, 1], np.s_[..., ::-2], np.s_[:, None, :, [2, 0, 2]], np.s_[:, -1, 1:, None, 2]
_CASES = {
    "unary": lambda x, y, *_: [f(x * 3) for f in _UNARY] + [np.sqrt(y), np.log(y + 0.1), np.log1p(y), x**2],
    "binary": lambda x, y, one, _: [
        f(*pair)
        for f in (*_BINARY, *_COMPARISONS)
        for pair in [(x, y), (y, 1), (0, y), (y, y[:, ::-1]), (one, x), (x, constant(24)), (one, one)]
    ],
    "division": lambda x, y, one, _: [x / (y + 1), 1 / (y + 1), one / 3],
    "logic": lambda x, y, *_: [
        *(f(x > 0, y > 0) for f in (np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.add, np.multiply)),
        *(~(x > 0), np.logical_not(y), np.logical_and(x, y), x.astype(bool), (x * 3).astype(int)),
    ],
    "choosing": lambda x, y, one, _: [
        *(np.where(y, x, one), np.where(one > 0, 1, x), np.where(constant(24) > 0, x, 2) * y),
        *(np.clip(x, -1, 0.5), np.clip(x, None, y)),
    ],
    "fused": lambda x, y, one, _: [
        gelu(np, x),
        gelu(np, one),
        sigmoid(np, x) * y,
        x * y + one,
        softmax(np, x),
    ],
    "indexing": lambda x, *_: [cube(x)[at] * 2 for at in _INDICES] + [x[:, constant(24) > 0], x[:, 5:6] + x],
    "constants": lambda x, y, one, empty: [constant(1, 3), constant(1, 0), empty, empty + 1, x[:, :0], one],
    "reductions": reductions,
    "products": products,
    "taking": taking,
    "joining": joining,
}
CASES = {name: lambda *inputs, f=f: [*map(flatten, f(*inputs))] for name, f in _CASES.items()}


def make_random_function(seed):
    """Only continuous operations, since rounding could tip any other."""

    def function(x, y, one, empty):
        rng, pool = np.random.default_rng(seed), [x, y, one]

        def draw(width):
            array = pool[rng.integers(len(pool))]
            if array.shape[1] >= width and rng.random() < 0.7:
                start = rng.integers(array.shape[1] - width + 1)
                return array[:, start : start + width]
            return array[:, rng.integers(array.shape[1], size=width)]

        for _ in range(50):
            last, (rows, columns) = pool[-rng.integers(1, 4)], rng.integers(1, [5, 20])
            width, grid = last.shape[1], draw(rows * columns).reshape(-1, rows, columns)
            match rng.integers(9):
                case 0:
                    new = _BINARY[rng.integers(len(_BINARY))](last, draw(rng.choice([1, width])))
                case 1:
                    new = (np.tanh, np.sin, np.arctan, np.abs)[rng.integers(4)](last)
                case 2:
                    new = gelu(np, last @ (constant(width, rows * columns) / width) + flatten(grid))
                case 3:
                    new = np.concatenate([draw(columns), last[:, :40], zeros(x, rows) + 0.5], axis=1)
                case 4:
                    new = (np.mean, np.max, np.cumsum)[rng.integers(3)](grid, rng.integers(1, 3)) / 2
                case 5:
                    new = grid.swapaxes(1, 2) * draw(rows)[:, None] + draw(columns)[:, :, None]
                case 6:
                    new = grid @ (constant(columns, rng.integers(1, 30)) / columns)
                case 7:
                    new = softmax(np, grid) @ grid.swapaxes(1, 2)
                case _:
                    new = np.where(y[:, :1] > 0, last, sigmoid(np, draw(width)))
            pool.append(flatten(new))
        return pool[-1:] + pool[:: rng.integers(2, 20)]

    return function
