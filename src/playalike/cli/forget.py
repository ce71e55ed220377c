"""`playalike forget`: remove a player's recordings and clones."""

from typing import Annotated

import typer

from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import InputError, counted
from playalike.core.places import shown


def forget(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help="Their name, exactly as it was recorded.")],
    places: Annotated[
        list[str],
        typer.Argument(metavar="DIR", help="Stores, shares, studies, clones or recordings; also URLs."),
    ],
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Also delete a store's shared models, to be learnt anew.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a player's recordings and clones. This cannot be undone."""
    from playalike.api import forgetting

    if missing := [place for place in places if not forgetting.exists(place)]:
        raise InputError(f"{shown(missing[0])} does not exist, so nothing was changed. Check the path.")
    results = [(shown(place), forgetting.forget(player, place, relearn)) for place in places]
    if as_json:
        print_json({"player": player, "places": [{"place": place, **result} for place, result in results]})
        return
    for place, result in results:
        removed = (
            f"removed {counted(result['decisions'], 'decision')} and {counted(result['clones'], 'clone')}"
        )
        found = removed if result["decisions"] or result["clones"] else f'found nothing of "{player}"'
        print(printable(f"{place}: {found}. {result['remains'] or ''}".rstrip()))
