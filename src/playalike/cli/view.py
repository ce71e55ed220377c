"""`playalike view`: replay a log in the browser, or save a clip of it."""

from pathlib import Path
from typing import Annotated

import typer

from playalike._util.files import check_place
from playalike._util.outputs import Claim
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, NoBrowser, Overwrite, Port, print_json, printable, show_page
from playalike.core.errors import InputError, Note, counted, listing, tell


@with_log_options
def view(
    logs: Logs,
    options: LogOptions,
    clones: Annotated[Path | None, typer.Option(metavar="DIR", help="Show what these would do.")] = None,
    match: Annotated[
        str | None,
        typer.Option(metavar="NAME|N", help="The match to open or to clip; the first unless given."),
    ] = None,
    clip: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save an .mp4 or a .gif, and open no page.")
    ] = None,
    first: Annotated[
        int | None, typer.Option("--from", metavar="STEP", help="The clip's first step.")
    ] = None,
    last: Annotated[int | None, typer.Option("--to", metavar="STEP", help="The clip's last step.")] = None,
    width: Annotated[int | None, typer.Option(min=64, max=3840, help="The clip's, in pixels.")] = None,
    port: Port = 0,
    no_browser: NoBrowser = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Replay a log in your browser, or save a clip of it."""
    from playalike.api.seating import load_clones
    from playalike.web.viewer import clips
    from playalike.web.viewer.opening import find_logged_game, find_match_index, read_with_graphs
    from playalike.web.viewer.page import viewing_page
    from playalike.web.viewer.reel import Reel

    for_clips = {"--from": first, "--to": last, "--width": width, "--json": as_json or None}
    for_clips["--overwrite"] = overwrite or None
    if clip is not None:
        clips.check_clip(clip)
        check_place(clip.parent)
        if first is not None and last is not None and first > last:
            raise InputError(f"--from {first} comes after --to {last}.")
    elif given := [flag for flag, value in for_clips.items() if value is not None]:
        raise InputError(f"Add --clip FILE, or leave out {listing(given)}.")
    saved = None if clones is None else load_clones(clones)
    with Claim({clip: clips.CLIP} if clip else {}, overwrite).reading():
        plays, graphs = read_with_graphs(logs, options)
    tell(plays.notes)
    plays, game = find_logged_game(plays, options.game, saved)
    if game is None:
        tell(
            [
                Note(
                    "no-picture",
                    "There is no picture without the game's rules. If you have them, add --game.",
                )
            ]
        )
    number = find_match_index(plays, match)
    if clip is None:
        page = viewing_page(plays, game, saved, listing((log.name for log in logs), 3), number, graphs)
        return show_page(page, port, no_browser)
    reel = Reel(plays, plays.episodes[number], game)
    tell([Note("no-picture", reel.caveat)] if reel.caveat else [])
    frames = clips.save_clip(reel, reel.between(first, last), clip, width or clips.USUAL_WIDTH)
    if as_json:
        return print_json({"clip": str(clip), "episode": reel.episode, "frames": frames})
    return print(printable(f'Wrote {counted(frames, "frame")} of "{reel.episode}" to {clip}.'))
