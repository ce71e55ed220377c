"""The loop itself, and its verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from playalike._util.progress import stage
from playalike.core.agent import Player
from playalike.core.plays import Plays
from playalike.judge.crossfit import Crossfit
from playalike.judge.detectors import LEARNERS
from playalike.judge.improvement import Round, RoundMetrics
from playalike.stats.intervals import means
from playalike.tuning.loop.arena import Arena, seat_scores
from playalike.tuning.loop.critic import Critic
from playalike.tuning.loop.fitted import Fitted

FOOLED = 0.75
"""A detector whose AUC has fallen below this is retrained."""
MOST_CRITICS = 3
Improve = Callable[[Sequence[Critic], Callable[[float], None]], Fitted]
"""One round's work against these detectors. It reports the share that is done."""


@dataclass(frozen=True)
class Loop:
    rounds: list[Round]
    kept: int
    fitted: Fitted


def looped(arena: Arena, bot: Player, start: Fitted, improve: Improve, rounds: int, seed: int) -> Loop:
    """The last few fooled detectors stay beside the new one, or the bot would slip back."""
    critics, versions, record = list[Critic](), [start], list[Round]()
    for number in range(rounds + 1):
        if number:
            with stage(f"Round {number} of {rounds}") as report:
                versions.append(improve(critics[-MOST_CRITICS:], report))
        plays = arena.replayed(bot, versions[-1], seed + number)
        before = critics[-1].auc_on(plays) if critics else None
        critic, standing = judged(arena, plays, seed)
        if retrained := before is None or before < FOOLED:
            critics.append(critic)
        amounts = dict(versions[-1].amounts)
        record.append(
            Round(**standing, number=number, auc_before=before, retrained=retrained, amounts=amounts)
        )
    kept = min(record, key=lambda one: (arena.band.miss(one["score"]["value"]), one["auc"]["value"]))[
        "number"
    ]
    return Loop(record, kept, versions[kept])


def judged(arena: Arena, plays: Plays, seed: int) -> tuple[Critic, RoundMetrics]:
    critic = Critic.of(arena.plays, arena.people, plays, seed)
    seats = seat_scores(plays.filter(pl.col("kind") == "bot")).sort("episode", "seat")
    (score,) = means(seats.select("score").to_numpy(), seats["episode"].rank("dense").to_numpy(), seed)
    in_band = not arena.band.miss(score["value"])
    return critic, RoundMetrics(auc=critic.auc, score=score, in_band=in_band, reasons=critic.reasons())


def verdict(arena: Arena, bot: Player, fitted: Fitted, seed: int) -> RoundMetrics:
    """By the stronger detector. The recurrent one reads no summaries, which the search has been matching."""
    critic, standing = judged(arena, arena.replayed(bot, fitted, seed), seed)
    if standing["auc"]["value"] < 1:
        sample = critic.dataset.sample
        other = (
            Crossfit.of(LEARNERS["recurrent"], sample, critic.dataset.folds, seed).main_windows(sample).auc()
        )
        standing["auc"] = max(standing["auc"], other, key=lambda auc: auc["value"])
    return standing
