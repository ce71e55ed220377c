"""The pieces from which summaries are made."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from playalike.core.arrays import Floats
from playalike.judge.summaries.signals import CodedSignal
from playalike.judge.windows import Windows

Measures: TypeAlias = Iterator[tuple[str, Floats]]
"""A name that starts with "share" is shown as a percentage."""


def shares_of(signal: CodedSignal, windows: Windows) -> Floats:
    counts = windows.counts(signal.codes, signal.size)
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def each_share(signal: CodedSignal, windows: Windows) -> Measures:
    for value, shares in zip(signal.values, shares_of(signal, windows).T, strict=True):
        yield f"share of decisions where {value}", shares


def joint_shares(context: CodedSignal, signal: CodedSignal, windows: Windows, link: str) -> Measures:
    shares = shares_of(context * signal, windows).T
    names = (
        f"share of decisions where {value} {link} {given}"
        for given in context.values
        for value in signal.values
    )
    yield from zip(names, shares, strict=True)


def number(name: str, values: Floats, windows: Windows) -> Measures:
    mean = windows.means(values)
    yield f"average of {name}", mean
    yield f"spread of {name}", np.sqrt(np.maximum(windows.means(values**2) - mean**2, 0))
