"""`playalike forget`: remove a player's recordings and clones."""

from typing import Annotated

import typer

from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import counted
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

    for place in places:
        forgetting.check(place)
    results = [(shown(place), forgetting.forget(player, place, relearn)) for place in places]
    if as_json:
        print_json({"player": player, "places": [{"place": place, **result} for place, result in results]})
        return
    for place, result in results:
        counts = (result["decisions"], "decision"), (result["clones"], "clone")
        removed = " and ".join(counted(*count) for count in counts if count[0])
        removed = removed or f'nothing of "{player}"'
        print(printable(f"{place}: removed {removed}. {result['remains'] or ''}".rstrip()))
