"""What tuning by play did, in words and as learning curves."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from playalike.clones.quality import Figure, InPlay, Quality, Tuning
from playalike.core.errors import counted
from playalike.judge.findings import Verdict
from playalike.judge.wording import name_sides
from playalike.report import charts, words
from playalike.report.grades import classify_gap

MUCH_NEARER = 2 / 3
Measure = Literal["score", "miss", "caught", "drift"]


class Curve(NamedTuple):
    title: str
    note: str
    chart: charts.Chart


def from_scratch(tuning: Tuning | None) -> bool:
    """Whether what was trained are bots that started from nothing, and so nobody's clones."""
    return bool(tuning and tuning["settings"].get("scratch"))


def noun(tuning: Tuning | None) -> str:
    """What played the matches of the quality's `in_play`."""
    return "clone" if tuning is None else "trained bot" if from_scratch(tuning) else "tuned clone"


def name_start(tuning: Tuning | None) -> str:
    """What played the matches of `plain_in_play`. In a running game, those may have practised."""
    return "untuned clone" if tuning and "practised_steps" in tuning else "plain clone"


def process(tuning: Tuning) -> str:
    return "Training" if from_scratch(tuning) else "Tuning"


def describe_change(quality: Quality, tuning: Tuning) -> Iterator[str]:
    """The result of tuning beside the plain clones, whichever is better."""
    in_play, plain = quality["in_play"], tuning["plain_in_play"]
    if from_scratch(tuning):
        yield _describe_scratch(tuning)
        return
    changes = []
    if in_play and plain:
        changes.append(_score_change(plain, in_play))
    if quality.get("likeness") and tuning["plain_likeness"]:
        changes.append(_likeness_change(tuning["plain_likeness"], quality["likeness"]))
    if changes:
        moral = "" if any(helped for _, helped in changes) else " On these figures, it did not help."
        yield f"Tuning {'. It '.join(phrase for phrase, _ in changes)}.{moral}"


def describe_stopping(tuning: Tuning) -> str:
    spent = f"{counted(tuning['steps'], 'step')} ({words.duration(tuning['seconds'])})"
    if "practised_steps" in tuning:
        spent += " in the running game"
    if practised := tuning.get("practised_steps"):
        spent += f", and {practised:,} more in an imitation of it that was learnt from that play"
    if tuning["stopped"] == "steps":
        return f"{process(tuning)} ran for all of its {spent}."
    if tuning["stopped"] == "time":
        return f"{process(tuning)} stopped at its time limit, after {spent}."
    kept = f"after {counted(tuning['kept_steps'], 'step')}" if tuning["kept_steps"] else "at the start"
    return (
        f"{process(tuning)} became unstable and was stopped early, after {spent}. "
        f"What was saved is the best checkpoint, from {kept}. Another seed may do better."
    )


def curves(tuning: Tuning, in_play: InPlay | None, players: str) -> Iterator[Curve]:
    """A learning curve for each measure that was taken."""
    unit = in_play["score_name"] if in_play else "points"
    target = tuning["target"]
    if target is None and in_play:
        target = in_play["overall"]["person"]["score"]["value"]
    start = "the untrained network" if from_scratch(tuning) else "the clone before practice"
    measures: dict[Measure, tuple[str, str, str, dict[str, float]]] = {
        "score": (
            "Score",
            "The mean over the latest practice matches.",
            f"{words.label(unit)} in a match",
            {} if target is None else {players: target},
        ),
        "miss": (
            "Miss",
            "How far a match’s score lies from the recorded one, on average. Luck keeps it above zero.",
            words.label(unit),
            {},
        ),
        "caught": (
            "Caught",
            "How often the discriminator rightly sorts one decision as recorded or practised.",
            "Share sorted rightly",
            {"A coin toss": 0.5},
        ),
        "drift": (
            "Drift",
            f"How far the choices have moved from those of {start} (KL divergence).",
            "Nats a decision",
            {},
        ),
    }
    kept = tuning["kept_steps"] if tuning["kept_steps"] < tuning["steps"] else None
    for measure, (title, note, axis, levels) in measures.items():
        taken = ((point["steps"], point[measure]) for point in tuning["curve"])
        if points := [(steps, value) for steps, value in taken if value is not None and math.isfinite(value)]:
            yield Curve(title, note, charts.progress(points, levels, y=axis, end=tuning["steps"], kept=kept))


def _describe_scratch(tuning: Tuning) -> str:
    figures = []
    if plain := tuning["plain_in_play"]:
        score = plain["overall"]["clone"]["score"]["value"]
        figures.append(f"averaged {words.amount(score)} {plain['score_name']}")
    if judgement := tuning["plain_likeness"]:
        score = judgement["likeness"]["score"]["value"]
        figures.append(f"scored {words.score(score)} for {name_sides(judgement).score}")
    beside = f" Plain cloning, for comparison, {words.series(figures)}." if figures else ""
    return f"What was trained started from nothing, and is not a clone of anybody.{beside}"


def _score_change(plain: InPlay, tuned: InPlay) -> tuple[str, bool]:
    """What tuning did to the score, and whether that helped."""
    before, after = plain["overall"]["clone"]["score"], tuned["overall"]["clone"]["score"]
    target = tuned["overall"]["person"]["score"]["value"]
    figures = f"from {words.amount(before['value'])} to {words.amount(after['value'])} {tuned['score_name']}"
    was, now = _usual_miss(plain), _usual_miss(tuned)
    if not _has_moved(before, after) and now < MUCH_NEARER * was:
        misses = f"from {words.amount(was)} to {words.amount(now)} {tuned['score_name']}"
        return f"cut the usual gap between a clone’s score and its player’s {misses}", True
    if not _has_moved(before, after):
        return f"did not clearly change the score, which went {figures}", False
    closer = abs(after["value"] - target) < abs(before["value"] - target)
    way = "closer to" if closer else "further from"
    return f"took the score {figures}, {way} the recorded {words.amount(target)}", closer


def _usual_miss(in_play: InPlay) -> float:
    pairs = in_play["players"].values()
    gaps = [abs(one["clone"]["score"]["value"] - one["person"]["score"]["value"]) for one in pairs]
    return sum(gaps) / max(len(gaps), 1)


def _likeness_change(plain: Verdict, tuned: Verdict) -> tuple[str, bool]:
    before, after = plain["likeness"]["score"], tuned["likeness"]["score"]
    name, figures = (
        name_sides(tuned).score,
        f"from {words.score(before['value'])} to {words.score(after['value'])}",
    )
    if not _has_moved(before, after):
        return f"did not clearly change {name}, which went {figures}", False
    higher = after["value"] > before["value"]
    return f"{'raised' if higher else 'lowered'} {name} {figures}", higher


def _has_moved(before: Figure, after: Figure) -> bool:
    return classify_gap(after, before) in ("below", "above")
