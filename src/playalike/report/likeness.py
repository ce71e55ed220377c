"""What a likeness score and its interval allow us to say, on the judge's page and in the clone report."""

from typing import Literal

from playalike.core.errors import counted
from playalike.core.intervals import Figure
from playalike.judge.findings import Verdict
from playalike.judge.wording import Sides
from playalike.report import tells, words
from playalike.report.cautions import kept_leaks

OBVIOUS_BELOW = 0.3
CLOSE_FROM = 0.8
WIDE = 0.3
MOST_TELLS_NAMED = 3

Outcome = Literal["leak", "thin", "obvious", "told", "close", "unclear", "level", "untold"]
"""level: told apart, but no more surely than two halves of the people are. untold: not told apart."""
HIGH: tuple[Outcome, ...] = ("close", "level", "untold")


def outcome(verdict: Verdict) -> Outcome:
    score, attainable = verdict["likeness"]["score"], verdict["likeness"]["attainable"]
    if kept_leaks(verdict):
        return "leak"
    if score["low"] is None or score["high"] is None:
        return "thin"
    if score["high"] < OBVIOUS_BELOW:
        return "obvious"
    if score["high"] < (attainable["value"] if attainable else 1):
        return "close" if score["low"] >= CLOSE_FROM else "told"
    if is_wide(score):
        return "unclear"
    return "level" if score["high"] < 1 else "untold"


def is_wide(figure: Figure) -> bool:
    return figure["low"] is not None and figure["high"] is not None and figure["high"] - figure["low"] > WIDE


def interval(score: Figure) -> str:
    ends = words.interval(score, words.score) or "too little play for an interval"
    return f"{ends}, which is wide" if is_wide(score) else ends


def on_score(verdict: Verdict, sides: Sides) -> str:
    score, attainable = verdict["likeness"]["score"], verdict["likeness"]["attainable"]
    sentence = (
        f"On {counted(verdict['run']['window'], 'decision')} at a time, the {sides.candidates} score "
        f"{words.score(score['value'])} out of 1 for {sides.score} ({interval(score)})."
    )
    if attainable is None:
        return sentence
    best = f"{words.score(attainable['value'])} ({interval(attainable)})"
    return f"{sentence} The best attainable, between two halves of the {sides.people}, is {best}."


def on_tells(verdict: Verdict) -> str | None:
    names = [words.spaced(tell.finding["name"]) for tell in tells.giveaways(verdict)]
    if not names:
        return None
    opening = "The clearest tell is" if len(names) == 1 else "The clearest tells are"
    return f"{opening} {words.series(names[:MOST_TELLS_NAMED])}."


def on_resemblance(verdict: Verdict, sides: Sides) -> str | None:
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
