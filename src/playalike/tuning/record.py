"""The course of a run: its learning curve, its best clones so far, and whether it has diverged."""

import math
from dataclasses import dataclass, field

from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.quality import TuningPoint

SMOOTHING = 0.3
COLLAPSE, PATIENCE = 0.6, 5
"""A run has diverged once its merit has lost this share of its best, or of 1, for so many rounds."""


@dataclass
class TuningRecord:
    best: TunedModel
    best_steps: int = 0
    best_merit: float | None = None
    merit: float | None = None
    steps: int = 0
    seconds: float = 0.0
    bad_rounds: int = 0
    curve: list[TuningPoint] = field(default_factory=list)
    gains: list[tuple[int, float]] = field(default_factory=list)
    """For a running game: each control whose units differ from the log's, and by how much."""

    @property
    def diverged(self) -> bool:
        return self.bad_rounds >= PATIENCE

    def add(self, model: TunedModel, point: TuningPoint, merit: float | None) -> None:
        """`model` played for this point. There is no merit until some matches have ended."""
        if not math.isfinite(point["drift"] + (point["caught"] or 0) + (merit or 0)):
            self.bad_rounds = PATIENCE
            return
        self.curve.append(point)
        if merit is None:
            return
        self.merit = merit if self.merit is None else self.merit + SMOOTHING * (merit - self.merit)
        # Both must be good, as the smoothed merit is slow to show a fall.
        if self.best_merit is None or min(merit, self.merit) > self.best_merit:
            self.best, self.best_steps, self.best_merit = model, point["steps"], min(merit, self.merit)
        fallen = self.best_merit - self.merit > COLLAPSE * max(abs(self.best_merit), 1)
        self.bad_rounds = self.bad_rounds + 1 if fallen else 0
