"""Clones on disk."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from playalike.clones.actions import ActionCode
from playalike.clones.features import Features
from playalike.clones.model import Model, Tensors
from playalike.clones.style.tuned import TunedModel
from playalike.core import bundle, registry
from playalike.core.spec import Spec

FORMAT = bundle.Format("clones", "clones.safetensors", version=1, made_by="playalike clone LOG")
_TUNED = "tuned/"


def write(folder: Path, model: Model, tuned: TunedModel | None, about: dict[str, Any]) -> None:
    description = {
        **described(model),
        "tuned": tuned
        and {"features": tuned.features.to_json(), "details": tuned.details, "strength": tuned.strength},
        "about": about,
    }
    more = {_TUNED + name: value for name, value in tuned.tensors.items()} if tuned else {}
    bundle.write(FORMAT, folder, description, model.tensors | more)


def read(path: Path) -> tuple[Model, TunedModel | None, dict[str, Any]]:
    """What `write` was given."""
    description, tensors = bundle.read(FORMAT, path)
    more = {name.removeprefix(_TUNED): tensors.pop(name) for name in list(tensors) if name.startswith(_TUNED)}
    model = rebuilt(registry.find("method", description["about"]["method"]), description, tensors)
    if (own := description["tuned"]) is None:
        return model, None, description["about"]
    features = Features.from_json(own["features"])
    tuned = TunedModel(
        model.code, features, model.players, model.settings, more, own["details"], own["strength"]
    )
    return model, tuned, description["about"]


def described(model: Model) -> dict[str, Any]:
    """All but its tensors."""
    return {
        "spec": model.spec.to_json(),
        "actions": model.code.to_json(),
        "features": model.features.to_json(),
        "players": model.players,
        "settings": asdict(model.settings),
        "details": model.details,
    }


def rebuilt(method: type[Model], description: dict[str, Any], tensors: Tensors) -> Model:
    return method(
        code=ActionCode.from_json(Spec.from_json(description["spec"]), description["actions"]),
        features=Features.from_json(description["features"]),
        players=description["players"],
        settings=method.Settings(**description["settings"]),
        tensors=tensors,
        details=description["details"],
    )
