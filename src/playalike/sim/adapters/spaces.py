"""Gymnasium's spaces as named fields. Nested parts are named by their path, as in `position.0`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from playalike.core.arrays import Floats
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Field, Number

MOST_NUMBERS = 8192
"""Of an array that is larger, such as a screen, only every so-manyth number is kept."""
MOST_VALUES = 1024
"""An observation with more values than this is a number."""
MASK = "action_mask"


def fields_of(space: Any, name: str, *, is_action: bool) -> Iterator[Field]:
    for path, leaf in _leaves(space, name):
        if isinstance(leaf, spaces.Discrete):
            yield _counted(path, int(leaf.start), int(leaf.n), is_action)
            continue
        places = range(0, math.prod(leaf.shape), _stride(leaf))
        if is_action and places.step > 1:
            raise InputError(f'The action "{path}" has more than {MOST_NUMBERS:,} numbers.')
        for place in places:
            own = path if places.stop == 1 else f"{path}.{place}"
            if isinstance(leaf, spaces.MultiBinary):
                yield Choice(own, (False, True))
            elif isinstance(leaf, spaces.MultiDiscrete):
                yield _counted(own, int(leaf.start.flat[place]), int(leaf.nvec.flat[place]), is_action)
            else:
                yield Number(
                    own, float(leaf.low.flat[place]), float(leaf.high.flat[place]), leaf.dtype.kind != "f"
                )


def merged(groups: Iterable[Iterable[Field]]) -> tuple[Field, ...]:
    """Fields that cover every agent's. Those that share a name are widened to hold them all."""
    found: dict[str, Field] = {}
    for field in (field for group in groups for field in group):
        match found.setdefault(field.name, field), field:
            case Choice() as known, Choice():
                found[field.name] = Choice(field.name, tuple(sorted({*known.values, *field.values})))
            case Number() as known, Number():
                low, high = min(known.low, field.low), max(known.high, field.high)
                found[field.name] = Number(field.name, low, high, known.whole and field.whole)
            case _:
                raise InputError(f'"{field.name}" is a choice for one agent and a number for another.')
    return tuple(found.values())


def numbers_of(space: Any, value: Any) -> Floats:
    """The value's own numbers, in the order of its fields."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = [numbers_of(part, value[key]) for key, part in parts_of(space)]
        return np.concatenate([np.empty(0, np.float32), *parts])
    return np.asarray(value, np.float32).ravel()[:: _stride(space)]


def value_of(space: Any, numbers: Iterator[float]) -> Any:
    """The reverse of `numbers_of`, brought within the space."""
    if isinstance(space, spaces.Dict):
        return {key: value_of(part, numbers) for key, part in parts_of(space)}
    if isinstance(space, spaces.Tuple):
        return tuple(value_of(part, numbers) for part in space.spaces)
    if isinstance(space, spaces.Discrete):
        return int(min(max(next(numbers), space.start), space.start + space.n - 1))
    array = np.fromiter(numbers, float, math.prod(space.shape)).reshape(space.shape)
    array = array if space.dtype.kind == "f" else array.round()
    return (array.clip(space.low, space.high) if isinstance(space, spaces.Box) else array).astype(space.dtype)


def parts_of(space: Any) -> list[tuple[Any, Any]]:
    """Those of a Dict or a Tuple that have fields, each with its key."""
    parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
    return [(key, part) for key, part in parts if key != MASK and not isinstance(part, spaces.Text)]


def _leaves(space: Any, path: str, is_top: bool = True) -> Iterator[tuple[str, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in parts_of(space):
            yield from _leaves(part, key if is_top and isinstance(key, str) else f"{path}.{key}", False)
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiBinary | spaces.MultiDiscrete):
        yield path, space
    else:
        raise InputError(
            f'"{path}" is a {type(space).__name__} space, which has no fixed fields. '
            "Wrap the environment so that it uses Box, Discrete, MultiBinary, MultiDiscrete, Dict and Tuple."
        )


def _counted(name: str, start: int, count: int, is_action: bool) -> Field:
    if is_action or count <= MOST_VALUES:
        return Choice(name, tuple(range(start, start + count)))
    return Number(name, start, start + count - 1, whole=True)


def _stride(space: Any) -> int:
    return max(math.ceil(math.prod(space.shape) / MOST_NUMBERS), 1)
