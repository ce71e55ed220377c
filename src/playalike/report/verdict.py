"""How good a set of clones is, in a headline and a few plain sentences."""

from dataclasses import replace

from playalike.clones.quality import InPlay, Quality, Tuning
from playalike.core.errors import counted
from playalike.judge.findings import Verdict
from playalike.report import likeness, words
from playalike.report import tuning as tuned
from playalike.report.evidence import (
    gap,
    has_giveaway,
    still_learning,
)
from playalike.report.grades import Grade, grade
from playalike.report.remarks import (
    Voice,
    on_kinds,
    on_likeness,
    on_prediction,
    on_score,
    on_stalls,
    on_style,
    on_unseen,
    score_gap,
)
from playalike.report.summary import Summary, Tone

ABOUT_AS_MUCH = 0.1
"""The share of the players' score within which an unclear gap is also called a small one."""
LARGE_GAP, MANY_PLAYERS = 0.25, 0.25
SIMPLE_METHODS = ("graph", "dpbm")
_GIVEAWAY = "An observation seems to give an action away, so these figures may be too good."


def verdict(quality: Quality) -> Summary:
    one = len(quality["players"]) == 1
    crowd = words.crowd(player["kind"] for player in quality["players"])
    voice = Voice("clone", "player", True) if one else Voice("clones", crowd, False)
    standing, in_play, tuning = quality["held_out"], quality["in_play"], quality.get("tuning")
    judgement: Verdict | None = quality.get("likeness")
    overall = grade(standing, giveaway=has_giveaway(quality))
    predicts = overall in (Grade.PERSONAL, Grade.SOUND)
    if tuning:
        return _after_tuning(quality, tuning, overall, voice)

    headline, tone = _headline(overall, voice), overall.tone
    if predicts and (
        fault := _fault_in_play(in_play, judgement, voice, "its player" if one else f"the {crowd}")
    ):
        headline, tone = f"{headline}, but {fault}", "doubt"

    sentences = [*on_prediction(standing, overall, voice)]
    if overall is Grade.WORSE and (method := quality["run"]["method"]) in SIMPLE_METHODS:
        sentences.append(f"The {method} method may also be too simple for this play: try --method style.")
    if overall is not Grade.LEAK and has_giveaway(quality):
        sentences.append(_GIVEAWAY)
        tone = "doubt" if predicts else tone
    if standing and predicts and not one:
        sentences.append(on_style(standing, quality))
    if in_play:
        sentences.append(f"{on_score(in_play, voice)} {on_stalls(in_play, voice)}")
        if score_gap(in_play["overall"]) == "below":
            sentences.append("Practice in the game may close the gap: clone again with --method gail.")
    elif predicts:
        sentences.append(
            f"Good prediction is not good play, and the {voice.clones} {voice.verb('have', 'has')} "
            "not been tried in the game."
        )
    if judgement:
        sentences += on_likeness(judgement, "clone")
    if standing and predicts and still_learning(standing):
        sentences.append("Prediction was still improving with more data, so more play should help.")
    sentences += on_kinds(quality)
    return Summary(f"{headline}.", tuple(sentences), overall.name.lower(), tone)


def _after_tuning(quality: Quality, tuning: Tuning, overall: Grade, voice: Voice) -> Summary:
    """Play leads, as it is what tuning is for. Prediction is the plain clones'."""
    in_play, judgement, noun = quality["in_play"], quality.get("likeness"), tuned.noun(tuning)
    plain = replace(voice, clones=f"plain {voice.clones}")
    voice = replace(voice, clones=noun if voice.one else f"{noun}s")
    headline, tone = _headline_in_play(in_play, judgement, voice)

    sentences = [*tuned.on_change(quality, tuning)]
    if in_play:
        sentences.append(f"{on_score(in_play, voice)} {on_stalls(in_play, voice)}")
    if in_play and (unseen := tuning["unseen"]):
        sentences.append(on_unseen(unseen, in_play["score_name"], voice))
        if tone in ("good", "fair") and score_gap(unseen) in ("below", "above"):
            headline, tone = f"{headline}, except in unseen matches", "doubt"
    if judgement:
        sentences += on_likeness(judgement, noun)
    if tuning["stopped"] == "divergence":
        sentences.insert(0, tuned.on_stopping(tuning))
        tone = "doubt"

    predicting = on_prediction(quality["held_out"], overall, plain)
    if overall is Grade.LEAK:
        headline, tone = _headline(overall, plain), overall.tone
        sentences = [*predicting, *sentences]
    else:
        sentences.append(f"{_headline(overall, plain)}. {next(predicting)}")
        if has_giveaway(quality):
            sentences.append(_GIVEAWAY)
            tone = "doubt"
    sentences += on_kinds(quality)
    return Summary(f"{headline}.", tuple(sentences), overall.name.lower(), tone)


def _headline_in_play(in_play: InPlay | None, judgement: Verdict | None, voice: Voice) -> tuple[str, Tone]:
    they = f"The {voice.clones}"
    if in_play is None:
        return f"{they} {voice.verb('have', 'has')} not been compared with recorded matches", "none"
    apart = score_gap(in_play["overall"])
    score, theirs = (in_play["overall"][side]["score"]["value"] for side in ("clone", "person"))
    if apart == "unclear" and abs(score - theirs) < ABOUT_AS_MUCH * abs(theirs):
        level = f"{they} {voice.verb('score')} about as much as the {voice.players}"
        fault = _fault_in_play(in_play, judgement, voice, "the player" if voice.one else "them")
        return (f"{level}, but {fault}", "doubt") if fault else (level, "good")
    if fault := _fault_in_play(in_play, judgement, voice, f"the {voice.players}"):
        return f"{they} {fault}", "doubt"
    if apart == "unknown" or abs(score - theirs) > LARGE_GAP * abs(theirs):
        return f"There are too few matches to say how well the {voice.clones} {voice.verb('play')}", "none"
    return f"No clear gap shows between the {voice.clones} and the {voice.players} in play", "fair"


def _headline(overall: Grade, voice: Voice) -> str:
    the_clones_predict = f"The {voice.clones} {voice.verb('predict')}"
    return {
        Grade.PERSONAL: f"The {voice.clones} catch some of their players’ own styles",
        Grade.SOUND: f"{the_clones_predict} better than simple rules",
        Grade.UNCLEAR: f"It is not clear that the {voice.clones} {voice.verb('beat')} a simple rule",
        Grade.LEVEL: f"{the_clones_predict} no better than a simple rule",
        Grade.WORSE: f"{the_clones_predict} worse than a simple rule",
        Grade.LEAK: "These scores are too good to trust: the log seems to give the actions away",
        Grade.THIN: f"There is too little data to say how good the {voice.clones} {voice.verb('are', 'is')}",
        Grade.UNMEASURED: f"Nothing was held out, so the {voice.clones} {voice.verb('are', 'is')} untested",
    }[overall]


def _fault_in_play(
    in_play: InPlay | None, judgement: Verdict | None, voice: Voice, theirs: str
) -> str | None:
    if in_play is None:
        return None
    clone, player = in_play["overall"]["clone"], in_play["overall"]["person"]
    score = score_gap(in_play["overall"])
    if score == "below":
        return f"{voice.verb('play')} worse than {theirs}"
    if score == "above":
        return f"{voice.verb('outscore')} {theirs}"
    # Where one seat's gain is another's loss, the mean is right whoever wins.
    amiss = [score_gap(one) in ("below", "above") for one in in_play["players"].values()]
    if sum(amiss) > MANY_PLAYERS * len(amiss):
        return f"clearly {voice.verb('miss', 'misses')} the scores of {counted(sum(amiss), 'player')}"
    if gap(clone["longest_stall"], player["longest_stall"]) == "above":
        return f"{voice.verb('stall')} longer than {theirs}"
    if judgement and likeness.outcome(judgement) in ("obvious", "told"):
        return f"can be told from {theirs} in play"
    return None
