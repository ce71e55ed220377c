"""`playalike.export`: clones as one file that an engine runs by itself."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

from playalike._util.files import replacing
from playalike._util.outputs import Output, check_output
from playalike._util.places import format_place
from playalike.clones.collection import Clones, load
from playalike.clones.export import godot, plain, unity
from playalike.clones.export.clone import Clone
from playalike.clones.export.file import player_in, serialised, shape_of
from playalike.clones.export.losses import lost
from playalike.clones.export.source.languages import LANGUAGES
from playalike.clones.export.source.writing import list_players_in, write_source
from playalike.clones.export.wiring import describe_records
from playalike.clones.methods.style import StyleModel
from playalike.clones.model import CloneAgents, Model
from playalike.core.agent import Seat
from playalike.core.errors import InputError, listing, tell, unknown
from playalike.core.spec import Choice, Spec, Values

_ENGINES = {"unity": unity.wired, "godot": godot.wired}
TARGETS = ("onnx", *_ENGINES, *LANGUAGES)
POPULATION = "population"


def export(
    clones: Clones | str | PathLike[str],
    path: str | PathLike[str],
    *,
    player: str | None = None,
    target: str = "onnx",
    seat: int | None = None,
    setup: Values | None = None,
    outcomes: bool = False,
    sizes: Sequence[int] = (),
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write clones as one file that an engine runs by itself, and say what its inputs and outputs are.

    Args:
        player: A player, a profile or "population". Without it, a source file has everyone.
        target: "csharp", "gdscript" or "c" for plain source. Or else an ONNX file of one player: "unity"
            for ML-Agents, "godot" for Godot RL Agents, or "onnx" for any runtime.
        seat, setup: Where the clone will play. They are fixed in an ONNX file.
        outcomes: For Unity: the observations end with what followed the clone's last decision.
        sizes: Those of the agent's branches in Unity, or of the actions in Godot's action space.
        overwrite: Replace the file even if it is not an export of the same player.

    Whatever the target's limits cost is in the result's `warnings`, and is logged. Its `advice` says what
    the engine needs.
    """
    if target not in TARGETS:
        raise unknown("target", target, TARGETS)
    clones = load(clones) if isinstance(clones, str | PathLike) else clones
    if target in LANGUAGES:
        if seat is not None or setup or outcomes or sizes:
            raise InputError("Your game tells a source file its seat, set-up and outcomes. Leave them out.")
        return _export_source(clones, path, player, target, overwrite)
    if outcomes and target == "godot":
        raise InputError("A model in Godot has no memory, so it cannot be told of outcomes. Leave that out.")
    if sizes and target == "onnx":
        raise InputError("Only a model for an engine needs the sizes of its actions. Leave them out.")
    if Path(path).is_dir() or Path(path).suffix.lower() != ".onnx":
        raise InputError(
            f"{format_place(path)} must be a file that ends in .onnx, by which engines know a model."
        )
    place = Seat(
        _choose_player(clones, player),
        _choose_seat(clones.spec, seat),
        _check_setup(clones.spec, setup or {}),
    )
    own = Output(f"a clone of {place.player}", lambda file: player_in(file) == place.player)
    check_output(path, own, overwrite)
    whole = seated(clones.tuned or clones.model, place)
    clone = replace(whole, has_outcomes=outcomes or target == "onnx")
    if target == "godot":
        # Only clones stored by the first release come with a second network that has no memory.
        clone = replace(seated(clones.memoryless, place) if clones.memoryless else clone, has_memory=False)
    inputs, outputs, layout = _ENGINES[target](clone, sizes) if target in _ENGINES else plain.wired(clone)
    notes = list(lost(clones, whole, clone))
    about = {
        "target": target,
        "player": place.player,
        "seat": place.number,
        "setup": dict(place.setup),
        "inputs": {tensor.attributes["name"]: shape_of(tensor) for tensor in inputs},
        "outputs": {name: shape_of(array) for name, array in outputs.items()},
        "layout": layout,
        "records": describe_records(clones.spec),
    }
    with replacing(path) as scratch:
        size = scratch.write_bytes(serialised(inputs, outputs, about))
    tell(notes)
    about["advice"] = {"unity": unity.advise(outputs), "godot": [*godot.ADVICE]}.get(target, [])
    return {"output": format_place(path), "bytes": size, **about, "warnings": list(map(asdict, notes))}


def _export_source(
    clones: Clones, path: str | PathLike[str], player: str | None, target: str, overwrite: bool
) -> dict[str, Any]:
    language, model, file = LANGUAGES[target], clones.tuned or clones.model, Path(path)
    if file.is_dir() or file.suffix.lower() not in language.suffixes:
        raise InputError(
            f"{format_place(path)} must be a file that ends in {' or '.join(language.suffixes)}."
        )
    # Only style clones share their weights.
    if isinstance(model, StyleModel):
        names = model.players if player is None else [_choose_player(clones, player)]
        players, model = list(dict.fromkeys([POPULATION, *names])), model.fold_centre()
    else:
        players = [_choose_player(clones, player)]
    own = Output("clones of the same players", lambda old: {*(list_players_in(old) or [""])} <= {*players})
    check_output(path, own, overwrite)
    text, names_in_file = write_source(target, file.stem, seated(model, Seat(players[0])), players)
    with replacing(path) as scratch:
        size = scratch.write_bytes(text.encode())
    return {
        "output": format_place(path),
        "bytes": size,
        "target": target,
        "players": players,
        **names_in_file,
        "warnings": [],
    }


def seated(model: Model, seat: Seat) -> Clone:
    agents = model.agents_as(model.indices([seat.player]), [seat], 0)
    assert isinstance(agents, CloneAgents)
    return Clone(agents, seat)


def _choose_player(clones: Clones, player: str | None) -> str:
    if player is None and len(clones) > 1:
        raise InputError(f"Say whose clone to export with --player: {listing([*clones, POPULATION])}.")
    name = next(iter(clones), POPULATION) if player is None else str(player)
    return name if name == POPULATION else clones[name].name


def _choose_seat(spec: Spec, seat: int | None) -> int:
    if seat is not None and seat not in spec.seats:
        raise unknown("seat", seat, spec.seats)
    return spec.seats[0] if seat is None else seat


def _check_setup(spec: Spec, given: Values) -> Values:
    fields, setup = {item.name: item for item in spec.setups}, {}
    for name, value in given.items():
        if (item := fields.get(name)) is None:
            raise unknown("set-up field", name, fields)
        if isinstance(item, Choice) and item.index(value) is None:
            raise unknown(f"value of {name}", value, item.values)
        setup[name] = item.decode(item.encode(value))
    return setup
