"""The page that says how good each clone is."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from playalike.clones.quality import InPlay, Quality, Standing
from playalike.core.progress import stage
from playalike.report import charts, evidence, likeness, tells, words
from playalike.report.grades import Grade
from playalike.report.mixes import mix_view
from playalike.report.page import macros, packed, render_page
from playalike.report.roster import Entry, as_csv, roster
from playalike.report.sides import sides
from playalike.report.verdict import verdict


def render(quality: Quality) -> str:
    """One HTML file that works offline."""
    entries = roster(quality)
    tally = Counter(entry.grade for entry in entries)
    in_play = quality["in_play"]
    judgement = quality.get("likeness")
    return render_page(
        "clones/page.html",
        styles=["clones.css", "likeness.css"],
        quality=quality,
        verdict=verdict(quality),
        crowd=words.crowd(player["kind"] for player in quality["players"]),
        entries=entries,
        tally={grade: tally[grade] for grade in Grade if tally[grade]},
        style_map=_style_map(entries, list(quality["profiles"])),
        score_chart=in_play and _agreement(entries, in_play, "score"),
        stall_chart=in_play and _agreement(entries, in_play, "longest_stall"),
        judgement=judgement,
        sides=judgement and sides(judgement, "clone"),
        likeness=likeness,
        tells=tells,
        details=packed(_details(entries, in_play)),
        csv=as_csv(entries),
        **_helpers(),
    )


def _helpers() -> dict[str, object]:
    return {"evidence": evidence, "mix_view": mix_view, "learning_curve": _learning_curve}


def _details(entries: list[Entry], in_play: InPlay | None) -> Iterator[str]:
    detail = macros("clones/player.html", **_helpers()).detail
    with stage("Writing the report") as report:
        for entry in entries:
            yield detail(entry, in_play)
            report(entry.number / len(entries))


def _learning_curve(standing: Standing) -> charts.Chart:
    best_rule = standing["scores"][standing["best_baseline"]]["log_loss"]["value"]
    return charts.curve(
        [(point["share"], point["log_loss"]) for point in standing["curve"]],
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
    entries: list[Entry], in_play: InPlay, measure: Literal["score", "longest_stall"]
) -> charts.Chart | None:
    factor, unit = (1.0, in_play["score_name"]) if measure == "score" else words.stall_unit(in_play)
    points = [
        charts.Point(
            entry.in_play["person"][measure]["value"] * factor,
            entry.in_play["clone"][measure]["value"] * factor,
            entry.player["name"],
            opens=entry.number,
        )
        for entry in entries
        if entry.in_play
    ]
    return charts.agreement(points, x=f"Player, {unit}", y=f"Clone, {unit}") if len(points) > 1 else None
