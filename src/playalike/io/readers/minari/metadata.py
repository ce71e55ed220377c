"""What metadata.json says of the arrays. Minari's own reader could import the environment it names."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playalike.core.errors import Note
from playalike.core.spec import Spec
from playalike.io import limits
from playalike.io.readers.description import parse_spec

DATA, METADATA = "main_data.hdf5", "metadata.json"
OWN_KEY = "playalike"
"""In the metadata, our names for the arrays. In an episode's attributes, who played it and where."""
_LONGEST = 64 * 1024**2


@dataclass
class Metadata:
    choices: dict[str, list[range]] = field(default_factory=dict)
    """By an array's path, the values of each of its discrete places."""
    boxes: set[str] = field(default_factory=set)
    images: set[str] = field(default_factory=set)
    spec: Spec | None = None
    """Of the plays that we wrote it from."""
    fields: dict[str, list[str]] = field(default_factory=dict)
    """By an array's path, which of that spec's fields it holds."""
    notes: list[Note] = field(default_factory=list)


def parse(name: str, description: bytes) -> Metadata:
    try:
        if len(description) <= _LONGEST:
            return _parse_spaces(json.loads(description))
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        pass
    message = f"{name} has no sound {METADATA} beside it, so its spaces are inferred from the values."
    return Metadata(notes=[Note("inferred-spaces", message)])


def _parse_spaces(stored: Any) -> Metadata:
    metadata = Metadata()
    for part in ("observation", "action"):
        for path, space in _list_leaves(f"{part}s", json.loads(stored[f"{part}_space"])):
            if space["type"] != "Box":
                metadata.choices[path] = _list_values(space)
            elif _is_image(space):
                metadata.images.add(path)
            else:
                metadata.boxes.add(path)
    if own := stored.get(OWN_KEY):
        metadata.spec = _parse_own_spec(own["spec"])
        metadata.fields = {path: list(map(str, names)) for path, names in own["fields"].items()}
    return metadata


def _parse_own_spec(stored: Any) -> Spec:
    return replace(parse_spec(stored), afters=())


def _list_leaves(path: str, space: Any) -> Iterator[tuple[str, Any]]:
    if space["type"] == "Dict":
        for key, inner in space["subspaces"].items():
            yield from _list_leaves(f"{path}/{key}", inner)
    elif space["type"] == "Tuple":
        for index, inner in enumerate(space["subspaces"]):
            yield from _list_leaves(f"{path}/_index_{index}", inner)
    else:
        yield path, space


def _is_image(space: Any) -> bool:
    """As Minari tells the observations that it saves as JPEG."""
    shape = space["shape"]
    return space["dtype"] == "uint8" and len(shape) in (2, 3) and min(shape[:2]) >= 32


def _list_values(space: Any) -> list[range]:
    if space["type"] == "MultiBinary":
        return [range(2)] * min(math.prod(np.ravel(space["n"]).tolist()), limits.COLUMNS)
    if space["type"] not in ("Discrete", "MultiDiscrete"):
        return []
    sizes = np.ravel(space["n"] if "n" in space else space["nvec"]).astype(np.int64)
    starts = np.ravel(space.get("start", 0)).astype(np.int64) + 0 * sizes
    return [range(start, start + size) for start, size in zip(starts.tolist(), sizes.tolist(), strict=True)]
