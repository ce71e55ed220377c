"""Training the style network: how long, how fast and how hard it is held back, by the size of the lesson."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import jax
import numpy as np

from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.lesson import Lesson
from playalike.clones.style.batches import Batch, Feed
from playalike.clones.style.descent import (
    NOISE_ROWS,
    Luck,
    Noise,
    Pace,
    State,
    descend,
    dropout_pool,
    mean_loss,
)
from playalike.clones.style.lapses import LAPSE_SHARES, Blanks
from playalike.clones.style.network import Network, Weights
from playalike.clones.style.settings import StyleSettings
from playalike.core.arrays import Bools, Ints
from playalike.core.errors import InputError

STEPS_A_CALL = 16
LARGE_BATCH, SMALL_BATCH = 256, 64
EPOCHS, AT_ROWS, FALL_OFF = 8, 100_000, 0.35
"""The most epochs for a lesson of this size, and the power by which they fall as lessons grow."""
DECAY_EPOCHS, MOST_DECAY = 3.0, 1.0
"""Weights forget over this many epochs, so the less data there is, the harder they are held back."""
LASSO = 6.0
"""In nats over the whole lesson, so it too fades as lessons grow."""
DOUBTS = (0, 10, 50, 250)
"""A player with this many decisions is moved halfway back to the population."""
DOUBT_GAIN = 0.002
PATIENCE = 4
REAL_GAIN = 0.0005


@dataclass(frozen=True)
class Result:
    weights: Weights
    """An average over about the last epoch, which acts like an ensemble."""
    reach: int
    epochs: int
    doubt: int = 0
    loss: float = math.nan


class Trainer:
    def __init__(self, lesson: Lesson, features: Features, hints: Ints, settings: StyleSettings) -> None:
        self._lesson, self._feed, self._settings = lesson, Feed(lesson, features), settings
        self._network = Network(lesson.code, features.width, hints)
        self._rng = np.random.default_rng(lesson.seed)
        self.blanks = Blanks(features, Framing(lesson.code))
        self._batch = LARGE_BATCH if len(lesson) >= 32 * LARGE_BATCH else SMALL_BATCH
        self._most_epochs = math.ceil(
            settings.effort * EPOCHS * (AT_ROWS / max(len(lesson), 500)) ** FALL_OFF
        )
        pools = [
            dropout_pool(width, settings.dropout, self._rng)
            for width in (features.width, settings.width, settings.width)
        ]
        self._noise = jax.device_put(Noise(pools, self.blanks.lapses))

    def search(self, aside: Bools, reaches: Sequence[int]) -> Iterator[Result]:
        """For each reach, the epoch that does best on the rows set aside."""
        learnt = self._lesson.chosen & ~aside
        validation, batches = (
            jax.device_put(self.blanks.lapsed(self._feed.part(aside), self._rng)),
            self._stream(learnt),
        )
        for reach in reaches:
            best, last_gain = None, 0
            for result in self._epochs(batches, int(learnt.sum()), reach, self._most_epochs):
                loss = float(mean_loss(self._network, result.weights, validation))
                if best is None or loss < best.loss:
                    last_gain = result.epochs if best is None or loss < best.loss - REAL_GAIN else last_gain
                    best = replace(result, loss=loss)
                if result.epochs - last_gain >= max(PATIENCE, self._most_epochs // 4):
                    break
            assert best is not None
            doubted = [self._doubted(best, doubt) for doubt in DOUBTS]
            losses = [float(mean_loss(self._network, each.weights, validation)) for each in doubted]
            least = next(place for place, loss in enumerate(losses) if loss <= min(losses) + DOUBT_GAIN)
            yield replace(doubted[least], loss=losses[least])

    def train(self, reach: int, epochs: int, doubt: int) -> Result:
        batches = self._stream(self._lesson.chosen)
        *_, result = self._epochs(batches, len(self._lesson), reach, min(epochs, self._most_epochs))
        return self._doubted(result, doubt)

    def _doubted(self, result: Result, doubt: int) -> Result:
        sizes = np.unique(self._lesson.plays.player_index[self._lesson.chosen], return_counts=True)[1][
            :, None
        ]
        vectors = result.weights["vectors"].copy()
        vectors[1:] -= (vectors[1:] - vectors[0]) * (doubt / (sizes + doubt))
        return replace(result, weights=result.weights | {"vectors": vectors}, doubt=doubt)

    def _stream(self, rows: Bools) -> Iterator[Batch]:
        return self._feed.stream(rows, (STEPS_A_CALL, self._batch), self._rng)

    def _epochs(self, batches: Iterator[Batch], rows: int, reach: int, epochs: int) -> Iterator[Result]:
        settings, rng, network = self._settings, self._rng, self._network
        calls = math.ceil(rows / self._batch / STEPS_A_CALL)
        steps = calls * STEPS_A_CALL
        pace = Pace(
            rate=float(settings.learning_rate),
            decay=min(1 / (DECAY_EPOCHS * steps * settings.learning_rate), MOST_DECAY),
            lasso=LASSO / max(rows, 1000),
            averaging=1 / steps,
            steps=float(steps * self._most_epochs),
        )
        used = self.blanks.reaches[reach]
        centre = next(batches).features.mean(axis=(0, 1), dtype=np.float32) * used
        players = len(self._lesson.players)
        state = State.of(network.initial(centre, used, settings.width, settings.vector, players, rng))
        for epoch in range(epochs):
            for call in range(calls):
                batch = next(batches)
                shape = batch.players.shape
                batch = batch._replace(players=batch.players * (rng.random(shape) >= settings.anonymous))
                starts = rng.integers(NOISE_ROWS - self._batch, size=(STEPS_A_CALL, len(self._noise.pools)))
                luck = Luck(starts, rng.choice(len(LAPSE_SHARES), shape, p=LAPSE_SHARES))
                # This batch was made while the last one ran; waiting keeps more from piling up.
                jax.block_until_ready(state.moments.count)
                state = descend(network, state, batch, luck, self._noise, pace)
                self._lesson.report((epoch + call / calls) / epochs)
            weights = {name: np.array(value) for name, value in state.average.items()}
            if not all(np.isfinite(value).all() for value in weights.values()):
                raise InputError("Training diverged. Try a lower learning_rate.")
            yield Result(weights, reach, epoch + 1)
