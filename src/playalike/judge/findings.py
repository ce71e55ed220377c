"""The results of the judge, the detectors and the bot-detector loop, as plain JSON values."""

from collections.abc import Iterable
from typing import Any, Literal, NotRequired, TypedDict

from playalike.core.errors import Note
from playalike.stats.intervals import Figure


class Percentiles(TypedDict):
    """The 5th, 25th, 50th, 75th and 95th percentiles."""

    least: float
    low: float
    median: float
    high: float
    most: float


class TellFinding(TypedDict):
    """One named measure. Where the log cannot support it, `unsupported` says why and the rest is None."""

    name: str
    meaning: str
    unit: str
    """Such as "share", "decisions" or "ms"."""
    unsupported: str | None
    people: Percentiles | None
    candidates: Percentiles | None
    effect: Figure | None
    """Cliff's delta, from -1 to 1: how much more often a candidate's value is above a person's than below."""
    summary: str | None
    """The finding in a sentence."""


class SkillGap(TypedDict):
    """Mean rewards of one seat in one match."""

    score_name: str
    people: Figure
    candidates: Figure
    gap: Figure
    """Candidates less people."""


class Fingerprinted(TypedDict):
    name: str
    side: Literal["person", "candidate"]
    consistency: dict[Literal["single", "pairs", "situational"], float | None]
    """The mean cosine between their own matches, or between halves of their only one."""
    halved: NotRequired[bool]


class Fingerprints(TypedDict):
    players: list[Fingerprinted]
    """Those with the most play, where there are too many to show."""
    left_out: int
    matrix: list[list[float]]
    """Cosines between `players`: single actions below the diagonal, pairs above, single consistency on it."""
    within: dict[Literal["single", "pairs", "situational"], float | None]
    """A player against themselves, on average."""
    between: dict[Literal["single", "pairs", "situational"], float | None]


class Resemblance(TypedDict):
    """Whether candidates that bear a person's name play more like that person than like the others."""

    method: Literal["situational", "likelihood"]
    players: int
    chance: float
    candidates: Figure
    """The share of the candidates' windows that were traced to their own person."""
    people: Figure | None
    """The same for the people's real play that the tracing had not seen."""
    each: dict[str, float]


class Leak(TypedDict):
    column: str
    value: str | None
    """Set where only this value leaks, and not the whole column."""
    message: str
    left_out: bool


class Performance(TypedDict):
    """Out of fold. `auc` and `macro_f1` are over seats in matches, and people are the class of interest."""

    detector: str
    window_auc: Figure
    auc: Figure
    macro_f1: Figure
    precision_people: float | None
    recall_people: float
    brier: float
    calibration: list[dict[Literal["predicted", "observed", "count"], float]]


class Side(TypedDict):
    kind: str
    """The commonest kind in the log: for people `human`, `simulated` or `unknown`."""
    players: int
    matches: int
    decisions: int


class Likeness(TypedDict):
    score: Figure
    """min(1, 2 x (1 - AUC)) over windows, for the strongest detector: 1 cannot be told from people."""
    detector: str
    reference: NotRequired[float]
    """What people themselves score at least, in 19 runs of 20 with this much play. Format 1 lacks it."""
    peers: NotRequired[list[float]]
    """Where candidates are few, what people score in their place. The reference is no higher than these."""


class Candidate(TypedDict):
    name: str
    score: Figure
    matches: int
    decisions: int
    alone: bool
    """Whether a detector was trained on this candidate alone."""


class JudgeRun(TypedDict):
    seed: int
    window: int
    folds: int
    controls: list[str]
    settings: dict[str, Any]
    data_hashes: list[str]
    versions: dict[str, str]


def to_warnings(notes: Iterable[Note]) -> list[dict[Literal["code", "message"], str]]:
    """The notes as JSON values, each once."""
    return [{"code": note.code, "message": note.message} for note in dict.fromkeys(notes)]


class Findings(TypedDict):
    """What every result has."""

    run: JudgeRun
    people: Side
    candidates: Side | None
    """None where a detector learnt from people alone."""
    leaks: list[Leak]
    warnings: list[dict[Literal["code", "message"], str]]


class Verdict(Findings):
    likeness: Likeness
    each: NotRequired[list[Candidate]]
    """Where there are several, the most human-like first."""
    detectors: list[Performance]
    reasons: list[str]
    """What the strongest detector leant on most, in words."""
    tells: list[TellFinding]
    """The strongest first, and the unsupported last."""
    skill: SkillGap | None
    resemblance: Resemblance | None
    fingerprints: Fingerprints


class AmountResult(TypedDict):
    """A detector on this many decisions of one account."""

    decisions: int
    auc: Figure | None
    caught: Figure | None
    """The share of bots above the threshold."""
    accused: Figure
    """The share of people above it, with each fold's threshold set from the other folds."""
    enough: bool
    """Whether verdicts are given on this much play."""
    people: NotRequired[int]
    """How many the figures rest on."""


class Precision(TypedDict):
    """Of the accounts accused after a typical amount of play, the share that are bots."""

    bot_share: float
    precision: float
    """If as many people are accused as was asked, or as was measured where that is more."""
    low: NotRequired[float]
    high: NotRequired[float]


class UnseenKind(TypedDict):
    kind: str
    seats: int
    auc: Figure
    caught: float


class Suspect(TypedDict):
    """An account labelled a person that plays like the bots, or, with no bots, least like the rest."""

    player: str
    bot_probability: float | None
    reasons: list[str]


class Training(Findings):
    """How a detector did while it was trained."""

    performance: Performance | None
    false_accusations: float
    """The rate asked for."""
    rungs: list[AmountResult]
    precision: list[Precision]
    unseen_kinds: list[UnseenKind]
    suspects: list[Suspect]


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


class PeopleSplit(TypedDict):
    """The people in the loop, or those held out from it."""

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
    loop: PeopleSplit
    held_out: PeopleSplit
    rounds: list[Round]
    kept: int
    amounts: dict[str, float]
    before: RoundMetrics
    after: RoundMetrics
    """Both against the people who were held out."""
    settings: dict[str, object]
    data_hash: str
    version: str
