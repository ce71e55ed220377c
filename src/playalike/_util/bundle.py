"""Something learnt, on disk: one safetensors file of arrays, with everything else in it as JSON.

Loading runs no code, and one file can be replaced in one step.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from playalike._util.files import replacing
from playalike._util.places import Place, format_place, inside, is_url
from playalike._util.remote import fetched, remote
from playalike.core.errors import InputError, check_version

_DESCRIPTION = "description.json"
"""A tensor of bytes, since a header has a size limit that the results of many players could pass."""
_NEIGHBOURS = (".html", ".json", ".jsonl", ".csv", ".parquet", ".onnx")
"""Reports, logs and exports, which are easily named by mistake and are not damaged."""


@dataclass(frozen=True)
class BundleFormat:
    holds: str
    file: str
    version: int
    made_by: str
    """The command, less its -o."""

    @property
    def name(self) -> str:
        return f"playalike-{self.holds}"


def write(
    kind: BundleFormat, folder: Place, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    tensors = {name: np.array(array, order="C", copy=None) for name, array in arrays.items()}
    tensors[_DESCRIPTION] = np.frombuffer(json.dumps(description, allow_nan=False).encode(), np.uint8)
    header = {"format": kind.name, "version": str(kind.version), "sha256": _digest(tensors)}
    with replacing(inside(folder, kind.file)) as scratch:
        scratch.write_bytes(safetensors.numpy.save(tensors, header))


def read(kind: BundleFormat, place: Place) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The description and the arrays, from the file or its folder."""
    files = [place] if ".safetensors?" in str(place) else [inside(place, kind.file), place]
    if (found := next(filter(_is_file, files), None)) is None:
        name = format_place(place)
        raise InputError(f"{name} holds no {kind.holds}. That takes: {kind.made_by} -o {name}")
    file = format_place(found)
    if found is place and Path(file).suffix.lower() in _NEIGHBOURS:
        raise InputError(f"{file} holds no {kind.holds}. Name the folder that `{kind.made_by}` wrote.")
    try:
        with fetched(found) as copy, safe_open(copy, framework="numpy") as opened:
            header = opened.metadata() or {}
            _check_header(kind, file, header)
            tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise InputError(f"{file} is damaged, or holds no {kind.holds} ({error}). Make it again.") from error
    if _digest(tensors) != header.get("sha256"):
        raise InputError(f"{file} has changed since it was saved. Restore it, or make it again.")
    return json.loads(tensors.pop(_DESCRIPTION).tobytes()), tensors


def _is_file(place: Place) -> bool:
    return remote(place).kind() == "file" if is_url(place) else Path(place).is_file()


def _check_header(kind: BundleFormat, file: str, header: dict[str, str]) -> None:
    if header.get("format") != kind.name or not header.get("version", "").isdecimal():
        raise InputError(f"{file} holds no {kind.holds}. Name the folder that `{kind.made_by}` wrote.")
    check_version(file, int(header["version"]), kind.version)


def _digest(tensors: Mapping[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(f"{name} {tensors[name].dtype} {tensors[name].shape}".encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
