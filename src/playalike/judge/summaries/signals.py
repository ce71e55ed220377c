"""Each decision as a few small codes, and the shares and means of those in a window."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from playalike.clones import operations as op
from playalike.clones.features import Features
from playalike.core.arrays import Floats, Ints, count_in_runs
from playalike.core.spec import Choice, Field
from playalike.judge.effects import flag_wasted
from playalike.judge.evidence import Evidence, forward_fill
from playalike.judge.hand import find_buttons, find_hands
from playalike.judge.summaries.vocabulary import MOST_CUES, Binning, Vocabulary
from playalike.judge.windows import Windows, segment_bounds

LARGEST_RING = 5

Measures: TypeAlias = Iterator[tuple[str, Floats]]
"""Named columns, with a value for each window. A name that starts with "share" is shown as a percentage."""


@dataclass(frozen=True)
class CodedSignal:
    """A code for each decision, negative where unknown."""

    name: str
    codes: Ints
    size: int
    values: tuple[str, ...] = ()
    """What each code means, where that can be said."""

    def __mul__(self, other: "CodedSignal") -> "CodedSignal":
        codes = np.where((self.codes < 0) | (other.codes < 0), -1, self.codes * other.size + other.codes)
        return CodedSignal(f"{self.name} and {other.name}", codes, self.size * other.size)


class CodedSignals:
    """The opponent is only ever the context of a player's own choices.

    In a log where people always meet bots, the opponent's manner would give the label away.
    """

    def __init__(self, evidence: Evidence, vocabulary: Vocabulary) -> None:
        self.evidence, self.vocabulary = evidence, vocabulary
        spec, size = evidence.spec, len(vocabulary.actions) + 1
        self.fields = tuple(
            replace(field, name=f"the move of {field.name}")
            if f"act.{field.name}" in evidence.aim.absolute
            else field
            for field in spec.controls
        )
        self.controls = [self.grouped(each, self.fields, evidence.moves) for each in vocabulary.controls]
        self.action = CodedSignal(
            "the action", vocabulary.actions_of(evidence.moves), size, self._action_names()
        )
        self.last = self.earlier(self.action, "their last action")
        others = np.where(evidence.others < 0, np.nan, evidence.others).astype(np.float32)
        for index, bins in evidence.code.bins.items():
            others[:, index] = bins.typical()[evidence.others[:, index]]
        theirs = np.where(evidence.others.min(axis=1) < 0, -1, vocabulary.actions_of(others))
        self.other = CodedSignal("the opponent's last action", theirs, size)
        self.cues = [
            self.grouped(seen, spec.observations, evidence.observations)
            for seen in vocabulary.observations[:MOST_CUES]
        ]
        # Held over, so that an outcome left empty by the opponent's time-out does not show.
        afters = forward_fill(evidence.afters, evidence.stints["start"].to_numpy())
        self.results = [self.grouped(after, spec.afters, afters) for after in vocabulary.afters]
        if vocabulary.rewarded:
            signs = np.nan_to_num(np.sign(evidence.rewards) + 1, nan=1).astype(np.int32)
            names = tuple(f"the reward is {word}" for word in ("negative", "zero", "positive"))
            self.results.append(CodedSignal("reward", signs, 3, names))
        self.hands = find_hands(evidence)
        self.buttons = find_buttons(evidence)

    @cached_property
    def blind(self) -> "CodedSignals":
        """The signals without the situation. Of the opponent, only the moves in a `ring` remain."""
        blind = copy(self)
        blind.vocabulary = replace(self.vocabulary, observations=[], afters=[], effects=[])
        blind.cues, blind.results = [], []
        blind.other = replace(self.other, codes=np.full_like(self.other.codes, -1))
        return blind

    def grouped(self, binning: Binning, fields: tuple[Field, ...], codes: Floats) -> CodedSignal:
        field = fields[binning.index]
        return CodedSignal(
            field.name, binning.groups(codes[:, binning.index]), binning.size, tuple(binning.names(field))
        )

    def earlier(self, signal: CodedSignal, name: str) -> CodedSignal:
        return CodedSignal(name, self.evidence.previous(signal.codes, -1), signal.size, signal.values)

    def _action_names(self) -> tuple[str, ...]:
        actions, names = self.vocabulary.actions, []
        for action in actions:
            parts = [
                c.values[group]
                for c, group, usual in zip(self.controls, action, actions[0], strict=True)
                if group != usual or len(action) == 1
            ]
            names.append(" and ".join(parts) or "every control is at its commonest")
        return (*names, "the action is a rare one")

    @cached_property
    def elapsed(self) -> Ints:
        """How many decisions came before each in its stint or, where matches are joined, its account."""
        bounds = segment_bounds(self.evidence)
        return count_in_runs(bounds).astype(np.int32)

    @cached_property
    def wasted(self) -> Floats:
        effects: dict[int, list[int]] = {}
        for action, observation in self.vocabulary.effects:
            effects.setdefault(action, []).append(observation)
        return flag_wasted(self.evidence, self.action.codes, effects)

    @cached_property
    def ring(self) -> tuple[CodedSignal, CodedSignal] | None:
        """For games like rock-paper-scissors: the player's value and the opponent's last, in a cycle."""
        control = self.vocabulary.controls[0]
        one_choice = len(self.controls) == 1 and isinstance(self.evidence.spec.controls[0], Choice)
        if not one_choice or not 2 <= (size := len(control.values)) <= LARGEST_RING:
            return None
        own, other = self.controls[0].codes, control.groups(self.evidence.others[:, 0].astype(np.float32))
        own, other = (np.where(codes < size, codes, -1) for codes in (own, other))
        return CodedSignal("own", own, size), CodedSignal("other", other, size)

    def forecasts(self) -> Iterator[CodedSignal]:
        """What counting the opponent's habits, in each of several ways, would expect of them next."""
        if self.ring is None:
            return
        own, other = self.ring
        codes = np.column_stack([self.evidence.previous(own.codes, -1), other.codes]).astype(np.float32)
        me, you = op.column(0, own.size), op.column(1, own.size)
        always, lead, step = op.bucket(you, []), op.offset(you, me), op.offset(you, op.previous(you))
        habits = {
            "favourite action": op.habit(you, always, 1.0),
            "habit after their own last action": op.habit(you, you, 1.0),
            "habit after the player's last action": op.habit(you, me, 1.0),
            "habit after both last actions": op.habit(you, op.pair(you, me), 1.0),
            "habit after their own last two actions": op.habit(you, op.pair(you, op.previous(you)), 1.0),
            "usual step": op.habit(step, always, 1.0, you),
            "usual step from the player's last action": op.habit(
                op.offset(you, op.previous(me)), always, 1.0, me
            ),
            "usual step after each result": op.habit(step, lead, 1.0, you),
            "usual step after each result and step": op.habit(step, op.pair(lead, step), 1.0, you),
        }
        stints = np.arange(len(codes)), np.append(self.evidence.stints["start"].to_numpy(), len(codes))
        for name, habit in habits.items():
            shares = Features([habit]).of_stints(codes, stints)[:, : own.size]
            clear = (shares == shares.max(axis=1, keepdims=True)).sum(axis=1) == 1
            yield CodedSignal(f"the opponent's {name}", np.where(clear, shares.argmax(axis=1), -1), own.size)


def offset(signal: CodedSignal, start: CodedSignal) -> CodedSignal:
    """How many places round the ring one signal is from another."""
    codes = np.where((signal.codes < 0) | (start.codes < 0), -1, (signal.codes - start.codes) % signal.size)
    return CodedSignal("", codes, signal.size)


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


def mean_and_spread(name: str, values: Floats, windows: Windows) -> Measures:
    mean = windows.means(values)
    yield f"average of {name}", mean
    yield f"spread of {name}", np.sqrt(np.maximum(windows.means(values**2) - mean**2, 0))
