"""`playalike study`: Turing tests with people as the judges."""

import typer

from playalike.cli.study.new import new
from playalike.cli.study.results import analyse, dry_run, export
from playalike.cli.study.serve import serve
from playalike.cli.study.size import size

study = typer.Typer(
    help="Turing tests: have people judge your bots.", no_args_is_help=True, rich_markup_mode=None
)
for _command in (size, new, dry_run, serve, export, analyse):
    study.command()(_command)
