"""`playalike export`: clones as one file for an engine."""

import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from playalike.cli.output import AsJson, Overwrite, print_json, printable
from playalike.cli.play import setup_values
from playalike.core.errors import InputError, listing

_ENGINES = {"onnx": "any ONNX runtime", "unity": "Unity ML-Agents", "godot": "Godot RL Agents"}
_MOST_VALUES, _WIDTH = 12, 100


def export(
    clones: Annotated[Path, typer.Argument(metavar="DIR", help="Saved clones.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="An .onnx, .cs, .gd or .h file.")],
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="A player, a profile, or population.")
    ] = None,
    target: Annotated[
        Literal["onnx", "unity", "godot", "csharp", "gdscript", "c"], typer.Option(help="What will run it.")
    ] = "onnx",
    seat: Annotated[int | None, typer.Option(metavar="N", help="Its seat; the first unless given.")] = None,
    setup: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Part of the set-up that it will play in.")
    ] = None,
    strength: Annotated[
        float | None, typer.Option(help="For tuned clones: from -1, weaker, to 1, stronger.")
    ] = None,
    outcomes: Annotated[
        bool, typer.Option("--outcomes", help="For Unity: also observe what followed the last decision.")
    ] = False,
    sizes: Annotated[
        str, typer.Option(metavar="N,N", help="Of Unity's branches, or of the actions in Godot's space.")
    ] = "",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write clones as one source file or ONNX file, which an engine runs with no Python."""
    from playalike.api.seating import load_clones
    from playalike.clones.export import exporting

    saved = load_clones(clones) if strength is None else load_clones(clones).at_strength(strength)
    about = exporting.export(
        saved,
        out,
        player=player,
        target=target,
        seat=seat,
        setup=setup_values(setup or []),
        outcomes=outcomes,
        sizes=_sizes(sizes),
        overwrite=overwrite,
    )
    if as_json:
        print_json(about)
    else:
        print(printable("\n".join((_lines if about["target"] in _ENGINES else _describe_source)(about))))


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",") if text]
    except ValueError:
        raise InputError(f'--sizes takes whole numbers, as in 2,3, not "{text}".') from None


def _describe_source(about: Mapping[str, Any]) -> Iterator[str]:
    yield f"Wrote the clones of {listing(about['players'], 6)} to {_describe_file(about)}"
    yield "Its first lines show how to call it, and its fields follow."


def _describe_file(about: Mapping[str, Any]) -> str:
    return f"{about['output']} ({about['bytes'] / 1e6:.1f} MB)"


def _lines(about: Mapping[str, Any]) -> Iterator[str]:
    yield f"Wrote the clone of {about['player']} for {_ENGINES[about['target']]} to {_describe_file(about)}"
    for heading, arrays in (("Inputs", about["inputs"]), ("Outputs", about["outputs"])):
        yield f"\n{heading}"
        for name, shape in arrays.items():
            fields = ", ".join(map(_field, about["layout"].get(name, ())))
            line = f"{name} [{', '.join(map(str, shape))}]{': ' * bool(fields)}{fields}"
            yield textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    ")
    if branches := about["layout"].get("discrete_actions"):
        sizes = ", ".join(str(branch["size"]) for branch in branches)
        yield f"\nThe agent's branches must have the sizes {sizes}. If yours are larger, give their --sizes."
    if space := about["layout"].get("action_space"):
        actions = listing((f"{one['action_type']} of size {one['size']}" for one in space), len(space))
        yield f"\nget_action_space must list: {actions}. If yours differs, give its --sizes."
    yield from (f"\n{textwrap.fill(advice, _WIDTH)}" for advice in about["advice"])
    yield "\n--json has every field's values and codes, and so has the file's metadata."


def _field(field: Mapping[str, Any]) -> str:
    if "slots" in field:
        parts = ", ".join(["filled", *map(_field, field["fields"])])
        return f"{field['name']} ({field['slots']} slots, each: {parts})"
    if "of" in field:
        return f"{field['name']} (0=none, or 1 + a slot of {field['of']})"
    pairs = list(zip(field.get("codes", ()), field.get("values", ()), strict=False))
    if any(code != value for code, value in pairs):
        return f"{field['name']} ({listing((f'{code:g}={value}' for code, value in pairs), _MOST_VALUES)})"
    return f"{field['name']} / {field['scale']:g}" if field.get("scale", 1) != 1 else str(field["name"])
