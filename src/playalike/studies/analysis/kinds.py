"""Who played each condition, and how often each was called human."""

import polars as pl

from playalike.studies.analysis.comparisons import estimate_rate
from playalike.studies.analysis.findings import CalledHuman
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.analysis.terms import AnalysisContext
from playalike.studies.answers import BOT, HUMAN, SIMULATED

PEOPLE = (HUMAN, SIMULATED)
CALLED_HUMAN = pl.col("call") == HUMAN


def is_person(column: str = "kind") -> pl.Expr:
    """Null where the kind is not known."""
    return pl.when(pl.col(column).is_in(PEOPLE)).then(True).when(pl.col(column) == BOT).then(False)


def kind_of(kinds: pl.Series) -> str | None:
    """The one kind among these, or None where they are unknown or mixed."""
    distinct = kinds.drop_nulls().unique()
    return str(distinct[0]) if len(distinct) == 1 else None


def split_by(rows: pl.DataFrame, column: str) -> dict[str, pl.DataFrame]:
    """The rows of each condition or player: people first, and otherwise in the table's order."""
    parts = rows.drop_nulls(column).partition_by(column, maintain_order=True)
    parts.sort(key=lambda part: kind_of(part["kind"]) not in PEOPLE)
    return {part[column][0]: part for part in parts}


def rate_called_human(rows: pl.DataFrame, column: str, context: AnalysisContext) -> list[CalledHuman]:
    clips = ["clip"] if "clip" in rows.columns else []
    return [
        CalledHuman(
            name=name,
            kind=kind_of(part["kind"]),
            rate=estimate_rate(AnswerSample.of(part, CALLED_HUMAN, clips), context),
        )
        for name, part in split_by(rows.drop_nulls("call"), column).items()
    ]
