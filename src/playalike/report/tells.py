"""One tell as a page shows it: how strong it is, and the scale and figures of its two ranges."""

import math
from dataclasses import dataclass
from enum import Enum

from playalike.judge.findings import Percentiles, TellFinding, Verdict
from playalike.report import words
from playalike.report.charts import Scale
from playalike.report.summary import Tone
from playalike.stats.intervals import Figure

# The customary bounds of a small and a medium Cliff's delta.
SMALL, MEDIUM = 0.147, 0.33


class Strength(Enum):
    STRONG = ("Strong tell", "bad")
    MODERATE = ("Moderate tell", "doubt")
    WEAK = ("Weak tell", "fair")
    LEVEL = ("No real shift", "good")
    UNCLEAR = ("Not clear", "none")
    THIN = ("Too little data", "none")

    def __init__(self, label: str, tone: Tone) -> None:
        self.label = label
        self.tone = tone


def strength(effect: Figure | None) -> Strength:
    """By the least that the interval allows, so that a large effect in little play is not overrated."""
    if effect is None or effect["low"] is None or effect["high"] is None:
        return Strength.THIN
    if effect["low"] > -SMALL and effect["high"] < SMALL:
        return Strength.LEVEL
    if effect["low"] <= 0 <= effect["high"]:
        return Strength.UNCLEAR
    least = min(abs(effect["low"]), abs(effect["high"]))
    return Strength.STRONG if least >= MEDIUM else Strength.MODERATE if least >= SMALL else Strength.WEAK


@dataclass(frozen=True)
class TellRow:
    finding: TellFinding
    people: Percentiles
    candidates: Percentiles

    @property
    def name(self) -> str:
        return words.label(self.finding["name"])

    @property
    def strength(self) -> Strength:
        return strength(self.finding["effect"])

    @property
    def gives_away(self) -> bool:
        return self.strength in (Strength.STRONG, Strength.MODERATE)

    @property
    def differs(self) -> bool:
        return self.gives_away or self.strength is Strength.WEAK

    @property
    def scale(self) -> Scale:
        least = min(self.people["least"], self.candidates["least"])
        most = max(self.people["most"], self.candidates["most"])
        return Scale(least, most) if most > least else Scale(least - 1, most + 1)

    @property
    def unit(self) -> str:
        """Empty for a share, whose figures carry a percent sign."""
        return "" if self.finding["unit"] == "share" else self.finding["unit"]

    def written(self, value: float) -> str:
        """With as many places as it takes to tell the values on this scale apart."""
        scale = self.scale
        places = 2 - math.floor(math.log10(3 * (scale.most - scale.least)))
        if self.finding["unit"] == "share":
            return words.percent(value, min(max(places - 2, 0), 2))
        return words.decimal(value, min(max(places, 0), 4))


def measured(verdict: Verdict) -> list[TellRow]:
    """In the judge's order, the strongest first."""
    return [
        TellRow(finding, finding["people"], finding["candidates"])
        for finding in verdict["tells"]
        if finding["people"] and finding["candidates"]
    ]


def giveaways(verdict: Verdict) -> list[TellRow]:
    return [tell for tell in measured(verdict) if tell.gives_away]
