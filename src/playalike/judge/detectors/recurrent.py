"""A recurrent network over the sequence of decisions."""

import numpy as np

from playalike.clones.model import Tensors
from playalike.core.arrays import Bools, Floats, Ints
from playalike.judge.detectors.base import Classifier
from playalike.judge.sample import WindowSample
from playalike.judge.summaries.signals import CodedSignals, offset

BATCH, CROP = 32, 64
"""It learns from crops, which are many more than the windows and quicker to go through."""
STEPS_A_CALL = 20
FEWEST_CALLS, MOST_CALLS, EPOCHS = 10, 60, 12
RATE, DECAY = 0.01, 0.1
WINDOWS_AT_ONCE = 64


class Recurrent(Classifier):
    name = "recurrent"

    def needs(self, sample: WindowSample) -> WindowSample:
        return sample

    def fit(self, sample: WindowSample, which: Ints, bots: Bools, seed: int) -> Tensors:
        from playalike.judge.detectors import gru
        from playalike.nn.trainer import Schedule, TrainState, train

        rng, (codes, width) = np.random.default_rng(seed), _encode(sample.signals)
        windows = sample.windows[which]
        # Crops are drawn from each side in turn, however rare one is.
        sizes = windows.sizes * sample.weights[which]
        chances = sizes / np.bincount(bots, sizes)[bots.astype(int)] / 2
        rarer = np.bincount(bots, windows.sizes * sample.main[which]).min()
        calls = int(np.clip(EPOCHS * 2 * rarer / (BATCH * CROP * STEPS_A_CALL), FEWEST_CALLS, MOST_CALLS))
        state = TrainState.of(gru.init_weights(rng, width))
        schedule = Schedule(RATE, DECAY, cooling=1 / (calls * STEPS_A_CALL))
        for _ in range(calls):
            drawn = rng.choice(len(which), (STEPS_A_CALL, BATCH), p=chances)
            start = windows.start[drawn] + rng.integers(np.maximum(windows.sizes[drawn] - CROP, 0) + 1)
            sequences, present = _crop(codes, start, windows.stop[drawn], CROP)
            state, _ = train(gru.loss, state, (sequences, present, bots[drawn]), None, schedule)
        return state.result()

    def scores(self, learnt: Tensors, sample: WindowSample, which: Ints) -> Floats:
        from playalike.judge.detectors import gru

        codes, scores = _encode(sample.signals)[0], []
        for start in range(0, len(which), WINDOWS_AT_ONCE):
            windows = sample.windows[np.resize(which[start:], WINDOWS_AT_ONCE)]
            scores.append(gru.score(learnt, *_crop(codes, windows.start, windows.stop, sample.lengths[0])))
        return np.concatenate(scores)[: len(which)]


def _encode(signals: CodedSignals) -> tuple[Ints, int]:
    """[decisions, signals], as rows of one table of embeddings; and how many rows it has."""
    read = [signals.action, signals.other, *signals.controls, *signals.cues, *signals.results]
    if signals.ring is not None:
        own, other = signals.ring
        read += [offset(own, signals.earlier(own, "")), offset(own, other)]
    columns = [signal.codes + 1 for signal in read] + [np.nan_to_num(signals.wasted + 1).astype(np.int32)]
    ends = np.cumsum([signal.size + 1 for signal in read] + [3])
    return np.column_stack(columns).astype(np.int16) + np.append(0, ends[:-1]).astype(np.int16), int(ends[-1])


def _crop(codes: Ints, start: Ints, stop: Ints, length: int) -> tuple[Ints, Bools]:
    rows = start[..., None] + np.arange(length)
    return codes[np.minimum(rows, stop[..., None] - 1)], rows < stop[..., None]
