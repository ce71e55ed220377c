"""In real-time play, the event that people most surely answer, and how long each answer took."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints, only
from playalike.core.spec import Field
from playalike.judge.tells.scene import TellContext
from playalike.judge.tells.sequences import since, until

SETTLED_SECONDS = 0.3
"""A player who changed action more lately than this may have caused the event."""
PROMPT_SECONDS = 0.6
LATEST_SECONDS = 2.0
"""A change of action later than this is no answer."""
ROWS = 100_000
FEWEST_EVENTS = 30
LEAST_LIFT = 0.25
"""A cue makes a prompt change of action this much likelier."""
LEAST_SURENESS = 5.0
"""In standard errors, and high because every value of every observation is tried."""


@dataclass(frozen=True)
class Signal:
    """Something the player sees, in the array form."""

    codes: Floats | Ints
    field: Field | None = None
    """None for the other seat's action."""

    def turning_to(self, code: int) -> str:
        if self.field is None:
            return "a certain action by another seat"
        return f"obs.{self.field.name} becoming {self.field.decode(code)}"


def answers_to_cue(scene: TellContext) -> tuple[str, Floats] | None:
    """The cue in words, and at each of its occurrences the steps until the action changed."""
    ends = scene.changes | scene.evidence.opens
    steady = np.roll(since(ends), 1)
    ready = (steady >= scene.clock.steps_in(SETTLED_SECONDS)) & ~scene.evidence.opens
    if scene.idle is not None:
        ready &= np.roll(scene.idle, 1)
    answer = np.arange(len(ends)) + until(ends)
    steps = scene.evidence.steps
    delays = only(scene.changes[answer], steps[answer] - steps)

    rows = np.flatnonzero(ready & scene.by_people)
    if len(rows) > ROWS:
        # At random, since every nth row could miss a cue that comes on a beat.
        rows = np.sort(np.random.default_rng(0).choice(rows, ROWS, replace=False))
    prompt = delays[rows] <= scene.clock.steps_in(PROMPT_SECONDS)
    # The longer an action has lasted the longer it tends to last, so like is compared with like.
    ages = np.log2(steady[rows] + 1).astype(int)
    expected = (np.bincount(ages, prompt) / np.maximum(np.bincount(ages), 1))[ages]
    tried = [(*_surest(signal, rows, prompt, expected), signal) for signal in _signals(scene)]
    sureness, code, signal = max(tried, key=lambda found: found[0], default=(0.0, 0, None))
    if signal is None or sureness < LEAST_SURENESS:
        return None
    cued = ready & (signal.codes == code) & (np.roll(signal.codes, 1) != code)
    return signal.turning_to(code), only(cued & (delays <= scene.clock.steps_in(LATEST_SECONDS)), delays)


def _signals(scene: TellContext) -> Iterator[Signal]:
    for index, field in scene.discrete.items():
        yield Signal(scene.evidence.observations[:, index], field)
    if scene.others is not None:
        yield Signal(scene.others)


def _surest(signal: Signal, rows: Ints, prompt: Bools, expected: Floats) -> tuple[float, int]:
    """Of the values that a signal turns to, how surely the best is a cue, and its code."""
    now = signal.codes[rows]
    turns = np.abs(now - signal.codes[rows - 1]) > 0
    values, codes = np.unique(now[turns], return_inverse=True)
    if not len(values):
        return 0.0, 0
    events, excess = np.bincount(codes), np.bincount(codes, prompt[turns] - expected[turns])
    errors = np.sqrt(np.bincount(codes, expected[turns] * (1 - expected[turns])) + 1)
    sureness = np.where((events >= FEWEST_EVENTS) & (excess >= LEAST_LIFT * events), excess / errors, 0)
    return float(sureness.max()), int(values[sureness.argmax()])
