"""Training the style network: how long, how fast and how hard it is held back, by the size of the dataset."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import jax
import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.encoder import Encoder
from playalike.clones.inputs import Inputs
from playalike.clones.methods.style.batches import Batch, Feed, Sequences, StepBatch
from playalike.clones.methods.style.history_dropout import DROPOUT_SHARES, HistoryMasks
from playalike.clones.methods.style.losses import CloningLoss, Constants, StepInputs, log_losses
from playalike.clones.methods.style.network import Network
from playalike.clones.methods.style.plan import NetworkPlan
from playalike.clones.methods.style.run import Result, TrainingRun
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.arrays import Bools
from playalike.nn.layers import Array, Weights
from playalike.nn.trainer import NOISE_ROWS, Schedule, dropout_pool, train

STEPS_A_CALL = 16
LARGE_BATCH, SMALL_BATCH = 256, 64
LONG_SEQUENCE, SHORT_SEQUENCE = 16, 8
"""Gradients go back through so many decisions. The memory itself is carried on from batch to batch."""

EPOCHS, AT_ROWS, FALL_OFF = 16, 100_000, (0.35, 0.6)
"""The most epochs for a dataset of this size, and the powers by which they fall up to it and beyond."""

DECAY_EPOCHS, MOST_DECAY = 6.0, 1.0
"""Weights forget over this many epochs, so the less data there is, the harder they are held back."""

LASSO = 9.0
"""In nats over the whole dataset, so it too fades as datasets grow."""

PRUNING_SHARE = 0.3
"""The lasso grows over this share of the steps, so that subtle inputs can first prove useful."""

WARM_UP_STEPS, LONGEST_GRADIENT = 50.0, 5.0
COOLING = 0.8
"""The share of the learning rate that is gone by the last step allowed."""

DOUBTS = (0, 10, 50, 250)
"""A player with this many decisions is moved halfway back to the population."""

DOUBT_GAIN = 0.002
CLEARLY_WORSE = 0.03
PATIENCE = 4
VALIDATION_LANE = 256


class Trainer:
    def __init__(
        self, dataset: Dataset | StreamingDataset, plan: NetworkPlan, settings: StyleSettings
    ) -> None:
        self._dataset, self._settings, self._architecture = dataset, settings, plan.architecture
        self._network = Network(plan.architecture, plan.hints)
        self._feed = Feed(replace(dataset, code=plan.architecture.code), plan.architecture, plan.intents)
        self._rng, self._runs = np.random.default_rng(dataset.seed), 0
        self._blanks = HistoryMasks(plan.architecture)

        is_large = len(dataset) >= 32 * LARGE_BATCH
        length = (LONG_SEQUENCE if is_large else SHORT_SEQUENCE) if plan.architecture.state_width else 1
        self._shape = STEPS_A_CALL, length, (LARGE_BATCH if is_large else SMALL_BATCH) // length
        self._most_epochs = math.ceil(
            settings.effort * EPOCHS * (AT_ROWS / max(len(dataset), 500)) ** FALL_OFF[len(dataset) > AT_ROWS]
        )
        widths = self._network.inputs, settings.width, settings.width
        self._dropout = [dropout_pool(width, settings.dropout, self._rng) for width in widths]
        # Doubt about the present makes a clone hedge, and so play worse, so only its memory is dropped.
        self._dropout[0][:, ~self._blanks.dropped[: widths[0]]] = 1

    def search(self, aside: Bools, reaches: Sequence[int]) -> Iterator[Result]:
        """For each reach, the epoch that does best on the rows set aside, until less memory does harm."""
        assert isinstance(self._dataset, Dataset)
        learnt, validation = self._dataset.chosen & ~aside, self._feed.part(aside)
        calls = self._feed.stream(learnt, self._shape, self._rng)
        lowest = math.inf
        for reach in reaches:
            best = self._run(calls, int(learnt.sum()), reach, self._most_epochs, validation)
            doubted, batch = (
                [self._doubted(best, doubt) for doubt in DOUBTS],
                self._encode(best.weights, validation),
            )
            losses = [self._loss(each.weights, batch) for each in doubted]
            least = next(place for place, loss in enumerate(losses) if loss <= min(losses) + DOUBT_GAIN)
            yield replace(doubted[least], loss=losses[least])
            if losses[least] > lowest + CLEARLY_WORSE:
                return
            lowest = min(lowest, losses[least])

    def train(self, reach: int, epochs: int, doubt: int) -> Result:
        rows = len(self._dataset)
        if isinstance(self._dataset, StreamingDataset):
            # Each portion is filled up to a whole call, and an epoch must still reach the last.
            rows += self._feed.groups * math.prod(self._shape)
        calls = self._feed.stream(None, self._shape, self._rng)
        return self._doubted(self._run(calls, rows, reach, min(epochs, self._most_epochs)), doubt)

    def _doubted(self, result: Result, doubt: int) -> Result:
        vectors = result.weights["vectors"].copy()
        vectors[1:] -= (vectors[1:] - vectors[0]) * (doubt / (self._dataset.sizes[:, None] + doubt))
        return replace(result, weights=result.weights | {"vectors": vectors}, doubt=doubt)

    def _encode(self, weights: Weights, sequences: Sequences) -> Batch:
        """As the encoder with these weights sees them in play, with the same history dropout every time."""
        batch, lists, _, continues = sequences
        lanes = np.cumsum(~continues | (np.arange(len(continues)) % VALIDATION_LANE == 0)) - 1
        inputs = Inputs(
            batch.features.astype(np.float32), batch.extras, tuple(x.astype(np.float32) for x in lists)
        )
        states = np.zeros((lanes[-1] + 1, self._architecture.state_width), np.float32)
        extras = Encoder(self._architecture, weights).complete(inputs, lanes, states)
        return self._blanks.drop_history(batch._replace(extras=np.hstack(extras)), np.random.default_rng(0))

    def _loss(self, weights: Weights, batch: Batch) -> float:
        return float(log_losses(np, self._network, weights, batch, weights["vectors"][batch.players]).mean())

    def _run(
        self,
        stream: Iterator[StepBatch],
        rows: int,
        reach: int,
        epochs: int,
        validation: Sequences | None = None,
    ) -> Result:
        """After a checkpoint, what it has done is passed over with the same draws of chance."""
        calls = math.ceil(rows / math.prod(self._shape))
        steps, fixed = calls * STEPS_A_CALL, self._fixed(next(stream).take(), reach)
        constants = jax.device_put(Constants(fixed, self._dropout, self._blanks.history_masks))
        schedule, run = self._schedule(steps), self._start(rows, reach, epochs)
        now, patience = run.progress, max(PATIENCE, self._most_epochs // 4)
        for epoch in range(epochs):
            for number in range(epoch * calls, (epoch + 1) * calls):
                call, noise = next(stream), self._draw_noise()
                if number == now.calls:
                    grown = (number * STEPS_A_CALL + np.arange(STEPS_A_CALL)) / (steps * self._most_epochs)
                    lasso = LASSO / max(rows, 1000) * np.minimum(grown / PRUNING_SHARE, 1, dtype=np.float32)
                    self._advance(run, call, noise, lasso, constants, schedule)
                    self._dataset.report(number / calls / epochs)
            if epoch == now.epochs:
                weights = run.average() | fixed
                loss = validation and self._loss(weights, self._encode(weights, validation))
                run.end_epoch(weights, loss)
                now.is_over = now.epochs == epochs or now.epochs - now.last_gain >= patience
                run.keep()
            if now.is_over and epoch + 1 == now.epochs:
                break
        return Result(run.best | fixed, reach, now.best_epochs)

    def _advance(
        self,
        run: TrainingRun,
        call: StepBatch,
        noise: tuple[Array, ...],
        lasso: Array,
        constants: Constants,
        schedule: Schedule,
    ) -> None:
        sequences, (named, starts, mask_indices) = call.take(), noise
        sequences = sequences._replace(
            batch=sequences.batch._replace(players=sequences.batch.players * named)
        )
        # This batch was made while the last one ran; waiting for its memories keeps more from piling up.
        steps = StepInputs(sequences, run.memories()[call.lanes], starts, mask_indices, lasso)
        state, memories = train(CloningLoss(self._network), run.state, steps, constants, schedule)
        run.advance(state, call.lanes, memories)

    def _fixed(self, sample: Sequences, reach: int) -> Weights:
        # Every reach keeps a flow's last change, which a clone without memory must not see.
        kept = self._blanks.reaches[reach] * (self._settings.memory | ~self._blanks.history)
        used, used_extras = np.split(kept, [self._network.inputs])
        centre = sample.batch.features.mean(axis=(0, 1, 2), dtype=np.float32) * used
        return {"centre": centre, "reach": used} | ({"reach.extras": used_extras} if len(used_extras) else {})

    def _start(self, rows: int, reach: int, epochs: int) -> TrainingRun:
        dataset, settings = self._dataset, self._settings
        weights = self._network.initial(settings.width, settings.vector, len(dataset.players), self._rng)
        weights |= self._architecture.initial(self._rng)
        memories = np.zeros((STEPS_A_CALL * self._shape[2], self._architecture.state_width), np.float32)
        self._runs += 1
        return TrainingRun.starting(
            weights, memories, dataset.checkpoints.of(dataset.mark, self._runs, rows, reach, epochs)
        )

    def _schedule(self, steps: int) -> Schedule:
        """`steps` make an epoch."""
        rate = float(self._settings.learning_rate)
        return Schedule(
            rate=rate,
            decay=min(1 / (DECAY_EPOCHS * steps * rate), MOST_DECAY),
            clip=LONGEST_GRADIENT,
            warm_up=WARM_UP_STEPS,
            cooling=COOLING / (steps * self._most_epochs),
            averaging=1 / steps,
        )

    def _draw_noise(self) -> tuple[Array, ...]:
        """Which rows of a call keep their player, where its dropout starts, and each row's history mask."""
        rng, steps, rows = self._rng, STEPS_A_CALL, math.prod(self._shape[1:])
        named = rng.random(self._shape) >= self._settings.anonymous
        starts = rng.integers(NOISE_ROWS - rows, size=(steps, len(self._dropout)))
        return named, starts, rng.choice(len(DROPOUT_SHARES), (steps, rows), p=DROPOUT_SHARES)
