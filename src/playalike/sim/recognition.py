"""Which of a game's stock bots a recorded bot is: by its name, or else by its play."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from playalike.core.agent import Agents, Player, Seat
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.errors import Note, counted, listing
from playalike.core.game import Game, Outcome
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Spec
from playalike.sim.recording import Turn
from playalike.sim.replay import NO_ROW, Script, replays_truly, scripts
from playalike.sim.translation import agents_for

MOST_IN_A_STINT = 300
MOST_FOR_A_NAME = 900
FEWEST_FOR_A_NAME = 50
"""Decisions. In fewer, almost any play passes for chance."""
SLIPS = 0.02
"""The share of decisions that may go against a bot's rule, as after a gap in the log."""
DILUTIONS = (0.25, 0.5, 0.75)
"""Mixtures with chance. Play that one of these explains best only resembles that bot's."""
DOUBT = 1000
"""A stock bot is ruled out where the simple fits make the play this many times as likely."""
MOST_LEVELS = 32
"""The levels into which the simple fits sort a number."""

_STINT = ("episode", "seat")


def recognise_bots(game: Game, plays: Plays) -> tuple[dict[str, Player], list[Note]]:
    """The stock bot that each recorded bot is, by recorded name, and a note of those known by their play.

    A bot that is none of the stock ones, or played too little to tell, is left out.
    """
    stock = game.bots()
    names = plays.table.filter(kind="bot")["player"].unique().sort().to_list()
    named = {name: stock[name] for name in names if name in stock}
    strangers = [name for name in names if name not in stock]
    found = _by_play(game, plays, strangers, stock) if stock and strangers else {}
    return named | {name: stock[bot] for name, bot in found.items()}, [_note(found)] if found else []


def _note(found: Mapping[str, str]) -> Note:
    groups = defaultdict(list)
    for name, bot in found.items():
        groups[bot].append(name)
    parts = [
        f"{bot} ({listing(names) if len(found) <= 5 else format(len(names), ',')})"
        for bot, names in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    ]
    bots = counted(len(found), "recorded bot")
    return Note("recognised-bots", f"Recognised {bots} as stock bots by their play: {listing(parts, 8)}.")


@dataclass(frozen=True)
class _Decisions:
    """Arrays with a row for each decision that was watched."""

    players: Ints
    actions: Floats
    masks: Bools
    observations: Floats
    recent: Floats
    """[decisions, 4, controls]: the seat's last two actions, latest first, then the next seat's."""
    likelihoods: Floats
    """[decisions, stock bots], NaN from a bot that cannot say."""


def _by_play(game: Game, plays: Plays, names: list[str], stock: Mapping[str, Player]) -> dict[str, str]:
    sample = _sample(plays, names)
    # In another match than its own, any bot would seem to play at random.
    if not game.is_pure and not replays_truly(game, sample):
        return {}
    watched: list[_Decisions] = []
    for script in scripts(game, sample):
        audience = _StockBots(game.spec, script, names, list(stock.values()))
        script.run(audience.tell)
        watched += audience.watched
    if not watched:
        return {}
    seen = _Decisions(
        *(np.concatenate([getattr(part, item.name) for part in watched]) for item in fields(_Decisions))
    )

    def evidence(chances: Floats) -> Floats:
        return np.bincount(seen.players, np.log(chances), len(names)).astype(float)

    fits = [_fit(game.spec, seen, context) for context in _contexts(seen)]
    able = {bot: own for bot, own in zip(stock, seen.likelihoods.T, strict=True) if not np.isnan(own).any()}
    if not able:
        return {}
    scores = np.array([evidence((1 - SLIPS) * own + SLIPS * fits[0]) for own in able.values()])
    diluted = ((1 - share) * own + share * fits[0] for own in able.values() for share in DILUTIONS)
    rivals = np.array([evidence(chances) for chances in (*fits, *diluted)])
    # The rivals' mean likelihood, not their best, so that trying many costs the true bot nothing.
    rival = np.logaddexp.reduce(rivals) - np.log(len(rivals))
    enough = np.bincount(seen.players, minlength=len(names)) >= FEWEST_FOR_A_NAME
    explained = enough & (scores.max(axis=0) > rival - np.log(DOUBT))
    return {names[index]: list(able)[scores[:, index].argmax()] for index in np.flatnonzero(explained)}


def _sample(plays: Plays, names: list[str]) -> Plays:
    """The openings of some of these bots' matches. Other rows are no longer of the kind "bot"."""
    theirs = (pl.col("kind") == "bot") & pl.col("player").is_in(names)
    stints = (
        plays.table.filter(theirs)
        .group_by("player", *_STINT, maintain_order=True)
        .agg(until=pl.col("step").head(MOST_IN_A_STINT).last(), size=pl.len().clip(0, MOST_IN_A_STINT))
        # Matches are often named in the order of their set-ups, and the first few would share one.
        .sample(fraction=1, shuffle=True, seed=0)
        .filter((pl.col("size").cum_sum() - pl.col("size")).over("player") < MOST_FOR_A_NAME)
    )
    table = plays.table.select("player", *_STINT, "step").join(
        stints, on=["player", *_STINT], how="left", maintain_order="left"
    )
    kept, wanted = table.select(
        kept=(pl.col("step") <= pl.col("until").max().over("episode")).fill_null(False),
        wanted=(pl.col("step") <= pl.col("until")).fill_null(False),
    )
    kind = pl.when(theirs & wanted).then("kind").otherwise(pl.lit("unknown"))
    return Plays(plays.table.with_columns(kind=kind).filter(kept), plays.spec)


class _StockBots:
    """Runs every stock bot on each recorded bot's observations, as if it sat in that seat."""

    def __init__(self, spec: Spec, script: Script, names: list[str], bots: Sequence[Player]) -> None:
        self.watched: list[_Decisions] = []
        self._spec, self._script, self._bots = spec, script, len(bots)
        table = script.inputs.table
        is_bot = (table["kind"] == "bot").to_numpy()
        self._counted = is_bot & script.inputs.own_decisions
        players = table["player"].cast(pl.Enum(names), strict=False)
        self._players = players.to_physical().fill_null(0).to_numpy()
        stints = np.column_stack([script.inputs.episode_index, table["seat"]])[is_bot]
        self._matches, self._seats = np.unique(stints, axis=0).T
        self._agents = {
            index: _agents(spec, bot, script, self._matches, self._seats) for index, bot in enumerate(bots)
        }
        others = [[other for other in spec.seats if other != own][: spec.other_seats] for own in spec.seats]
        self._others = np.array(others, np.int64)
        self._has_decided = np.zeros(len(self._seats), bool)
        self._recent = np.full((len(script.matches), len(spec.seats), 2, len(spec.controls)), np.nan)

    def tell(self, turn: Turn, actions: Floats, outcome: Outcome) -> None:
        if len(which := np.flatnonzero(turn.moving[self._matches, self._seats])):
            places = self._matches[which], self._seats[which]
            rows = self._script.rows(turn.step)[places]
            if (own := (rows != NO_ROW) & self._counted[rows]).any():
                self._score(turn, actions, which[own], rows[own])
            for agents in self._agents.values():
                agents.watch(which, turn.observations[places], actions[places])
            self._has_decided[which] = True
        self._recent[turn.moving] = np.stack([actions[turn.moving], self._recent[turn.moving][:, 0]], axis=1)
        if len(which := np.flatnonzero(turn.moving[self._matches].any(axis=1))):
            matches, seats, told = self._matches[which], self._seats[which], self._has_decided[which]
            afters = np.where(told[:, None], outcome.afters[matches, seats], np.nan).astype(np.float32)
            rewards = np.where(told, outcome.rewards[matches, seats], np.nan).astype(np.float32)
            others = actions[matches[:, None], self._others[seats]]
            for agents in self._agents.values():
                agents.outcome(which, afters, rewards, others)

    def _score(self, turn: Turn, actions: Floats, which: Ints, rows: Ints) -> None:
        matches, seats = places = self._matches[which], self._seats[which]
        done, observations = actions[places], turn.observations[places]
        masks = None if turn.masks is None else turn.masks[places]
        likelihoods = np.full((len(which), self._bots), np.nan)
        for index, agents in list(self._agents.items()):
            try:
                likelihoods[:, index] = agents.likelihood(which, observations, done, masks)
            except NotImplementedError:
                del self._agents[index]
        beside = self._recent[matches, (seats + 1) % len(self._spec.seats)]
        recent = np.concatenate([self._recent[places], beside], axis=1)
        legal = np.ones((len(which), self._spec.mask_width), bool) if masks is None else masks
        self.watched.append(_Decisions(self._players[rows], done, legal, observations, recent, likelihoods))


def _agents(spec: Spec, bot: Player, script: Script, matches: Ints, seats: Ints) -> Agents:
    places = [Seat(bot.name, int(s), script.matches[m].setup) for m, s in zip(matches, seats, strict=True)]
    return agents_for(bot.policy, spec, places)


def _contexts(seen: _Decisions) -> Iterator[Sequence[Floats]]:
    """The context of each baseline model. The first has none."""
    own, own_before, theirs, theirs_before = (list(actions.T) for actions in seen.recent.swapaxes(0, 1))
    yield from ([], own, theirs, own + theirs, own + own_before, theirs + theirs_before)
    yield from (own + theirs + own_before, own + theirs + theirs_before)
    yield from ([column] for column in seen.observations.T)


def _fit(spec: Spec, seen: _Decisions, context: Sequence[Floats]) -> Floats:
    """The chance of each action, by the counts of its player's earlier ones in the same context.

    No decision helps to predict itself, so a fit gains nothing over a bot by having more to tune.
    """
    keys = [seen.players, *map(_levels, context)]
    order = np.lexsort(keys)
    bounds = runs(*(key[order] for key in keys))
    firsts, rows = np.repeat(bounds[:-1], np.diff(bounds)), np.arange(len(order))
    chances = np.ones(len(order))
    for control, column in zip(spec.controls, seen.actions[order].T, strict=True):
        if isinstance(control, Choice):
            values, legal = column.astype(np.int64), seen.masks[order, spec.mask_slices[control.name]]
        else:
            values = _levels(column)
            legal = np.ones((len(order), values.max() + 1), bool)
        chosen = values[:, None] == np.arange(legal.shape[1])
        earlier = chosen.cumsum(axis=0, dtype=np.int32) - chosen
        weights = (earlier - earlier[firsts] + 0.5) * (legal | chosen)
        chances[order] *= weights[rows, values] / weights.sum(axis=1)
    return chances


def _levels(column: Floats) -> Ints:
    distinct, places = np.unique(column, return_inverse=True)
    return places * min(len(distinct), MOST_LEVELS) // len(distinct)
