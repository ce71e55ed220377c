"""A clone of the whole population that is learnt by counting, and how far each input surprises it.

It knows only the player's own last inputs, so that no map or opponent can surprise it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints, count_in_runs, runs
from playalike.core.spec import Choice
from playalike.judge.folds import FOLDS
from playalike.judge.hand import Hand, moving_mean
from playalike.judge.summaries.signals import CodedSignal, CodedSignals, Measures
from playalike.judge.windows import Windows

LEVELS, LEVELS_AN_OCTAVE, USUAL_LEVEL = 20, 1.5, 9
TURNS = (0.05, 0.4, 1.0, 2.0)
STRETCH, HABIT = 7, 64
FINEST = 0.25
"""As a share of a usual move. Finer moves only show the mouse's sensitivity, and count as none."""
PRIOR = 10.0
"""A context's counts are smoothed with this many pseudo-counts from all play."""
ODDS = (100, 1000)
"""Surprise is measured beyond what people cause once in so many decisions."""
EXCESS = "surprise beyond people's"

Conditional = tuple[CodedSignal, CodedSignal]
"""A context, and the part of the input that is predicted from it."""


@dataclass(frozen=True)
class Surprises:
    names: list[str]
    nats: Floats
    """[names, decisions]"""
    bars: Floats
    """[names, ODDS]"""

    def measures(self, windows: Windows) -> Measures:
        for name, nats, bars in zip(self.names, self.nats, self.bars, strict=True):
            yield f"average surprise {name}, in nats", windows.means(nats)
            yield f"largest surprise {name}, in nats", windows.largest(nats)
            for odds, bar in zip(ODDS, bars, strict=True):
                yield (
                    f"share of decisions that surprise {name} as 1 in {odds:,} do",
                    windows.means(nats > bar),
                )
            yield f"{EXCESS} {name}, in nats a decision", windows.means(np.maximum(nats - bars[0], 0))

    def rarest(self) -> Floats:
        """For each decision, how far it is past the highest bar."""
        past: Floats = (self.nats - self.bars[:, -1:]).max(axis=0, initial=0)
        return past


@dataclass(frozen=True)
class Population:
    costs: Floats
    """For each conditional in turn, the surprise in nats of each value in each context."""
    bars: Floats

    @classmethod
    def fit(cls, signals: CodedSignals, people: Bools, folds: Ints) -> tuple[Self, Surprises]:
        """Also returns each decision's surprise under the people of the other folds.

        Bots are treated in the same way, or the size of the counts would give the side away.
        """
        costs, found = [np.empty(0)], dict[str, Floats]()
        for name, (context, answer) in _list_conditionals(signals):
            cells, shape = (context * answer).codes, (FOLDS, context.size, answer.size)
            own = np.bincount((folds * shape[1] * shape[2] + cells)[people], minlength=np.prod(shape))
            counts = own.reshape(shape).sum(axis=0) - own.reshape(shape)
            anywhere = counts.sum(axis=1, keepdims=True) + 0.5
            weights = counts + PRIOR * anywhere / anywhere.sum(axis=2, keepdims=True)
            nats = -np.log(weights / weights.sum(axis=2, keepdims=True)).reshape(FOLDS, -1).astype(np.float32)
            found[name] = found.get(name, 0) + nats[folds, cells]
            costs.append(nats.mean(axis=0))
        each = np.array(list(found.values()), np.float32).reshape(len(found), len(people))
        bars = np.quantile(each[:, people], 1 - 1 / np.array(ODDS), axis=1).T.astype(np.float32)
        return cls(np.concatenate(costs).astype(np.float32), bars), Surprises(list(found), each, bars)

    def surprises(self, signals: CodedSignals) -> Surprises:
        start, found = 0, dict[str, Floats]()
        for name, (context, answer) in _list_conditionals(signals):
            cells = context * answer
            found[name] = found.get(name, 0) + self.costs[start + cells.codes]
            start += cells.size
        each = np.array(list(found.values()), np.float32).reshape(len(found), len(signals.evidence))
        return Surprises(list(found), each, self.bars)


def _list_conditionals(signals: CodedSignals) -> Iterator[tuple[str, Conditional]]:
    """Named conditionals. The surprises of those that share a name are added up."""
    for hand in signals.hands:
        yield from _list_hand_conditionals(hand)
    evidence = signals.evidence
    for field, signal in zip(evidence.spec.controls, signals.controls, strict=True):
        if isinstance(field, Choice):
            held = count_in_runs(runs(signal.codes, evidence.stint)) + 1
            last = CodedSignal("", evidence.previous(signal.codes, signal.size), signal.size + 1)
            yield "in the choices made", (last * _bin_by_octave(evidence.previous(held, 0) / 8), signal)


def _list_hand_conditionals(hand: Hand) -> Iterator[tuple[str, Conditional]]:
    before = hand.evidence.previous

    def lately(values: Floats, length: int) -> Floats:
        return moving_mean(values, length, hand.evidence.stint)

    def coarse(sizes: Floats) -> CodedSignal:
        return _bin_by_octave(sizes * (sizes > FINEST))

    speed, last = coarse(hand.speed), coarse(before(hand.speed, 0))
    is_turn = (hand.turn >= 0) & (speed.codes > 0) & (last.codes > 0)
    turn = CodedSignal("", np.where(is_turn, np.searchsorted(TURNS, hand.turn) + 1, 0), len(TURNS) + 2)
    for conditional in (
        (last * coarse(before(lately(hand.speed, 8), 0)), speed),
        (last * coarse(before(lately(hand.acceleration, 4), 0)), coarse(hand.acceleration)),
        (last * speed, turn),
    ):
        yield f"in single moves of {hand.name}", conditional
    # A hand that is too steady surprises at no one decision.
    # Each is set against the hand's own habit, so that the mouse's sensitivity cancels out.
    pace, wander = hand.against_a_line(STRETCH)
    pace, wander = pace / (lately(hand.speed, HABIT) + 1e-3), wander / (lately(wander, HABIT) + 1e-3)
    yield f"in stretches of {hand.name}", (_bin_by_octave(pace), _bin_by_octave(wander))


def _bin_by_octave(sizes: Floats) -> CodedSignal:
    """On a log scale, with level 0 for none at all."""
    octaves = np.log2(np.maximum(np.nan_to_num(sizes), 1e-9))
    levels = np.clip(np.round(octaves * LEVELS_AN_OCTAVE) + USUAL_LEVEL, 1, LEVELS - 1) * (sizes > 1e-4)
    return CodedSignal("", levels.astype(np.int32), LEVELS)
