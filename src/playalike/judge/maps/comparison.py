"""Cross-validates the paper's four models on two sides' logs, and makes its table."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import Literal, TypedDict

import numpy as np
import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, Note, counted, tell
from playalike.core.game import Game
from playalike.judge.evidence import CANDIDATE, PERSON, Source
from playalike.judge.findings import to_warnings
from playalike.judge.folds import FOLDS, NOTHING_TO_HOLD_OUT, Folds, check_enough
from playalike.judge.maps.models import MapModel, list_models
from playalike.judge.maps.seats import balance_seats, replay_seats
from playalike.judge.maps.sequences import STATES, GameViews, SeatSequences, count_decisions, summary_names
from playalike.stats import classification
from playalike.stats.intervals import Figure

ENOUGH_SEATS = 100


class ModelScores(TypedDict):
    """One model's figures, over seats and out of fold."""

    model: str
    macro_f1: Figure
    precision_people: Figure | None
    """None where it called nobody a person."""
    recall_people: Figure
    auc: Figure


def cross_validate(
    models: Sequence[MapModel], sequences: SeatSequences, bots: Bools, folds: Folds, seed: int
) -> tuple[list[ModelScores], Bools]:
    """Each model's out-of-fold figures, and which seats they count."""
    usable = [fold for fold in range(FOLDS) if len(np.unique(bots[folds.learns(fold)])) == 2]
    counted = folds.counted & np.isin(folds.player, usable)
    if len(np.unique(bots[counted])) < 2:
        raise InputError(NOTHING_TO_HOLD_OUT)
    margins, jobs = np.zeros((len(models), len(bots))), list(product(usable, range(len(models))))

    def run(job: tuple[int, int]) -> Floats:
        fold, model = job
        train_seats = np.flatnonzero(folds.learns(fold))
        scores = models[model].scores(sequences, train_seats, bots[train_seats], seed + fold)
        own: Floats = scores[folds.player == fold] - find_threshold(scores[train_seats], bots[train_seats])
        return own

    with stage("Training the detectors") as report:
        for (fold, model), own in zip(
            jobs, parallel_map(run, jobs, threads=True, report=report), strict=True
        ):
            margins[model, folds.player == fold] = own
    rows = [_score_model(m.name, own, bots, folds, counted) for m, own in zip(models, margins, strict=True)]
    return rows, counted


def find_threshold(scores: Floats, bots: Bools) -> float:
    """The threshold that labels as many of these seats people as there really are.

    Both sides weigh the same in training, so a bar of 0 would bury the rare one in false alarms.
    """
    people = int((~bots).sum())
    return float(np.sort(scores)[people - 1 : people + 1].mean())


def _score_model(name: str, margins: Floats, bots: Bools, folds: Folds, counted: Bools) -> ModelScores:
    margins, bots, groups = margins[counted], bots[counted], folds.group[counted]
    accused = margins > 0

    precision, recall = (
        partial(classification.measure_confusion, measure, accused, bots, groups)
        for measure in (lambda tn, fp, fn, tp: tn / (tn + fn), lambda tn, fp, fn, tp: tn / (tn + fp))
    )
    return ModelScores(
        model=name,
        macro_f1=classification.macro_f1(accused, bots, groups),
        precision_people=None if accused.all() else precision(),
        recall_people=recall(),
        auc=classification.auc(margins, bots, folds.player[counted], groups),
    )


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
        seats, batches = replay_seats(game, sources)
        views = GameViews(game, batches[0].script.start()[:1])
        notes = [*notes, *_warn_of_views(game, views), *_warn_of_shared_seats(seats)]
        seats, of_fairness = balance_seats(game, _require_both_sides(seats.filter(~pl.col("shared"))), seed)
        seats = _require_both_sides(seats.filter(count_decisions(seats, batches) > 0))
        notes += [*of_fairness, *check_enough(seats)]
        sequences = SeatSequences.of(game, views, seats, batches)
    tell(notes)
    sides = seats["side"].to_numpy().astype(np.int64)
    bots, folds = sides == CANDIDATE, Folds.of(seats, sides, seed)
    rows, kept = cross_validate(list_models(sequences, steps), sequences, bots, folds, seed)
    people, candidates = (_count_seats(seats.filter(kept & (sides == side))) for side in (PERSON, CANDIDATE))
    tell(of_size := list(_warn_of_size(min(people["seats"], candidates["seats"]))))
    told = [note for source in sources for note in source.plays.notes]
    return DetectorComparison(
        game=game.name,
        people=people,
        bots=candidates,
        rows=rows,
        length_auc=classification.auc(
            sequences.decisions[kept] * 1.0, bots[kept], folds.player[kept], folds.group[kept]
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
        warnings=to_warnings([*told, *notes, *of_size]),
    )


def _require_both_sides(seats: pl.DataFrame) -> pl.DataFrame:
    for side, who in ((PERSON, "person"), (CANDIDATE, "bot")):
        if side not in seats["side"]:
            raise InputError(
                f"No seat in the log was played throughout by a {who}. Name the column that tells people "
                "from bots with --kind, or give the bots' log first and the people's with --against."
            )
    return seats


def _count_seats(seats: pl.DataFrame) -> CountedSeats:
    return CountedSeats(
        kind=seats["kind"].mode().sort()[0],
        seats=len(seats),
        players=seats["player"].n_unique(),
        matches=seats["match"].n_unique(),
    )


def _warn_of_views(game: Game, views: GameViews) -> Iterator[Note]:
    if not views.has_maps:
        message = f"{game.name} has no layers(), so the table lacks the rows that read maps."
        yield Note("no-layers", message)
    if not views.has_totals:
        yield Note("no-totals", f"{game.name} has no totals(), so the numbers count its rewards and events.")


def _warn_of_shared_seats(seats: pl.DataFrame) -> Iterator[Note]:
    if count := int(seats["shared"].sum()):
        message = f"Left out {counted(count, 'seat')} that a stand-in or a second player had for a while."
        yield Note("shared-seats", message)


def _warn_of_size(rarer: int) -> Iterator[Note]:
    if rarer < ENOUGH_SEATS:
        message = (
            f"The rarer side has only {counted(rarer, 'seat')} in the figures. Under {ENOUGH_SEATS}, "
            "a network learns little and the rows cannot be ranked. Record more."
        )
        yield Note("few-seats", message)
