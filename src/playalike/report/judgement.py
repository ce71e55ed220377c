"""The page that says how like the people some candidates play, and what gives them away."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from playalike.core.errors import counted
from playalike.judge.findings import Fingerprints, SkillGap, Verdict
from playalike.judge.wording import SideNames, name_sides
from playalike.report import likeness, words
from playalike.report.cautions import describe_kept_leaks, list_cautions
from playalike.report.likeness import list_giveaways
from playalike.report.page import Summary, Tone, render_page

MOST_NUMBERED = 24


def render(verdict: Verdict) -> str:
    """One HTML file that works offline."""
    return render_page(
        "judge/page.html",
        styles=["judge.css", "heat.css", "likeness.css"],
        findings=verdict,
        summary=summarise(verdict),
        sides=name_sides(verdict),
        heat=make_heat_map(verdict["fingerprints"]),
        likeness=likeness,
        describe_skill=_describe_skill,
    )


def summarise(verdict: Verdict) -> Summary:
    who = name_sides(verdict)
    outcome = likeness.classify(verdict)
    headline, tone = _headline(outcome, who)
    if outcome in likeness.HIGH and (found := len(list_giveaways(verdict))):
        headline, tone = f"{headline}, but they differ on {counted(found, 'tell')}", "doubt"
    sentences = (
        *describe_kept_leaks(verdict),
        likeness.describe_score(verdict, who),
        *_describe_limits(outcome),
        likeness.describe_candidates(verdict),
        *likeness.describe_tells(verdict, who),
        _describe_skill(verdict["skill"], who) if verdict["skill"] else None,
        likeness.describe_resemblance(verdict, who),
        *list_cautions(verdict),
    )
    return Summary(f"{headline}.", tuple(filter(None, sentences)), outcome, tone)


def _headline(outcome: likeness.Outcome, who: SideNames) -> tuple[str, Tone]:
    headlines: dict[likeness.Outcome, tuple[str, Tone]] = {
        "leak": ("Do not trust this score: a leak was kept in the data", "bad"),
        "thin": (f"There is too little play to say how like the {who.people} the candidates are", "none"),
        "individual": (f"The candidates are no easier to tell apart than one of the {who.people} is", "none"),
        "obvious": (f"The candidates are easy to tell from the {who.people}", "bad"),
        "told": (f"The candidates can be told from the {who.people}", "doubt"),
        "close": (f"This detector can only just tell the candidates from the {who.people}", "fair"),
        "unclear": (f"It is not clear whether the candidates can be told from the {who.people}", "none"),
        "level": (f"The candidates score as well as other {who.people} might", "fair"),
        "untold": (f"This detector could not tell the candidates from the {who.people}", "good"),
    }
    return headlines[outcome]


def _describe_limits(outcome: likeness.Outcome) -> Iterator[str]:
    if outcome in likeness.HIGH:
        yield "That does not make them the same: a better detector, a longer look or a human eye may tell."
    elif outcome in ("thin", "unclear"):
        yield "Record more players and matches on both sides, and judge again."


def _describe_skill(skill: SkillGap, who: SideNames) -> str:
    figures = (
        f"average {words.amount(skill['candidates']['value'])} {skill['score_name']} in a match, "
        f"and the {who.people} {words.amount(skill['people']['value'])}"
    )
    low, high = skill["gap"]["low"], skill["gap"]["high"]
    if low is None or high is None:
        return f"The candidates {figures}, on too few matches to compare."
    if low <= 0 <= high:
        return f"The candidates {figures}, a gap that may be chance."
    return f"The candidates are clearly {'stronger' if low > 0 else 'weaker'}: they {figures}."


@dataclass(frozen=True)
class Shades:
    palest: float
    """The cosine that gets no colour. Players of one game are often all alike, so it is seldom zero."""

    @classmethod
    def fitting(cls, cosines: list[float]) -> Self:
        # The 5th percentile, or one odd player would leave all the others in one shade.
        low = sorted(cosines)[len(cosines) // 20]
        return cls(min(0.98, math.floor(low * 50) / 50))

    def depth(self, cosine: float) -> int:
        """The depth of a cosine's shade, from 0 to 100."""
        return round(100 * min(1, max(0, cosine - self.palest) / (1 - self.palest)))


@dataclass(frozen=True)
class HeatMap:
    """Pairs of actions differ more than single ones, so each triangle has its own shades."""

    single: Shades
    double: Shades
    numbered: bool
    """Whether the cells have room for their figures."""


def make_heat_map(fingerprints: Fingerprints) -> HeatMap | None:
    matrix = fingerprints["matrix"]
    if len(matrix) < 2:
        return None
    return HeatMap(
        single=Shades.fitting([cosine for place, row in enumerate(matrix) for cosine in row[:place]]),
        double=Shades.fitting([cosine for place, row in enumerate(matrix) for cosine in row[place + 1 :]]),
        numbered=len(matrix) <= MOST_NUMBERED,
    )
