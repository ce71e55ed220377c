"""What several of the study commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Design = Literal["pairwise", "matching", "grouping", "rating", "substitution"]
"""As in studies/answers.py, which is too slow to import for `--help`."""
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
People = Annotated[str, typer.Option(metavar="NAMES", help="Conditions that are people, beside `human`.")]
