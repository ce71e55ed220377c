"""Finding assistance that acts on a tenth of the ticks. It is made up, and laid over real people's play."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import playalike
from benchmarks import overlays
from benchmarks.common import Table
from benchmarks.data import MELEE, STAR

FLOORS = {"other kinds": 0.90, "people alone": 0.75}
AIMS = {"other kinds": "0.97, and 70% caught", "people alone": "0.90"}


@dataclass(frozen=True)
class Game:
    log: Path
    kinds: Sequence[str]
    assist: Callable[[pl.DataFrame, str, str, overlays.Rng], pl.DataFrame]
    parts: int = 1
    """Where seats are few, each one that is learnt from is cut into so many."""


GAMES = {
    "the star": Game(STAR / "traces.csv.gz", list(overlays.AIMS), overlays.assist_aim),
    "Melee": Game(MELEE / "online.parquet", list(overlays.MACROS), overlays.assist_buttons, 2),
}


def run(seed: int = 0) -> Table:
    by_strength = [f"AUC, {strength}" for strength in overlays.STRENGTHS]
    measures = ("AUC", *by_strength, "caught at 1%", "honest seats flagged", "moments that were assisted")
    table = Table(("people", "trained with", *measures, "at least", "aim"))
    for name, game in GAMES.items():
        seats = pl.concat(score_seats(game, seed))
        for taught, floor in FLOORS.items():
            rows = seats.filter(taught=taught)
            honest, assisted = rows.filter(strength="none"), rows.filter(pl.col("strength") != "none")
            aucs = [_auc(rows, strengths) for strengths in (overlays.STRENGTHS, *zip(overlays.STRENGTHS))]
            shares = assisted["flagged"].mean(), assisted["hits"].sum() / assisted["shown"].sum()
            accused = f"{honest['flagged'].mean():.1%}"
            cells = (*(f"{auc:.2f}" for auc in aucs), f"{shares[0]:.0%}", accused, f"{shares[1]:.0%}")
            table.add(name, taught, *cells, f"{floor:.2f}", AIMS[taught])
            table.require(aucs[0] >= floor, f"{name}, trained with {taught}: an AUC of {floor}")
        print(table.markdown(), flush=True)
    return table


def score_seats(game: Game, seed: int) -> Iterator[pl.DataFrame]:
    """Each third of the people is left out of training in turn, with each kind of assistance in turn."""
    rng, log = np.random.default_rng(seed), playalike.read(game.log).table
    seats = [
        seat.with_columns(episode=pl.format("{} {}", "episode", "seat"), seat=0, assisted=False)
        for seat in log.partition_by("episode", "seat")
    ]
    people = rng.permutation(log["player"].unique().sort()).tolist()
    for third in range(3):
        unseen = [seat for seat in seats if seat["player"][0] in people[third::3]]
        known = [seat for seat in seats if seat["player"][0] not in people[third::3]]
        known = [part for seat in known for part in _cut(seat, game.parts)]
        alone = playalike.train_detector(_read(known), seed=seed)
        for kind in game.kinds:
            others = [other for other in game.kinds if other != kind]
            # No tick is both honest and assisted in training, which would make the difference too plain.
            cheats = [
                game.assist(seat, others[number % len(others)], rng.choice(overlays.STRENGTHS), rng)
                for number, seat in enumerate(known[1::2])
            ]
            labelled = [*known[::2], *(seat.with_columns(kind=pl.lit("bot")) for seat in cheats)]
            tested = [
                (seat if strength == "none" else game.assist(seat, kind, strength, rng)).with_columns(
                    episode=pl.format("{} {}", "episode", pl.lit(strength)), strength=pl.lit(strength)
                )
                for seat in unseen
                for strength in ("none", *overlays.STRENGTHS)
            ]
            detectors, log = (playalike.train_detector(_read(labelled), seed=seed), alone), _read(tested)
            for taught, detector in zip(FLOORS, detectors, strict=True):
                scored = _marked(detector.score(log).seats, tested)
                yield scored.with_columns(taught=pl.lit(taught), turn=pl.lit(f"{third} {kind}"))


def _cut(seat: pl.DataFrame, parts: int) -> Iterator[pl.DataFrame]:
    for number, part in enumerate(seat.iter_slices(-(-len(seat) // parts))):
        yield part.with_columns(pl.col("episode") + f" {number}")


def _read(seats: list[pl.DataFrame]) -> playalike.Plays:
    table = pl.concat(seats, how="diagonal_relaxed")
    return playalike.read(table.drop("assisted", "strength", "time", strict=False))


def _marked(scores: pl.DataFrame, tested: list[pl.DataFrame]) -> pl.DataFrame:
    """With how many of each seat's moments have an assisted tick in them, or one just before."""
    by_name, rows = {seat["episode"][0]: seat for seat in tested}, []
    for episode, score, verdict, moments in scores.select(
        "episode", "score", "verdict", "moments"
    ).iter_rows():
        seat, spans = (
            by_name[episode],
            [span.split(" to ") for span in moments.split("; ")] if moments else [],
        )
        steps = seat.filter("assisted")["step"]
        hits = sum(steps.is_between(int(first) - 1, int(last)).any() for first, last in spans)
        rows.append((seat["strength"][0], score, verdict in ("bot", "outlier"), len(spans), hits))
    return pl.DataFrame(rows, ["strength", "score", "flagged", "shown", "hits"], orient="row")


def _auc(seats: pl.DataFrame, strengths: Sequence[str]) -> float:
    """The mean over the rounds, each of which has a detector of its own."""
    rounds = seats.filter(pl.col("strength").is_in(["none", *strengths])).partition_by("turn")
    return float(np.mean([roc_auc_score(rows["strength"] != "none", rows["score"]) for rows in rounds]))
