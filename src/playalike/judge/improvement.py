"""What the loop between a bot and the detector found, as plain values."""

from typing import TypedDict

from playalike.stats.intervals import Figure


class RoundMetrics(TypedDict):
    auc: Figure
    """Of a detector trained anew on this very play."""
    score: Figure
    in_band: bool
    reasons: list[str]
    """What gives it away."""


class Round(RoundMetrics):
    number: int
    """0 is the bot as it began."""
    auc_before: float | None
    """Of the latest detector that the bot was improved against."""
    retrained: bool
    amounts: dict[str, float]


class Part(TypedDict):
    """Some of the people."""

    people: int
    matches: int
    band: tuple[float, float]
    mean: float


class Improvement(TypedDict):
    game: str
    score_name: str
    agent: str | None
    """None where the bot is the people's clones."""
    is_simulated: bool
    """Whether the people are."""
    loop: Part
    held_out: Part
    rounds: list[Round]
    kept: int
    amounts: dict[str, float]
    before: RoundMetrics
    after: RoundMetrics
    """Both against the people who were held out."""
    settings: dict[str, object]
    data_hash: str
    version: str
