"""The page that says how good each clone is."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from playalike._util.progress import stage
from playalike.clones.quality import InPlay, Metrics, Quality, Tuning
from playalike.judge.wording import name_sides
from playalike.report import charts, grades, likeness, remarks, rows, words
from playalike.report import forecast as forecasts
from playalike.report import tuning as tuned
from playalike.report.grades import Grade
from playalike.report.page import PAINT, load_macros, pack_fragments, render_page
from playalike.report.remarks import Voice
from playalike.report.roster import Entry, as_csv, make_roster
from playalike.report.rows import make_mix_view
from playalike.report.verdict import summarise

MOST_IN_FULL = 500
"""The players whose details are written out. The browser makes the others' from the CSV, more briefly."""


def render(quality: Quality) -> str:
    """One HTML file that works offline."""
    entries = make_roster(quality)
    tally = Counter(entry.grade for entry in entries)
    in_play = quality["in_play"]
    judgement, tuning = quality.get("likeness"), quality.get("tuning")
    crowd = words.crowd(player["kind"] for player in quality["players"])
    return render_page(
        "clones/page.html",
        styles=["clones.css", "likeness.css", "forecast.css", *(["tuning.css"] if tuning else [])],
        scripts=["brief.js", *([PAINT, "replays.js"] if tuning else [])],
        quality=quality,
        verdict=summarise(quality),
        crowd=crowd,
        voice=Voice.of(quality),
        tuned_voice=Voice.of(quality, tuned.noun(tuning)),
        plain_voice=Voice.of(quality, "plain clone" if tuning else "clone"),
        remarks=remarks,
        forecast=forecasts.find_forecast(quality),
        forecasts=forecasts,
        labels=rows.labels(tuning, crowd if len(entries) != 1 else None),
        rows=in_play and rows.by_setup(in_play, tuning["plain_in_play"] if tuning else None),
        tuned=tuned,
        scratch=tuned.from_scratch(tuning),
        noun=tuned.noun(tuning),
        start_name=tuned.name_start(tuning),
        entries=entries,
        most_in_full=MOST_IN_FULL,
        tally={grade: tally[grade] for grade in Grade if tally[grade]},
        style_map=_style_map(entries, list(quality["profiles"])),
        score_chart=in_play and _agreement(entries, in_play, tuning, "score"),
        stall_chart=in_play and _agreement(entries, in_play, tuning, "longest_stall"),
        judgement=judgement,
        sides=judgement and name_sides(judgement, tuned.noun(tuning)),
        likeness=likeness,
        details=pack_fragments(_render_details(entries, in_play, tuning)),
        csv=as_csv(entries),
        **_helpers(tuning),
    )


def _helpers(tuning: Tuning | None) -> dict[str, object]:
    return {
        "grades": grades,
        "make_mix_view": make_mix_view,
        "learning_curve": _learning_curve,
        "Row": rows.ReportRow,
        "tuning": tuning,
        "labels_of_one": rows.labels(tuning),
    }


def _render_details(
    entries: list[Entry], in_play: InPlay | None, tuning: Tuning | None
) -> Iterator[str | None]:
    detail = load_macros("clones/player.html", **_helpers(tuning)).detail
    busiest = heapq.nlargest(MOST_IN_FULL, entries, key=lambda entry: entry.player["decisions"])
    in_full = {entry.number for entry in busiest}
    with stage("Writing the report") as report:
        for entry in entries:
            yield detail(entry, in_play) if entry.number in in_full else None
            report(entry.number / len(entries))


def _learning_curve(metrics: Metrics) -> charts.Chart:
    best_rule = metrics["scores"][metrics["best_baseline"]]["log_loss"]["value"]
    return charts.curve(
        [(point["share"], point["log_loss"]) for point in metrics["curve"]],
        {"Best simple rule": best_rule},
        x="Share of everyone’s play learnt from",
        y="Log-loss (lower is better)",
    )


def _style_map(entries: list[Entry], profiles: list[str]) -> charts.Chart | None:
    if len({tuple(entry.player["style"]) for entry in entries}) < 2:
        return None
    groups = {profile: group for group, profile in enumerate(profiles)}
    return charts.point_map(
        charts.Point(
            *entry.player["style"],
            label=entry.player["name"],
            group=groups[entry.profiles[0]] if entry.profiles else None,
            opens=entry.number,
        )
        for entry in entries
    )


def _agreement(
    entries: list[Entry], in_play: InPlay, tuning: Tuning | None, measure: Literal["score", "longest_stall"]
) -> charts.Chart | None:
    factor, unit = (
        (1.0, in_play["score_name"]) if measure == "score" else words.step_unit(in_play["tick_seconds"])
    )
    entries = [entry for entry in entries if entry.in_play]
    if len(entries) < 2:
        return None
    entries = entries[:: math.ceil(len(entries) / MOST_IN_FULL)]
    labels = rows.labels(tuning)
    # A point of no group is grey beside those of one, as plain clones are everywhere on the page.
    plain = [(entry, entry.plain_in_play, None, labels["plain"]) for entry in entries]
    saved = [(entry, entry.in_play, 0, labels["clone"]) for entry in entries]
    points = [
        charts.Point(
            comparison["person"][measure]["value"] * factor,
            comparison["clone"][measure]["value"] * factor,
            entry.player["name"] + (f" ({label.lower()})" if tuning else ""),
            group,
            entry.number,
        )
        for entry, comparison, group, label in (*plain, *saved)
        if comparison
    ]
    stand_in = "Bot or clone" if tuned.from_scratch(tuning) else "Clone"
    return charts.agreement(points, x=f"Player, {unit}", y=f"{stand_in}, {unit}")
