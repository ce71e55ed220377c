"""What one process has counted, in plain numbers that cost a tick next to nothing."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

TICK_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.25)


@dataclass
class Counters:
    ticks: list[int] = field(default_factory=lambda: [0] * (len(TICK_BUCKETS) + 1))
    """Those that took up to each bucket's seconds, and longer."""
    tick_seconds: float = 0.0
    stood_in: Counter[str] = field(default_factory=Counter)
    misfits: int = 0
    errors: int = 0
    connections: int = 0

    def time_tick(self, seconds: float) -> None:
        self.ticks[bisect_left(TICK_BUCKETS, seconds)] += 1
        self.tick_seconds += seconds
