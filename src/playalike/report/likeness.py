"""What a likeness score and its tells allow us to say, on the judge's page and in the clone report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from playalike.core.errors import counted
from playalike.judge.findings import Percentiles, TellFinding, Verdict
from playalike.judge.wording import SideNames
from playalike.report import words
from playalike.report.cautions import kept_leaks
from playalike.report.charts import Scale
from playalike.report.page import Tone
from playalike.stats.intervals import Figure

# The customary bounds of a small and a medium Cliff's delta.
SMALL, MEDIUM = 0.147, 0.33

OBVIOUS_BELOW = 0.3
CLOSE_FROM = 0.8
WIDE = 0.3
MOST_TELLS_NAMED = 3
LEEWAY = 0.2
"""A check passes only if the play rules out a score this far below its bar."""

Outcome = Literal["leak", "thin", "individual", "obvious", "told", "close", "unclear", "level", "untold"]
"""individual: told apart no more surely than a person is. level: nor than people may be by chance."""
HIGH: tuple[Outcome, ...] = ("close", "level", "untold")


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


def classify_strength(effect: Figure | None) -> Strength:
    """Goes by the near end of the interval, so that a large effect in little play is not overrated."""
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
        return classify_strength(self.finding["effect"])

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
        """Formats a value with enough places to tell the values on this scale apart."""
        scale = self.scale
        places = 2 - math.floor(math.log10(3 * (scale.most - scale.least)))
        if self.finding["unit"] == "share":
            return words.percent(value, min(max(places - 2, 0), 2))
        return words.decimal(value, min(max(places, 0), 4))


def list_tells(verdict: Verdict) -> list[TellRow]:
    """The tells that were measured, the strongest first."""
    return [
        TellRow(finding, finding["people"], finding["candidates"])
        for finding in verdict["tells"]
        if finding["people"] and finding["candidates"]
    ]


def list_giveaways(verdict: Verdict) -> list[TellRow]:
    return [tell for tell in list_tells(verdict) if tell.gives_away]


def classify(verdict: Verdict) -> Outcome:
    score = verdict["likeness"]["score"]
    if kept_leaks(verdict):
        return "leak"
    if score["low"] is None or score["high"] is None:
        return "thin"
    if (peers := verdict["likeness"].get("peers")) and peers[0] <= score["value"] < CLOSE_FROM:
        return "individual"
    if score["high"] < OBVIOUS_BELOW:
        return "obvious"
    if score["high"] < 1 and score["value"] < verdict["likeness"].get("reference", 1):
        return "close" if score["low"] >= CLOSE_FROM else "told"
    if is_wide(score):
        return "unclear"
    return "level" if score["high"] < 1 else "untold"


def is_wide(figure: Figure) -> bool:
    return figure["low"] is not None and figure["high"] is not None and figure["high"] - figure["low"] > WIDE


def interval(score: Figure) -> str:
    ends = words.interval(score, words.score) or "too little play for an interval"
    return f"{ends}, which is wide" if is_wide(score) else ends


def describe_score(verdict: Verdict, sides: SideNames) -> str:
    score, reference = verdict["likeness"]["score"], verdict["likeness"].get("reference")
    sentence = (
        f"On {counted(verdict['run']['window'], 'decision')} at a time, the {sides.candidates} score "
        f"{words.score(score['value'])} out of 1 for {sides.score} ({interval(score)})."
    )
    if reference is None:
        return sentence
    if peers := verdict["likeness"].get("peers"):
        theirs = words.series([words.score(each) for each in peers])
        return (
            f"{sentence} With so few {sides.candidates}, a detector can learn to know the individual: "
            f"{sides.people} who were judged in their place score {theirs}."
        )
    return (
        f"{sentence} With this much play, other {sides.people} would score from {words.score(reference)} "
        "to 1 in 19 runs of 20."
    )


def describe_candidates(verdict: Verdict) -> str | None:
    if not (each := verdict.get("each")):
        return None
    scores = [
        f"“{one['name']}” {words.score(one['score']['value'])} ({interval(one['score'])})" for one in each
    ]
    if all(one["alone"] for one in each) or len(each) <= MOST_TELLS_NAMED:
        return f"One at a time, they score: {'; '.join(scores)}."
    if any(one["score"]["low"] is None for one in each):
        return None
    lowest, highest = (words.score(one["score"]["value"]) for one in (each[-1], each[0]))
    if lowest == highest:
        return f"One at a time, they all score {lowest}."
    return f"One at a time, they score from {scores[-1]} to {scores[0]}."


def describe_tells(verdict: Verdict, sides: SideNames) -> Iterator[str]:
    if verdict["reasons"]:
        reason = sides.reworded(verdict["reasons"][0])
        yield f"The clearest tell, which the detector went by most, is the {reason[0].lower()}{reason[1:]}"
    if names := [words.spaced(tell.finding["name"]) for tell in list_giveaways(verdict)]:
        yield f"A watcher might notice {words.series(names[:MOST_TELLS_NAMED])}."


def explain_failure(verdict: Verdict, least: float, sides: SideNames) -> str | None:
    """Why the score does not pass a check for this much likeness, or None if it does."""
    score = verdict["likeness"]["score"]
    if score["value"] < least:
        # Rounded up, it could equal the bar that it missed.
        floored = math.floor(score["value"] * 1000) / 1000
        return f"The {sides.score}, {floored:.3f}, is below the {least} asked for."
    if (score["low"] or 0) < least - LEEWAY:
        return (
            f"There is too little play to show a {sides.score} of {least}: the score is "
            f"{words.score(score['value'])} ({interval(score)}). Record more players and matches."
        )
    return None


def describe_resemblance(verdict: Verdict, sides: SideNames) -> str | None:
    resemblance = verdict["resemblance"]
    if resemblance is None:
        return None
    traced, chance, real = resemblance["candidates"], resemblance["chance"], resemblance["people"]
    finding = (
        "are clearly more like their own players than like the others"
        if traced["low"] is not None and traced["low"] > chance
        else "are not shown to be more like their own players than like the others"
    )
    against = f" and {words.percent(real['value'])} for the players’ real play" if real else ""
    return (
        f"The {sides.candidates} {finding}: {words.percent(traced['value'])} of their play is traced to the "
        f"right one of {resemblance['players']:,}, against {words.percent(chance)} by chance{against}."
    )
