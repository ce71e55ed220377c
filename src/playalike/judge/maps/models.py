"""The four models of the paper's table. Each learns from some seats, and scores them all."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import jax
import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.detectors.base import balance_weights
from playalike.judge.maps import network
from playalike.judge.maps.network import MAPS, NUMBERS, Inputs
from playalike.judge.maps.sequences import SeatSequences
from playalike.nn.trainer import Schedule, TrainState, train

BATCH, CROP = 16, 32
"""A network learns from crops, which are many more than the seats and quicker to go through."""
STEPS, STEPS_A_CALL = 400, 10
RATE, DECAY = 0.01, 0.1
SEATS_AT_ONCE = 8
ROUNDS = 100
TREES = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "eta": 0.1,
    "max_depth": 3,
    "subsample": 0.8,
    "colsample_bytree": 0.6,
    "nthread": 1,
}


class MapModel(ABC):
    name: str

    @abstractmethod
    def scores(self, sequences: SeatSequences, train_seats: Ints, bots: Bools, seed: int) -> Floats:
        """Every seat's score, higher for bots. `bots` labels only the `train_seats` seats."""


@dataclass(frozen=True)
class MapTrees(MapModel):
    name: str

    def scores(self, sequences: SeatSequences, train_seats: Ints, bots: Bools, seed: int) -> Floats:
        import xgboost

        weights = balance_weights(bots, np.zeros_like(train_seats), np.ones(len(train_seats)))
        data = xgboost.DMatrix(sequences.summaries[train_seats], bots, weight=weights, nthread=1)
        booster = xgboost.train({**TREES, "seed": seed}, data, ROUNDS)
        scores: Floats = booster.inplace_predict(sequences.summaries, predict_type="margin")
        return scores


@dataclass(frozen=True)
class MapNetwork(MapModel):
    name: str
    branches: tuple[str, ...]
    steps: int

    def scores(self, sequences: SeatSequences, train_seats: Ints, bots: Bools, seed: int) -> Floats:
        rng, numbers = np.random.default_rng(seed), standardise(sequences, train_seats)

        def read(seats: Ints, offsets: Ints, length: int) -> tuple[Inputs, Bools]:
            rows, present = sequences.rows(seats, offsets, length)
            inputs: Inputs = {NUMBERS: numbers[rows[1:]]} if NUMBERS in self.branches else {}
            if MAPS in self.branches and sequences.maps is not None:
                inputs[MAPS] = sequences.maps[rows]
            return inputs, present

        def draw_batch() -> tuple[Inputs, Bools]:
            # Each side fills half of a batch, however rare it is.
            seats = np.concatenate(
                [rng.choice(train_seats[bots == side], BATCH // 2) for side in (False, True)]
            )
            return read(seats, rng.integers(np.maximum(sequences.lengths[seats] - CROP, 0) + 1), CROP)

        state = TrainState.of(network.init_weights(rng, read(train_seats, np.zeros_like(train_seats), 0)[0]))
        labels, schedule = np.arange(BATCH) >= BATCH // 2, Schedule(RATE, DECAY, cooling=1 / (self.steps + 1))
        # Calls of one length are compiled once.
        at_once = math.gcd(self.steps, STEPS_A_CALL)
        for _ in range(self.steps // at_once):
            batches = jax.tree.map(lambda *each: np.stack(each), *(draw_batch() for _ in range(at_once)))
            state, _ = train(network.loss, state, batches, labels, schedule)

        count, longest = len(sequences.lengths), int(sequences.lengths.max())
        groups = np.resize(np.arange(count), (-(-count // SEATS_AT_ONCE), SEATS_AT_ONCE))
        scores = [
            network.score(state.weights, *read(seats, np.zeros_like(seats), longest)) for seats in groups
        ]
        return np.concatenate(scores)[:count]


def list_models(sequences: SeatSequences, steps: int) -> list[MapModel]:
    """The models that the game's views allow, in the order of the paper's table."""
    networks = {"maps and numbers": (MAPS, NUMBERS), "numbers only": (NUMBERS,), "maps only": (MAPS,)}
    return [
        *(
            MapNetwork(name, branches, steps)
            for name, branches in networks.items()
            if sequences.maps is not None or MAPS not in branches
        ),
        MapTrees(f"XGBoost on {sequences.summaries.shape[1]} match summaries"),
    ]


def standardise(sequences: SeatSequences, train_seats: Ints) -> Floats:
    """[states, 2 × totals]: each number and its latest change, on the scale of the training seats' alone."""
    changes = np.diff(sequences.numbers, axis=0, prepend=sequences.numbers[:1])
    changes[sequences.starts] = 0
    values = np.column_stack([sequences.numbers, changes])
    known = values[
        np.repeat(np.isin(np.arange(len(sequences.lengths)), train_seats), sequences.lengths)
    ].astype(float)
    spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
    # A rare event is dozens of deviations out, and would drown the rest.
    squashed: Floats = np.arcsinh((values - known.mean(axis=0)) / spread).astype(np.float32)
    return squashed
