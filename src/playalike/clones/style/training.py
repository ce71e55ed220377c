"""Training the style network: how long, how fast and how hard it is held back, by the size of the lesson."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import jax
import numpy as np

from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.clones.lesson import Lesson
from playalike.clones.long_lesson import LongLesson
from playalike.clones.style.batches import Batch, Feed, Stream, long_stream, portions_for
from playalike.clones.style.descent import NOISE_ROWS, Luck, Noise, Pace, descend, dropout_pool, mean_loss
from playalike.clones.style.lapses import LAPSE_SHARES, Blanks
from playalike.clones.style.network import Network
from playalike.clones.style.run import Result, Run
from playalike.clones.style.settings import StyleSettings
from playalike.core.arrays import Bools, Ints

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


class Trainer:
    def __init__(
        self, lesson: Lesson | LongLesson, features: Features, hints: Ints, settings: StyleSettings
    ) -> None:
        self._lesson, self._features, self._settings = lesson, features, settings
        self._network = Network(lesson.code, features.width, hints)
        self._rng, self._runs = np.random.default_rng(lesson.seed), 0
        self.blanks = Blanks(features, Framing(lesson.code))
        self._shape = STEPS_A_CALL, LARGE_BATCH if len(lesson) >= 32 * LARGE_BATCH else SMALL_BATCH
        self._most_epochs = math.ceil(
            settings.effort * EPOCHS * (AT_ROWS / max(len(lesson), 500)) ** FALL_OFF
        )
        pools = [
            dropout_pool(width, settings.dropout, self._rng)
            for width in (features.width, settings.width, settings.width)
        ]
        self._noise = jax.device_put(Noise(pools, self.blanks.lapses))

    @cached_property
    def _feed(self) -> Feed:
        assert isinstance(self._lesson, Lesson)
        return Feed(self._lesson, self._features)

    def search(self, aside: Bools, reaches: Sequence[int]) -> Iterator[Result]:
        """For each reach, the epoch that does best on the rows set aside."""
        assert isinstance(self._lesson, Lesson)
        learnt = self._lesson.chosen & ~aside
        validation = jax.device_put(self.blanks.lapsed(self._feed.part(aside), self._rng))
        batches = self._feed.stream(learnt, self._shape, self._rng)
        for reach in reaches:
            best = self._run(batches, int(learnt.sum()), reach, self._most_epochs, validation)
            doubted = [self._doubted(best, doubt) for doubt in DOUBTS]
            losses = [float(mean_loss(self._network, each.weights, validation)) for each in doubted]
            least = next(place for place, loss in enumerate(losses) if loss <= min(losses) + DOUBT_GAIN)
            yield replace(doubted[least], loss=losses[least])

    def train(self, reach: int, epochs: int, doubt: int) -> Result:
        if isinstance(lesson := self._lesson, Lesson):
            batches, rows = self._feed.stream(lesson.chosen, self._shape, self._rng), len(lesson)
        else:
            batches = long_stream(lesson, self._features, self._shape, self._rng)
            # Each portion is filled up to a whole call, and an epoch must still reach the last.
            rows = len(lesson) + portions_for(lesson, self._features) * math.prod(self._shape)
        return self._doubted(self._run(batches, rows, reach, min(epochs, self._most_epochs)), doubt)

    def _doubted(self, result: Result, doubt: int) -> Result:
        vectors = result.weights["vectors"].copy()
        vectors[1:] -= (vectors[1:] - vectors[0]) * (doubt / (self._lesson.sizes[:, None] + doubt))
        return replace(result, weights=result.weights | {"vectors": vectors}, doubt=doubt)

    def _run(
        self, batches: Stream, rows: int, reach: int, epochs: int, validation: Batch | None = None
    ) -> Result:
        """After a checkpoint, what it has done is passed over with the same draws of chance."""
        calls = math.ceil(rows / math.prod(self._shape))
        pace, run = self._pace(rows, calls * STEPS_A_CALL), self._start(next(batches)(), rows, reach, epochs)
        now, patience = run.standing, max(PATIENCE, self._most_epochs // 4)
        for epoch in range(epochs):
            for call in range(epoch * calls, (epoch + 1) * calls):
                take, (named, luck) = next(batches), self._luck()
                if call == now.calls:
                    batch = take()
                    batch = batch._replace(players=batch.players * named)
                    # This batch was made while the last one ran; waiting keeps more from piling up.
                    jax.block_until_ready(run.state.moments.count)
                    run.state = descend(self._network, run.state, batch, luck, self._noise, pace)
                    now.calls += 1
                    run.keep()
                    self._lesson.report(call / calls / epochs)
            if epoch == now.epochs:
                weights = run.average()
                loss = None if validation is None else float(mean_loss(self._network, weights, validation))
                run.end_epoch(weights, loss)
                now.is_over = now.epochs == epochs or now.epochs - now.last_gain >= patience
                run.keep()
            if now.is_over and epoch + 1 == now.epochs:
                break
        return Result(run.best, reach, now.best_epochs)

    def _start(self, sample: Batch, rows: int, reach: int, epochs: int) -> Run:
        lesson, settings, used = self._lesson, self._settings, self.blanks.reaches[reach]
        centre = sample.features.mean(axis=(0, 1), dtype=np.float32) * used
        sizes = settings.width, settings.vector, len(lesson.players)
        self._runs += 1
        checkpoint = lesson.checkpoints.of(lesson.mark, self._runs, rows, reach, epochs)
        return Run.starting(self._network.initial(centre, used, *sizes, self._rng), checkpoint)

    def _pace(self, rows: int, steps: int) -> Pace:
        """`steps` make an epoch."""
        rate = float(self._settings.learning_rate)
        return Pace(
            rate=rate,
            decay=min(1 / (DECAY_EPOCHS * steps * rate), MOST_DECAY),
            lasso=LASSO / max(rows, 1000),
            averaging=1 / steps,
            steps=float(steps * self._most_epochs),
        )

    def _luck(self) -> tuple[Bools, Luck]:
        """Which rows of a call keep their player, and the rest of its chance."""
        rng, (steps, rows) = self._rng, self._shape
        named = rng.random(self._shape) >= self._settings.anonymous
        starts = rng.integers(NOISE_ROWS - rows, size=(steps, len(self._noise.pools)))
        return named, Luck(starts, rng.choice(len(LAPSE_SHARES), self._shape, p=LAPSE_SHARES))
