"""Play in a world that was learnt from the log: its figures, what practice did, and how it was checked."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from playalike.clones.quality import Figure, Forecast, HeldOutEstimate, Quality, WorldCheck
from playalike.core.errors import counted
from playalike.report import words
from playalike.report.charts import Scale
from playalike.report.remarks import Voice
from playalike.report.rows import Role
from playalike.report.words import Format

MOST_COLUMNS_NAMED = 3
Side = Literal["person", "plain", "tuned"]
Measured = Literal["score", "longest_stall", "roughness", "switching", "reaction"]

_NO_TIME = "no time was allowed for learning the game"
_NO_SHARE = {
    "unscored": "No score was read from the log. If it has one, name its column with --reward.",
    "unpredictable": "The learnt world could not predict the score well enough, so the clones’ is left out.",
    "few": "There are too few matches to give one score as a share of the other.",
    "negative": "The scores are below zero, so one cannot be given as a share of the other.",
}


class ForecastMeasure(NamedTuple):
    title: str
    meaning: str
    figures: dict[Role, Figure]
    written: Format

    @property
    def scale(self) -> Scale:
        return Scale.spanning(self.figures.values())


def find_forecast(quality: Quality) -> Forecast | None:
    """The forecast to show. Real play is better evidence, so None if there is any, unless it tests this."""
    in_play = quality["in_play"]
    return None if in_play and not in_play.get("left_out") else quality.get("forecast")


def saved_side(forecast: Forecast) -> Side:
    return "tuned" if forecast["practice"] == "kept" else "plain"


def roles(forecast: Forecast, estimate: HeldOutEstimate) -> dict[Side, Role]:
    """The saved clones have the clones' colour, and those that were set aside are grey."""
    sides: tuple[Side, ...] = ("person", "plain", "tuned")
    return {
        side: "player" if side == "person" else "clone" if side == saved_side(forecast) else "plain"
        for side in sides
        if side in estimate["sides"]
    }


def labels(forecast: Forecast, estimate: HeldOutEstimate, voice: Voice) -> dict[Role, str]:
    clones = voice.clones.capitalize()
    names = {"person": voice.players.capitalize(), "plain": clones}
    if "tuned" in estimate["sides"]:
        names |= {"plain": f"{clones} before practice", "tuned": f"{clones} after practice"}
        names[saved_side(forecast)] += " (kept)"
    return {role: names[side] for side, role in roles(forecast, estimate).items()}


def measures(forecast: Forecast, estimate: HeldOutEstimate) -> Iterator[ForecastMeasure]:
    """The measures that the log supports."""
    tick, unit = words.step_unit(estimate["tick_seconds"])
    title, rewards = ("Points won", "positive rewards") if estimate["points_won"] else ("Score", "rewards")
    table: dict[Measured, tuple[str, str, float, Format]] = {
        "score": (title, f"One seat’s {rewards} in a match.", 1, words.amount),
        "longest_stall": (
            f"Longest stall, {unit}",
            "The longest run of one action in a match, as when a clone gets stuck.",
            tick,
            words.amount,
        ),
        "roughness": (
            "Jerkiness",
            "How sharply a stick or mouse changes speed, as a share of its range. Lower is smoother.",
            1,
            words.rate,
        ),
        "switching": (
            "Changes of input",
            "The share of decisions at which a button or choice changes. Lower is smoother.",
            1,
            words.fine_percent,
        ),
        "reaction": (
            f"Reaction time, {unit}",
            f"From {estimate['cue']} to the next change of action.",
            tick,
            words.amount,
        ),
    }
    for name, (title, meaning, factor, written) in table.items():
        found = ((role, estimate["sides"][side][name]) for side, role in roles(forecast, estimate).items())
        if figures := {role: words.scaled(figure, factor) for role, figure in found if figure}:
            yield ForecastMeasure(title, meaning, figures, written)


def describe_figures(forecast: Forecast, estimate: HeldOutEstimate, voice: Voice) -> Iterator[str]:
    """The share of the score, and why a figure is missing."""
    if estimate["points_won"]:
        yield (
            "Gains and losses cancel out in this game, so only the points won are compared, such as damage "
            "dealt. Where clones meet clones, that does not show whether one would beat a player."
        )
    if steps := estimate.get("reset_every"):
        yield (
            f"The learnt world drifts, so play was put back on the recording every {steps} steps or so. "
            "A clone that would stay stuck for longer does not show here."
        )
    if share := estimate["share"]:
        yield (
            f"The {voice.clones} scored {words.with_interval(share, words.percent)} as much as the "
            f"{voice.players}. That range includes the learnt world’s error on recorded play, and the bars’ "
            "do not."
        )
    elif why := estimate["no_share"]:
        yield _NO_SHARE[why]
    if estimate["sides"]["person"]["reaction"] is None:
        yield "Reaction time is not measured, as no one event in the log is clearly answered in real time."
    elif estimate["sides"][saved_side(forecast)]["reaction"] is None:
        yield f"The {voice.clones} never met, or never answered, the event that reaction time counts from."


def describe_practice(quality: Quality, forecast: Forecast, voice: Voice) -> str:
    saved = f"The saved {voice.clones} {voice.verb('have', 'has')} learnt from the log alone."
    if forecast["practice"] == "kept":
        return f"The {voice.clones} practised in a learnt world. That helped, so it was kept."
    if forecast["practice"] == "no-gain":
        return f"Practice in a learnt world was tried and dropped, as it did not clearly help. {saved}"
    if forecast["practice"] == "unneeded":
        return f"Practice was skipped, because nobody scores and the judge found no clear fault. {saved}"
    why = _explain_off(quality) if forecast["practice"] == "off" else explain_declined(quality, forecast)
    return f"Practice was skipped, because {why}. {saved}"


def explain_declined(quality: Quality, forecast: Forecast) -> str:
    """Completes "because ..."."""
    if forecast["declined"] == "off":
        return _NO_TIME
    if forecast["declined"] == "short":
        if quality["held_out"] is None:
            return "no play was set aside to test on"
        return "the log has too little play to spare for a test"
    if forecast["declined"] == "wide":
        return "the log has too many columns or seats to learn the game from"
    worst = forecast["check"]["worst"] if forecast["check"] else []
    least = f", least of all the changes in {_name_columns(worst)}" if worst else ""
    return f"the game could not be learnt well enough from the log{least}"


def describe_check(check: WorldCheck) -> Iterator[str]:
    yield (
        f"Recorded inputs that it had not seen were played again in it, {counted(check['steps'], 'step')} "
        "at a time with no help from the log."
    )
    parts = (
        (check["state"], "the change in the numbers and choices that a player sees"),
        (check["score"], "the score"),
    )
    if right := [f"{words.percent(max(share, 0))} of {what}" for share, what in parts if share is not None]:
        yield f"It foresaw {words.series(right)}."
    if check["worst"]:
        yield f"It did worst on {_name_columns(check['worst'])}."


def _explain_off(quality: Quality) -> str:
    if (method := quality["run"]["method"]) != "style":
        return f"the {method} method cannot practise"
    return _NO_TIME


def _name_columns(columns: list[str]) -> str:
    return words.series([f"“{column}”" for column in columns], MOST_COLUMNS_NAMED)
