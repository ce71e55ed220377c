"""`playalike forget`: remove a player's recordings and clones."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playalike._util.places import format_place, inside
from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import counted

if TYPE_CHECKING:
    from playalike.api.forgetting import Erasure

NOT_DONE = 1


def forget(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help="Their name, exactly as it was recorded.")],
    places: Annotated[
        list[str],
        typer.Argument(metavar="DIR", help="Folders or files to clear and search; also URLs."),
    ],
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Also delete a store's shared models, to be learnt anew.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a player's recordings and clones, and list any file that still names them.

    This cannot be undone. The exit status is 1 if any file is listed.
    """
    from playalike.api import forgetting

    outcomes = forgetting.forget(player, places, relearn)
    results = [_describe(place, outcome) for place, outcome in zip(places, outcomes, strict=True)]
    left = {found["file"]: found["found"] for result in results for found in result["left"]}
    if as_json:
        print_json({"player": player, "done": not left, "places": results})
    else:
        print(printable("\n".join([*(_summarise(player, result) for result in results), _conclude(left)])))
    if left:
        raise typer.Exit(NOT_DONE)


def _describe(place: str, outcome: "Erasure") -> dict[str, Any]:
    def show(path: Path) -> str:
        return format_place(inside(place, path.as_posix()) if path.parts else place)

    return {
        "place": format_place(place),
        "done": not outcome.left,
        "decisions": outcome.decisions,
        "clones": outcome.clones,
        "answers": outcome.answers,
        "changed": list(map(show, outcome.changed)),
        "left": [{"file": show(path), "found": found} for path, found in outcome.left.items()],
        "remains": " ".join(outcome.remains) or None,
    }


def _summarise(player: str, result: dict[str, Any]) -> str:
    nouns = (noun for noun in ("decision", "clone", "answer") if result[f"{noun}s"])
    removed = " and ".join(counted(result[f"{noun}s"], noun) for noun in nouns)
    if changed := result["changed"]:
        removed = f"{removed or 'their name'}, changing or deleting {counted(len(changed), 'file')}"
    removed = removed or f'nothing of "{player}"'
    return f"{result['place']}: removed {removed}. {result['remains'] or ''}".rstrip()


def _conclude(left: dict[str, str]) -> str:
    if not left:
        return "Done: a search of these places finds the name nowhere."
    files = "".join(f"\n  {file} {found}" for file, found in left.items())
    return f"Not done. These may still name them, so edit, rename or delete them, and run this again:{files}"
