"""The fingerprints of Mola Bogdan, Mozgovoy, Ito and Rikimaru: shares of actions and of action pairs."""

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.judge.evidence import Evidence, by_frequency
from playalike.judge.windows import Windows

MOST_CODES = 1089
"""The paper's 33 x 33. Any more are the rarest, which hardly move a cosine."""


def single_shares(evidence: Evidence, windows: Windows) -> Floats:
    return _shares(evidence.whole, windows)


def pair_shares(evidence: Evidence, windows: Windows) -> Floats:
    whole = evidence.whole
    pairs = evidence.previous(whole, 0) * (whole.max() + 1) + whole
    return _shares(np.where(evidence.opens, -1, by_frequency(pairs)), windows)


def unit(vectors: Floats) -> Floats:
    """Rows of length 1, so that their products are cosines. A row of zeros stays one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def _shares(codes: Ints, windows: Windows) -> Floats:
    counts = windows.counts(codes, int(np.clip(codes.max() + 1, 1, MOST_CODES)))
    counts /= windows.sizes[:, None]
    return counts
