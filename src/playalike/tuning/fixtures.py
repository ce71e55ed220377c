"""The matches that clones practise on, and what their players did and scored there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.batches import BYTES_AT_ONCE
from playalike.clones.methods.style.drives import Setup
from playalike.clones.methods.style.model import StyleModel
from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, Note, counted
from playalike.core.game import Game
from playalike.core.match import Match
from playalike.core.plays import Plays
from playalike.core.replay import rematches
from playalike.tuning.imagined import NOBODY as NOBODY
from playalike.tuning.imagined import expected_scores, imagined


@dataclass(frozen=True)
class Fixtures:
    """The recorded matches, and then *imagined* ones: the same players in set-ups that they never met.

    Arrays are [matches, seats]. A *part* is one cloned player in one set-up.
    """

    dataset: Dataset
    matches: list[Match]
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

    @classmethod
    def of(
        cls,
        game: Game,
        dataset: Dataset,
        plain: StyleModel,
        stand_in: Callable[[str], Player],
        others: Player | None = None,
    ) -> Self:
        """From a large log, as many matches as there is room for. `others` is each clone's company."""
        dataset = dataset.sample(BYTES_AT_ONCE // (2 * (2 * plain.encoder.width - plain.network.inputs)))
        plays = dataset.plays
        matches = rematches(game, plays, stand_in)
        shape = len(matches), len(game.spec.seats)
        seat = plays.episode_index * shape[1] + plays.table["seat"].to_numpy()
        count = np.bincount(seat[dataset.chosen], minlength=shape[0] * shape[1]).reshape(shape)
        first = np.cumsum(count).reshape(shape) - count
        scores = np.bincount(seat, np.nan_to_num(plays.rewards()), count.size).reshape(shape).astype(float)
        if others is not None:
            origins, seats = np.nonzero(count)
            own = seats[:, None] == np.arange(shape[1])
            matches = [
                _among(matches[origin], place, others)
                for origin, place in zip(origins, seats.tolist(), strict=True)
            ]
            count, first, scores = count[origins] * own, first[origins], scores[origins]
        players = np.array([plain.indices(player.name for player in match.players) for match in matches])
        players[count == 0] = NOBODY
        codes = [tuple(game.spec.encode("setup", match.setup).tolist()) for match in matches]
        numbers = {code: number for number, code in enumerate(dict.fromkeys(codes))}
        setups = np.array([numbers[code] for code in codes])

        casts, hosts = imagined(players, setups, np.random.default_rng(dataset.seed))
        scores = np.vstack([scores, expected_scores(players, setups, scores, players[casts], setups[hosts])])
        casts, hosts = (np.append(np.arange(len(matches)), lenders) for lenders in (casts, hosts))
        parts: dict[tuple[int, Setup], int] = {}
        part = [
            [
                NOBODY if player == NOBODY else parts.setdefault((player, codes[host]), len(parts))
                for player in cast
            ]
            for cast, host in zip(players[casts].tolist(), hosts, strict=True)
        ]
        return cls(
            dataset,
            matches=[
                replace(matches[h], players=matches[c].players) for c, h in zip(casts, hosts, strict=True)
            ],
            recorded=len(matches),
            parts=list(parts),
            part=np.array(part),
            scores=scores,
            rows=np.argsort(seat[dataset.chosen], kind="stable"),
            first=first[hosts],
            count=count[hosts],
        )

    def twins(self, matches: Ints, seats: Ints, decisions: Ints) -> Ints:
        """The recorded decision of the same seat, as far into the same match."""
        return self.rows[self.first[matches, seats] + decisions % self.count[matches, seats]]


def _among(match: Match, seat: int, others: Player) -> Match:
    return replace(
        match, players=[own if place == seat else others for place, own in enumerate(match.players)]
    )


def playable(game: Game, plays: Plays, chosen: Bools, held: Bools) -> tuple[Plays, Bools, list[Note]]:
    """The matches that can be played again, each up to its first held-out row, and their rows to tune on."""
    table = plays.table.select("episode", "step", "seat", "player", chosen=chosen, held=held).with_row_index()
    cut_at = pl.col("step").filter("held").min().over("episode")
    table = (
        table.with_columns(cut=cut_at.is_not_null())
        .filter((pl.col("step") < cut_at).fill_null(True))
        # The score of a seat that changed hands is nobody's own.
        .with_columns(pl.col("chosen") & (pl.col("player").n_unique().over("episode", "seat") == 1))
        .filter(pl.col("chosen").any().over("episode"))
        .filter(pl.col("seat").n_unique().over("episode") == len(game.spec.seats))
    )
    if table.is_empty():
        raise InputError(
            f"There is no match to practise on. That takes rows for every seat of {game.name}, bots' too, "
            "and a seat that one player kept throughout."
        )
    notes = []
    if cut := table.filter("cut")["episode"].n_unique():
        message = (
            f"Part of {counted(cut, 'match', 'matches')} is held out, so skill is matched to what was scored "
            "before it. Leave out --no-finish to tune on whole matches."
        )
        notes.append(Note("cut-matches", message))
    return plays.filter(np.isin(np.arange(len(plays)), table["index"])), table["chosen"].to_numpy(), notes
