"""A policy in a person's seat, which knows the match as if it had watched from the start."""

import logging
import time
import weakref
from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from playalike.clones.fast import Engines
from playalike.clones.model import CloneAgents, Model
from playalike.core.agent import Agents, Player, Seat
from playalike.core.arrays import Floats
from playalike.core.encoding.targets import decode_action, find_candidates, mask_legal, name_legal
from playalike.core.errors import InputError
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.reader import Reader, to_frames
from playalike.live.takeover.recorder import JournalRow, MatchRecorder

SWAP_SECONDS = 0.03
"""Matches move to a new shared model this far apart, since each stand-in must then replay its past."""
_ONLY = np.zeros(1, np.int64)
_NOTHING: Fields = {}
_log = logging.getLogger("playalike.live")


class _ModelBuffers(NamedTuple):
    reader: Reader
    engines: Engines


class SharedBuffers:
    """What all the stand-ins of one model share. They must decide one at a time."""

    def __init__(self) -> None:
        self._tools = weakref.WeakKeyDictionary[Model, _ModelBuffers]()
        self._swapped_at, self._swapper = 0.0, 0

    def prepare(self, player: Player) -> None:
        """Compile what its decisions need, so that no tick has to. Any thread may call this."""
        agents = player.policy.agents([Seat(player.name, player.policy.spec.seats[0])])
        if isinstance(agents, CloneAgents) and agents.model not in self._tools:
            compile_ahead(agents)
            self.get_tools(agents.model)

    def get_tools(self, model: Model) -> _ModelBuffers:
        if (tools := self._tools.get(model)) is None:
            tools = self._tools[model] = _ModelBuffers(Reader(model), {})
        return tools

    def allows_swap(self, match: int) -> bool:
        if match != self._swapper and time.monotonic() - self._swapped_at < SWAP_SECONDS:
            return False
        self._swapped_at, self._swapper = time.monotonic(), match
        return True


def compile_ahead(agents: Agents) -> None:
    assert isinstance(agents, CloneAgents)
    blank = np.zeros((1, agents.framing.width), np.float32)
    for masks in (None, np.ones((1, agents.model.spec.mask_width), bool)):
        agents.follow(blank, masks, {})


class StandIn:
    """A clone's memory is brought up to date when it is needed, in one pass over the seat's past.

    So a person at play costs nothing, and a model that was trained a moment ago can take over. What it
    last did is read from that past too, so it does not matter whether its answer was the action taken.
    """

    def __init__(
        self, player: Player, seat: Seat, recorder: MatchRecorder, seed: int, workspace: SharedBuffers
    ) -> None:
        self.player, self.spec = player, player.policy.spec
        self._agents, self._recorder = player.policy.agents([seat], seed), recorder
        self._step = -1
        """That of the latest decision that it has seen."""
        self.lacking: Sequence[str] = ()
        """What a clone needed and the latest observation did not have."""
        if isinstance(self._agents, CloneAgents):
            self._reader, self._engines = workspace.get_tools(self._agents.model)
            framing = self._reader.framing
            self._fixed = framing.opening([seat])[0, framing.fixed].tolist()
            others = (n for n in self.spec.seats if n != seat.number and n < len(recorder.latest))
            slots = {self.spec.slot(seat.number, other): other for other in others}
            # A seat is never told of itself, so its own number stands for one that is not there.
            self._others = [slots.get(slot, seat.number) for slot in range(self.spec.other_seats)]

    def succeed(self, earlier: "StandIn") -> None:
        """Take over its memory, if this is the same model with another correction."""
        own, theirs = self._agents, earlier._agents
        if isinstance(own, CloneAgents) and isinstance(theirs, CloneAgents) and own.model is theirs.model:
            own.copy_memories(theirs)
            self._step = earlier._step

    def decide(self, row: JournalRow) -> Fields | None:
        """None if it knows no legal action, or cannot read the observation."""
        spec, candidates = self.spec, {}
        try:
            if spec.targets:
                candidates = find_candidates(spec, spec.shapes["obs"].read(row.observation, row.seat).values)
            masks = mask_legal(spec, name_legal(spec, row.legal), candidates)[None] if row.legal else None
            if isinstance(self._agents, CloneAgents):
                codes = self._agents.follow(self.make_frames(row), masks, self._engines)
                self.lacking = self._reader.observed.missing
            else:
                codes = self._agents.act(_ONLY, spec.encode("obs", row.observation, row.seat)[None], masks)[0]
            return decode_action(spec, codes.tolist(), candidates)
        except (InputError, ValueError, TypeError, OverflowError):
            return None
        except Exception:
            _log.exception("A stand-in failed.")
            return None

    def make_frames(self, row: JournalRow) -> Floats:
        """Those of the decisions that it has not seen, and last that of this one."""
        since, self._step, latest = self._step, row.step, self._recorder.latest
        if (last := latest[row.seat]) is None or last.step == since:
            others = [_tell_of(latest[other], last) for other in self._others]
            return to_frames([self._reader.make_line(self._fixed, row, last, others)])
        rows, lines = self._recorder.recall(row.seat, since), []
        theirs = [self._recorder.recall(other, rows[0].step if rows else since) for other in self._others]
        for last, own in zip([None, *rows], [*rows, row], strict=True):
            if own.step > since:
                others = [_tell_of(_find_before(each, own.step), last) for each in theirs]
                lines.append(self._reader.make_line(self._fixed, own, last, others))
        return to_frames(lines)


def _find_before(rows: list[JournalRow], step: int) -> JournalRow | None:
    at = bisect_left(rows, step, key=attrgetter("step"))
    return rows[at - 1] if at else None


def _tell_of(other: JournalRow | None, last: JournalRow | None) -> Fields:
    """Another seat's latest action, if it has made one since this seat's last decision."""
    return other.act if other and last and other.seat != last.seat and other.step >= last.step else _NOTHING
