"""A data set's episodes as arrays. The file may not point outside itself, or claim more than it holds."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from playalike.core.errors import Note, counted
from playalike.io import limits
from playalike.io.errors import NotALogError, check_salvage
from playalike.io.readers.minari.metadata import OWN_KEY

STEPS = f"infos/{OWN_KEY}_step"
MOST_CHUNKS = 65_536
"""Of one array. HDF5 takes some kilobytes for each that it reads."""
_PARTS = ("observations", "actions", "rewards")
_DAMAGE = (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError)


@dataclass
class StoredEpisode:
    number: int
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    """By their paths within the episode, such as `observations/goal`."""
    unread: list[str] = field(default_factory=list)
    """The paths of text and images."""
    seed: int | None = None
    own: bytes | None = None


class _RefusalError(Exception):
    """Says what the file does that Minari's own never do."""


class _CutShort(io.BytesIO):
    """HDF5 refuses a file that is shorter than it says. This one fails only where a lost part is read."""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return super().seek(2**40) if whence == io.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        if (size := super().readinto(buffer)) < len(buffer):
            raise OSError("the file is cut short")
        return size


def read_episodes(name: str, content: bytes, salvage: bool) -> tuple[list[StoredEpisode], list[Note]]:
    reader, episodes = _Reader(len(content)), []
    try:
        with h5py.File(_CutShort(content), "r") as file:
            if not file.id.links.exists(b"episode_0"):
                raise NotALogError(
                    f"{name} is HDF5, but has no Minari episodes, and playalike does not read other HDF5. "
                    "Save its arrays with numpy.savez, or export its play as a table."
                )
            for number in range(len(file)):
                episodes.append(reader.episode(file, number))
    except NotALogError:
        raise
    except (_RefusalError, *_DAMAGE) as error:
        cause = error if isinstance(error, _RefusalError) else "the file is cut short or damaged"
        fault = f"{name}, episode_{len(episodes)}: {cause}."
        advice, whole = "Copy the file again or save it again with Minari", len(episodes)
        check_salvage(fault, advice, whole, "episode", salvage)
        return episodes, [Note("salvaged", f"{fault} Read the {counted(whole, 'episode')} before it.")]
    return episodes, []


class _Reader:
    def __init__(self, size: int) -> None:
        self._unclaimed_bytes, self._visited = size, set[int]()

    def episode(self, file: Any, number: int) -> StoredEpisode:
        group = self._member(file, f"episode_{number}")
        seed, own = _read_attribute(group, "seed", "iu"), _read_attribute(group, OWN_KEY, "S")
        episode = StoredEpisode(number, seed=None if seed is None else int(seed), own=own and bytes(own))
        for part in (*_PARTS, "infos") if own else _PARTS:
            for path, dataset in self._leaves(group, part, part):
                is_image = dataset.dtype == np.uint8 and math.prod(dataset.shape[1:]) > limits.LIST_ITEMS
                if dataset.dtype.kind in "biuf" and not is_image:
                    episode.arrays[path] = self._values(path, dataset)
                else:
                    episode.unread.append(path)
        return episode

    def _leaves(self, group: Any, key: str, path: str) -> Iterator[tuple[str, Any]]:
        if path.count("/") > limits.NESTING:
            raise _RefusalError(f"spaces are nested deeper than the limit of {limits.NESTING} levels")
        item = self._member(group, key)
        if isinstance(item, h5py.Group):
            for inner in item:
                yield from self._leaves(item, inner, f"{path}/{inner}")
        elif isinstance(item, h5py.Dataset) and item.shape:
            yield path, item
        else:
            raise _RefusalError(f'"{path}" is not an array')

    def _member(self, group: Any, key: str) -> Any:
        if "/" in key:
            raise KeyError(key)
        link = group.id.links.get_info(key.encode())
        if link.type != h5py.h5l.TYPE_HARD or link.u in self._visited:
            raise _RefusalError(f'"{key}" is a link to somewhere else, and links are not followed')
        self._visited.add(link.u)
        return group[key]

    def _values(self, path: str, dataset: Any) -> NDArray[Any]:
        layout = dataset.id.get_create_plist()
        if layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL:
            raise _RefusalError(f'"{path}" keeps its values in another file, which is not opened')
        # A filter can inflate without bound, or make HDF5 load a plug-in.
        if layout.get_nfilters():
            raise _RefusalError(f'"{path}" is compressed (undo that with: h5repack -f NONE IN OUT)')
        chunk = dataset.chunks or [max(size, 1) for size in dataset.shape]
        chunks = math.prod(-(-size // part) for size, part in zip(dataset.shape, chunk, strict=True))
        self._unclaimed_bytes -= chunks * math.prod(chunk) * dataset.dtype.itemsize
        if self._unclaimed_bytes < 0 or max(dataset.shape) > limits.ROWS:
            raise _RefusalError(f'"{path}" claims the shape {list(dataset.shape)}, more than the file holds')
        if chunks > MOST_CHUNKS:
            raise _RefusalError(f'"{path}" is in more than the limit of {MOST_CHUNKS:,} chunks')
        values: NDArray[Any] = dataset[()]
        return values


def _read_attribute(group: Any, key: str, kinds: str) -> Any:
    """Only a single value of a fixed size."""
    if key not in group.attrs:
        return None
    stored = group.attrs.get_id(key)
    return group.attrs[key] if stored.shape == () and stored.dtype.kind in kinds else None
