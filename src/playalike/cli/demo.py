from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from playalike._util.files import check_folder
from playalike.cli.clone import claim_clones, deliver
from playalike.cli.output import AsJson, Overwrite, Seed
from playalike.cli.workers import with_workers


@with_workers
def demo(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where to write.")] = Path("demo"),
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Clone real people from a raw log of Overcooked, and test the clones in matches that they never saw."""
    check_folder(out)

    from playalike.api.cloning import players_to_clone
    from playalike.api.reading import read
    from playalike.clones.storage import check_replaceable
    from playalike.demo.logs import demo_log
    from playalike.demo.refereeing import clone_and_referee
    from playalike.io.writing import write

    claim_clones(out, overwrite)
    game, plays = demo_log(seed)
    if not overwrite:
        check_replaceable(out, players_to_clone(plays))
    # Read back, so that the clones are told nothing that the file does not say.
    log = read(write(plays, out / "log.csv", overwrite=overwrite))
    clones = clone_and_referee(game, replace(log, notes=(*plays.notes, *log.notes)), seed)
    deliver(clones, out, overwrite, as_json)
