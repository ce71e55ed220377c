"""Charts as plain values, which charts.js draws, and the scale of a bar inside a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from playalike.clones.quality import Figure

Chart = dict[str, Any]


class Point(NamedTuple):
    x: float
    y: float
    label: str
    group: int | None = None
    """Picks the colour and the symbol."""
    opens: int | None = None
    """The number of the detail that a click opens."""


def curve(points: Iterable[tuple[float, float]], levels: Mapping[str, float], *, x: str, y: str) -> Chart:
    """A line over a logarithmic axis, with a labelled horizontal rule for each level."""
    return {
        "kind": "curve",
        "points": [(across, _short(up)) for across, up in points],
        "levels": [(name, _short(level)) for name, level in levels.items()],
        "x": x,
        "y": y,
    }


def progress(
    points: Iterable[tuple[int, float]], levels: Mapping[str, float], *, y: str, end: int, kept: int | None
) -> Chart:
    """A line over the steps of training up to `end`, with levels and a mark at the checkpoint `kept`."""
    return curve(points, levels, x="Steps", y=y) | {"kind": "progress", "end": end, "kept": kept}


def rounds(
    figures: Sequence[Figure], marks: Mapping[int, float], levels: Mapping[str, float], *, y: str, kept: int
) -> Chart:
    """A figure for each round with its interval, and a ring at each of `marks`."""
    ends = [[end and _short(end) for end in (one["value"], one["low"], one["high"])] for one in figures]
    return {
        "kind": "rounds",
        "points": [[number, *figure] for number, figure in enumerate(ends)],
        "marks": [(number, _short(mark)) for number, mark in marks.items()],
        "levels": [(name, _short(level)) for name, level in levels.items()],
        "y": y,
        "kept": kept,
    }


def histograms(bins: Sequence[str], player: Sequence[float], clone: Sequence[float]) -> Chart:
    """Two sets of shares over the same bins."""
    return {
        "kind": "histograms",
        "bins": bins,
        "player": [round(share, 3) for share in player],
        "clone": [round(share, 3) for share in clone],
    }


def point_map(points: Iterable[Point]) -> Chart:
    """Points whose distances matter and whose directions do not."""
    return {"kind": "map", "points": _plain(points)}


def agreement(points: Iterable[Point], *, x: str, y: str) -> Chart:
    """Two measures of one thing, around the diagonal on which they are equal."""
    return {"kind": "agreement", "points": _plain(points), "x": x, "y": y}


def calibration(bins: Iterable[Mapping[Any, float]]) -> Chart:
    """Chances given against shares found, with each dot as large as its count."""
    return {
        "kind": "calibration",
        "bins": [{key: round(value, 4) for key, value in one.items()} for one in bins],
    }


@dataclass(frozen=True)
class Scale:
    """The range of a column of bars."""

    least: float = 0.0
    most: float = 1.0

    @classmethod
    def spanning(cls, figures: Iterable[Figure]) -> Self:
        """The least range that holds the figures, their intervals and zero."""
        ends = [0.0]
        for figure in figures:
            ends += [end for end in (figure["value"], figure["low"], figure["high"]) if end is not None]
        return cls(min(ends), max(ends))

    def span(self, one: float, other: float) -> str:
        """The CSS that stretches an element between two values."""
        unit = 100 / (self.most - self.least or 1)
        return f"left:{(min(one, other) - self.least) * unit:.1f}%;width:{abs(other - one) * unit:.1f}%"


def _plain(points: Iterable[Point]) -> list[Point]:
    return [point._replace(x=_short(point.x), y=_short(point.y)) for point in points]


def _short(value: float) -> float:
    return float(f"{value:.4g}")
