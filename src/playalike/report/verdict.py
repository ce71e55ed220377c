"""Three plain sentences: whether the clones will play, how far to trust that, and what to do next."""

from dataclasses import replace

from playalike.clones.quality import Forecast, HeldOutEstimate, PlayComparison, Quality
from playalike.core.errors import counted
from playalike.report import forecast as forecasts
from playalike.report import words
from playalike.report.evidence import has_giveaway
from playalike.report.grades import Grade, grade
from playalike.report.outlook import Outlook, from_estimate, from_matches
from playalike.report.remarks import Voice
from playalike.report.summary import Summary
from playalike.report.tuning import from_scratch

SIMPLE_METHODS = ("graph", "dpbm")
FEW_MATCHES = 10
_TRY_THEM = "put {them} in your game with “playalike serve” and watch a few matches"


def verdict(quality: Quality) -> Summary:
    """The headline is the first sentence. The `code` is the grade of prediction."""
    voice = Voice.of(quality, "trained bot" if from_scratch(quality.get("tuning")) else "clone")
    overall = grade(quality["held_out"], giveaway=has_giveaway(quality))
    outlook, trust = _on_leak(quality, voice) if overall is Grade.LEAK else _on_play(quality, voice)
    if (repair := _repair(quality, overall)) and outlook.tone != "bad":
        outlook = replace(outlook, tone="doubt")
    advice = (repair or _advice(quality, outlook)).format(them=voice.verb("them", "it"))
    return Summary(f"{outlook.headline}.", (trust, f"Next, {advice}."), overall.name.lower(), outlook.tone)


def _on_leak(quality: Quality, voice: Voice) -> tuple[Outlook, str]:
    assert quality["held_out"] is not None
    right = words.fine_percent(quality["held_out"]["scores"]["clone"]["accuracy"]["value"])
    headline = f"The {voice.clones} will probably not play: the log seems to give the actions away"
    return Outlook(headline, "bad", "unknown"), (
        f"The figures are too good to trust, with {right} of actions guessed from a column that will not "
        "hold the answer in a real match."
    )


def _on_play(quality: Quality, voice: Voice) -> tuple[Outlook, str]:
    """The outlook, and how far it can be trusted."""
    tuning, forecast = quality.get("tuning"), forecasts.find_forecast(quality)
    if in_play := quality["in_play"]:
        is_new = in_play.get("left_out") or in_play.get("is_running")
        unseen = in_play["overall"] if is_new else tuning["unseen"] if tuning else None
        matches = unseen or in_play["overall"]
        outlook = from_matches(matches, in_play, quality.get("likeness"), voice, learnt_from=not unseen)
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
        outlook = from_estimate(estimate, estimate["sides"][forecasts.saved_side(forecast)], voice)
        return outlook, _on_estimate(estimate, voice)
    headline = f"It is not known whether the {voice.clones} will play like the {voice.players}"
    return Outlook(headline, "none", "unknown"), f"There is no estimate, because {_why_none(quality, voice)}."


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


def _on_estimate(estimate: HeldOutEstimate, voice: Voice) -> str:
    basis = (
        f"That is only an estimate, from unseen play in {counted(estimate['matches'], 'match', 'matches')}, "
        "in an imitation of the game that was learnt from your log"
    )
    if estimate["share"] and (ends := words.interval(estimate["share"], words.rough_percent)):
        if estimate["points_won"]:
            return f"{basis}: expect {ends} of the points that the {voice.players} won, not counting losses."
        return f"{basis}: expect {ends} of the {voice.players_own} score."
    return f"{basis}."


def _why_none(quality: Quality, voice: Voice) -> str:
    if forecast := forecasts.find_forecast(quality):
        return forecasts.why_declined(quality, forecast)
    if quality["run"]["game"]:
        return "none of the recorded matches could be played again"
    return f"the {voice.clones} {voice.verb('have', 'has')} not been tried in play"


def _repair(quality: Quality, overall: Grade) -> str | None:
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


def _advice(quality: Quality, outlook: Outlook) -> str:
    tuning, forecast = quality.get("tuning"), forecasts.find_forecast(quality)
    if outlook.finding == "unknown":
        return _advice_without_estimate(quality, forecast)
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


def _advice_without_estimate(quality: Quality, forecast: Forecast | None) -> str:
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
