"""A detector's verdicts on a new log."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, listing, tell
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Number, Spec
from playalike.core.streamed import StreamedPlays
from playalike.judge.aim import AimEncoding
from playalike.judge.evidence import CANDIDATE, NOTHING_TO_JUDGE, Evidence, Source
from playalike.judge.model import DetectorModel
from playalike.judge.performance import check_share, warn_of_extrapolation
from playalike.judge.scorer import BOT, OUTLIER, TOO_BRIEF, TOO_LITTLE, Scorer
from playalike.judge.shards import Shards, count_decisions, split_by_episode
from playalike.judge.sides import align_names, without_targets
from playalike.judge.thresholds import find_usual_threshold
from playalike.judge.wording import SideNames, name_sides
from playalike.sim import registry
from playalike.sim.replay import replay

UNKNOWN_ACTIONS = 0.05
STRAY_VALUES, MARGIN = 0.2, 0.1
"""A column has changed if this share of it lies beyond its range in training, by this share of that range."""


@dataclass(frozen=True)
class Scores:
    seats: pl.DataFrame
    """A row for each player in each episode."""
    accounts: pl.DataFrame
    """A row for each player, the most suspect first."""


def score(
    detector: DetectorModel, plays: Plays | StreamedPlays, rate: float, bot_share: float | None
) -> Scores:
    check_share("The false-accusation rate", rate)
    if bot_share is not None:
        check_share("The share of bots", bot_share)
    counts, scorer = count_decisions(plays), Scorer(detector, rate, bot_share or detector.bot_share)
    with closing(Shards(counts)) as shards:
        with stage("Gathering each account's play"):
            _gather(
                detector,
                parallel_map(partial(_read_part, detector), split_by_episode(plays)),
                shards,
                len(plays),
            )
        tell(
            warn_of_extrapolation(
                len(find_usual_threshold(detector.thresholds, shards.account_sizes()).people), rate
            )
        )
        with stage("Scoring") as report:
            seats, accounts = scorer.combine(parallel_map(scorer.score_shard, shards, report=report))
    seats, accounts = (_reword(table, name_sides(detector.training, "bot")) for table in (seats, accounts))

    everyone = counts.select("episode", "player")
    seats = _add_unscored(everyone, seats).sort("episode", "player")
    flagged = pl.col("verdict").is_in([BOT, OUTLIER]).sum()
    matches = seats.group_by("player").agg(matches=pl.len(), matches_flagged=flagged)
    accounts = _add_unscored(everyone.select("player").unique(), accounts).join(matches, on="player")
    return Scores(seats, accounts.sort("score", "player", descending=[True, False], nulls_last=True))


def _reword(scores: pl.DataFrame, who: SideNames) -> pl.DataFrame:
    reasons = scores["reasons"]
    return scores.with_columns(
        reasons.replace({text: who.reworded(text) for text in reasons.drop_nulls().unique()})
    )


def _add_unscored(everyone: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    joined = everyone.join(judged, on=everyone.columns, how="left")
    return joined.with_columns(
        pl.col("verdict").fill_null(TOO_LITTLE),
        pl.col("decisions").fill_null(0),
        pl.col("reasons").fill_null(TOO_BRIEF),
    )


@dataclass(frozen=True)
class _Part:
    evidence: Evidence | None
    decisions: int
    strange: int
    """The decisions with a value that the detector never saw."""
    strays: Counter[str]
    """By column."""


def _read_part(detector: DetectorModel, plays: Plays) -> _Part:
    spec = detector.code.spec
    if plays.game is None and detector.game and detector.game in registry.names("game"):
        plays = replay(registry.find_game(detector.game), plays)
    plays = align_names(without_targets(plays), spec)
    needed = [
        *spec.columns("act"),
        *spec.columns("obs"),
        *spec.columns("after"),
        *detector.aim.needs,
        *["reward"] * detector.vocabulary.rewarded,
    ]
    if missing := [column for column in dict.fromkeys(needed) if column not in plays.table]:
        raise InputError(
            f"The log lacks {listing(missing)}, which this detector was trained on. "
            "Read it with the same options as the training log."
        )
    own = int(plays.own_decisions.sum())
    strange = int((plays.own_decisions & np.isnan(plays.array("act", spec).sum(axis=1))).sum())
    if strange == own:
        return _Part(None, own, strange, Counter())
    uneventful = replace(plays, table=plays.table.drop(EVENT_LOG, strict=False))
    evidence = Evidence.of(
        [Source(uneventful, np.full(len(plays), CANDIDATE))], spec, detector.code, detector.aim
    )
    evidence = evidence if detector.vocabulary.opposed else evidence.unopposed()
    return _Part(evidence, own, strange, _count_out_of_range(plays, spec, detector.aim))


def _count_out_of_range(plays: Plays, spec: Spec, aim: AimEncoding) -> Counter[str]:
    strays = Counter[str]()
    for role in ROLES:
        for field in spec.fields(role):
            column = f"{role}.{field.name}"
            if column in aim.absolute or column not in plays.table:
                continue
            if isinstance(field, Number) and plays.table[column].dtype.is_numeric():
                margin = MARGIN * (field.high - field.low)
                within = (
                    plays.table[column].cast(pl.Float64).is_between(field.low - margin, field.high + margin)
                )
                strays[column] = int((~within).sum())
    return strays


def _gather(detector: DetectorModel, parts: Iterable[_Part], shards: Shards, rows: int) -> None:
    """Fill the shards, and check that the log as a whole suits the detector."""
    decisions, strange, opposed, strays = 0, 0, False, Counter[str]()
    for part in parts:
        decisions, strange = decisions + part.decisions, strange + part.strange
        strays += part.strays
        if part.evidence is not None:
            shards.add(part.evidence)
            opposed |= bool(part.evidence.opposed.any())
    if strange > decisions / 2:
        raise InputError(
            "Most of the log's actions are ones that this detector never saw. Is it of another game?"
        )
    if not decisions:
        raise InputError(NOTHING_TO_JUDGE)
    if strange > UNKNOWN_ACTIONS * rows:
        message = f"{strange / rows:.0%} of the actions are new to this detector, and are left out."
        tell([Note("unknown-actions", message)])
    if changed := [column for column, count in strays.items() if count > STRAY_VALUES * rows]:
        message = (
            f"Much of {listing(changed)} lies outside anything in training. "
            "If the game or its units have changed, train again."
        )
        tell([Note("out-of-range", message)])
    if detector.vocabulary.opposed and not opposed:
        message = "The training log had other seats' actions and this has none, so there is less to go by."
        tell([Note("no-opponents", message)])
