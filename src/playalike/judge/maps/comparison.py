"""From two sides' logs to the paper's table."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Literal, TypedDict

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, tell
from playalike.core.game import Game
from playalike.judge.evidence import CANDIDATE, PERSON, Source
from playalike.judge.folds import FOLDS, Folds, check_enough
from playalike.judge.maps.crossfit import ModelScores, crossfit
from playalike.judge.maps.fairness import evened
from playalike.judge.maps.models import models
from playalike.judge.maps.seats import seated
from playalike.judge.maps.summaries import summary_names
from playalike.judge.maps.tapes import STATES, Tapes, decisions_read
from playalike.judge.maps.views import Views
from playalike.stats import classification
from playalike.stats.intervals import Figure

ENOUGH_SEATS = 100


class CountedSeats(TypedDict):
    """The seats that the figures count."""

    kind: str
    """The commonest in the log: for people `human`, `simulated` or `unknown`."""
    seats: int
    players: int
    matches: int


class ComparisonRun(TypedDict):
    seed: int
    folds: int
    states: int
    training_steps: int
    layers: list[str]
    numbers: list[str]
    summaries: list[str]
    data_hashes: list[str]
    versions: dict[str, str]


class DetectorComparison(TypedDict):
    game: str
    people: CountedSeats
    bots: CountedSeats
    rows: list[ModelScores]
    length_auc: Figure
    """A control: the chance that a bot's seat has more decisions than a person's."""
    run: ComparisonRun
    warnings: list[dict[Literal["code", "message"], str]]


def compare(
    game: Game, sources: Sequence[Source], notes: Sequence[Note], seed: int, steps: int
) -> DetectorComparison:
    """`notes` are the warnings so far, which have not been told."""
    with stage(f"Replaying the matches through {game.name}"):
        seats, reels = seated(game, sources)
        views = Views(game, reels[0].script.start()[:1])
        notes = [*notes, *_of_views(game, views), *_of_shared_seats(seats)]
        seats, of_fairness = evened(game, _with_both_sides(seats.filter(~pl.col("shared"))), seed)
        seats = _with_both_sides(seats.filter(decisions_read(seats, reels) > 0))
        notes += [*of_fairness, *check_enough(seats)]
        tapes = Tapes.of(game, views, seats, reels)
    tell(notes)
    sides = seats["side"].to_numpy().astype(np.int64)
    bots, folds = sides == CANDIDATE, Folds.of(seats, sides, seed)
    rows, kept = crossfit(models(tapes, steps), tapes, bots, folds, seed)
    people, candidates = (_side(seats.filter(kept & (sides == side))) for side in (PERSON, CANDIDATE))
    tell(of_size := list(_of_size(min(people["seats"], candidates["seats"]))))
    told = [note for source in sources for note in source.plays.notes]
    return DetectorComparison(
        game=game.name,
        people=people,
        bots=candidates,
        rows=rows,
        length_auc=classification.auc(
            tapes.decisions[kept] * 1.0, bots[kept], folds.player[kept], folds.group[kept]
        ),
        run=ComparisonRun(
            seed=seed,
            folds=FOLDS,
            states=STATES,
            training_steps=steps,
            layers=list(game.layer_names),
            numbers=list(views.total_names),
            summaries=summary_names(views.total_names),
            data_hashes=[source.plays.digest() for source in sources],
            versions={name: version(name) for name in ("playalike", "numpy", "jax", "optax")},
        ),
        warnings=[{"code": n.code, "message": n.message} for n in dict.fromkeys([*told, *notes, *of_size])],
    )


def _with_both_sides(seats: pl.DataFrame) -> pl.DataFrame:
    for side, who in ((PERSON, "person"), (CANDIDATE, "bot")):
        if side not in seats["side"]:
            raise InputError(
                f"No seat in the log was played throughout by a {who}. Name the column that tells people "
                "from bots with --kind, or give the bots' log first and the people's with --against."
            )
    return seats


def _side(seats: pl.DataFrame) -> CountedSeats:
    return CountedSeats(
        kind=seats["kind"].mode().sort()[0],
        seats=len(seats),
        players=seats["player"].n_unique(),
        matches=seats["match"].n_unique(),
    )


def _of_views(game: Game, views: Views) -> Iterator[Note]:
    if not views.has_maps:
        message = f"{game.name} has no layers(), so the table lacks the rows that read maps."
        yield Note("no-layers", message)
    if not views.has_totals:
        yield Note("no-totals", f"{game.name} has no totals(), so the numbers count its rewards and events.")


def _of_shared_seats(seats: pl.DataFrame) -> Iterator[Note]:
    if count := int(seats["shared"].sum()):
        message = f"Left out {counted(count, 'seat')} that a stand-in or a second player had for a while."
        yield Note("shared-seats", message)


def _of_size(rarer: int) -> Iterator[Note]:
    if rarer < ENOUGH_SEATS:
        message = (
            f"The rarer side has only {counted(rarer, 'seat')} in the figures. Under {ENOUGH_SEATS}, "
            "a network learns little and the rows cannot be ranked. Record more."
        )
        yield Note("few-seats", message)
