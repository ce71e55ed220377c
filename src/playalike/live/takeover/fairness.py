"""Quitting must not pay: a stand-in that is ahead of its player's usual score starts to hesitate."""

import math
from dataclasses import astuple, dataclass

import polars as pl

from playalike.core.plays import Plays

CLONE, POPULATION, BOT, DRAWS = STAND_INS = ("clone", "population", "bot", "draws")
FEWEST_DECISIONS = 50
MOST_HESITATION = 0.9
SPELL = 50
"""It hesitates most when it is ahead by as much as the player's score varies over this many decisions."""
LUCK, EASING = 2, 10
"""In typical rewards: the allowance for a player's bad luck, which matters where they have had few.

And hesitation grows over so many more, since a stand-in that freezes after each point would give itself away.
"""


@dataclass
class RewardHistory:
    """A player's rewards in one game, over all their matches: in person, and through stand-ins."""

    decisions: int = 0
    reward: float = 0.0
    squares: float = 0.0
    stand_in_decisions: int = 0
    stand_in_reward: float = 0.0
    payouts: int = 0
    """How many of all those rewards were not 0."""
    payout_sizes: float = 0.0

    def add(self, in_person: bool, decisions: int, reward: float) -> None:
        if reward:
            self.payouts += 1
            self.payout_sizes += abs(reward)
        if in_person:
            self.decisions += decisions
            self.reward += reward
            self.squares += reward**2
        else:
            self.stand_in_decisions += decisions
            self.stand_in_reward += reward

    def plus(self, other: "RewardHistory", times: int = 1) -> "RewardHistory":
        return RewardHistory(
            *(own + times * theirs for own, theirs in zip(astuple(self), astuple(other), strict=True))
        )

    @property
    def hesitation(self) -> float:
        """The chance that a stand-in keeps to its last action, in place of deciding."""
        if self.decisions < FEWEST_DECISIONS:
            return 0.0
        usual, payout = self.reward / self.decisions, self.payout_sizes / max(self.payouts, 1)
        lead = self.stand_in_reward - (usual + LUCK * payout / self.decisions) * self.stand_in_decisions
        spread = math.sqrt(SPELL * max(self.squares / self.decisions - usual**2, 0))
        return min(lead / max(spread + EASING * payout, 1e-9), MOST_HESITATION) if lead > 1e-9 else 0.0

    def summary(self) -> dict[str, float | None]:
        return {
            "decisions": self.decisions,
            "reward_a_decision": self.reward / self.decisions if self.decisions else None,
            "stand_in_decisions": self.stand_in_decisions,
            "stand_in_reward_a_decision": (
                self.stand_in_reward / self.stand_in_decisions if self.stand_in_decisions else None
            ),
        }


def find_records(plays: Plays) -> dict[str, RewardHistory]:
    """What a recording adds to each of its players' records."""
    by = plays.table.get_column("by", default=pl.Series([None] * len(plays), dtype=pl.String))
    rows = plays.table.select("player", "kind", by=by, reward=pl.Series(plays.rewards()).fill_nan(0))
    own, reward = pl.col("by").is_null(), pl.col("reward").cast(pl.Float64)
    stood_in = pl.col("by").is_in(STAND_INS).fill_null(False)
    paid = (own | stood_in) & (reward != 0)
    sums = (own, own * reward, own * reward**2, stood_in, stood_in * reward, paid, paid * reward.abs())
    found = (
        rows.filter(pl.col("kind") != "bot")
        .group_by("player")
        .agg(part.sum().alias(str(at)) for at, part in enumerate(sums))
    )
    return {name: RewardHistory(*parts) for name, *parts in found.iter_rows()}
