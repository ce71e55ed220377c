"""What a study finds, as plain JSON values. `StudyFindings`, at the end, is the whole.

An interval covers 1 − alpha unless its name says otherwise. None stands for what could not be computed.
"""

from typing import Any, Literal, TypedDict

from playalike.stats.intervals import Figure
from playalike.studies.answers import Design

Basis = Literal["plain", "by_judge", "by_clip"]
"""What counts as the sample: the answers, the judges, or both the judges and the clips."""
Conclusion = Literal["different", "equivalent", "both", "undecided"]
"""`both` is a real difference that lies within the margin."""


class Rate(TypedDict):
    count: int
    total: int
    exact: Figure
    """The share with Clopper and Pearson's interval, which takes every answer as independent."""
    share: Figure
    """The share with the interval to show: the one that `basis` names."""
    basis: Basis


class Mean(TypedDict):
    count: int
    mean: Figure
    sd: float | None


class Inference(TypedDict):
    """One way of testing a difference."""

    low: float
    high: float
    inner_low: float
    inner_high: float
    """The inner interval covers 1 − 2 alpha. Equivalence is shown when it lies within the margin."""
    p: float
    """Two-sided, against no difference."""
    p_equivalence: float
    """Of two one-sided tests, against a difference as large as the margin."""


class Comparison(TypedDict):
    """A difference, tested in each way that the answers allow, and what follows from it."""

    difference: Figure
    """With the interval of `basis`."""
    margin: float
    """In the units of the difference."""
    plain: Inference | None
    """Every answer taken as independent, as the papers do."""
    by_judge: Inference | None
    by_clip: Inference | None
    basis: Basis | None
    """The last of the three that is there. None where the answers are too few for a sound test."""
    p: float | None
    """This and the rest are those of `basis`."""
    p_holm: float | None
    """Adjusted for the other comparisons in the same list. A difference is concluded from this."""
    p_equivalence: float | None
    conclusion: Conclusion


class Statistic(TypedDict):
    value: float
    df: float
    p: float


class Correlation(TypedDict):
    r: Figure
    p: float
    count: int


class Pair(TypedDict):
    first: str
    second: str
    first_chosen: int
    second_chosen: int
    rate: Rate
    """How often `first` was chosen as the more human."""
    p: float
    """Of the two-sided exact binomial test."""
    p_holm: float
    comparison: Comparison
    """The share less a half."""


class Ranked(TypedDict):
    condition: str
    kind: str | None
    group: int
    """From 1. Conditions in different groups were never compared, even through others."""
    strength: Figure
    """Bradley and Terry's, in log odds of being chosen over the average of its group."""


class SideBias(TypedDict):
    rate: Rate
    """How often the clip shown first was chosen, in pairs that were shown both ways round."""
    comparison: Comparison
    """That share less a half, with both ways round weighted alike."""


class Sureness(TypedDict):
    sureness: int
    right: Rate


class Accuracy(TypedDict):
    """How often the person was chosen, where one clip was of a person and the other of a bot."""

    right: Rate
    comparison: Comparison
    """The share less a half."""
    by_sureness: list[Sureness]


class ThemeCount(TypedDict):
    """Numbers of reasons. Right and wrong leave out pairs with no right answer."""

    theme: str
    total: int
    human: int
    bot: int
    human_right: int
    human_wrong: int
    bot_right: int
    bot_wrong: int
    unstated: int
    """The judge did not say which clip the reason is about, so it counts for neither verdict."""
    unstated_right: int
    unstated_wrong: int


class Reason(TypedDict):
    judge: str | None
    trial: str | None
    text: str
    themes: list[str]
    verdict: str | None
    """`human` or `bot`: what the reason argues that a clip is. None if the judge did not say."""
    is_right: bool | None
    is_corrected: bool
    """Whether the researcher set its themes. If not, keyword rules did."""


class Reasons(TypedDict):
    themes: list[ThemeCount]
    """The commonest first. A reason counts under each of its themes."""
    total: int
    without_theme: int
    without_verdict: int
    corrected: int
    texts: list[Reason]


class PairwiseFindings(TypedDict):
    pairs: list[Pair]
    ranking: list[Ranked]
    """By group, and then the most human first."""
    side_bias: SideBias | None
    accuracy: Accuracy | None
    reasons: Reasons | None


class CalledHuman(TypedDict):
    name: str
    """A condition or a player."""
    kind: str | None
    rate: Rate


class JudgeScore(TypedDict):
    name: Literal["M1", "M2", "G1", "G2"]
    meaning: str
    out_of: int
    points: Mean
    """Over the judges who answered the usual number of clips."""
    scores: list[int]
    """Each of those judges' points, in rising order."""
    chance_mean: float
    chance_sd: float
    """Exact, for one judge who sorts at random and calls by a coin."""
    expected: float
    """The mean for judges with no skill who give these judges' answers, shuffled. It allows for bias."""
    comparison: Comparison
    """Points above `expected`, as a share of `out_of`. Its plain test is against `chance_mean` instead."""


class Sorting(TypedDict):
    """Of matching and of grouping."""

    scores: list[JudgeScore]
    conditions: list[CalledHuman]
    players: list[CalledHuman]


class Rated(TypedDict):
    condition: str
    kind: str | None
    rating: Mean
    """Over judges, each with their ratings of this condition averaged."""


class Friedman(TypedDict):
    chi_squared: Statistic
    kendalls_w: float
    judges: int
    """Those who rated every condition."""


class Wilcoxon(TypedDict):
    statistic: float
    p: float
    p_holm: float
    judges: int
    """Those who rated both conditions."""


class RatedPair(TypedDict):
    first: str
    second: str
    wilcoxon: Wilcoxon | None
    comparison: Comparison
    """The first's mean less the second's, in points."""


class Item(TypedDict):
    item: str
    points: int
    conditions: list[Rated]
    friedman: Friedman | None
    pairs: list[RatedPair]


class RatingFindings(TypedDict):
    items: list[Item]


class Overall(TypedDict):
    """The table of every condition by call."""

    chi_squared: Statistic
    chi_squared_yates: Statistic
    """With Yates's correction on every cell."""
    cramers_v: float
    """The usual one, from the plain statistic."""
    v_yates_per_df: float
    """The paper's "V": the root of the corrected statistic over verdicts times degrees of freedom."""


class CalledPair(TypedDict):
    first: str
    second: str
    chi_squared: Statistic | None
    chi_squared_yates: Statistic | None
    phi: float | None
    """From the plain statistic."""
    phi_yates: float | None
    """From the corrected statistic, as in the paper."""
    wald: Figure
    """The difference with Wald's interval of 1 − 2 alpha: 90% by default."""
    comparison: Comparison
    """The first's rate of being called human less the second's. Its plain interval is Newcombe's."""


class Noticed(TypedDict):
    """One scale, between judges who spotted a swap and judges who had one and missed it."""

    question: str
    wording: str
    spotted: Mean
    missed: Mean
    student: Statistic | None
    student_p_holm: float | None
    welch: Statistic | None
    cohens_d: Figure | None
    comparison: Comparison
    """Spotted less missed, in points. Its plain test is Student's, and that by judge is Welch's."""


class ModelJudgeFindings(TypedDict):
    count: int
    decisions: Mean | None
    seconds: Mean | None
    accuracy: Mean | None
    baseline: Mean | None
    accuracy_with_decisions: Correlation | None
    """Pearson's."""


class SubstitutionFindings(TypedDict):
    conditions: list[CalledHuman]
    overall: Overall | None
    pairs: list[CalledPair]
    spotted: Rate | None
    """Of the judges who had a swap among their opponents, those who called it a bot."""
    scales: list[Noticed]
    models: ModelJudgeFindings | None


class AnswerCount(TypedDict):
    answer: str
    count: int


class QuestionFindings(TypedDict):
    question: str
    wording: str
    form: str
    answered: int
    counts: list[AnswerCount]
    """For a choice, the commonest first. For a scale, in rising order."""
    mean: Mean | None
    """For a scale or a number."""
    texts: list[str]


class ExperienceGroup(TypedDict):
    answer: str
    accuracy: Mean


class ExperienceFindings(TypedDict):
    """Whether the answer to the question `experience` goes with a judge's share of right verdicts."""

    groups: list[ExperienceGroup]
    kruskal: Statistic | None
    """Between the groups, where the answers are not numbers."""
    spearman: Correlation | None
    """Where they are."""


class Agreement(TypedDict):
    """Krippendorff's alpha: 1 where judges always agree, and 0 where they agree by chance alone."""

    about: str
    """Such as "choices", "calls" or a rated item."""
    unit: str
    """What the judges had in common: "clips", "conditions", "pairs of clips" or "pairs of conditions"."""
    alpha: float
    units: int
    judges: int


class JudgedClip(TypedDict):
    clip: str
    condition: str | None
    kind: str | None
    verdicts: int
    judges: float
    """From 0 to 1: the share of times it was chosen or called human, or its mean place on the scale."""
    detector: float
    """The detector's probability that a person played."""


class DetectorFindings(TypedDict):
    """The judges beside playalike's detector."""

    clips: list[JudgedClip]
    spearman: Correlation | None
    """Over clips, between `judges` and `detector`."""
    agree: Rate | None
    """The judges' verdicts that the detector shares."""
    judges_accuracy: float | None
    detector_accuracy: float | None
    """Both on the same verdicts."""
    judges_auc: float | None
    detector_auc: float | None
    """Both over clips. The judges are pooled."""


class Exclusion(TypedDict):
    reason: str
    judges: int


class JudgeCounts(TypedDict):
    judges: int | None
    """Those analysed. None where the answers name no judge."""
    unfinished: int
    """Among those analysed."""
    left_out: int
    excluded: list[Exclusion]
    """Judges who are marked, whether or not they were left out."""
    answers: int
    """The rows analysed."""
    conditions: int
    clips: int | None
    median_seconds: float | None


class StudyFindings(TypedDict):
    design: Design
    title: str
    is_dry_run: bool
    """Whether the judges were simulated."""
    has_simulated_people: bool
    """Whether any of the "people" who were judged were scripted imitations."""
    counts: JudgeCounts
    pairwise: PairwiseFindings | None
    sorting: Sorting | None
    rating: RatingFindings | None
    substitution: SubstitutionFindings | None
    """Of these four, the design's own is there and the others are None."""
    questions: list[QuestionFindings]
    experience: ExperienceFindings | None
    agreement: list[Agreement]
    detector: DetectorFindings | None
    terms: dict[str, Any]
    """`alpha`, `margin`, `everyone` and `seed`."""
    version: str
    data_hash: str
    warnings: list[str]
