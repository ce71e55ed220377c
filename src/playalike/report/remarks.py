"""Sentences of the clone report, each about one thing that was measured."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from playalike.clones.quality import InPlay, Metrics, PlayComparison, Quality
from playalike.core.errors import counted
from playalike.report import words
from playalike.report.grades import (
    LEAST_ACCURACY_LEAD,
    Gap,
    Grade,
    best_rule_accuracy,
    classify_gap,
    classify_lead,
    grade_clone,
    grade_players,
    guesses_blindly,
    has_giveaway,
    still_learning,
)


@dataclass(frozen=True)
class Voice:
    """The nouns and verb forms for one clone or several, and for the kind of player."""

    clones: str
    players: str
    one: bool

    @classmethod
    def of(cls, quality: Quality, noun: str = "clone") -> Self:
        kinds = [player["kind"] for player in quality["players"]]
        if len(kinds) != 1:
            return cls(f"{noun}s", words.crowd(kinds), False)
        return cls(noun, {"bot": "bot", "simulated": "simulated player"}.get(kinds[0], "player"), True)

    @property
    def they(self) -> str:
        return self.verb("they", "it")

    @property
    def players_own(self) -> str:
        return self.players + ("’" if self.players.endswith("s") else "’s")

    def verb(self, plural: str, singular: str | None = None) -> str:
        return (singular or plural + "s") if self.one else plural


def score_gap(comparison: PlayComparison) -> Gap:
    return classify_gap(comparison["clone"]["score"], comparison["person"]["score"])


def describe_prediction(quality: Quality, voice: Voice) -> Iterator[str]:
    if (metrics := quality["held_out"]) is None:
        yield "Nothing was held out, and a clone can be measured only on play that it has not learnt from."
        return
    overall = grade_clone(metrics, giveaway=has_giveaway(quality))
    if overall is Grade.LEAK:
        yield "An observation seems to hold the answer, so these figures are too good to trust."
        return
    yield from _describe_baselines(metrics, overall, voice)
    if has_giveaway(quality):
        yield "An observation seems to give an action away, so these figures may be too good."
    if overall in (Grade.PERSONAL, Grade.SOUND):
        if not voice.one:
            yield _describe_style(metrics, quality)
        if still_learning(metrics):
            yield "Prediction was still improving with more data, so more play should help."


def _describe_baselines(metrics: Metrics, overall: Grade, voice: Voice) -> Iterator[str]:
    scores = metrics["scores"]
    rule_name = words.PREDICTOR_NAMES[metrics["best_baseline"]].lower()
    loss, rules_loss = (scores[name]["log_loss"]["value"] for name in ("clone", metrics["best_baseline"]))
    yield (
        f"On {counted(metrics['decisions'], 'decision')} that {voice.they} had not seen, the {voice.clones} "
        f"typically gave a chance of {words.chance(loss)} to what the player really did. The best simple "
        f"rule, “{rule_name}”, gave {words.chance(rules_loss)}."
    )
    own, rule = scores["clone"]["accuracy"]["value"], best_rule_accuracy(scores)["value"]
    if overall in (Grade.PERSONAL, Grade.SOUND) and own - rule < LEAST_ACCURACY_LEAD:
        yield (
            f"The lead is in weighing the chances: the first guess was right {words.percent(own)} of the "
            f"time, and a simple rule’s {words.percent(rule)}."
        )
    elif overall is Grade.THIN:
        yield "That is too little play to tell skill from luck. Record more matches and clone again."
    elif overall is Grade.UNCLEAR:
        yield "The data allow both a real lead and none. That does not make them equal: more play would tell."
    elif overall in (Grade.LEVEL, Grade.WORSE):
        if guesses_blindly(metrics):
            yield "Guessing blindly would do as well, which is what a log of random actions looks like."
        yield (
            "The play may hold no further pattern, the log may lack what the player was reacting to, "
            "or there may be too little of it to learn from."
        )


def _describe_style(metrics: Metrics, quality: Quality) -> str:
    personal = list(grade_players(quality).values()).count(Grade.PERSONAL)
    total = len(quality["players"])
    against_everyone = classify_lead(metrics, "population")
    opening = {
        "ahead": "On the whole, a player’s own clone predicts them better than one clone of everyone does",
        "behind": "On the whole, one clone of everyone predicts players better than their own clones do",
        "slight": "On the whole, a player’s own clone adds only a little to one clone of everyone",
        "level": "On the whole, a player’s own clone adds little or nothing to one clone of everyone",
    }.get(
        against_everyone, "It is not clear that a player’s own clone does better than one clone of everyone"
    )
    return (
        f"{opening}. Taken one at a time, {f'{personal:,}' if personal else 'none'} of the {total:,} clearly "
        f"{'beat' if personal > 1 else 'beats'} both that and the simple rules."
    )


def describe_score(in_play: InPlay, voice: Voice) -> str:
    overall = in_play["overall"]
    clone, player = overall["clone"]["score"], overall["person"]["score"]
    matches = counted(overall["matches"], "match", "matches")
    where = f"In {matches}" if in_play.get("is_running") else f"Playing {matches} again"
    figures = (
        f"{where}, the {voice.clones} averaged "
        f"{words.amount(clone['value'])} {in_play['score_name']} and the {voice.players} "
        f"{words.amount(player['value'])}"
    )
    apart = classify_gap(clone, player)
    if apart == "unknown":
        return f"{figures}, which is too few matches to compare."
    if apart == "unclear":
        return f"{figures}. Any gap is within the noise, which does not show that they play alike."
    if clone["value"] >= 0 and player["value"] > 0:
        return f"{figures}: {words.percent(clone['value'] / player['value'])} as much."
    return f"{figures}, clearly {'less' if apart == 'below' else 'more'} for the {voice.clones}."


def describe_unseen(unseen: PlayComparison, score_name: str, voice: Voice) -> str:
    score, theirs = (words.amount(unseen[side]["score"]["value"]) for side in ("clone", "person"))
    clear = ", a clear gap" if score_gap(unseen) in ("below", "above") else ""
    return (
        f"In {counted(unseen['matches'], 'match', 'matches')} left out of all training, the "
        f"{voice.clones} averaged {score} {score_name} and the {voice.players} {theirs}{clear}."
    )


def describe_stalls(in_play: InPlay, voice: Voice) -> str:
    clone, player = (in_play["overall"][side]["longest_stall"] for side in ("clone", "person"))
    factor, unit = words.step_unit(in_play["tick_seconds"])
    differ = words.amount(clone["value"] * factor) != words.amount(player["value"] * factor)
    doubt = ", a gap that may be chance" if differ and classify_gap(clone, player) == "unclear" else ""
    return (
        f"The longest {words.stall_name(in_play)} in a match averaged "
        f"{words.amount(clone['value'] * factor)} {unit} for the {voice.clones} and "
        f"{words.amount(player['value'] * factor)} for the {voice.players}{doubt}."
    )


def describe_kinds(quality: Quality) -> Iterator[str]:
    kinds = Counter(player["kind"] for player in quality["players"])
    total = len(quality["players"])
    for kind, one, many in (("simulated", "simulated", "simulated"), ("bot", "a bot", "bots")):
        if kinds[kind] == total:
            who = f"This player is {one}" if total == 1 else f"These players are {many}"
            yield f"{who}, so nothing here shows how well a human would be cloned."
        elif kinds[kind]:
            are = f"is {one}" if kinds[kind] == 1 else f"are {many}"
            yield f"Of the {total:,} players, {kinds[kind]:,} {are}."
