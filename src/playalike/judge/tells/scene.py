"""What several tells need to know of the play, each worked out once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import Game
from playalike.core.spec import Choice, Field
from playalike.judge.effects import find_effects, wasted
from playalike.judge.evidence import PERSON, Evidence
from playalike.judge.tells.clock import Clock
from playalike.judge.tells.outcomes import Outcomes, find_outcomes
from playalike.judge.tells.rest import at_rest
from playalike.judge.tells.sequences import combined, commonest
from playalike.judge.windows import Windows, segments

Found = TypeVar("Found")

MOST_ACTIONS = 64
"""Where actions are counted, all but the commonest count as one."""
MOST_VALUES = 32
FEWEST_IDLE = 0.02
"""A resting action that people take less often than this is likelier a time-out."""


@dataclass(frozen=True)
class TellContext:
    evidence: Evidence
    windows: Windows
    game: Game | None = None
    unused_afters: Mapping[Field, str] = field(default_factory=dict)
    """What the logs hold and the evidence does not, each with the reason."""
    _found: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, find: Callable[[Self], Found]) -> Found:
        """For what only the tells of one module share."""
        if find not in self._found:
            self._found[find] = find(self)
        found: Found = self._found[find]
        return found

    @cached_property
    def spells(self) -> Windows:
        """Each stint or, where matches are too short to measure, all of an account's play."""
        bounds = segments(self.evidence)
        return Windows(bounds[:-1], bounds[1:])

    @cached_property
    def spell(self) -> Ints:
        return np.repeat(np.arange(len(self.spells)), self.spells.sizes)

    @cached_property
    def opens(self) -> Bools:
        """The first decision of each spell."""
        return np.diff(self.spell, prepend=-1) > 0

    @cached_property
    def by_people(self) -> Bools:
        flags: Bools = self.evidence.of_stint("side") == PERSON
        return flags

    @cached_property
    def actions(self) -> Ints:
        return np.minimum(self.evidence.whole, MOST_ACTIONS - 1)

    @cached_property
    def changes(self) -> Bools:
        """Where the action is not the one before."""
        flags: Bools = (np.diff(self.evidence.whole, prepend=0) != 0) & ~self.opens
        return flags

    @cached_property
    def others(self) -> Ints | None:
        """The latest whole action by another seat, from 0 for the commonest. None in play alone."""
        evidence = self.evidence
        return commonest(combined(evidence.others.T), MOST_ACTIONS) if evidence.opposed.any() else None

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.evidence, self.game, self.by_people, self.changes & ~self.evidence.opens)

    @cached_property
    def idle(self) -> Bools | None:
        """The decisions that did nothing, or None if no action evidently does nothing."""
        spec, actions = self.evidence.spec, self.evidence.actions
        if self.game and self.game.idle and set(spec.names("act")) <= set(self.game.idle):
            known: Bools = (actions == spec.encode("act", self.game.idle)).all(axis=1)
            return known
        resting = at_rest(spec.controls, actions, self.clock.real_time)
        return resting if resting[self.by_people].sum() > FEWEST_IDLE * self.by_people.sum() else None

    @cached_property
    def active(self) -> Bools:
        return np.ones(len(self.evidence), bool) if self.idle is None else ~self.idle

    @cached_property
    def presses(self) -> Bools:
        """Where an action begins. One that is held in real time begins once."""
        return self.active & (self.changes | self.opens) if self.clock.real_time else self.active

    @cached_property
    def useless(self) -> Floats | None:
        """1 where an action changed nothing, 0 where it had its effect. None if no effects show."""
        if self.idle is None:
            return None
        actions = np.where(self.idle, MOST_ACTIONS, self.actions)
        effects = find_effects(self.evidence, actions, MOST_ACTIONS)
        return wasted(self.evidence, actions, effects) if effects else None

    @cached_property
    def outcomes(self) -> Outcomes | None:
        return find_outcomes(self.evidence)

    @cached_property
    def discrete(self) -> dict[int, Field]:
        """The observations that take few values, by their place."""
        return {
            index: seen for index, seen in enumerate(self.evidence.spec.observations) if is_discrete(seen)
        }


def is_discrete(seen: Field) -> bool:
    return isinstance(seen, Choice) or (seen.whole and seen.high - seen.low < MOST_VALUES)
