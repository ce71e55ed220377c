"""Whose play is this? The player whose clone finds it likeliest."""

import numpy as np
import polars as pl
from scipy import sparse, special

from playalike.clones.collection import Clones
from playalike.clones.lesson import Lesson
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.errors import InputError, listing
from playalike.core.plays import Plays
from playalike.core.progress import stage
from playalike.judge.findings import Resemblance
from playalike.judge.identity.situational import windows_and_rows
from playalike.judge.identity.tracing import summed_up
from playalike.judge.windows import USUAL_LENGTH, Windows

LEAST_LOG_CHANCE = -20.0
"""One slip must not rule a player out."""
WORTH_OF_A_MATCH = 50
"""The decisions of one match share its map, its partner and the player's mood, so however many there are,
they count for no more than this many independent ones."""


def identify(clones: Clones, plays: Plays, *, window: int = USUAL_LENGTH) -> pl.DataFrame:
    """Name the player of each stretch of a log, from the players who have clones.

    Args:
        window: The decisions in a stretch. A seat with fewer in a match has one shorter stretch.

    Returns a row for each stretch: `episode`, `seat`, the `player` as logged, `first_step`, `last_step` and
    `decisions`; the `likeliest` player and their `probability`; the `runner_up` and the
    `runner_up_probability`. The probabilities take it that one of the cloned players did play.
    """
    _check(clones, plays, window)
    rows, windows = _stretches(clones, plays, window)
    names = pl.Series(list(clones))
    sizes = windows.sizes[:, None]
    # Kish's design effect, for decisions that are all a little alike.
    tempered = _log_likelihoods(clones, plays, rows, windows) / (1 + (sizes - 1) / WORTH_OF_A_MATCH)
    chances = special.softmax(tempered, axis=1)
    first, second = np.argsort(-tempered, axis=1, kind="stable")[:, :2].T
    each = np.arange(len(windows))
    return plays.table.select("episode", "seat", "player", first_step="step")[
        rows[windows.start]
    ].with_columns(
        last_step=plays.table["step"].gather(rows[windows.stop - 1]),
        decisions=windows.sizes,
        likeliest=names.gather(first),
        probability=chances[each, first],
        runner_up=names.gather(second),
        runner_up_probability=chances[each, second],
    )


def resemblance_by_likelihood(
    clones: Clones, people: Plays, candidates: Plays, window: int = USUAL_LENGTH
) -> Resemblance | None:
    """How often candidates that bear a cloned player's name are likeliest under that player's clone.

    There is no figure for the people where theirs is the very log that the clones were made from.
    """

    def traced(plays: Plays) -> pl.DataFrame | None:
        # Whole matches are kept, since the other seats are part of what a clone sees.
        named = pl.col("player").is_in(list(clones))
        plays = plays.filter(named.any().over("episode"))
        if not _scorable(clones, plays).any():
            return None
        found = identify(clones, plays, window=window).filter(named)
        return found.with_columns(hit=pl.col("likeliest") == pl.col("player"), chance=1 / len(clones))

    if sum(name in candidates.players for name in clones) < 2:
        return None
    _check(clones, candidates, window)
    if (theirs := traced(candidates)) is None:
        return None
    learnt_from = people.digest() == clones.quality["run"]["data_hash"]
    return summed_up("likelihood", theirs, None if learnt_from else traced(people), len(clones))


def _check(clones: Clones, plays: Plays, window: int) -> None:
    if not isinstance(clones, Clones) or not isinstance(plays, Plays):
        raise InputError("identify takes Clones, from playalike.load, and then Plays, from playalike.read.")
    if window < 1:
        raise InputError(f"A window holds at least one decision, not {window}.")
    if len(clones) < 2:
        raise InputError(
            f"There is only the clone of {listing(clones)}, so there is nobody to choose between."
        )
    needed = clones.spec.columns("act") + clones.spec.columns("obs")
    if missing := [column for column in needed if column not in plays.table]:
        game = clones.quality["run"]["game"]
        way = f'with the game "{game}"' if game else "with the same options as the log they were made from"
        raise InputError(f"The log lacks {listing(missing)}, which these clones use. Read it {way}.")


def _scorable(clones: Clones, plays: Plays) -> Bools:
    """The players' own decisions, of values that the clones know."""
    known: Bools = ~np.isnan(plays.array("act", clones.spec)).any(axis=1)
    return plays.own_decisions & known


def _stretches(clones: Clones, plays: Plays, length: int) -> tuple[Ints, Windows]:
    """Rows of the log, seat by seat, and windows over those rows."""
    order = plays.stints[0]
    rows = order[_scorable(clones, plays)[order]]
    if not len(rows):
        raise InputError(
            "The log has no whole decision with values that these clones know. "
            "`playalike inspect` shows how it was read."
        )
    seats = plays.table["seat"].to_numpy()
    bounds = runs(plays.episode_index[rows], seats[rows], plays.player_index[rows])
    return rows, Windows.covering(bounds, length, shortest=1)


def _log_likelihoods(clones: Clones, plays: Plays, rows: Ints, windows: Windows) -> Floats:
    """[windows, clones]."""
    model, (window, places) = clones.model, windows_and_rows(windows)
    holds = sparse.csc_array((np.ones(len(window)), (window, rows[places])), (len(windows), len(plays)))
    totals = np.zeros((len(windows), len(clones)))
    with stage("Trying each clone on the play") as report:
        for batch in Lesson(plays, holds.sum(axis=0) > 0, model.code).examples(model.features):
            holding = holds[:, batch.rows]
            for column, player in enumerate(model.indices(clones)):
                guess = model.distribution(batch.features, np.full(len(batch), player), batch.allowed)
                totals[:, column] += holding @ np.maximum(guess.judge(batch.levels)[0], LEAST_LOG_CHANCE)
            report(batch.rows[-1] / len(plays))
    return totals
