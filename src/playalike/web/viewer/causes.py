"""The part of a match's trace that lies around a moment, laid out in columns and lanes.

Columns are evenly spaced, however much time lies between them, so that labels never collide.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from playalike.web.viewer.reel import Reel
from playalike.web.viewer.trace import Trace

MOST_LANES, MOST_IN_A_COLUMN, MOST_CAUSES = 7, 3, 12
EARLIER_COLUMNS = 2
"""For causes that lie before the window."""
NOBODY, THINGS = "the game", "things"

Lane: TypeAlias = int | str
"""A seat, `NOBODY` or `THINGS`."""


class Causes:
    def __init__(self, reel: Reel, trace: Trace) -> None:
        self._reel, self._nodes = reel, trace.nodes
        self._moments: list[int] = np.searchsorted(reel.steps, trace.nodes["step"].to_numpy()).tolist()
        self._lanes: list[Lane] = [
            (THINGS if is_entity else NOBODY) if seat is None else seat
            for seat, is_entity in trace.nodes.select("seat", "is_entity").iter_rows()
        ]
        keys, places = trace.nodes["key"], pl.int_range(trace.nodes.height, eager=True)
        ends = pl.col("effect", "cause").replace_strict(keys, places, default=None, return_dtype=pl.Int64)
        links = trace.links.with_columns(ends).filter(pl.col("effect") != pl.col("cause"))
        links = links.group_by("effect", "cause", maintain_order=True).agg(
            pl.any("is_influence"), labels="label", values="value"
        )
        latest = links.filter(pl.col("cause").rank("ordinal", descending=True).over("effect") <= MOST_CAUSES)
        self._links = defaultdict[int, list[dict[str, Any]]](list)
        for link in latest.iter_rows(named=True):
            self._links[link["effect"]].append(link)
        self._bounds, self._all_lanes = self._column_bounds(), set(self._lanes)

    def __bool__(self) -> bool:
        return not self._nodes.is_empty()

    def around(self, moment: int, width: int) -> dict[str, Any]:
        """At most `width` columns, after the `EARLIER_COLUMNS`, which count back from -1."""
        window = self._window(moment, width)
        columns = {node: place for place, column in enumerate(window) for node in self._column(column)}
        columns |= self._earlier(columns)
        all_lanes = self._all_lanes
        # Lanes that come and go are harder to follow, so they do so only where there are too many.
        lanes = all_lanes if len(all_lanes) <= MOST_LANES else {self._lanes[node] for node in columns}
        order = sorted(lanes, key=lambda lane: (isinstance(lane, str), lane))
        links = [
            link for node, column in columns.items() if column >= 0 for link in self._links.get(node, ())
        ]
        return {
            "lanes": [self._reel.caption(lane) if isinstance(lane, int) else lane for lane in order],
            "most_lanes": max(min(len(all_lanes), MOST_LANES), len(order)),
            "nodes": [self._described(node, column, order) for node, column in sorted(columns.items())],
            "links": links,
        }

    def _column_bounds(self) -> list[int]:
        """Where each column starts. Nodes of one moment share one, but for a cause and its effect."""
        bounds = [0]
        for node in range(1, len(self._moments)):
            first = bounds[-1]
            if (
                self._moments[node] != self._moments[first]
                or node - first == MOST_IN_A_COLUMN
                or self._lanes[node] in self._lanes[first:node]
                or any(first <= link["cause"] < node for link in self._links.get(node, ()))
            ):
                bounds.append(node)
        return [*bounds, len(self._moments)]

    def _column(self, column: int) -> range:
        return range(*self._bounds[column : column + 2])

    def _window(self, moment: int, width: int) -> range:
        """It grows from the present, twice as fast into the past, while its lanes are few enough."""
        first_now, last_node = bisect_left(self._moments, moment), bisect_right(self._moments, moment) - 1
        present = max(bisect_right(self._bounds, min(first_now, last_node)) - 1, 0)
        near = range(max(present - width, 0), min(present + width, len(self._bounds) - 1))
        window = range(present, present + 1)
        for column in sorted(near, key=lambda c: max(present - c, 2 * (c - present) - 1))[1:]:
            wider = range(min(window.start, column), max(window.stop, column + 1))
            if len(wider) == len(window) + 1 <= width and self._lanes_in(wider) <= MOST_LANES:
                window = wider
        return window

    def _lanes_in(self, window: range) -> int:
        nodes = range(self._bounds[window.start], self._bounds[window.stop])
        return len({self._lanes[node] for node in (*nodes, *self._earlier(nodes))})

    def _earlier(self, shown: Iterable[int]) -> dict[int, int]:
        """A column for each of the latest causes before these nodes, as many as fit in each lane."""
        nodes = set(shown)
        causes = {link["cause"] for node in nodes for link in self._links.get(node, ())}
        taken, columns, first = Counter[Lane](), {}, min(nodes)
        for cause in sorted((cause for cause in causes if cause < first), reverse=True):
            taken[lane := self._lanes[cause]] += 1
            if taken[lane] <= EARLIER_COLUMNS:
                columns[cause] = -taken[lane]
        return columns

    def _described(self, node: int, column: int, lanes: list[Lane]) -> dict[str, Any]:
        moment = self._moments[node]
        seconds = self._reel.seconds(moment)
        return {
            "node": node,
            "column": column,
            "lane": lanes.index(self._lanes[node]),
            "moment": moment,
            "when": f"step {self._reel.step(moment)}" if seconds is None else f"{seconds:.2f} s",
            "label": self._nodes["label"][node],
            "is_entity": self._nodes["is_entity"][node],
        }
