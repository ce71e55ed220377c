"""How well judges agree with each other, and with the detector."""

import polars as pl

from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import estimate_rate
from playalike.studies.analysis.findings import Agreement, DetectorFindings, JudgedClip
from playalike.studies.analysis.kinds import CALLED_HUMAN, is_person
from playalike.studies.analysis.pairwise import CHOSE_FIRST, CLIPS, IS_RIGHT, drop_same_condition, swap_sides
from playalike.studies.analysis.sample import TINY, AnswerSample
from playalike.studies.analysis.terms import AnalysisContext
from playalike.studies.answers import Design

_SHOWN = ("condition", "kind", "clip", "detector")


def measure_agreement(table: pl.DataFrame, design: Design, context: AnalysisContext) -> list[Agreement]:
    """Agreement between judges. Substitution has none, as it is not recorded who met the same opponent."""
    if design == "substitution":
        return []
    if design == "pairwise":
        rows = swap_sides(drop_same_condition(table), pl.col("first") > pl.col("second"))
        has_clips = not any(rows[name].has_nulls() for name in CLIPS)
        rows = rows.with_columns(unit=pl.struct("first", "second", *(CLIPS if has_clips else ())))
        # Which condition of a pair comes first is arbitrary, so each choice is also counted turned round.
        found = [
            _krippendorff_alpha(rows, CHOSE_FIRST, "choices", f"pairs of {_units(has_clips)}", centre=0.5)
        ]
    else:
        has_clips = not table["clip"].has_nulls()
        rows = table.with_columns(unit="clip" if has_clips else "condition")
        if design == "rating":
            items = rows.partition_by("item", maintain_order=True)
            found = [
                _krippendorff_alpha(part, pl.col("rating"), part["item"][0], _units(has_clips))
                for part in items
            ]
        else:
            found = [_krippendorff_alpha(rows, CALLED_HUMAN, "calls", _units(has_clips))]
    if None in found:
        context.warn(
            "Agreement between judges cannot be measured without answers that differ, "
            "and two things that were each shown to two named judges."
        )
    return [agreement for agreement in found if agreement]


def _units(has_clips: bool) -> str:
    return "clips" if has_clips else "conditions"


def _krippendorff_alpha(
    rows: pl.DataFrame, value: pl.Expr, about: str, unit: str, centre: float | None = None
) -> Agreement | None:
    """Krippendorff's interval alpha, which for two values equals the nominal one. Repeats are left out."""
    rows = rows.select("judge", "unit", value=value.cast(pl.Float64)).drop_nulls()
    rows = rows.unique(["judge", "unit"], keep="first", maintain_order=True).filter(pl.len().over("unit") > 1)
    units = rows.group_by("unit", maintain_order=True).agg(spread=pl.col("value").var() * pl.len())
    if len(units) < 2:
        return None
    values = rows["value"].to_numpy()
    expected = float(values.var(ddof=1) if centre is None else ((values - centre) ** 2).mean())
    if expected <= TINY:
        return None
    alpha = 1 - float(units["spread"].sum()) / len(values) / expected
    return Agreement(about=about, unit=unit, alpha=alpha, units=len(units), judges=rows["judge"].n_unique())


def compare_with_detector(
    showings: pl.DataFrame, verdicts: pl.DataFrame, context: AnalysisContext
) -> DetectorFindings | None:
    clips = (
        showings.drop_nulls(["clip", "detector"])
        .group_by("clip")
        .agg(
            pl.col("condition", "kind").first(),
            verdicts=pl.len(),
            judges=pl.col("humanness").mean(),
            detector=1 - pl.col("detector").first(),
        )
        .sort("clip")
    )
    if clips.is_empty():
        return None
    by_judges, by_detector = clips["judges"].to_numpy(), clips["detector"].to_numpy()
    spearman = classical.correlation(by_judges, by_detector, context.terms.alpha, by_rank=True)
    if spearman is None:
        context.warn("The judges' correlation with the detector needs four clips that both tell apart.")
    compared, marked = verdicts.drop_nulls("agrees"), verdicts.drop_nulls("detector_is_right")
    known = clips.with_columns(is_person=is_person()).drop_nulls("is_person")
    judges_auc, detector_auc = (
        classical.auc(known[side].to_numpy(), known["is_person"].to_numpy())
        for side in ("judges", "detector")
    )
    if judges_auc is None:
        context.warn("The judges and the detector have no AUC, which needs clips of both people and bots.")
    return DetectorFindings(
        clips=[
            JudgedClip(
                clip=clip, condition=condition, kind=kind, verdicts=count, judges=judges, detector=detector
            )
            for clip, condition, kind, count, judges, detector in clips.rows()
        ],
        spearman=spearman,
        agree=estimate_rate(AnswerSample.of(compared, pl.col("agrees")), context) if len(compared) else None,
        judges_accuracy=marked.select(pl.col("is_right").mean()).item(),
        detector_accuracy=marked.select(pl.col("detector_is_right").mean()).item(),
        judges_auc=judges_auc,
        detector_auc=detector_auc,
    )


def list_verdicts(table: pl.DataFrame, design: Design) -> pl.DataFrame:
    """`judge`, `is_right`, `agrees` with the detector and `detector_is_right`: each null if unknown."""
    if design == "pairwise":
        judge_says, detector_says = CHOSE_FIRST, _leans(pl.col("second_detector") - pl.col("first_detector"))
        rows, is_right = drop_same_condition(table), IS_RIGHT
    else:
        judge_says, detector_says = _leans(pl.col("humanness") - 0.5), _leans(0.5 - pl.col("detector"))
        rows, is_right = list_showings(table, design), judge_says == is_person()
    agrees = judge_says == detector_says
    return rows.select("judge", is_right=is_right, agrees=agrees, detector_is_right=is_right == agrees)


def list_showings(table: pl.DataFrame, design: Design) -> pl.DataFrame:
    """A row for each answer about a clip, with its `humanness` from 0 to 1."""
    if design == "pairwise":
        return pl.concat(
            drop_same_condition(table).select(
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
