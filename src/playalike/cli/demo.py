"""`playalike demo`: a first run, on real people's play."""

from pathlib import Path
from typing import Annotated

import typer

from playalike._util.files import check_folder
from playalike.cli.clone import claim_clones, save_and_summarise
from playalike.cli.logs import with_workers
from playalike.cli.output import AsJson, Overwrite, Seed


@with_workers
def demo(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Where to write.")] = Path("demo"),
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Clone real people from a raw log of Overcooked, and test the clones in matches that they never saw."""
    check_folder(out)

    from playalike.demo.run import run_demo

    claim_clones(out, overwrite)
    save_and_summarise(run_demo(out, seed, overwrite), out, overwrite, as_json)
