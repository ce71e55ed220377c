"""Whether clones will play like their players, as far as their play shows. Prediction has no say here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from playalike.clones.quality import Conduct, Figure, HeldOutEstimate, InPlay, PlayComparison
from playalike.core.errors import counted
from playalike.judge.findings import Verdict
from playalike.report import likeness, words
from playalike.report.evidence import Gap, gap
from playalike.report.remarks import Voice, score_gap
from playalike.report.summary import Tone
from playalike.stats.intervals import widened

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


def from_estimate(estimate: HeldOutEstimate, clone: Conduct, voice: Voice) -> Outlook:
    """From play in a learnt world, so it says what the clones should do and never what they do."""
    person, they, theirs = estimate["sides"]["person"], f"The {voice.clones}", f"the {voice.players}"
    habit = next(_odd_habits(clone, person), None)
    if (share := estimate["share"]) is not None:
        return _from_share(share, habit, _alike(clone, person), voice)
    if estimate["no_share"] == "negative" and clone["score"] and person["score"]:
        error = (estimate["score_error"] or 0) * abs(person["score"]["value"])
        apart = gap(widened(clone["score"], error), person["score"])
        if apart == "below":
            return Outlook(f"{they} will probably play worse than {theirs}", "doubt", "weaker")
        if apart == "above":
            return Outlook(f"{they} will probably outscore {theirs}", "doubt", "unlike")
    if habit:
        return Outlook(f"{they} will probably {habit} than {theirs}", "doubt", "unlike")
    if not _alike(clone, person):
        return _too_few(voice)
    why = _NO_SCORE[estimate["no_share"] or "few"]
    return Outlook(
        f"{they} should handle the controls like {theirs}, but {voice.verb('their', 'its')} skill is "
        f"unknown, as {why}",
        "none",
        "unsure" if estimate["no_share"] == "few" else "alike",
    )


def _from_share(share: Figure, habit: str | None, alike: bool, voice: Voice) -> Outlook:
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


def from_matches(
    matches: PlayComparison, in_play: InPlay, judgement: Verdict | None, voice: Voice, learnt_from: bool
) -> Outlook:
    """From `matches` of the game itself. The rest of the play can only count against the clones."""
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
    fault = _fault_in_play(matches, in_play, judgement, voice)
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


def _fault_in_play(
    matches: PlayComparison, in_play: InPlay, judgement: Verdict | None, voice: Voice
) -> str | None:
    if score_gap(in_play["overall"]) == "below":
        return f"{voice.verb('score')} less in the matches that {voice.they} learnt from"
    # Where one seat's gain is another's loss, the mean is right whoever wins.
    amiss = [score_gap(one) in ("below", "above") for one in in_play["players"].values()]
    if sum(amiss) > MANY_PLAYERS * len(amiss):
        return f"clearly {voice.verb('miss', 'misses')} the scores of {counted(sum(amiss), 'player')}"
    both = matches, in_play["overall"]
    if any(gap(one["clone"]["longest_stall"], one["person"]["longest_stall"]) == "above" for one in both):
        return f"{voice.verb('stall')} longer"
    if judgement and likeness.outcome(judgement) in ("obvious", "told"):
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
                yield habit, gap(own, theirs)


def _odd_habits(clone: Conduct, person: Conduct) -> Iterator[str]:
    return (_HABITS[habit][way] for habit, way in _notable_gaps(clone, person) if way in _HABITS[habit])


def _alike(clone: Conduct, person: Conduct) -> bool:
    """A gap that is not clear may still be real, so the means themselves must lie close."""
    return person["longest_stall"]["low"] is not None and not any(_notable_gaps(clone, person))
