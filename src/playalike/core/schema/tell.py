"""A measure of play that a game or a user adds to the judge's own."""

from dataclasses import dataclass

import polars as pl

from playalike.core.errors import InputError

EXAMPLE = '(pl.col("obs.speed") < 0.1).mean()'


@dataclass(frozen=True, eq=False)
class Tell:
    """Something that may give a bot away, as one number for each window of one player's decisions."""

    name: str
    meaning: str
    """What the number is, in a sentence."""
    measure: pl.Expr
    """Reduces a window's rows of the flat table, in order, to one number, or to null to pass it over."""
    unit: str = ""
    """A "share" is shown as a percentage."""

    def __post_init__(self) -> None:
        if not isinstance(self.measure, pl.Expr):
            raise self.refusal(f"is a {type(self.measure).__name__}, not a Polars expression")
        if self.measure.meta.has_multiple_outputs():
            raise self.refusal("does not name its columns one by one")

    def refusal(self, fault: str) -> InputError:
        return InputError(
            f'The measure of the tell "{self.name}" {fault}.\n'
            f"It must reduce a window of play to one number, as {EXAMPLE} does."
        )
