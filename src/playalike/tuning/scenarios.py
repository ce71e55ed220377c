"""The matches that clones practise on, and what their players did and scored there."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import Ridge

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.batches import BYTES_AT_ONCE
from playalike.clones.methods.style.drives import Setup, encode_setup
from playalike.clones.model import Model
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, Note, counted
from playalike.core.plays import Plays
from playalike.core.spec import Values
from playalike.sim.replay import STOPPED
from playalike.tuning.worlds.transitions import place_seats
from playalike.tuning.worlds.world import Scenario

NOBODY = -1
MOST_IMAGINED = 0.8
"""For each recorded match."""
SHRINKAGE = 0.1


@dataclass(frozen=True)
class Scenarios:
    """The recorded matches, and then *imagined* ones: the same players in set-ups that they never met.

    Arrays are [matches, seats]. A *part* is one cloned player in one set-up.
    """

    dataset: Dataset
    matches: list[Scenario]
    recorded: int
    parts: list[tuple[int, Setup]]
    part: Ints
    """`NOBODY` where a seat is not being tuned."""
    scores: Floats
    """In an imagined match, what the player would be expected to score."""
    rows: Ints
    """The dataset's chosen rows, counted among themselves, stint by stint."""
    first: Ints
    """Where each seat's decisions start in `rows`. An imagined match borrows others' in its set-up."""
    count: Ints
    places: dict[tuple[int, int], tuple[int, Values]]
    """By episode and seat: its number in the log, and its set-up."""

    @classmethod
    def of(cls, dataset: Dataset, plain: Model, alone: bool = False) -> Self:
        """From a large log, as many matches as there is room for. `alone` gives each clone its own."""
        width = 2 * plain.encoder.width - plain.encoder.architecture.inputs.width
        dataset = dataset.sample(BYTES_AT_ONCE // max(2 * width, 1))
        plays, spec = dataset.plays, plain.spec
        shape = len(plays.episodes), plays.spec.most_seats
        seat = plays.episode_index * shape[1] + place_seats(plays)
        count = np.bincount(seat[dataset.chosen], minlength=shape[0] * shape[1]).reshape(shape)
        first = np.cumsum(count).reshape(shape) - count
        scores = np.bincount(seat, np.nan_to_num(plays.rewards()), count.size).reshape(shape).astype(float)
        taken, openings = np.unique(seat, return_index=True)
        names, places = np.full(shape, "", object), dict[tuple[int, int], tuple[int, Values]]()
        for index, row in zip(taken.tolist(), plays.table[openings].iter_rows(named=True), strict=True):
            setup = {name: row[f"setup.{name}"] for name in spec.names("setup")}
            names.flat[index], places[divmod(index, shape[1])] = row["player"], (row["seat"], setup)
        codes = {place: encode_setup(spec, setup) for place, (_, setup) in places.items()}

        episodes = np.arange(shape[0])
        if alone:
            episodes, seats = np.nonzero(count)
            own = seats[:, None] == np.arange(shape[1])
            count, first, scores, names = (
                count[episodes] * own,
                first[episodes],
                scores[episodes],
                names[episodes],
            )
        players = np.where(count > 0, plain.indices(names.flat).reshape(names.shape), NOBODY)
        numbers: dict[tuple[Setup | None, ...], int] = {}
        keys = (
            tuple(codes.get((episode, seat)) for seat in range(shape[1])) for episode in episodes.tolist()
        )
        setups = np.array([numbers.setdefault(key, len(numbers)) for key in keys])

        casts, hosts = pair_imagined_matches(players, setups, np.random.default_rng(dataset.seed))
        scores = np.vstack([scores, predict_scores(players, setups, scores, players[casts], setups[hosts])])
        casts, hosts = (np.append(np.arange(len(episodes)), lenders) for lenders in (casts, hosts))
        parts: dict[tuple[int, Setup], int] = {}
        part = [
            [
                NOBODY if player == NOBODY else parts.setdefault((player, codes[episode, seat]), len(parts))
                for seat, player in enumerate(cast)
            ]
            for cast, episode in zip(players[casts].tolist(), episodes[hosts].tolist(), strict=True)
        ]
        return cls(
            dataset,
            matches=list(
                map(Scenario, episodes[hosts].tolist(), names[casts].tolist(), (count[hosts] > 0).tolist())
            ),
            recorded=len(episodes),
            parts=list(parts),
            part=np.array(part),
            scores=scores,
            rows=np.argsort(seat[dataset.chosen], kind="stable"),
            first=first[hosts],
            count=count[hosts],
            places=places,
        )

    def seats(self, chosen: Ints) -> list[Seat]:
        """The cloned ones of these scenarios, match by match."""
        return [
            Seat(name, *self.places[match.episode, seat])
            for match in (self.matches[index] for index in chosen)
            for seat, name in enumerate(match.players)
            if match.cloned[seat]
        ]

    def find_expert_rows(self, matches: Ints, seats: Ints, decisions: Ints) -> Ints:
        """The recorded decision of the same seat, as far into the same match."""
        return self.rows[self.first[matches, seats] + decisions % self.count[matches, seats]]


def select_playable(
    plays: Plays, chosen: Bools, held: Bools, seats: int = 1
) -> tuple[Plays, Bools, list[Note]]:
    """The matches that can be played again, each up to its first held-out row, and their rows to tune on."""
    table = plays.table.select("episode", "step", "seat", "player", chosen=chosen, held=held).with_row_index()
    cut_at = pl.col("step").filter("held").min().over("episode")
    table = (
        table.with_columns(cut=cut_at.is_not_null())
        .filter((pl.col("step") < cut_at).fill_null(True))
        # The score of a seat that changed hands is nobody's own.
        .with_columns(pl.col("chosen") & (pl.col("player").n_unique().over("episode", "seat") == 1))
        .filter(pl.col("chosen").any().over("episode"))
        .filter(pl.col("seat").n_unique().over("episode") >= seats)
    )
    if table.is_empty():
        raise InputError(
            "There is no match to practise on. That takes rows for every seat of the game, bots' too, "
            "and a seat that one player kept throughout."
        )
    notes, kept = [], plays.filter(np.isin(np.arange(len(plays)), table["index"]))
    if cut := table.filter("cut")["episode"].n_unique():
        message = (
            f"Part of {counted(cut, 'match', 'matches')} is held out, so skill is matched to what was scored "
            "before it. Leave out --no-finish to tune on whole matches."
        )
        notes.append(Note("cut-matches", message))
        kept = replace(kept, table=kept.table.with_columns(table["cut"].alias(STOPPED)))
    return kept, table["chosen"].to_numpy(), notes


def pair_imagined_matches(players: Ints, setups: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of recorded matches: one lends its players, and the other a set-up that none of them met.

    `players` is [matches, seats], and `setups` numbers each match's.
    """
    met = {(player, setup) for seated, setup in zip(players, setups, strict=True) for player in seated}
    pairs: list[tuple[int, int]] = []
    for cast, host in rng.integers(len(players), size=(20 * len(players), 2)):
        parts = {(player, setups[host]) for player in players[cast] if player != NOBODY}
        same_seats = ((players[cast] == NOBODY) == (players[host] == NOBODY)).all()
        if len(pairs) < int(MOST_IMAGINED * len(players)) and same_seats and not parts & met:
            met |= parts
            pairs.append((cast, host))
    casts, hosts = np.array(pairs, np.int64).reshape(-1, 2).T
    return casts, hosts


def predict_scores(
    players: Ints, setups: Ints, scores: Floats, new_players: Ints, new_setups: Ints
) -> Floats:
    """A player's effect plus a set-up's. Where all scores are positive, the effects multiply."""

    def one_hot(who: Ints, where: Ints) -> sparse.csr_array:
        # Seats of one set-up may differ, as a hunter's does from the hunted's.
        places = where[:, None] * who.shape[1] + np.arange(who.shape[1])
        sizes = players.max() + 2, (setups.max() + 1) * who.shape[1]
        tables = [sparse.eye_array(size, format="csr") for size in sizes]
        return sparse.hstack([tables[0][who.ravel()], tables[1][places.ravel()]], format="csr")

    if not len(new_setups):
        return np.empty(new_players.shape)
    known = (players != NOBODY).ravel()
    values = scores.ravel()[known]
    in_ratios = values.min() > 0
    fit = Ridge(SHRINKAGE).fit(one_hot(players, setups)[known], np.log(values) if in_ratios else values)
    guesses: Floats = fit.predict(one_hot(new_players, new_setups)).reshape(new_players.shape)
    return np.exp(guesses) if in_ratios else guesses
