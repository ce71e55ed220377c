"""How good a set of clones is, in a headline and a few plain sentences."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from playalike.clones.quality import Comparison, InPlay, Quality, Standing, Tuning
from playalike.core.errors import counted
from playalike.judge.findings import Verdict
from playalike.report import likeness, words
from playalike.report import tuning as tuned
from playalike.report.evidence import (
    LEAST_ACCURACY_LEAD,
    Gap,
    best_rule_accuracy,
    gap,
    guesses_blindly,
    has_giveaway,
    lead,
    still_learning,
)
from playalike.report.grades import Grade, grade, grades
from playalike.report.sides import on_kept_leaks, sides
from playalike.report.summary import Summary, Tone

ABOUT_AS_MUCH = 0.1
"""The share of the players' score within which an unclear gap is also called a small one."""
LARGE_GAP, MANY_PLAYERS = 0.25, 0.25
SIMPLE_METHODS = ("graph", "dpbm")
_GIVEAWAY = "An observation seems to give an action away, so these figures may be too good."


@dataclass(frozen=True)
class _Voice:
    """The words that change with how many players there are, and of what kind."""

    clones: str
    players: str
    one: bool

    def verb(self, plural: str, singular: str | None = None) -> str:
        return (singular or plural + "s") if self.one else plural


def verdict(quality: Quality) -> Summary:
    one = len(quality["players"]) == 1
    crowd = words.crowd(player["kind"] for player in quality["players"])
    voice = _Voice("clone", "player", True) if one else _Voice("clones", crowd, False)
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

    sentences = [*_on_prediction(standing, overall, voice)]
    if overall is Grade.WORSE and (method := quality["run"]["method"]) in SIMPLE_METHODS:
        sentences.append(f"The {method} method may also be too simple for this play: try --method style.")
    if overall is not Grade.LEAK and has_giveaway(quality):
        sentences.append(_GIVEAWAY)
        tone = "doubt" if predicts else tone
    if standing and predicts and not one:
        sentences.append(_on_style(standing, quality))
    if in_play:
        sentences.append(f"{_on_score(in_play, voice)} {_on_stalls(in_play, voice)}")
        if _score_gap(in_play["overall"]) == "below":
            sentences.append("Practice in the game may close the gap: clone again with --method gail.")
    elif predicts:
        sentences.append(
            f"Good prediction is not good play, and the {voice.clones} {voice.verb('have', 'has')} "
            "not been tried in the game."
        )
    if judgement:
        sentences += _on_likeness(judgement, "clone")
    if standing and predicts and still_learning(standing):
        sentences.append("Prediction was still improving with more data, so more play should help.")
    sentences += _on_kinds(quality)
    return Summary(f"{headline}.", tuple(sentences), overall.name.lower(), tone)


def _after_tuning(quality: Quality, tuning: Tuning, overall: Grade, voice: _Voice) -> Summary:
    """Play leads, as it is what tuning is for. Prediction is the plain clones'."""
    in_play, judgement, noun = quality["in_play"], quality.get("likeness"), tuned.noun(tuning)
    plain = replace(voice, clones=f"plain {voice.clones}")
    voice = replace(voice, clones=noun if voice.one else f"{noun}s")
    headline, tone = _headline_in_play(in_play, judgement, voice)

    sentences = [*tuned.on_change(quality, tuning)]
    if in_play:
        sentences.append(f"{_on_score(in_play, voice)} {_on_stalls(in_play, voice)}")
    if in_play and (unseen := tuning["unseen"]):
        sentences.append(_on_unseen(unseen, in_play["score_name"], voice))
        if tone in ("good", "fair") and _score_gap(unseen) in ("below", "above"):
            headline, tone = f"{headline}, except in unseen matches", "doubt"
    if judgement:
        sentences += _on_likeness(judgement, noun)
    if tuning["stopped"] == "divergence":
        sentences.insert(0, tuned.on_stopping(tuning))
        tone = "doubt"

    on_prediction = _on_prediction(quality["held_out"], overall, plain)
    if overall is Grade.LEAK:
        headline, tone = _headline(overall, plain), overall.tone
        sentences = [*on_prediction, *sentences]
    else:
        sentences.append(f"{_headline(overall, plain)}. {next(on_prediction)}")
        if has_giveaway(quality):
            sentences.append(_GIVEAWAY)
            tone = "doubt"
    sentences += _on_kinds(quality)
    return Summary(f"{headline}.", tuple(sentences), overall.name.lower(), tone)


def _headline_in_play(in_play: InPlay | None, judgement: Verdict | None, voice: _Voice) -> tuple[str, Tone]:
    they = f"The {voice.clones}"
    if in_play is None:
        return f"{they} {voice.verb('have', 'has')} not been compared with recorded matches", "none"
    apart = _score_gap(in_play["overall"])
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


def _headline(overall: Grade, voice: _Voice) -> str:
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


def _score_gap(comparison: Comparison) -> Gap:
    return gap(comparison["clone"]["score"], comparison["person"]["score"])


def _fault_in_play(
    in_play: InPlay | None, judgement: Verdict | None, voice: _Voice, theirs: str
) -> str | None:
    if in_play is None:
        return None
    clone, player = in_play["overall"]["clone"], in_play["overall"]["person"]
    score = _score_gap(in_play["overall"])
    if score == "below":
        return f"{voice.verb('play')} worse than {theirs}"
    if score == "above":
        return f"{voice.verb('outscore')} {theirs}"
    # Where one seat's gain is another's loss, the mean is right whoever wins.
    amiss = [_score_gap(one) in ("below", "above") for one in in_play["players"].values()]
    if sum(amiss) > MANY_PLAYERS * len(amiss):
        return f"clearly {voice.verb('miss', 'misses')} the scores of {counted(sum(amiss), 'player')}"
    if gap(clone["longest_stall"], player["longest_stall"]) == "above":
        return f"{voice.verb('stall')} longer than {theirs}"
    if judgement and likeness.outcome(judgement) in ("obvious", "told"):
        return f"can be told from {theirs} in play"
    return None


def _on_prediction(standing: Standing | None, overall: Grade, voice: _Voice) -> Iterator[str]:
    if standing is None:
        yield "A clone can be measured only on play that it has not learnt from."
        yield "Clone again with --holdout 0.2. If the log is too short to spare any, record more play."
        return
    scores = standing["scores"]
    if overall is Grade.LEAK:
        yield (
            f"The first guess was right {words.fine_percent(scores['clone']['accuracy']['value'])} of the "
            "time, and an observation seems to hold the answer. It will not be there in a real match."
        )
        yield "Leave that column out, or list it under --after if it is known only later, and clone again."
        return
    rule_name = words.PREDICTOR_NAMES[standing["best_baseline"]].lower()
    yield (
        f"On {counted(standing['decisions'], 'decision')} that {'it' if voice.one else 'they'} had not seen, "
        f"the {voice.clones} typically gave a {words.chance(scores['clone']['log_loss']['value'])} chance to "
        f"what the player really did. The best simple rule, “{rule_name}”, gave "
        f"{words.chance(scores[standing['best_baseline']]['log_loss']['value'])}."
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
        if guesses_blindly(standing):
            yield "Guessing blindly would do as well, which is what a log of random actions looks like."
        yield (
            "The play may hold no further pattern, the log may lack what the player was reacting to, "
            "or there may be too little of it to learn from."
        )


def _on_style(standing: Standing, quality: Quality) -> str:
    personal = list(grades(quality).values()).count(Grade.PERSONAL)
    total = len(quality["players"])
    against_everyone = lead(standing, "population")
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


def _on_score(in_play: InPlay, voice: _Voice) -> str:
    overall = in_play["overall"]
    clone, player = overall["clone"]["score"], overall["person"]["score"]
    figures = (
        f"Playing {counted(overall['matches'], 'match', 'matches')} again, the {voice.clones} averaged "
        f"{words.amount(clone['value'])} {in_play['score_name']} and the {voice.players} "
        f"{words.amount(player['value'])}"
    )
    apart = gap(clone, player)
    if apart == "unknown":
        return f"{figures}, which is too few matches to compare."
    if apart == "unclear":
        return f"{figures}. Any gap is within the noise, which does not show that they play alike."
    if clone["value"] >= 0 and player["value"] > 0:
        return f"{figures}: {words.percent(clone['value'] / player['value'])} as much."
    return f"{figures}, clearly {'less' if apart == 'below' else 'more'} for the {voice.clones}."


def _on_unseen(unseen: Comparison, score_name: str, voice: _Voice) -> str:
    score, theirs = (words.amount(unseen[side]["score"]["value"]) for side in ("clone", "person"))
    clear = ", a clear gap" if _score_gap(unseen) in ("below", "above") else ""
    return (
        f"In {counted(unseen['matches'], 'match', 'matches')} left out of all training, the "
        f"{voice.clones} averaged {score} {score_name} and the {voice.players} {theirs}{clear}."
    )


def _on_stalls(in_play: InPlay, voice: _Voice) -> str:
    clone, player = (in_play["overall"][side]["longest_stall"] for side in ("clone", "person"))
    factor, unit = words.stall_unit(in_play)
    differ = words.amount(clone["value"] * factor) != words.amount(player["value"] * factor)
    doubt = ", a gap that may be chance" if differ and gap(clone, player) == "unclear" else ""
    return (
        f"The longest {words.stall_name(in_play)} in a match averaged "
        f"{words.amount(clone['value'] * factor)} {unit} for the {voice.clones} and "
        f"{words.amount(player['value'] * factor)} for the {voice.players}{doubt}."
    )


def _on_likeness(judgement: Verdict, noun: str) -> Iterator[str]:
    on_score = likeness.on_score(judgement, sides(judgement, noun))
    yield " ".join(filter(None, (on_score, *on_kept_leaks(judgement), likeness.on_tells(judgement))))


def _on_kinds(quality: Quality) -> Iterator[str]:
    kinds = Counter(player["kind"] for player in quality["players"])
    total = len(quality["players"])
    for kind, one, many in (("simulated", "simulated", "simulated"), ("bot", "a bot", "bots")):
        if kinds[kind] == total:
            who = f"This player is {one}" if total == 1 else f"These players are {many}"
            yield f"{who}, so nothing here shows how well a human would be cloned."
        elif kinds[kind]:
            are = f"is {one}" if kinds[kind] == 1 else f"are {many}"
            yield f"Of the {total:,} players, {kinds[kind]:,} {are}."
