"""The models of a store, on disk. None holds a player's name."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from playalike._util import bundle
from playalike.clones import storage
from playalike.clones.methods.dpbm import DpbmModel
from playalike.clones.methods.style import StyleModel
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.model import Model
from playalike.clones.personal import PersonalModel
from playalike.core.errors import InputError, NewerFormatError

FORMAT = bundle.BundleFormat("live-model", "model.safetensors", version=2, made_by="playalike serve")
_KINDS: dict[str, type[Model]] = {"personal": PersonalModel, "style": StyleModel, "dpbm": DpbmModel}


@dataclass(frozen=True)
class SharedModel:
    plain: StyleModel
    """Corrections are learnt against this, or they would undo what practice has taught."""
    tuned: TunedModel | None = None
    has_practised: bool = False
    """Whether or not that gained anything."""

    @property
    def best(self) -> StyleModel:
        return self.tuned or self.plain


def save(model: Model, folder: Path, base: Path | None = None) -> None:
    """A correction to a shared model only names the folder beside it that has the rest."""
    kind = next(name for name, kind in _KINDS.items() if isinstance(model, kind))
    description = {"base": base.name} if base else {"kind": kind, **storage.described(model)}
    _check_replaceable(folder)
    bundle.write(FORMAT, folder, description, model.tensors)


def save_shared(model: SharedModel, folder: Path) -> None:
    description = {"kind": "style", **storage.described(model.plain)}
    description |= {"tuned": storage.describe_tuned(model.tuned)} if model.has_practised else {}
    _check_replaceable(folder)
    bundle.write(
        FORMAT, folder, description, model.plain.tensors | storage.prefix_tensors("tuned", model.tuned)
    )


def load(folder: Path) -> Model:
    description, tensors = bundle.read(FORMAT, folder)
    if "base" in description:
        return PersonalModel.upon(load_shared(folder.with_name(description["base"])).best, tensors)
    return storage.rebuilt(_KINDS[description["kind"]], description, tensors)


def load_shared(folder: Path) -> SharedModel:
    """The same object for everyone who corrects it."""
    version = None
    with suppress(OSError):
        status = (folder / FORMAT.file).stat()
        version = status.st_mtime_ns, status.st_size
    return _load_shared(folder, version)


@lru_cache(32)
def _load_shared(folder: Path, version: object) -> SharedModel:
    description, tensors = bundle.read(FORMAT, folder)
    theirs = storage.take_tensors("tuned", tensors)
    plain = storage.rebuilt(StyleModel, description, tensors)
    assert isinstance(plain, StyleModel)
    tuned = storage.rebuild_tuned(plain, description.get("tuned"), theirs)
    return SharedModel(plain, tuned, "tuned" in description)


def _check_replaceable(folder: Path) -> None:
    try:
        bundle.read(FORMAT, folder)
    except NewerFormatError:
        raise
    except InputError:
        return
