"""Clones on disk."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.model import Model
from playalike.core import bundle, registry
from playalike.core.spec import Spec

FORMAT = bundle.Format("clones", "clones.safetensors", version=1, made_by="playalike clone LOG")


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
    bundle.write(FORMAT, folder, description, model.tensors)


def read(path: Path) -> tuple[Model, dict[str, Any]]:
    """The model, and what `write` was told about it."""
    description, tensors = bundle.read(FORMAT, path)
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
