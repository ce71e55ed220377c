"""What the commands that open a page have in common."""

import sys
import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fastapi import FastAPI

Port = Annotated[
    int, typer.Option(min=0, max=65535, help="The page's port on 127.0.0.1; any free one unless given.")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Print the page's address without opening it.")]


def show_page(app: "FastAPI", port: int, no_browser: bool, finished: threading.Event | None = None) -> None:
    """Serve until Ctrl+C, or until the page has `finished`."""
    from playalike.web.serving import serving

    finished = finished or threading.Event()
    with serving(app, port) as address, suppress(KeyboardInterrupt):
        print(f"The page is at {address}\nPress Ctrl+C to stop.", file=sys.stderr, flush=True)
        if not no_browser:
            # Some browsers are waited for until they close.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # On Windows, Ctrl+C does not interrupt a wait that has no end.
        while not finished.wait(0.5):
            pass
