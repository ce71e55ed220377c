"""Fills in a language's template."""

import json
import re
import zlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from playalike.clones.distribution import draw_paths
from playalike.clones.export.clone import Clone
from playalike.clones.export.source.fields import ItemList, Namer
from playalike.clones.export.source.graph import list_decision
from playalike.clones.export.source.languages import LANGUAGES
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.spec import Role

MARK = "Clones made by playalike. Their players: "
OPERATIONS_A_FUNCTION = 100
"""Compilers give up on optimising a very long one."""
_ROLES: dict[str, Role] = {"controls": "act", "afters": "after", "setups": "setup"}
_STAGES = "recall", "weigh", "draw"
_TEMPLATES = Path(__file__).with_name("templates")


def write_source(target: str, stem: str, clone: Clone, players: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The text, and the names that it has. The first of the players stands in for anyone unknown."""
    language, code, model = LANGUAGES[target], clone.code, clone.agents.model
    spec, listing = code.spec, list_decision(clone, model.indices(players))
    constants = {"population", "unknown"}
    seen = Namer(language, constants, spec.shapes["obs"].prefixes)
    records: dict[str, Any] = {
        "observations": seen.describe(spec.observations),
        "lists": seen.describe_lists(spec),
    }
    records |= {
        key: Namer(language, constants, spec.shapes[role].prefixes).describe(spec.fields(role), role == "act")
        for key, role in _ROLES.items()
    }
    name = _name_class(target, stem, records["lists"])
    prefix = {"c": f"{name}_", "gdscript": "_"}.get(target, "")
    lines = [[language.write_operation(each, prefix) for each in stage] for stage in listing.stages]
    parts = {
        stage: [own[at : at + OPERATIONS_A_FUNCTION] for at in range(0, len(own), OPERATIONS_A_FUNCTION)]
        for stage, own in zip(_STAGES, lines, strict=True)
    }
    paths = np.vstack([*draw_paths(code, 1)] or [np.zeros((1, 0))])
    data = np.append(listing.data, paths).astype(np.float32)
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # Whatever a name holds, it stays text in a comment.
    environment.filters |= {"quote": language.quote, "shown": json.dumps, "number": language.write_number}
    text = environment.get_template(f"{target}.jinja").render(
        **records,
        mark=MARK + json.dumps(list(players)),
        version=version("playalike"),
        name=name,
        stem=stem,
        checksum=f"{zlib.crc32(data.tobytes()):08X}",
        is_one_vector=all(re.fullmatch(r"[xyz]|\d+", one.short) for one in records["controls"]),
        held={
            at: keys
            for keys, buttons in spec.shapes["act"].held.items()
            for at, one in enumerate(spec.controls)
            if one.name in buttons
        },
        spec=spec,
        players=players,
        listed={
            at: next(each for each in records["lists"] if each.items.name == t.of)
            for at, t in spec.targets.items()
        },
        masks={
            at: spec.mask_slices[c.name].start
            for at, c in enumerate(spec.controls)
            if c.name in spec.mask_slices
        },
        levels=[(code.part(at).start, list(code.labels(at))) for at in range(len(spec.controls))],
        strength=model.strength if isinstance(model, TunedModel) and model.drives.span else None,
        listing=listing,
        at={key: place.start for key, place in listing.places.items()},
        width={key: place.stop - place.start for key, place in listing.places.items()},
        stages=parts,
        paths=paths,
        data=language.write_data(data),
        data_size=len(data),
    )
    names = {key: [each.name for each in own] for key, own in records.items()}
    return text, {
        "name": name,
        **names,
        "items": [[one.name for one in each.members] for each in records["lists"]],
    }


def _name_class(target: str, stem: str, lists: Sequence[ItemList]) -> str:
    """After the file. In C# it may not have the name of a member, nor hide a type that it uses."""
    language = LANGUAGES[target]
    template = "".join(file.read_text("utf-8") for file in _TEMPLATES.glob(f"{target}*.jinja"))
    used = re.findall(r"\b[A-Z]\w*", re.sub("//.*", "", template))
    taken = {*used, *language.reserved_for_files, *(f"{each.name}Item" for each in lists)}
    return language.name(stem, taken, "clone")


def list_players_in(file: Path) -> list[str] | None:
    """None unless the file is one of our exports."""
    try:
        with file.open("rb") as lines:
            return list(json.loads(lines.readline(2**24).decode().partition(MARK)[2]))
    except (OSError, ValueError, TypeError):
        return None
