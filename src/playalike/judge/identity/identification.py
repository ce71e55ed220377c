"""Names the player of a stretch of play: the one whose clone, and whose fingerprint, fit it best."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse, special

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.errors import InputError, listing
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, SHORTEST, Evidence, Source
from playalike.judge.findings import Resemblance
from playalike.judge.identity.situational import measure_departures
from playalike.judge.identity.tracing import WindowFingerprints, measure_similarity, summarise_tracing
from playalike.judge.windows import USUAL_LENGTH, Windows, segment_bounds

MOST_TRIALS = 50_000_000
"""Clones times decisions. With many clones, the judge traces only as many players as fit in this."""

LEAST_LOG_CHANCE = -20.0
"""One slip must not rule a player out."""
WORTH_OF_A_MATCH = 70
"""The decisions of one match share its map, its partner and the player's mood, so however many there are,
they count for no more than this many independent ones."""


def whole_decisions(plays: Plays, spec: Spec) -> Bools:
    """The players' own decisions, of values that the spec has."""
    whole: Bools = plays.own_decisions & ~np.isnan(plays.array("act", spec).sum(axis=1))
    return whole


@dataclass(frozen=True)
class Stretches:
    plays: Plays
    rows: Ints
    """The log's whole decisions, in the order that `Evidence` would put them in."""
    windows: Windows
    """Over `rows`. None holds two players, matches or seats."""

    @classmethod
    def of(cls, plays: Plays, spec: Spec, length: int) -> Self:
        keys = plays.table["seat"].to_numpy(), plays.episode_index, plays.player_index
        order = np.lexsort(keys)
        rows = order[whole_decisions(plays, spec)[order]]
        if not len(rows):
            raise InputError(
                "The log has no whole decision with values that these clones know. "
                "`playalike inspect` shows how it was read."
            )
        return cls(plays, rows, Windows.covering(runs(*(key[rows] for key in keys)), length, shortest=1))

    def table(self) -> pl.DataFrame:
        firsts, lasts = self.rows[self.windows.start], self.rows[self.windows.stop - 1]
        opening = self.plays.table.select("episode", "seat", "player", first_step="step")[firsts]
        return opening.with_columns(last_step=self.plays.table["step"][lasts], decisions=self.windows.sizes)


def identify(
    clones: Clones, plays: Plays, *, window: int = USUAL_LENGTH, known: Plays | None = None
) -> pl.DataFrame:
    """Name the player of each stretch of a log, from the players who have clones.

    Args:
        window: The decisions in a stretch. A seat with fewer in a match has one shorter stretch.
        known: Other play by the cloned players, such as the log that the clones were made from. Their
            situational fingerprints then have an equal say, which names more stretches rightly.

    The result has a row for each stretch: `episode`, `seat`, the `player` as logged, `first_step`,
    `last_step` and `decisions`; the `likeliest` player and their `probability`; the `runner_up` and the
    `runner_up_probability`. The probabilities take it that one of the cloned players did play.
    """
    _check_inputs(clones, plays, window)
    stretches = Stretches.of(plays, clones.spec, window)
    if known is None:
        chances = combine_scores(tempered_likelihoods(clones, stretches))
    else:
        _check_inputs(clones, known, window)
        chances = combine_scores(
            fingerprint_scores(clones, stretches, known), tempered_likelihoods(clones, stretches)
        )
    names, each = pl.Series(list(clones)), np.arange(len(chances))
    first, second = np.argsort(-chances, axis=1, kind="stable")[:, :2].T
    named = stretches.table().with_columns(
        likeliest=names.gather(first),
        probability=chances[each, first],
        runner_up=names.gather(second),
        runner_up_probability=chances[each, second],
    )
    return named.sort("episode", "seat", "first_step")


def combine_scores(*scores: Floats) -> Floats:
    """Probabilities from several log-odds. They rest on the same play, so are averaged and not added."""
    chances: Floats = special.softmax(np.mean(scores, axis=0), axis=1)
    return chances


def fingerprint_scores(clones: Clones, stretches: Stretches, known: Plays) -> Floats:
    """[stretches, clones]: closeness to each player's known play, in spreads of a chance cosine."""
    names, asked = list(clones), stretches.windows
    theirs = known.table["player"].is_in(names).to_numpy()
    sources = (
        Source(known, np.where(theirs, PERSON, BYSTANDER)),
        Source(stretches.plays, np.full(len(stretches.plays), CANDIDATE)),
    )
    evidence = Evidence.of(sources, clones.spec, clones.model.code)
    if absent := sorted(set(names) - set(evidence.stints.filter(side=PERSON)["player"])):
        raise InputError(f"The known play has none by {listing(absent)}. Give some by every cloned player.")

    # The known play comes first in the evidence, and the stretches' rows follow.
    split, bounds = len(evidence) - len(stretches.rows), segment_bounds(evidence)
    samples = Windows.covering(bounds[bounds <= split], max(asked.sizes.max(), SHORTEST), shortest=1)
    both = Windows(np.append(samples.start, asked.start + split), np.append(samples.stop, asked.stop + split))
    prints = WindowFingerprints.of(evidence, measure_departures(evidence, both, np.arange(split)), both.start)
    players = evidence.stints["player"].gather(evidence.stint[samples.start])
    owners = players.replace_strict(names, range(len(names))).to_numpy()
    cosines = measure_similarity(prints, np.arange(len(samples)), owners, np.arange(len(samples), len(both)))
    scores: Floats = cosines * np.sqrt(prints.habits.shape[1])
    return scores


def trace_by_likelihood(
    clones: Clones,
    people: Plays,
    candidates: Plays,
    window: int = USUAL_LENGTH,
    judged: tuple[Bools, Bools] | None = None,
) -> Resemblance | None:
    """How often candidates that bear a cloned player's name are likeliest under that player's clone.

    `judged` has the rows of each log that are its side's; the rest count only as opponents. There is no
    figure for the people where theirs is the very log that the clones were made from.
    """

    def traced(plays: Plays, rows: Bools) -> pl.DataFrame | None:
        _check_inputs(clones, plays, window)
        # A person and their clone bear one name, so the other side's is taken off.
        nameless = pl.when(pl.Series(rows)).then("player").otherwise(pl.lit("")).alias("player")
        plays = replace(plays, table=plays.table.with_columns(nameless))
        named = pl.col("player").is_in(chosen)
        # Whole matches are kept, since the other seats are part of what a clone sees.
        plays = plays.filter(named.any().over("episode"))
        if not whole_decisions(plays, clones.spec).any():
            return None
        found = identify(clones, plays, window=window).filter(named)
        return found.with_columns(hit=pl.col("likeliest") == pl.col("player"), chance=1 / len(clones))

    real, tried = judged or (np.ones(len(people), bool), np.ones(len(candidates), bool))
    names = sorted(set(clones) & set(candidates.table["player"].filter(tried).unique()))
    share = MOST_TRIALS / (len(clones) * max(len(people), len(candidates)))
    chosen = np.random.default_rng(0).permutation(names)[: max(int(share * len(names)), 2)].tolist()
    if len(names) < 2 or (theirs := traced(candidates, tried)) is None:
        return None
    logs = [people] if real.all() else [people, people.filter(real)]
    learnt_from = any(log.digest() == clones.quality["run"]["data_hash"] for log in logs)
    return summarise_tracing("likelihood", theirs, None if learnt_from else traced(people, real), len(clones))


def _check_inputs(clones: Clones, plays: Plays, window: int) -> None:
    if not isinstance(clones, Clones) or not isinstance(plays, Plays):
        raise InputError("identify takes Clones, from playalike.load, and then Plays, from playalike.read.")
    if window < 1:
        raise InputError(f"A window holds at least one decision, not {window}.")
    if len(clones) < 2:
        raise InputError(f"Only {listing(clones)} has a clone, so there is nobody to choose between.")
    needed = clones.spec.columns("act") + clones.spec.columns("obs")
    if missing := [column for column in needed if column not in plays.table]:
        game = clones.quality["run"]["game"]
        way = f'with the game "{game}"' if game else "with the same options as the log they were made from"
        raise InputError(f"The log lacks {listing(missing)}, which these clones use. Read it {way}.")


def tempered_likelihoods(clones: Clones, stretches: Stretches) -> Floats:
    """[stretches, clones]: log-likelihoods over Kish's design effect, for decisions all a little alike."""
    redundancy = 1 + (stretches.windows.sizes[:, None] - 1) / WORTH_OF_A_MATCH
    return _log_likelihoods(clones, stretches) / redundancy


def _log_likelihoods(clones: Clones, stretches: Stretches) -> Floats:
    model, plays, count = clones.model, stretches.plays, len(stretches.windows)
    stretch, places = stretches.windows.rows()
    holds = sparse.csc_array((np.ones(len(stretch)), (stretch, stretches.rows[places])), (count, len(plays)))
    totals = np.zeros((count, len(clones)))
    with stage("Trying each clone on the play") as report:
        for batch in Dataset(plays, holds.sum(axis=0) > 0, model.code).examples(model.encoder):
            holding = holds[:, batch.rows]
            for column, player in enumerate(model.indices(clones)):
                guess = model.distribution(batch.features, np.full(len(batch), player), batch.allowed)
                totals[:, column] += holding @ np.maximum(guess.judge(batch.levels)[0], LEAST_LOG_CHANCE)
            report(batch.rows[-1] / len(plays))
    return totals
