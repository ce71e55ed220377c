"""An image observation as one cell: its PNG files back to back, or its float32s with channels first."""

import math
from typing import Any

import numpy as np

from playalike.io.readers.unity.messages import CHANNELS_FIRST, PNG

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS_OF_A_PNG = 3


def has_channels_first(observation: Any) -> bool:
    """ML-Agents changed the order in release 21. Where a file does not say, channels are the fewer."""
    properties, (first, _, last) = list(observation.dimension_properties), observation.shape
    if properties in (CHANNELS_FIRST, CHANNELS_FIRST[::-1]):
        return properties == CHANNELS_FIRST
    return bool(first < last)


def read_shape(observation: Any) -> tuple[int, ...]:
    first, middle, last = observation.shape
    return (first, middle, last) if has_channels_first(observation) else (last, first, middle)


def to_cell(observation: Any) -> bytes:
    if observation.compression == PNG:
        return bytes(observation.png)
    if has_channels_first(observation):
        return bytes(observation.floats.packed)
    return (
        np.frombuffer(observation.floats.packed, "<f4")
        .reshape(observation.shape)
        .transpose(2, 0, 1)
        .tobytes()
    )


def make_blank(shape: tuple[int, ...]) -> bytes:
    return np.zeros(math.prod(shape), "<f4").tobytes()


def to_fields(cell: bytes, shape: tuple[int, ...]) -> dict[str, Any]:
    """What an observation message needs to hold this cell."""
    fields = {"dimension_properties": CHANNELS_FIRST}
    if not cell.startswith(PNG_SIGNATURE):
        return {**fields, "floats": {"packed": cell}}
    channels, files = shape[0], cell.count(PNG_SIGNATURE)
    # Each grey frame is saved as a colour PNG, whose three channels are to be averaged.
    mapping = np.arange(files).repeat(_CHANNELS_OF_A_PNG).tolist() if channels == files else []
    return {**fields, "compression": PNG, "png": cell, "channel_mapping": mapping}
