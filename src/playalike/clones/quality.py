"""How good clones are, as plain JSON values. Log-losses are in nats per decision; lower is better."""

from typing import Any, Literal, NotRequired, TypedDict

from playalike.core.spec import Value
from playalike.sim.film import Film
from playalike.stats.intervals import Figure as Figure

Predictor = Literal["clone", "population", "others", "counting", "markov", "repeat"]
"""Whose guess is scored.

clone: the player's own. population: the clone of everyone. others: other players' clones, on average.
counting: the player's share of each action. markov: their shares after each last action.
repeat: each control as it last was, as often as the player repeats it, and otherwise by their shares.
"""
BASELINES: tuple[Predictor, ...] = ("counting", "markov", "repeat")
Limit = Literal["memory", "outcomes"]
Declined = Literal["off", "short", "wide", "unpredictable"]
NoShare = Literal["unscored", "unpredictable", "few", "negative"]


class Score(TypedDict):
    log_loss: Figure
    accuracy: Figure


class Metrics(TypedDict):
    """The result on the held-out play of one player, or of all."""

    decisions: int
    changes: int
    """The decisions whose action differs from the one before."""
    scores: dict[Predictor, Score]
    """`others` is absent where there is one player."""
    scores_on_changes: dict[Predictor, Score]
    """Empty where there are no changes."""
    best_baseline: Predictor
    gains: dict[Literal["baseline", "population", "others"], Figure]
    """By how much the own clone's log-loss is lower than the best baseline's, and so on, paired."""
    without: dict[Limit, Figure]
    """By how much it is higher in an engine that cannot give a clone these."""
    curve: list["CurvePoint"]
    """Models that learnt from more and more of everyone's play, scored on this same held-out play."""
    mix: dict[str, "Mix"]
    """By control."""


class CurvePoint(TypedDict):
    share: float
    decisions: int
    log_loss: float


class Mix(TypedDict):
    """How often each value was played, and would have been by the clone in the same situations."""

    values: list[Value]
    """For a number, a typical value of each bin."""
    numeric: bool
    person: list[float]
    clone: list[float]


class Showing(TypedDict):
    """Play in the game itself. Each is a mean over seats in matches."""

    score: Figure
    longest_stall: Figure
    """The most steps in a row of the game's idle action or, if it has none, of any one action."""


class PlayComparison(TypedDict):
    matches: int
    person: Showing
    clone: Showing


class InPlay(TypedDict):
    """Recorded matches, played again by their players' clones."""

    game: str
    score_name: str
    stall_is_idling: bool
    tick_seconds: float | None
    overall: PlayComparison
    players: dict[str, PlayComparison]
    setups: dict[str, PlayComparison]
    """By the game's set-up, in words. Empty where there is only one."""
    left_out: NotRequired[bool]
    """True where none of these matches was learnt from, practised on or used for the forecast."""
    is_running: NotRequired[bool]
    """True where the clones played new matches in a running game, and not the recorded ones again."""


class TuningPoint(TypedDict):
    """The clones in practice, after so many steps. A step is one decision by one clone."""

    steps: int
    score: float | None
    """The mean over the matches that last ended; None until one has."""
    miss: float | None
    """The mean distance of those scores from the players' own."""
    caught: float | None
    """The share of single decisions that the discriminator sorts rightly; None where there is none."""
    drift: float
    """The Kullback-Leibler divergence from the clones that tuning started with, in nats a decision."""


class DialPoint(TypedDict):
    strength: float
    score: Figure
    """Of one seat at this strength, with the others as they were."""


class ReplayedStretch(TypedDict):
    """The same stretch of one match: as recorded, by the plain clones and by the tuned ones."""

    episode: str
    setup: str
    players: list[str]
    first_step: int
    films: dict[Literal["person", "plain", "tuned"], Film]


class Tuning(TypedDict):
    """How the clones were tuned by playing. The quality's own `in_play` and `likeness` are of the result."""

    settings: dict[str, Any]
    steps: int
    seconds: float
    stopped: Literal["steps", "time", "divergence"]
    kept_steps: int
    """The steps behind the saved clones: fewer than `steps` after a divergence."""
    target: float | None
    """The players' mean score, if the clones' skill was matched to theirs."""
    curve: list[TuningPoint]
    dial: list[DialPoint]
    """Empty unless skill was matched."""
    plain_in_play: InPlay | None
    plain_likeness: Any
    """The judge's `Verdict` on the plain clones' play, or None."""
    unseen: PlayComparison | None
    """The tuned clones in whole matches that were left out of all training, where there are any."""
    replays: list[ReplayedStretch]
    practised_steps: NotRequired[int]
    """Only for tuning in a running game, whose `steps` are the real ones: those in the mended world."""
    gains: NotRequired[dict[str, float]]
    """Likewise: by control, what the clones' movements were multiplied by to suit the build."""


class WorldCheck(TypedDict):
    """Held-out inputs, played again in a world that was learnt without them."""

    steps: int
    """How long each stretch was, with no help from the log after its start."""
    state: float | None
    """The share of the change in the observations that the world got right. None where there are none."""
    score: float | None
    """The same for the rewards of each stretch. None where nobody scores."""
    worst: list[str]
    """The columns that it got least right, worst first. Empty where all are good."""


class Conduct(TypedDict):
    """How one side played. Each is a mean over seats in matches, and None where the log cannot show it."""

    score: Figure | None
    longest_stall: Figure
    """The most steps in a row of any one action."""
    roughness: Figure | None
    """How much the speed of the numeric controls changes at a decision, as a share of their range."""
    switching: Figure | None
    """The share of decisions at which a button or choice changes."""
    reaction: Figure | None
    """The median steps from the estimate's `cue` to a change of action."""


class Trail(TypedDict):
    """Where a player and their clone went from the same start, on a grid of 0 to 1000 a side."""

    player: str
    steps: int
    points: dict[Literal["person", "clone"], list[tuple[int, int]]]


class HeldOutEstimate(TypedDict):
    """Held-out matches, played by clones that never saw them, in a learnt world that was not practised in."""

    matches: int
    tick_seconds: float | None
    sides: dict[Literal["person", "plain", "tuned"], Conduct]
    """`tuned` is there if practice was tried."""
    points_won: bool
    """Whether every score here is the sum of the positive rewards alone, as gains and losses cancel out."""
    share: Figure | None
    """The saved clones' score against their players', with the world's own error in its interval."""
    no_share: NoShare | None
    """Why there is none: nobody scores; the world cannot predict scores; too few matches; or the
    players' score is below zero."""
    score_error: float | None
    """The world's relative error on rewards. The intervals in `sides` leave it out."""
    setups: dict[str, float]
    """That share for each set-up, in words. Empty where there is only one, or very many."""
    cue: str | None
    """What the players most surely answer, in words."""
    trails: list[Trail]
    """Of the saved clones. Empty where the log has no position, or only a small grid."""
    reset_every: NotRequired[int]
    """Where the world drifts, it was given the recorded state again after at most so many steps."""


class Forecast(TypedDict):
    """Whether the clones will play, as far as the log alone can tell."""

    practice: Literal["kept", "no-gain", "unneeded", "off", "no-world"]
    """Kept; tried and dropped; with no score, and no fault that the judge could find; not asked for, or
    not a method that can; or there was no world to trust."""
    declined: Declined | None
    """Why there is no estimate: no world was asked for; there is too little held-out play; there are too
    many columns or seats to learn one; or it failed its check."""
    check: WorldCheck | None
    estimate: HeldOutEstimate | None


class PlayerQuality(TypedDict):
    name: str
    kind: str
    decisions: int
    episodes: int
    held_out: Metrics | None
    """None where nothing of theirs was held out."""
    style: tuple[float, float]
    """A place on the map of styles: clones that choose alike in the same situations lie close."""


class CloneRun(TypedDict):
    """What it takes to get the same result again."""

    method: str
    settings: dict[str, Any]
    seed: int
    split: str
    holdout: float
    finished: bool
    """Whether the saved clones went on to learn from the held-out play too."""
    game: str | None
    masked: bool
    """Whether the log says which actions were legal."""
    data_hash: str
    versions: dict[str, str]


class Quality(TypedDict):
    run: CloneRun
    decisions: int
    episodes: int
    held_out: Metrics | None
    """None where nothing was held out."""
    players: list[PlayerQuality]
    map_explains: float
    """The share of the differences between styles that the map's two directions show."""
    profiles: dict[str, list[str]]
    """Each profile's members."""
    in_play: InPlay | None
    likeness: Any
    """The judge's `Verdict` on that play, or None."""
    tuning: Tuning | None
    forecast: NotRequired[Forecast]
    """Absent where a game's own rules were given."""
    warnings: list[dict[Literal["code", "message"], str]]
