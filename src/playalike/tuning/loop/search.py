"""Amounts for a bot's limits, found by CMA-ES. All of a generation's candidates play in one batch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from cmaes import CMA

from playalike._util.parallel import parallel_map
from playalike.bots.limits.catalogue import LIMITS
from playalike.bots.limits.limited import LimitedPolicy, limit_policy
from playalike.clones.collection import Clones
from playalike.core.agent import Player, Seat
from playalike.core.arrays import Floats
from playalike.core.plays import Plays
from playalike.sim import match
from playalike.tuning.loop.arena import Arena, score_seats
from playalike.tuning.loop.critic import Critic
from playalike.tuning.loop.fitted import Fitted

CANDIDATES, FIRST_STEP = 12, 0.3
FEWEST_MATCHES, MOST_MATCHES, DECISIONS = 4, 40, 12_000
"""For each candidate."""
BOUNDS, SLIGHT = (-0.5, 1.2), 0.03
"""Along a limit's span, from 0 to 1. The room below 0 lets it rest at nothing; a slight one is dropped."""
DISTANCE_WEIGHT, SKILL_WEIGHT, LEEWAY = 8.0, 6.0, 0.15
"""Against a detector's log-odds. Skill is measured in widths of the band, and is free within the leeway."""
THRIFT = 0.5
"""The cost of a limit at full strength, so that one which changes nothing is left out."""
TOO_LITTLE_PLAY = 1e6
"""The cost of a candidate that leaves no window to judge."""


class LimitSearch:
    def __init__(
        self, arena: Arena, bot: Player, names: Sequence[str], clones: Clones | None, seed: int
    ) -> None:
        self._arena, self._bot, self._names, self.clones = arena, bot, list(names), clones
        self._random = np.random.default_rng(seed)
        # It needs two dimensions, so a lone limit gets a spare one.
        size = max(len(names), 2)
        self._optimiser = CMA(np.zeros(size), FIRST_STEP, np.tile(BOUNDS, (size, 1)), 100, seed, CANDIDATES)
        each = len(arena.plays) / len(arena.matches)
        self._matches = int(np.clip(round(DECISIONS / each), FEWEST_MATCHES, MOST_MATCHES))

    @property
    def best(self) -> Fitted:
        mean = self._optimiser.mean
        amounts = {name: float(f"{amount:.3g}") for name, amount in self._amounts(mean).items()}
        # One that the bot came with would be back at its old amount if it were dropped.
        had = policy.amounts(Seat("")) if isinstance(policy := self._bot.policy, LimitedPolicy) else {}
        kept = [name for name, at in zip(amounts, mean, strict=False) if at > SLIGHT or name in had]
        return Fitted({name: amounts[name] for name in kept}, self.clones)

    def run_generation(self, critics: Sequence[Critic], heeds_detectors: bool = True) -> None:
        """Without `heeds_detectors`, it only draws the bot's summaries and skill towards the people's."""
        points = [self._optimiser.ask() for _ in range(CANDIDATES)]
        matches, advantage = self._arena.sample_matches(self._matches, self._random)
        plays = self._play_candidates([self._amounts(point) for point in points], matches)
        scores = (
            score_seats(plays.filter(pl.col("kind") == "bot")).group_by("player").agg(pl.col("score").mean())
        )
        costs, band = THRIFT * np.clip(points, 0, 1).sum(axis=1), self._arena.band
        for name, score in scores.iter_rows():
            costs[int(name)] += SKILL_WEIGHT * max(abs(score - advantage - band.aim) / band.width - LEEWAY, 0)
        for own in parallel_map(partial(_costs, plays, heeds_detectors), critics):
            costs += own / len(critics)
        self._optimiser.tell(list(zip(points, costs.tolist(), strict=True)))

    def _amounts(self, point: Floats) -> dict[str, float]:
        return {
            name: float(np.interp(at, (0, 1), LIMITS[name].span))
            for name, at in zip(self._names, point, strict=False)
        }

    def _play_candidates(self, candidates: list[dict[str, float]], matches: list[match.Match]) -> Plays:
        game, bot, people = self._arena.game, self._bot, Fitted({}, self.clones).people
        policy = limit_policy(
            game, bot, lambda seat: candidates[int(seat.player)], lambda _: bot.name, people
        )
        seated = [
            self._arena.seat_policy(one, policy, f"{number} ")
            for number in range(len(candidates))
            for one in matches
        ]
        return match.play(game, seated, int(self._random.integers(2**31)))


def _costs(plays: Plays, heeds_detector: bool, critic: Critic) -> Floats:
    """Each candidate's, in one critic's eyes."""
    sample, costs = critic.sample_of(plays), np.full(CANDIDATES, TOO_LITTLE_PLAY)
    whose, caught = np.array([int(name) for name in sample.of("player")]), critic.scores(sample).mean(axis=0)
    for number in np.unique(whose):
        own = whose == number
        distance = critic.distance(sample.summaries.values[own])
        costs[number] = DISTANCE_WEIGHT * distance + heeds_detector * caught[own].mean()
    return costs
