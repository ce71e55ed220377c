"""Some people's recorded matches, which a bot can play again in their seats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playalike.bots.limits.limited import limit_policy
from playalike.core.agent import Player, Policy
from playalike.core.errors import InputError, Note, counted, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.evidence import PERSON
from playalike.judge.folds import FOLDS
from playalike.judge.sides import assign_sides
from playalike.sim import match
from playalike.sim.playthrough import RandomPolicy
from playalike.sim.recognition import recognise_bots
from playalike.sim.replay import rematches
from playalike.tuning.loop.fitted import Fitted


@dataclass(frozen=True)
class Band:
    """For a seat's score in a match. Its ends are the people's quartiles unless given."""

    low: float
    mean: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low or max(abs(self.mean), 1.0)

    @property
    def aim(self) -> float:
        """As near the people's mean as leaves room for chance."""
        return float(np.clip(self.mean, *np.interp((0.25, 0.75), (0, 1), (self.low, self.high))))

    def miss(self, score: float) -> float:
        return max(self.low - score, score - self.high, 0.0)

    @classmethod
    def of(cls, seats: pl.DataFrame, ends: tuple[float, float] | None = None) -> Self:
        scores = seats["score"].to_numpy()
        low, high = ends or np.quantile(scores, (0.25, 0.75)).tolist()
        return cls(low, float(scores.mean()), high)


class Arena:
    def __init__(self, game: Game, plays: Plays, band: tuple[float, float] | None = None) -> None:
        seats = score_people(plays)
        self.people: list[str] = seats["player"].unique().sort().to_list()
        _check_enough(self.people, FOLDS)
        self.game, self.plays = game, plays.filter(pl.col("episode").is_in(seats["episode"].implode()))
        self._others = _find_recorded_bots(game, self.plays, self.people)
        self.matches = rematches(game, self.plays, lambda name: Player(name, RandomPolicy(game.spec)))
        self.band = Band.of(seats, band)
        self._scores = dict(seats.group_by("episode").agg(pl.col("score").mean()).iter_rows())

    def seat_policy(self, recorded: match.Match, policy: Policy, name: str = "") -> match.Match:
        """With the policy in the people's seats: under their names, or one that marks the match too."""
        players = [self._others.get(one.name) or Player(name or one.name, policy) for one in recorded.players]
        return replace(recorded, players=players, episode=name + recorded.episode)

    def play_again(self, bot: Player, fitted: Fitted, seed: int) -> Plays:
        """Only the bot's seats are of the kind `bot`. Each has its person's name, and so their fold."""
        policy = limit_policy(self.game, bot, lambda _: fitted.amounts, lambda _: bot.name, fitted.people)
        matches = [self.seat_policy(one, policy) for one in self.matches]
        return match.play(self.game, matches, seed)

    def sample_matches(self, count: int, random: np.random.Generator) -> tuple[list[match.Match], float]:
        """Matches spread over the set-ups, and by how much people score more in those than overall."""
        by_setup: dict[str, list[match.Match]] = {}
        for place in random.permutation(len(self.matches)):
            setup = {name: value for name, value in self.matches[place].setup.items() if name != "seed"}
            by_setup.setdefault(repr(sorted(setup.items())), []).append(self.matches[place])
        ranked = []
        for group in by_setup.values():
            usual = np.mean([self._scores[one.episode] for one in group])
            ranked += [(rank, one, usual) for rank, one in enumerate(group)]
        drawn = sorted(ranked, key=lambda entry: entry[0])[:count]
        return [one for _, one, _ in drawn], float(np.mean([usual for *_, usual in drawn])) - self.band.mean


def list_people(plays: Plays) -> list[str]:
    (source,), _ = assign_sides(plays, None)
    return plays.table["player"].filter(source.sides == PERSON).unique().sort().to_list()


def score_seats(plays: Plays) -> pl.DataFrame:
    """In a fixed order, so that their sums are the same in every run."""
    return plays.table.group_by("episode", "seat", "player", maintain_order=True).agg(
        score=pl.col("reward").sum()
    )


def score_people(plays: Plays) -> pl.DataFrame:
    return score_seats(plays).filter(pl.col("player").is_in(list_people(plays)))


def split_people(plays: Plays, share: float, seed: int) -> tuple[Plays, Plays]:
    """The matches of most of the people, and those of the rest. Nobody is in both."""
    seats, random = score_people(plays).sort("episode", "seat"), np.random.default_rng(seed)
    people = seats["player"].unique().to_list()
    _check_enough(people, 2 * FOLDS)
    who, where = (seats[key].rank("dense").cast(pl.Int64).to_numpy() - 1 for key in ("player", "episode"))
    met = coo_array((np.ones(len(who)), (who, where)))
    count, circles = connected_components(met @ met.T, directed=False)
    wanted = max(round(share * len(people)), FOLDS)
    # Whole circles of people who have met lose no match. Where they are too large, mixed matches are dropped.
    if np.bincount(circles).max() > wanted:
        count, circles = len(people), np.arange(len(people))
    # Evenly from the weakest to the strongest, or the two parts might differ in skill by chance.
    skills = np.bincount(circles[who], seats["score"].to_numpy()) / np.bincount(circles[who])
    taken = math.ceil(wanted * count / len(people))
    aside = np.lexsort((random.random(count), skills))[
        ((np.arange(taken) + random.random()) * count / taken).astype(int)
    ]
    sides = (
        seats.with_columns(aside=np.isin(circles[who], aside)).group_by("episode").agg(pl.col("aside").mean())
    )
    parts = [
        plays.filter(pl.col("episode").is_in(sides.filter(aside=side)["episode"].implode()))
        for side in (0, 1)
    ]
    if (fewest := min(len(list_people(part)) if len(part) else 0 for part in parts)) < FOLDS:
        raise InputError(
            f"The loop needs {FOLDS} people to learn from, and {FOLDS} who never met them for the verdict. "
            f"Of this log's {counted(len(people), 'person', 'people')}, one part would have {fewest}. "
            "Record more people."
        )
    if dropped := len(sides) - sum(len(part.episodes) for part in parts):
        message = (
            f"Left out: {counted(dropped, 'match', 'matches')} with people of both the loop and the verdict."
        )
        tell([Note("mixed-matches", message)])
    return parts[0], parts[1]


def _check_enough(people: Sequence[str], fewest: int) -> None:
    if len(people) < fewest:
        raise InputError(
            f"This needs {fewest} people, and the log has {len(people)} who are not marked as bots. "
            "Record more people."
        )


def _find_recorded_bots(game: Game, plays: Plays, people: Sequence[str]) -> dict[str, Player]:
    """They play their seats again, and are not judged."""
    if not (others := sorted(set(plays.players) - set(people))):
        return {}
    bots, _ = recognise_bots(game, plays)
    if strangers := [name for name in others if name not in bots]:
        raise InputError(
            f"The people played with {listing(strangers, 5)}, who cannot be seated again: they are neither "
            f"people nor stock bots of {game.name}. Leave those matches out."
        )
    return {name: replace(bots[name], name=name, kind="unknown") for name in others}
