"""Clones on disk."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from playalike._util import bundle
from playalike._util.outputs import refusal
from playalike._util.places import Place, inside, is_url
from playalike.clones.actions import ActionEncoder
from playalike.clones.checkpoints import unfinished
from playalike.clones.features import Features
from playalike.clones.layout import Layout
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.model import Model, Tensors
from playalike.core.errors import InputError, NewerFormatError, counted, listing
from playalike.core.spec import Spec
from playalike.sim import registry

FORMAT = bundle.BundleFormat("clones", "clones.safetensors", version=2, made_by="playalike clone LOG")
CHECKPOINTS = "checkpoints"
"""The folder in which the command keeps them, beside the clones."""


class Models(NamedTuple):
    plain: Model
    tuned: TunedModel | None
    memoryless: Model | None


def write(folder: Place, models: Models, about: dict[str, Any]) -> None:
    plain, tuned, memoryless = models
    description = {
        **described(plain),
        "tuned": describe_tuned(tuned),
        "memoryless": memoryless and described(memoryless),
        "about": about,
    }
    tensors = plain.tensors | prefix_tensors("tuned", tuned) | prefix_tensors("memoryless", memoryless)
    bundle.write(FORMAT, folder, description, tensors)


def check_replaceable(folder: Place, players: Iterable[str]) -> None:
    """Refuse a folder with clones of anyone but these players. A damaged file may go."""
    try:
        description, _ = bundle.read(FORMAT, inside(folder, FORMAT.file))
    except NewerFormatError:
        raise
    except InputError:
        return
    if lost := sorted({*description["players"]} - {*description["about"]["profiles"], *players}):
        whose = f"{counted(len(lost), 'other player')} ({listing(lost, 6)})"
        raise refusal(folder, f"holds the clones of {whose}, which would be lost. `clone --add` adds to them")


def read(path: Place) -> tuple[Models, dict[str, Any]]:
    """What `write` was given."""
    if not is_url(path) and unfinished(Path(path, CHECKPOINTS)) and not Path(path, FORMAT.file).exists():
        raise InputError(
            f"The training in {path} has not ended. If it was stopped, run it again with --resume."
        )
    description, tensors = bundle.read(FORMAT, path)
    method, theirs = registry.find("method", description["about"]["method"]), take_tensors("tuned", tensors)
    own = description.get("memoryless")
    memoryless = own and rebuilt(method, own, take_tensors("memoryless", tensors))
    plain = rebuilt(method, description, tensors)
    return Models(plain, rebuild_tuned(plain, description["tuned"], theirs), memoryless), description["about"]


def prefix_tensors(part: str, model: Model | None) -> Tensors:
    return {f"{part}/{name}": value for name, value in model.tensors.items()} if model else {}


def take_tensors(part: str, tensors: Tensors) -> Tensors:
    names = [name for name in tensors if name.startswith(f"{part}/")]
    return {name.partition("/")[2]: tensors.pop(name) for name in names}


def describe_tuned(tuned: TunedModel | None) -> dict[str, Any] | None:
    """What it does not share with its plain model."""
    if tuned is None:
        return None
    return {"features": tuned.features.to_json(), "details": tuned.details, "strength": tuned.strength}


def rebuild_tuned(plain: Model, own: dict[str, Any] | None, tensors: Tensors) -> TunedModel | None:
    if not own:
        return None
    parts = plain.code, Features.from_json(own["features"]), plain.players, plain.settings, tensors
    return TunedModel(*parts, own["details"], own["strength"], layout=plain.layout)


def described(model: Model) -> dict[str, Any]:
    """All but its tensors."""
    return {
        "spec": model.spec.to_json(),
        "actions": model.code.to_json(),
        "features": model.features.to_json(),
        "layout": model.layout.to_json(),
        "players": model.players,
        "settings": asdict(model.settings),
        "details": model.details,
    }


def rebuilt(method: type[Model], description: dict[str, Any], tensors: Tensors) -> Model:
    return method(
        code=ActionEncoder.from_json(Spec.from_json(description["spec"]), description["actions"]),
        features=Features.from_json(description["features"]),
        players=description["players"],
        settings=method.Settings(**description["settings"]),
        tensors=tensors,
        details=description["details"],
        layout=Layout.from_json(description.get("layout", {})),
    )
