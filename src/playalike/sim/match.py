"""Players meet in a game, and the result is Plays."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from playalike._util.parallel import one_blas_thread, parallel_map
from playalike._util.progress import stage
from playalike.core.agent import Agents, Player, Seat
from playalike.core.arrays import Floats, Ints
from playalike.core.errors import InputError, counted, listing, unknown
from playalike.core.game import Game, Outcome
from playalike.core.jit.background import exactly
from playalike.core.plays import KEY_COLUMNS, Plays
from playalike.core.spec import Choice, Values
from playalike.sim.recording import LONGEST_MATCH, Turn, batches, record
from playalike.sim.translation import agents_for


@dataclass(frozen=True)
class Match:
    """A match to be played. What the set-up leaves open takes the game's first value."""

    episode: str
    players: Sequence[Player]
    setup: Values = field(default_factory=dict)
    seed: int = 0
    length: int | None = None


def full_setup(game: Game, setup: Values) -> Values:
    """A checked value for each of the game's set-up fields."""
    for name in setup:
        if name not in game.spec.names("setup"):
            raise unknown(f"{game.name} set-up", name, game.spec.names("setup"))
    full = {}
    for item in game.spec.setups:
        given = setup.get(item.name)
        if isinstance(item, Choice):
            index = 0 if given is None else item.index(given)
            if index is None:
                raise unknown(f"{game.name} {item.name}", given, item.values)
            full[item.name] = item.decode(index)
        else:
            number = item.low if given is None else item.encode(given)
            if not item.low <= number <= item.high or (item.whole and number % 1):
                kind = "a whole number" if item.whole else "a number"
                raise InputError(f'"{item.name}" must be {kind} from {item.low} to {item.high}, not {given}.')
            full[item.name] = item.decode(number)
    return full


def complete_match(game: Game, match: Match) -> Match:
    """The match with its whole set-up and its length."""
    if len(match.players) != len(game.spec.seats):
        raise InputError(
            f"{game.name} has {counted(len(game.spec.seats), 'seat')}, "
            f"not {len(match.players)} ({listing(player.name for player in match.players)})."
        )
    if match.length is not None and not 1 <= match.length <= LONGEST_MATCH:
        raise InputError(f"A match lasts from 1 to {LONGEST_MATCH:,} steps, not {match.length:,}.")
    return replace(match, setup=full_setup(game, match.setup), length=match.length or game.length)


def play(game: Game, matches: Sequence[Match], seed: int = 0) -> Plays:
    """Play the matches side by side. `seed` is the agents'; each match has its own for the rules."""
    if not matches:
        raise InputError("There are no matches to play.")
    matches = [complete_match(game, match) for match in matches]
    title = f"Playing {counted(len(matches), 'match', 'matches')} of {game.name}"
    with stage(title) as report:
        work, pieces = partial(_play_batch, game, matches), _cut_into_batches(matches, seed, game.copies)
        # A game that limits its copies stays here, since each worker would run copies of its own.
        tables = list(parallel_map(work, pieces, workers=game.copies is None, report=report))
    return Plays(pl.concat(tables, how="diagonal_relaxed"), game.spec, game=game.name)


def _cut_into_batches(
    matches: Sequence[Match], seed: int, copies: int | None
) -> list[tuple[slice, np.random.Generator]]:
    """Each batch, with its agents' seeds. Smaller ones would be slower, as a step costs the same for few."""
    seeds, pieces = np.random.default_rng(seed), []
    for batch in batches(np.array([match.length for match in matches]), copies):
        pieces.append((batch, deepcopy(seeds)))
        # Its lineup will draw one for each policy.
        seeds.integers(2**31, size=len({id(one.policy) for match in matches[batch] for one in match.players}))
    return pieces


def _play_batch(game: Game, every: Sequence[Match], piece: tuple[slice, np.random.Generator]) -> pl.DataFrame:
    batch, seeds = piece
    matches = every[batch]
    # Each step's sums are so small that threads would spend longer waiting for each other.
    with one_blas_thread(), exactly():
        state = game.start([match.setup for match in matches], np.array([match.seed for match in matches]))
        lineup, lengths = Lineup(game, matches, seeds), np.array([match.length for match in matches])
        return label_decisions(record(game, state, lengths, lineup.decide, lineup.tell), matches)


def label_decisions(decisions: pl.DataFrame, matches: Sequence[Match]) -> pl.DataFrame:
    """Recorded decisions as a flat table, with each one's episode, player and set-up."""
    seats = pl.DataFrame(
        [
            {
                "match": index,
                "episode": match.episode,
                "seat": seat,
                "player": player.name,
                "kind": player.kind,
                **{f"setup.{name}": value for name, value in match.setup.items()},
                "setup.seed": match.seed,
            }
            for index, match in enumerate(matches)
            for seat, player in enumerate(match.players)
        ]
    )
    table = seats.join(decisions, on=["match", "seat"])
    return table.select(*KEY_COLUMNS, pl.exclude("match", *KEY_COLUMNS))


@dataclass(frozen=True)
class _Group:
    """The seats that one policy fills, and so decides in one call."""

    agents: Agents
    matches: Ints
    seats: Ints


class Lineup:
    """The agents of a batch of matches."""

    def __init__(self, game: Game, matches: Sequence[Match], seeds: np.random.Generator) -> None:
        self._spec = spec = game.spec
        self._has_decided = np.zeros((len(matches), len(spec.seats)), bool)
        others = [[other for other in spec.seats if other != own][: spec.other_seats] for own in spec.seats]
        self.others = np.array(others, np.int64)
        places: dict[int, list[tuple[int, int]]] = {}
        for index, match in enumerate(matches):
            for seat, player in enumerate(match.players):
                places.setdefault(id(player.policy), []).append((index, seat))
        self._groups = []
        for filled in places.values():
            players = [matches[m].players[s] for m, s in filled]
            seats = [Seat(p.name, s, matches[m].setup) for p, (m, s) in zip(players, filled, strict=True)]
            agents = agents_for(players[0].policy, spec, seats, int(seeds.integers(2**31)))
            self._groups.append(_Group(agents, *np.array(filled).T))

    def decide(self, turn: Turn) -> Floats:
        actions = np.full((*turn.moving.shape, len(self._spec.controls)), np.nan, np.float32)
        for group in self._groups:
            which = np.flatnonzero(turn.moving[group.matches, group.seats])
            if len(which):
                places = group.matches[which], group.seats[which]
                masks = None if turn.masks is None else turn.masks[places]
                actions[places] = group.agents.act(which, turn.observations[places], masks)
        return actions

    def tell(self, turn: Turn, actions: Floats, outcome: Outcome) -> None:
        # A log has no outcomes from before a seat's first decision, so agents are not told of any.
        self._has_decided |= turn.moving
        rewards = np.where(self._has_decided, outcome.rewards, np.nan).astype(np.float32)
        afters = np.where(self._has_decided[..., None], outcome.afters, np.nan).astype(np.float32)
        for group in self._groups:
            which = np.flatnonzero(turn.moving[group.matches].any(axis=1))
            if len(which):
                matches, seats = group.matches[which], group.seats[which]
                others = actions[matches[:, None], self.others[seats]]
                group.agents.outcome(which, afters[matches, seats], rewards[matches, seats], others)
