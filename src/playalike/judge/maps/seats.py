"""Who sat where in each match, with seats chosen and cut so that only play tells the sides apart.

A map shows its set-up and its other players, and a running total shows how long the match has gone on.
None of that can be hidden from a detector, so it is made the same for both sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import stats

from playalike.core.arrays import Bools, Ints
from playalike.core.errors import InputError, Note, counted
from playalike.core.game import Game
from playalike.core.spec import Number
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, Source
from playalike.sim.replay import NO_ROW, Script, scripts

MOST_BOT_NAMES = 8
"""Up to this many names are taken as separate programs. More are clones or accounts, and count as one."""

UNLIKELY = 0.02
"""The p-value below which a difference between the sides is corrected."""
EARLY, NEARLY = 0.1, 0.98
"""Matches are cut where this share of one side's have been stopped. One that gets this near is kept."""
LEAST_KEPT = 0.25
BINS = 4
MOST_SEATS = 2_000
"""Of each side, to bound the memory."""
MISSING_GAP = 0.01


@dataclass(frozen=True)
class ReplayedBatch:
    """A batch of matches that has been replayed once."""

    script: Script
    moving: Bools
    """[steps, matches, seats]: who was to move by the rules, whether or not the log has their input."""
    missing: Ints
    """[matches, seats]: how many of those inputs the log lacks."""
    stopped: Bools
    """[matches]: whose record ends before the rules end them."""

    @classmethod
    def of(cls, game: Game, script: Script) -> Self:
        state, moves = script.start(), []
        missing = np.zeros((len(state), len(game.spec.seats)), np.int64)
        stopped = np.zeros(len(state), bool)
        for step in range(script.lengths.max()):
            moving, actions = game.to_move(state) & (step < script.lengths)[:, None], script.actions(step)
            if (stray := np.argwhere((script.rows(step) != NO_ROW) & ~moving)).size:
                raise InputError(
                    f'Episode "{script.matches[stray[0, 0]].episode}", {step:,} steps in: by the rules of '
                    f"{game.name}, seat {stray[0, 1]} is not to move. Check that the log starts at the start "
                    "of each match, has its seed as setup.seed, and is of this version of the game."
                )
            moves.append(moving)
            missing += moving & np.isnan(actions).any(axis=2)
            game.step(state, actions)
            if (last := script.lengths == step + 1).any():
                stopped |= last & game.to_move(state).any(axis=1)
        return cls(script, np.array(moves), missing, stopped)


def replay_seats(game: Game, sources: Sequence[Source]) -> tuple[pl.DataFrame, list[ReplayedBatch]]:
    """A row for each seat of a person or a bot, and the batches that its `batch` and `place` index.

    `match` numbers the episodes, and a rematch has the number of its original. `others` says who had the
    other seats, and `shared` whether a stand-in or a second player had this one for a while.
    """
    batches: list[ReplayedBatch] = []
    tables = []
    for source in sources:
        own = [ReplayedBatch.of(game, script) for script in scripts(game, source.plays)]
        played = pl.concat(
            _describe_matches(game, batch, number) for number, batch in enumerate(own, len(batches))
        )
        tables.append(_describe_players(source).join(played, on=["episode", "seat"]).sort("episode", "seat"))
        batches += own
    seats = pl.concat(tables, how="vertical_relaxed").filter(pl.col("side") != BYSTANDER)
    return seats.with_columns(match=pl.col("episode").rank("dense").cast(pl.Int64) - 1), batches


def _describe_players(source: Source) -> pl.DataFrame:
    table = source.plays.table.with_columns(side=source.sides)
    stood_in = pl.col("by").is_not_null().any() if "by" in table else pl.lit(False)
    seats = table.group_by("episode", "seat").agg(
        pl.col("player", "kind", "side").first(), shared=stood_in | (pl.col("player").n_unique() > 1)
    )
    are_programs = seats.filter(kind="bot")["player"].n_unique() <= MOST_BOT_NAMES
    who = pl.when((pl.col("kind") == "bot") & are_programs).then("player").otherwise("kind")
    others = (
        seats.select("episode", "seat")
        .join(seats.select("episode", other="seat", who=who), on="episode")
        .group_by("episode", "seat")
        .agg(others=pl.col("who").filter(pl.col("other") != pl.col("seat")).sort().str.join(", "))
    )
    return seats.join(others, on=["episode", "seat"])


def _describe_matches(game: Game, batch: ReplayedBatch, number: int) -> pl.DataFrame:
    def rows() -> Iterator[dict[str, object]]:
        decisions = batch.moving.sum(axis=0)
        for place, match in enumerate(batch.script.matches):
            for seat in game.spec.seats:
                yield {
                    "episode": match.episode,
                    "seat": seat,
                    "batch": number,
                    "place": place,
                    "steps": match.length,
                    "stopped": bool(batch.stopped[place]),
                    "decisions": int(decisions[place, seat]),
                    "missing": int(batch.missing[place, seat]),
                    **{f"setup.{name}": value for name, value in match.setup.items()},
                }

    return pl.DataFrame(list(rows()))


def balance_seats(game: Game, seats: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, list[Note]]:
    """The seats to compare, each to be read up to its `steps`; and a warning for all that was done."""
    rng = np.random.default_rng(seed)
    seats, notes = _equalise_lengths(game, seats)
    cells, kept = np.zeros(len(seats), np.int64), np.ones(len(seats), bool)
    sides, matched = seats["side"].to_numpy().astype(np.int64), []
    for name, values in _list_circumstances(game, seats):
        if not _predicts_side(values[kept], sides[kept]):
            continue
        finer = np.unique(cells * len(seats) + values, return_inverse=True)[1]
        if (chosen := _match_cells(finer, sides, rng)) is not None:
            cells, kept = finer, chosen
            matched.append(name)
        else:
            message = (
                f"The people and the bots differ in {name}, with too little overlap to even that out. "
                "A detector may be reading that, and not the player. Record both sides in the same mix."
            )
            notes.append(Note("confound", message))
    if matched:
        message = f"Left out {counted(int((~kept).sum()), 'seat')}, so that both sides are alike in "
        notes.append(Note("evened", f"{message}{' and '.join(matched)}."))
    seats = seats.filter(kept)
    drawn = seats.filter(pl.int_range(pl.len()).shuffle(seed).over("side") < MOST_SEATS)
    if len(drawn) < len(seats):
        message = f"At most {MOST_SEATS:,} seats of a side are read. Precision is for the mix that is left."
        notes.append(Note("many-seats", message))
    return drawn, [*notes, *_warn_of_missing_inputs(drawn)]


def _equalise_lengths(game: Game, seats: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    """Cuts matches to one length if one side's were stopped sooner. An end by the rules counts as play."""
    steps, stopped = seats["steps"].to_numpy(), seats["stopped"].to_numpy()
    allowed = np.where(stopped, steps, np.maximum(steps, game.length))
    people, bots = (allowed[seats["side"].to_numpy() == side] for side in (PERSON, CANDIDATE))
    if np.ptp(allowed) == 0 or not _differ(people, bots):
        return seats, []
    kept = allowed >= NEARLY * min(np.quantile(side, EARLY, method="lower") for side in (people, bots))
    horizon = int(allowed[kept].min())
    if kept.all() and horizon >= steps.max():
        return seats, []
    dropped = "" if kept.all() else f", leaving out {counted(int((~kept).sum()), 'seat')} that stopped sooner"
    message = (
        f"One side's matches were stopped sooner than the other's, so all are read up to step {horizon:,}"
        f"{dropped}. Let the bots play as long as the people."
    )
    cut = seats.filter(kept).with_columns(pl.col("steps").clip(upper_bound=horizon))
    return cut, [Note("unequal-matches", message)]


def _differ(people: Ints, bots: Ints) -> bool:
    """The first test notices a few early stops, and the second another spread around the same middle."""
    tests = stats.mannwhitneyu(people, bots), stats.ks_2samp(people, bots, method="asymp")
    return any(test.pvalue < UNLIKELY for test in tests)


def _list_circumstances(game: Game, seats: pl.DataFrame) -> Iterator[tuple[str, Ints]]:
    def codes(column: str) -> Ints:
        return seats[column].rank("dense").to_numpy().astype(np.int64) - 1

    for item in game.spec.setups:
        values = codes(f"setup.{item.name}")
        if isinstance(item, Number) and values.max() >= BINS:
            values = np.searchsorted(np.quantile(values, np.arange(1, BINS) / BINS), values)
        yield f'the set-up "{item.name}"', values
    yield "which seat they had", codes("seat")
    yield "who had the other seats", codes("others")


def _cross_tabulate(cells: Ints, sides: Ints) -> Ints:
    """[cells, sides]"""
    return np.bincount(2 * cells + sides, minlength=2 * cells.max() + 2).reshape(-1, 2)


def _predicts_side(values: Ints, sides: Ints) -> bool:
    counts = _cross_tabulate(values, sides)
    return bool(stats.chi2_contingency(counts[counts.any(axis=1)]).pvalue < UNLIKELY)


def _match_cells(cells: Ints, sides: Ints, rng: np.random.Generator) -> Bools | None:
    """Seats drawn so that every cell has the same mix of the sides, or None if too few would be left."""

    def worth(counts: Ints) -> float:
        # The harmonic mean, since a comparison is hardly surer than its smaller side.
        return float(1 / (1 / np.maximum(counts.sum(axis=0), 1e-9)).sum())

    counts = _cross_tabulate(cells, sides)
    mixes = counts[counts.all(axis=1)]
    quotas = [np.rint((counts / mix).min(axis=1, keepdims=True) * mix).astype(np.int64) for mix in mixes]
    if not quotas or worth(quota := max(quotas, key=worth)) < LEAST_KEPT * worth(counts):
        return None
    kept = np.zeros(len(cells), bool)
    for (cell, side), count in np.ndenumerate(quota):
        kept[rng.permutation(np.flatnonzero((cells == cell) & (sides == side)))[:count]] = True
    return kept


def _warn_of_missing_inputs(seats: pl.DataFrame) -> Iterator[Note]:
    people, bots = (
        seats.filter(side=side).select(pl.col("missing").sum() / pl.col("decisions").sum()).item()
        for side in (PERSON, CANDIDATE)
    )
    if abs(people - bots) > MISSING_GAP:
        message = (
            f"The log lacks {people:.1%} of the people's inputs and {bots:.1%} of the bots'. A detector sees "
            "only what the rules made of that, but if the inputs were lost in recording, that is not play."
        )
        yield Note("one-sided-gaps", message)
