"""Action masks in the forms that Gymnasium's `Space.sample(mask=)` takes, and as one flat array."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from playalike.core.arrays import Bools
from playalike.core.errors import InputError, listing
from playalike.sim.adapters.spaces import MASK, parts_of

OFF, ON, FREE = 0, 1, 2
"""What a `MultiBinary` mask says of a button."""


def find_mask(observation: Any, info: Any) -> Any:
    """The two places where environments keep it, or None."""
    holders = (holder for holder in (observation, info) if isinstance(holder, Mapping) and MASK in holder)
    return next((holder[MASK] for holder in holders), None)


def read_mask(space: Any, mask: Any) -> Bools:
    """A flag for each value of each of the space's choices, in the order of its fields."""
    choices = list(_read(space, mask, MASK))
    for flags in choices:
        # As in Gymnasium, a choice with nothing allowed takes its first value.
        flags[0] |= not flags.any()
    return np.concatenate([np.empty(0, bool), *choices])


def _read(space: Any, mask: Any, path: str) -> Iterator[Bools]:
    sizes = _count_values(space)
    if mask is None:
        yield from (np.ones(size, bool) for size in sizes)
    elif sizes and (flat := _as_flags(mask, (sum(sizes),))) is not None:
        yield from np.split(flat == ON, np.cumsum(sizes)[:-1])
    elif isinstance(space, spaces.Dict | spaces.Tuple):
        _check_parts(space, mask, path)
        for key, part in parts_of(space):
            yield from _read(part, mask[key], f"{path}[{key!r}]")
    elif isinstance(space, spaces.MultiDiscrete):
        yield from _read_nested(space.nvec, mask, path)
    elif isinstance(space, spaces.MultiBinary):
        if (buttons := _as_flags(mask, space.shape, FREE)) is None:
            raise _misfit(path, mask, f"an array of shape {space.shape}, of 0 (off), 1 (on) and 2 (either)")
        yield from np.column_stack([buttons.ravel() != ON, buttons.ravel() != OFF])
    elif isinstance(space, spaces.Discrete):
        raise _misfit(path, mask, f"{space.n} flags, each 0 or 1")
    else:
        raise _misfit(path, mask, "None, since a Box cannot be masked")


def _check_parts(space: Any, mask: Any, path: str) -> None:
    if isinstance(space, spaces.Tuple):
        _check_length(mask, len(space), path)
    elif not isinstance(mask, Mapping) or mask.keys() != space.spaces.keys():
        raise _misfit(path, mask, f"a dict with the keys {listing(space.spaces)}")


def _check_length(mask: Any, length: int, path: str) -> None:
    is_sequence = isinstance(mask, tuple | list) or (isinstance(mask, np.ndarray) and mask.ndim > 1)
    if not is_sequence or len(mask) != length:
        raise _misfit(path, mask, f"a tuple of {length} masks")


def _read_nested(counts: Any, mask: Any, path: str) -> Iterator[Bools]:
    """A `MultiDiscrete` mask is nested as deeply as the space's shape."""
    if np.ndim(counts):
        _check_length(mask, len(counts), path)
        for place, (count, part) in enumerate(zip(counts, mask, strict=True)):
            yield from _read_nested(count, part, f"{path}[{place}]")
    elif (flags := _as_flags(mask, (int(counts),))) is not None:
        yield flags == ON
    else:
        raise _misfit(path, mask, f"{counts} flags, each 0 or 1")


def _count_values(space: Any) -> list[int]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return [size for _, part in parts_of(space) for size in _count_values(part)]
    if isinstance(space, spaces.MultiBinary):
        return [2] * int(np.prod(space.shape))
    if isinstance(space, spaces.MultiDiscrete):
        return [int(count) for count in space.nvec.flat]
    return [int(space.n)] if isinstance(space, spaces.Discrete) else []


def _as_flags(mask: Any, shape: tuple[int, ...], highest: int = ON) -> Any:
    """None unless it is an array of this shape, of whole numbers from 0 to `highest`."""
    try:
        flags = np.asarray(mask, float)
    except (TypeError, ValueError):
        return None
    return flags if flags.shape == shape and (flags == flags.round().clip(0, highest)).all() else None


def _misfit(path: str, mask: Any, wanted: str) -> InputError:
    shown = " ".join(repr(mask).split())[:80]
    return InputError(
        f"The environment's {path} does not fit its action space: it is {shown}, and must be {wanted}. "
        "Give a mask that action_space.sample(mask=...) takes."
    )
