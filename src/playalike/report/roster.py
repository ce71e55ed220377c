"""Everything known of each player in one place, for the page and for its CSV."""

from dataclasses import dataclass

import polars as pl

from playalike.clones.quality import Figure, Metrics, PlayComparison, PlayerQuality, Quality
from playalike.io.cells import escape_formulas
from playalike.report.grades import Grade, grade_players

Cells = dict[str, str | int | float | None]


@dataclass(frozen=True)
class Entry:
    number: int
    player: PlayerQuality
    grade: Grade
    profiles: list[str]
    in_play: PlayComparison | None
    plain_in_play: PlayComparison | None
    """Where `in_play` is of a tuned clone."""


def make_roster(quality: Quality) -> list[Entry]:
    profiles: dict[str, list[str]] = {}
    for profile, members in quality["profiles"].items():
        for member in members:
            profiles.setdefault(member, []).append(profile)
    graded = grade_players(quality)
    played = quality["in_play"]["players"] if quality["in_play"] else {}
    plain = tuning["plain_in_play"] if (tuning := quality.get("tuning")) else None
    before = plain["players"] if plain else {}
    return [
        Entry(
            number,
            player,
            graded[name := player["name"]],
            profiles.get(name, []),
            played.get(name),
            before.get(name),
        )
        for number, player in enumerate(quality["players"])
    ]


def as_csv(entries: list[Entry]) -> str:
    """A row for each player. No cell runs as a formula in a spreadsheet."""
    table = pl.DataFrame([_cells(entry) for entry in entries], infer_schema_length=None)
    safe = table.with_columns(escape_formulas(pl.col(pl.String)), pl.col(pl.Float64).round(5))
    # Quoting all text keeps a name whole where a spreadsheet would split it at a semicolon.
    return safe.write_csv(quote_style="non_numeric")


def _cells(entry: Entry) -> Cells:
    player = entry.player
    cells: Cells = {
        "player": player["name"],
        "kind": player["kind"],
        "profile": ", ".join(entry.profiles) or None,
        "grade": entry.grade.label,
        "episodes": player["episodes"],
        "decisions": player["decisions"],
    }
    if player["held_out"]:
        cells |= _metric_cells(player["held_out"])
    if entry.in_play:
        cells["matches_replayed"] = entry.in_play["matches"]
        showings = {"player": entry.in_play["person"], "clone": entry.in_play["clone"]}
        if entry.plain_in_play:
            showings["plain_clone"] = entry.plain_in_play["clone"]
        for side, showing in showings.items():
            cells |= _figure_cells(f"{side}_score", showing["score"])
            cells |= _figure_cells(f"{side}_longest_stall_steps", showing["longest_stall"])
    return cells


def _metric_cells(metrics: Metrics) -> Cells:
    cells: Cells = {
        "held_out_decisions": metrics["decisions"],
        "held_out_changes": metrics["changes"],
        "best_baseline": metrics["best_baseline"],
    }
    for rival, gain in metrics["gains"].items():
        cells |= _figure_cells(f"gain_over_{rival}", gain)
    for suffix, scores in (("", metrics["scores"]), ("_on_changes", metrics["scores_on_changes"])):
        for predictor, score in scores.items():
            cells[f"{predictor}_log_loss{suffix}"] = score["log_loss"]["value"]
            cells[f"{predictor}_accuracy{suffix}"] = score["accuracy"]["value"]
    return cells


def _figure_cells(name: str, figure: Figure) -> Cells:
    return {name: figure["value"], f"{name}_low": figure["low"], f"{name}_high": figure["high"]}
