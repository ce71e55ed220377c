"""`playalike serve`: stand-ins for any game server, and hosted matches of our own games."""

from pathlib import Path
from typing import Annotated

import typer

from playalike.core.errors import InputError

PORT = 8765


def serve(
    store: Annotated[Path, typer.Option(metavar="DIR", help="For recordings and clones.")] = Path(
        "playalike-store"
    ),
    share: Annotated[
        str | None, typer.Option(metavar="URL", help="A place through which services share their players.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="PLAYALIKE_TOKEN", metavar="SECRET", help="What clients must present."),
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A site whose pages may connect, as in https://my.game."),
    ] = None,
    clones: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Clones made beforehand, to use as they are.")
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="personal, or the paper's dpbm.")] = "personal",
    max_matches: Annotated[int, typer.Option(min=1, help="The most that may be open.")] = 1000,
    max_rate: Annotated[int, typer.Option(min=1, help="Messages a second on one connection.")] = 5000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that answer ticks, each on a core.")] = 1,
) -> None:
    """Record your game's matches, and play the seats of players who drop out."""
    from playalike.live.service.config import SHORTEST_TOKEN, ServiceConfig
    from playalike.web.guard import LOOPBACK_NAMES

    if host not in LOOPBACK_NAMES and len(token or "") < SHORTEST_TOKEN:
        raise InputError(
            f"Others could reach {host}, so it needs a token of at least {SHORTEST_TOKEN} characters. "
            "Set PLAYALIKE_TOKEN, or leave out --host."
        )
    from playalike.api.seating import load_clones
    from playalike.live.manager import MatchManager
    from playalike.live.service.running import run

    config = ServiceConfig(
        token or None, [url.rstrip("/") for url in origin or ()], max_rate, 2 * max_matches + 16, workers
    )
    run(
        lambda: MatchManager(
            store, None if clones is None else load_clones(clones), method, max_matches, share=share
        ),
        config,
        host,
        port,
        clones,
    )
