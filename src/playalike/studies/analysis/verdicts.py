"""Any design's answers in two common shapes: by verdict, and by clip shown."""

import polars as pl

from playalike.studies.analysis.kinds import CALLED_HUMAN, is_person
from playalike.studies.analysis.pairwise import CHOSE_FIRST, IS_RIGHT, unlike
from playalike.studies.answers import Design

_SHOWN = ("condition", "kind", "clip", "detector")


def verdicts_of(table: pl.DataFrame, design: Design) -> pl.DataFrame:
    """`judge`, `is_right`, `agrees` with the detector and `detector_is_right`: each null if unknown."""
    if design == "pairwise":
        judge_says, detector_says = CHOSE_FIRST, _leans(pl.col("second_detector") - pl.col("first_detector"))
        rows, is_right = unlike(table), IS_RIGHT
    else:
        judge_says, detector_says = _leans(pl.col("humanness") - 0.5), _leans(0.5 - pl.col("detector"))
        rows, is_right = showings_of(table, design), judge_says == is_person()
    agrees = judge_says == detector_says
    return rows.select("judge", is_right=is_right, agrees=agrees, detector_is_right=is_right == agrees)


def showings_of(table: pl.DataFrame, design: Design) -> pl.DataFrame:
    """A row for each answer about a clip, with its `humanness` from 0 to 1."""
    if design == "pairwise":
        return pl.concat(
            unlike(table).select(
                "judge",
                condition=side,
                **{name: f"{side}_{name}" for name in _SHOWN[1:]},
                humanness=(pl.col("chosen") == pl.col(side)).cast(pl.Float64),
            )
            for side in ("first", "second")
        )
    if design == "substitution":
        table = table.with_columns(clip=pl.lit(None, pl.String), detector=pl.lit(None, pl.Float64))
    humanness = (pl.col("rating") - 1) / (pl.col("points") - 1) if design == "rating" else CALLED_HUMAN
    return table.select("judge", *_SHOWN, humanness=humanness.cast(pl.Float64)).drop_nulls("humanness")


def _leans(value: pl.Expr) -> pl.Expr:
    return pl.when(value != 0).then(value > 0)
