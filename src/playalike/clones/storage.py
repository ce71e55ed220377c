"""Clones on disk: one safetensors file that holds the weights and, as JSON, everything else.

Loading runs no code, and one file can be replaced in one step.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.model import Model, Tensors
from playalike.core import registry
from playalike.core.errors import InputError
from playalike.core.files import replacing
from playalike.core.spec import Spec

FILE = "clones.safetensors"
FORMAT = "playalike-clones"
VERSION = 1
_DESCRIPTION = "description.json"
"""A tensor of bytes, since a header has a size limit that the results of many players could pass."""


def write(folder: Path, model: Model, about: dict[str, Any]) -> None:
    description = {
        "spec": model.spec.to_json(),
        "actions": model.code.to_json(),
        "features": model.features.to_json(),
        "players": model.players,
        "settings": asdict(model.settings),
        "details": model.details,
        "about": about,
    }
    tensors = {name: np.array(tensor, order="C", copy=None) for name, tensor in model.tensors.items()}
    tensors[_DESCRIPTION] = np.frombuffer(json.dumps(description, allow_nan=False).encode(), np.uint8)
    header = {"format": FORMAT, "version": str(VERSION), "sha256": _digest(tensors)}
    with replacing(folder / FILE) as scratch:
        scratch.write_bytes(safetensors.numpy.save(tensors, header))


def read(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model, and what `write` was told about it."""
    file = path / FILE if path.is_dir() else path
    if not file.is_file():
        raise InputError(f"There are no clones at {path}. Make them with: playalike clone LOG -o {path}")
    try:
        with safe_open(file, framework="numpy") as opened:
            header = opened.metadata() or {}
            _check_version(file, header)
            tensors = {name: opened.get_tensor(name) for name in opened.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise InputError(f"{file} is damaged or holds no clones ({error}). Clone the log again.") from error
    if _digest(tensors) != header.get("sha256"):
        raise InputError(f"{file} has changed since it was saved. Restore it, or clone the log again.")
    description = json.loads(tensors.pop(_DESCRIPTION).tobytes())
    method = registry.find("method", description["about"]["method"])
    model = method(
        code=ActionCode.from_json(Spec.from_json(description["spec"]), description["actions"]),
        features=Features.from_json(description["features"]),
        players=description["players"],
        settings=method.Settings(**description["settings"]),
        tensors=tensors,
        details=description["details"],
    )
    return model, description["about"]


def _check_version(file: Path, header: dict[str, str]) -> None:
    if header.get("format") != FORMAT or not header.get("version", "").isdecimal():
        raise InputError(f"{file} holds no playalike clones. Name the folder that `playalike clone` wrote.")
    if int(header["version"]) > VERSION:
        raise InputError(
            f"{file} has format version {header['version']}, and this playalike reads up to {VERSION}. "
            "Upgrade playalike."
        )


def _digest(tensors: Tensors) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(f"{name} {tensors[name].dtype} {tensors[name].shape}".encode())
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
