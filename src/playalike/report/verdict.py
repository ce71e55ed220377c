"""The summary of a clone report: whether the clones will play well, how far to trust that, and what next.

The outlook rests on play alone, real or in a learnt world, and never on prediction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from playalike.clones.quality import (
    Conduct,
    Figure,
    Forecast,
    HeldOutEstimate,
    InPlay,
    PlayComparison,
    Quality,
)
from playalike.core.errors import counted
from playalike.judge.findings import Verdict
from playalike.report import forecast as forecasts
from playalike.report import likeness, words
from playalike.report.grades import Gap, Grade, classify_gap, grade_clone, has_giveaway
from playalike.report.page import Summary, Tone
from playalike.report.remarks import Voice, score_gap
from playalike.report.tuning import from_scratch
from playalike.stats.intervals import widen

SIMPLE_METHODS = ("graph", "dpbm")
FEW_MATCHES = 10
_TRY_THEM = "put {them} in your game with “playalike serve” and watch a few matches"

ABOUT_AS_MUCH = 0.1
"""The share of the players' score within which a gap is called a small one."""
LARGE_GAP, MANY_PLAYERS = 0.25, 0.25
FAILING = 0.5
"""Clones that score less than this share of their players' score do not play like them."""
NOTABLE = 1.25
"""A stall, a smoothness or a reaction time matters from this many times the players', or its inverse."""

Habit = Literal["longest_stall", "roughness", "switching", "reaction"]
_HABITS: dict[Habit, dict[Gap, str]] = {
    "longest_stall": {"above": "stall longer"},
    "roughness": {"above": "move more jerkily", "below": "move more smoothly"},
    "switching": {"above": "change inputs more often", "below": "change inputs less often"},
    "reaction": {"above": "react more slowly", "below": "react faster"},
}
_NO_SCORE = {
    "unscored": "the log has no score",
    "unpredictable": "the score could not be estimated",
    "few": "there are too few matches",
    "negative": "the gap in score is unclear",
}


@dataclass(frozen=True)
class Outlook:
    headline: str
    """With no full stop."""
    tone: Tone
    finding: Literal["alike", "weaker", "unlike", "unsure", "unknown"]
    """unlike: stronger, or different in manner. unsure: too little play. unknown: nothing was played."""


def summarise(quality: Quality) -> Summary:
    """The headline is the first sentence. The `code` is the grade of prediction."""
    voice = Voice.of(quality, "trained bot" if from_scratch(quality.get("tuning")) else "clone")
    overall = grade_clone(quality["held_out"], giveaway=has_giveaway(quality))
    outlook, trust = (
        _describe_leak(quality, voice) if overall is Grade.LEAK else _describe_play(quality, voice)
    )
    if (repair := _suggest_repair(quality, overall)) and outlook.tone != "bad":
        outlook = replace(outlook, tone="doubt")
    advice = (repair or _advise(quality, outlook)).format(them=voice.verb("them", "it"))
    return Summary(f"{outlook.headline}.", (trust, f"Next, {advice}."), overall.name.lower(), outlook.tone)


def _describe_leak(quality: Quality, voice: Voice) -> tuple[Outlook, str]:
    assert quality["held_out"] is not None
    right = words.fine_percent(quality["held_out"]["scores"]["clone"]["accuracy"]["value"])
    headline = f"The {voice.clones} will probably not play: the log seems to give the actions away"
    return Outlook(headline, "bad", "unknown"), (
        f"The figures are too good to trust, with {right} of actions guessed from a column that will not "
        "hold the answer in a real match."
    )


def _describe_play(quality: Quality, voice: Voice) -> tuple[Outlook, str]:
    """The outlook, and how far it can be trusted."""
    tuning, forecast = quality.get("tuning"), forecasts.find_forecast(quality)
    if in_play := quality["in_play"]:
        is_new = in_play.get("left_out") or in_play.get("is_running")
        unseen = in_play["overall"] if is_new else tuning["unseen"] if tuning else None
        matches = unseen or in_play["overall"]
        outlook = _judge_matches(matches, in_play, quality.get("likeness"), voice, learnt_from=not unseen)
        basis = f"That comes from {counted(matches['matches'], 'match', 'matches')} in the real game"
        if in_play.get("is_running"):
            return (
                outlook,
                f"{basis}, the last of the run, in which only each clone’s drive was still adjusted.",
            )
        if unseen:
            beside = _beside_estimate(unseen, forecast, voice)
            few = ", but a small one" if unseen["matches"] < FEW_MATCHES else ""
            return outlook, f"{basis}, left out of all training, which is a fair test{few}{beside}."
        return outlook, f"{basis}, but {voice.they} had learnt from that play, so new matches may go worse."
    if forecast and (estimate := forecast["estimate"]):
        outlook = _judge_estimate(estimate, estimate["sides"][forecasts.saved_side(forecast)], voice)
        return outlook, _describe_estimate(estimate, voice)
    headline = f"It is not known whether the {voice.clones} will play like the {voice.players}"
    return Outlook(
        headline, "none", "unknown"
    ), f"There is no estimate, because {_explain_no_estimate(quality, voice)}."


def _beside_estimate(unseen: PlayComparison, forecast: Forecast | None, voice: Voice) -> str:
    """The true share of the score, and what the log alone had foretold."""
    estimate = forecast["estimate"] if forecast else None
    score, target = (unseen[side]["score"]["value"] for side in ("clone", "person"))
    if not estimate or not estimate["share"] or estimate["points_won"] or target <= 0:
        return ""
    return (
        f"; {voice.they} made {words.percent(score / target)} of the {voice.players_own} score, where the "
        f"estimate from the log alone was {words.percent(estimate['share']['value'])}"
    )


def _describe_estimate(estimate: HeldOutEstimate, voice: Voice) -> str:
    basis = (
        f"That is only an estimate, from unseen play in {counted(estimate['matches'], 'match', 'matches')}, "
        "in an imitation of the game that was learnt from your log"
    )
    if estimate["share"] and (ends := words.interval(estimate["share"], words.rough_percent)):
        if estimate["points_won"]:
            return f"{basis}: expect {ends} of the points that the {voice.players} won, not counting losses."
        return f"{basis}: expect {ends} of the {voice.players_own} score."
    return f"{basis}."


def _explain_no_estimate(quality: Quality, voice: Voice) -> str:
    if forecast := forecasts.find_forecast(quality):
        return forecasts.explain_declined(quality, forecast)
    if quality["run"]["game"]:
        return "none of the recorded matches could be played again"
    return f"the {voice.clones} {voice.verb('have', 'has')} not been tried in play"


def _suggest_repair(quality: Quality, overall: Grade) -> str | None:
    """What is wrong with the run itself, which comes before any other advice."""
    if has_giveaway(quality):
        return (
            "leave out the column that seems to give an action away, or list it under --after if it is "
            "known only later, and clone again"
        )
    if (tuning := quality.get("tuning")) and tuning["stopped"] == "divergence":
        return "try another --seed, since practice became unstable and was stopped early"
    if overall is Grade.WORSE and (method := quality["run"]["method"]) in SIMPLE_METHODS:
        return f"try --method style, since the {method} method seems too simple for this play"
    return None


def _advise(quality: Quality, outlook: Outlook) -> str:
    tuning, forecast = quality.get("tuning"), forecasts.find_forecast(quality)
    if outlook.finding == "unknown":
        return _advise_without_estimate(quality, forecast)
    if any(note["code"] == "short-matches" for note in quality["warnings"]) and outlook.finding == "weaker":
        return "check that the game lets its matches run as long as the logged ones"
    if tuning and "practised_steps" in tuning and outlook.finding in ("unsure", "weaker"):
        return "give {them} longer in the game, with --resume and more --steps"
    if outlook.finding == "unsure":
        return f"record more matches and clone again, or {_TRY_THEM}"
    if outlook.finding == "alike":
        return _TRY_THEM
    if quality["in_play"] and not tuning and not forecast:
        return "let {them} practise in the game: clone again with --method gail"
    if tuning and outlook.finding == "weaker":
        return "give {them} longer to practise, with more --minutes, or record more play and clone again"
    if outlook.finding == "weaker":
        return "record more play, check that the log holds all that a player sees, and clone again"
    return f"{_TRY_THEM}, to see whether the difference matters"


def _advise_without_estimate(quality: Quality, forecast: Forecast | None) -> str:
    if quality["held_out"] is None:
        remedy = (
            "clone again with --holdout 0.2, after recording more play if the log is too short to spare any"
        )
    elif forecast is None:
        return _TRY_THEM
    elif forecast["declined"] == "unpredictable":
        remedy = "add to the log whatever is missing from the game’s state and clone again"
    elif forecast["declined"] == "wide":
        return _TRY_THEM
    elif forecast["declined"] == "short":
        remedy = "record more play and clone again"
    else:
        remedy = "clone again without --minutes 0"
    return f"{_TRY_THEM}, or {remedy}"


def _judge_estimate(estimate: HeldOutEstimate, clone: Conduct, voice: Voice) -> Outlook:
    """The outlook from a learnt world. It says what the clones should do, never what they do."""
    person, they, theirs = estimate["sides"]["person"], f"The {voice.clones}", f"the {voice.players}"
    habit = next(_odd_habits(clone, person), None)
    if (share := estimate["share"]) is not None:
        return _judge_share(share, habit, _are_alike(clone, person), voice)
    if estimate["no_share"] == "negative" and clone["score"] and person["score"]:
        error = (estimate["score_error"] or 0) * abs(person["score"]["value"])
        apart = classify_gap(widen(clone["score"], error), person["score"])
        if apart == "below":
            return Outlook(f"{they} will probably play worse than {theirs}", "doubt", "weaker")
        if apart == "above":
            return Outlook(f"{they} will probably outscore {theirs}", "doubt", "unlike")
    if habit:
        return Outlook(f"{they} will probably {habit} than {theirs}", "doubt", "unlike")
    if not _are_alike(clone, person):
        return _too_few(voice)
    why = _NO_SCORE[estimate["no_share"] or "few"]
    return Outlook(
        f"{they} should handle the controls like {theirs}, but {voice.verb('their', 'its')} skill is "
        f"unknown, as {why}",
        "none",
        "unsure" if estimate["no_share"] == "few" else "alike",
    )


def _judge_share(share: Figure, habit: str | None, alike: bool, voice: Voice) -> Outlook:
    they, theirs, value = f"The {voice.clones}", f"the {voice.players}", share["value"]
    low, high = (value if end is None else end for end in (share["low"], share["high"]))
    if low < 1 < high and high - low > 2 * LARGE_GAP:
        if habit:
            return Outlook(f"{they} will probably {habit} than {theirs}", "doubt", "unlike")
        if abs(value - 1) < ABOUT_AS_MUCH and high - low < 3 * LARGE_GAP:
            return Outlook(f"{they} will probably score roughly as much as {theirs}", "fair", "alike")
        return Outlook(
            f"It is not clear whether the {voice.clones} will play as well as {theirs}", "none", "unsure"
        )
    if value < FAILING:
        much = f"about {words.rough_percent(value)} as much" if value > 0.05 else "next to nothing"
        return Outlook(f"{they} will probably not play like {theirs}, and score {much}", "bad", "weaker")
    level = abs(value - 1) < ABOUT_AS_MUCH
    scoring = (
        f"{they} should score about {'' if level else words.rough_percent(value) + ' '}as much as {theirs}"
    )
    finding: Literal["weaker", "unlike"] = "weaker" if value < 1 and not level else "unlike"
    if habit:
        return Outlook(f"{scoring}, {'but' if level else 'and'} {habit}", "doubt", finding)
    if not level:
        return Outlook(scoring, "fair" if abs(value - 1) <= LARGE_GAP else "doubt", finding)
    if alike:
        return Outlook(f"{they} should play much like {theirs}, and score about as much", "good", "alike")
    return Outlook(scoring, "fair", "alike")


def _judge_matches(
    matches: PlayComparison, in_play: InPlay, judgement: Verdict | None, voice: Voice, learnt_from: bool
) -> Outlook:
    """The outlook from `matches` of the real game. The other play can only count against the clones."""
    theirs, apart = f"the {voice.players}", score_gap(matches)
    learnt = "learnt from" if learnt_from else "never saw"
    they = f"In matches that {voice.they} {learnt}, the {voice.clones}"
    they = f"In the running game, the {voice.clones}" if in_play.get("is_running") else they
    score, target = (matches[side]["score"]["value"] for side in ("clone", "person"))
    if score < (1 - ABOUT_AS_MUCH) * target and score_gap(in_play["overall"]) == "below":
        apart = "below"
    if apart in ("below", "above"):
        finding: Literal["weaker", "unlike"] = "weaker" if apart == "below" else "unlike"
        if score < 0 or target <= 0:
            how = f"{voice.verb('score')} {'less' if apart == 'below' else 'more'} than"
            return Outlook(f"{they} {how} {theirs}", "doubt", finding)
        how = f"{voice.verb('score')} {words.percent(score / target)} as much as"
        return Outlook(f"{they} {how} {theirs}", "bad" if score < FAILING * target else "doubt", finding)
    fault = _find_fault(matches, in_play, judgement, voice)
    if apart == "unclear" and abs(score - target) < ABOUT_AS_MUCH * abs(target):
        level = f"{they} {voice.verb('score')} about as much as {theirs}"
        if fault:
            return Outlook(f"{level}, but {fault}", "doubt", "unlike")
        return Outlook(level, "fair" if learnt_from else "good", "alike")
    if apart == "unclear" and not learnt_from and target > 0 and score >= FAILING * target:
        share = f"{they} {voice.verb('score')} {words.percent(score / target)} as much as {theirs}"
        share += ", a gap that may be chance"
        if fault:
            return Outlook(f"{share}, and {fault}", "doubt", "unlike")
        return Outlook(share, "none", "unsure")
    if fault:
        unsure = f"It is not clear whether the {voice.clones} {voice.verb('score')} as much as {theirs}"
        return Outlook(f"{unsure}, but {voice.they} {fault}", "doubt", "unlike")
    if apart == "unknown":
        return _too_few(voice)
    return Outlook(
        f"It is not clear whether the {voice.clones} {voice.verb('play')} as well as {theirs}",
        "none",
        "unsure",
    )


def _too_few(voice: Voice) -> Outlook:
    headline = (
        f"There are too few matches to say whether the {voice.clones} will play like the {voice.players}"
    )
    return Outlook(headline, "none", "unsure")


def _find_fault(
    matches: PlayComparison, in_play: InPlay, judgement: Verdict | None, voice: Voice
) -> str | None:
    if score_gap(in_play["overall"]) == "below":
        return f"{voice.verb('score')} less in the matches that {voice.they} learnt from"
    # Where one seat's gain is another's loss, the mean is right whoever wins.
    amiss = [score_gap(one) in ("below", "above") for one in in_play["players"].values()]
    if sum(amiss) > MANY_PLAYERS * len(amiss):
        return f"clearly {voice.verb('miss', 'misses')} the scores of {counted(sum(amiss), 'player')}"
    both = matches, in_play["overall"]
    if any(
        classify_gap(one["clone"]["longest_stall"], one["person"]["longest_stall"]) == "above" for one in both
    ):
        return f"{voice.verb('stall')} longer"
    if judgement and likeness.classify(judgement) in ("obvious", "told"):
        return "can be told apart by a detector"
    return None


def _notable_gaps(clone: Conduct, person: Conduct) -> Iterator[tuple[Habit, Gap]]:
    """The habits whose means lie far apart in a way that matters, and whether that is clear."""
    for habit, faults in _HABITS.items():
        own, theirs = clone[habit], person[habit]
        if habit == "reaction" and theirs and not own:
            # The cue was never answered.
            yield habit, "unknown" if theirs["low"] is None else "above"
        elif own and theirs:
            above = own["value"] > NOTABLE * theirs["value"]
            if above or ("below" in faults and NOTABLE * own["value"] < theirs["value"]):
                yield habit, classify_gap(own, theirs)


def _odd_habits(clone: Conduct, person: Conduct) -> Iterator[str]:
    return (_HABITS[habit][way] for habit, way in _notable_gaps(clone, person) if way in _HABITS[habit])


def _are_alike(clone: Conduct, person: Conduct) -> bool:
    """A gap that is not clear may still be real, so the means themselves must lie close."""
    return person["longest_stall"]["low"] is not None and not any(_notable_gaps(clone, person))
