"""The open matches of one process. It answers their ticks, and a coordinator opens and closes them."""

import logging
import threading
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import msgspec
import numpy as np

from playalike.clones import operations
from playalike.clones.collection import Clones
from playalike.clones.features import Features
from playalike.core.errors import InputError
from playalike.live.takeover.consensus import has_numbers_as_text
from playalike.live.takeover.decoding import read_raw_tick
from playalike.live.takeover.fairness import RewardHistory
from playalike.live.takeover.match import ORIGINAL, Admission, LiveMatch, MatchProgress
from playalike.live.takeover.protocol import Close, Message, Open, Reply, Tick, read_message
from playalike.live.takeover.roster import Roster

TICK_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.25)
SWEEP_SECONDS, SWEEP_PARTS = 0.7, 14
ORPHAN_SECONDS, IDLE_SECONDS = 60.0, 3600.0
"""A match is closed after so long without a tick: once its connection has gone, and in any case."""
MOST_MATCHES_SHOWN = 50
_log = logging.getLogger("playalike.live")
Answer = TypeVar("Answer")


@dataclass
class Counters:
    """What one process has counted, in plain numbers that cost a tick next to nothing."""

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


class Coordinator(Protocol):
    """The `MatchManager`, which may be in another process. A host holds no lock while it calls this."""

    def open(self, message: Open, host: int, owner: object) -> None: ...
    def finish(self, name: str, number: int, waits: bool = True) -> None: ...
    def restart(self, name: str, owner: object) -> None: ...
    def relearn(self, game: str, match: str, players: list[str], is_urgent: bool) -> None: ...


class Report(NamedTuple):
    """What the store keeps of a match besides its recording."""

    decisions: dict[str, int]
    gains: list[tuple[str, RewardHistory]]
    actions: Any
    step: int


@dataclass
class HostStatus:
    counts: Counters
    trouble: str
    """Why recordings cannot be written, if they cannot."""
    latest: list[tuple[int, dict[str, Any]]]
    """The latest matches, by their numbers."""
    jobs: int = 0
    """Requests for clones that have yet to reach the trainer."""


@dataclass(slots=True)
class _Entry:
    match: LiveMatch
    owner: object
    """The connection that may tick it, or None if that has gone."""
    is_resumed: bool = False


class MatchHost:
    """`read`, `must_wait` and `tick` never wait for the disk. Any thread may call any method."""

    def __init__(self, number: int, coordinator: Coordinator, folder: Path, clones: Clones | None) -> None:
        self._number, self._coordinator, self.roster = number, coordinator, Roster(folder, clones)
        self._entries: dict[str, _Entry] = {}
        self.counts, self._ticking, self._stopping = Counters(), threading.Lock(), threading.Event()
        # The first use compiles, which a tick must not wait for.
        features = Features([operations.show(operations.column(0))])
        features.run(np.zeros((1, 1), np.float32), np.zeros(1, np.int64), features.blank_memory(1))
        self._sweeper = threading.Thread(target=self._sweep, daemon=True)
        self._sweeper.start()

    @property
    def matches(self) -> dict[str, LiveMatch]:
        return {name: entry.match for name, entry in self._entries.copy().items()}

    def read(self, text: str | bytes) -> Message:
        """A tick like its match's earlier ones needs no more checking, and is recorded as it came."""
        tick = read_raw_tick(text)
        entry = self._entries.get(tick.match) if tick else None
        return tick if tick and entry and entry.match.intake.known_form.fits(tick) else read_message(text)

    def must_wait(self, message: Message) -> bool:
        """Whether it needs the disk. A resumed match at an earlier step does, as it is opened anew."""
        if not isinstance(message, Tick):
            return True
        entry = self._entries.get(message.match)
        return entry is not None and entry.is_resumed and message.step <= entry.match.step

    def handle(self, given: Message | str | bytes | Mapping[str, Any], owner: object) -> Reply:
        if isinstance(given, str | bytes):
            message = self.read(given)
        else:
            message = read_message(given) if isinstance(given, Mapping) else given
        if isinstance(message, Open):
            self._coordinator.open(message, self._number, owner)
            return {"type": "opened", "match": message.match}
        match = self._find(message.match, owner).match
        if isinstance(message, Close):
            with self._ticking:
                match.end(message)
            # If this fails the match stays open, and it can be tried again.
            self._coordinator.finish(match.name, match.number)
            return {"type": "closed", "match": match.name}
        if self.must_wait(message):
            self._coordinator.restart(match.name, owner)
        return self.tick(message, owner)

    def tick(self, message: Tick, owner: object) -> Reply:
        with self._ticking:
            entry = self._find(message.match, owner)
            match, counts = entry.match, self.counts
            # After a gap, these outcomes are of decisions that were never recorded.
            if entry.is_resumed and message.step > match.step + 1:
                for seat in message.seats:
                    if seat is not None and (seat.after or seat.events or type(seat.reward) is float):
                        seat.after = seat.reward = seat.events = None
            reply, entry.is_resumed = match.tick(message), False
            counts.misfits += len(match.intake.faults)
            for decided in reply["seats"]:
                if decided:
                    counts.stood_in[decided["by"]] += 1
        return reply

    def leave(self, owner: object) -> None:
        """Its matches wait a while to be resumed."""
        for entry in self._entries.copy().values():
            if entry.owner == owner:
                entry.owner, entry.match.ticked_at = None, time.monotonic()

    def open_copy(self, name: str, copy: str, owner: object) -> None:
        """A match with the other's recording so far, which is not learnt from twice. `fork` starts it."""
        original = self._find(name, owner).match
        self.handle(msgspec.structs.replace(original.admission.opening, match=copy), owner)
        match = self._entries[copy].match
        original.recorder.copy_to(match.recorder, _mark_as_copied(match))

    def fork(self, name: str, copy: str) -> None:
        match = self._entries[copy].match
        match.restore_progress(self._entries[name].match.save_progress(), _mark_as_copied(match))

    # The coordinator calls the rest. What they take and give can be pickled.

    def start(self, admission: Admission, owner: object, progress: MatchProgress | None = None) -> list[str]:
        """Gives the players whose clones have a number as text, and so must be learnt again."""
        match = LiveMatch(admission, self.roster, self._relearn, is_resumed=progress is not None)
        if progress is not None:
            match.restore_progress(progress)
        self._entries[match.name] = _Entry(match, owner, is_resumed=progress is not None)
        states = (seat.player_state for seat in match.seats)
        return [
            state.name for state in states if state.clone and has_numbers_as_text(state.clone.policy.spec)
        ]

    def is_owned(self, name: str) -> bool:
        return self._entries[name].owner is not None

    def resume(self, name: str, owner: object) -> None:
        entry = self._entries[name]
        entry.owner, entry.is_resumed = owner, True

    def hand_over(self, name: str) -> MatchProgress:
        """The match goes on in another process."""
        with self._ticking:
            entry = self._entries[name]
            entry.owner = None
        entry.match.recorder.finish()
        self.drop(name)
        return entry.match.save_progress()

    def save(self, name: str, is_last: bool) -> Report | None:
        """Write the match's rows, and for the last time sync them. None if it is no longer here."""
        if (entry := self._entries.get(name)) is None:
            return None
        match = entry.match
        if not is_last:
            match.recorder.flush()
            return Report(match.decisions, [], None, match.step)
        match.recorder.finish()
        return Report(match.decisions, match.gains, match.game_state.action_pool.to_json(), match.step)

    def drop(self, name: str) -> None:
        with self._ticking:
            self._entries.pop(name).match.relearn()

    def tell_roster(self, method: str, *arguments: Any) -> Any:
        return getattr(self.roster, method)(*arguments)

    def summarise(self) -> HostStatus:
        matches = list(self.matches.values())
        trouble = next((match.recorder.trouble for match in matches if match.recorder.trouble), "")
        return HostStatus(
            self.counts, trouble, [(m.number, _describe(m)) for m in matches[-MOST_MATCHES_SHOWN:]]
        )

    def stop_sweeping(self) -> None:
        self._stopping.set()
        self._sweeper.join()

    def _find(self, name: str, owner: object) -> _Entry:
        if (entry := self._entries.get(name)) is None or entry.owner != owner:
            raise InputError(f'No match "{name}" is open on this connection. Send "open" first.')
        return entry

    def _relearn(self, match: LiveMatch, players: list[str], is_urgent: bool) -> None:
        self._coordinator.relearn(match.game_state.name, match.name, players, is_urgent)

    def _sweep(self) -> None:
        """A few matches at a time, since all at once would be felt by every tick."""
        due = time.monotonic()
        for turn in cycle(range(SWEEP_PARTS)):
            due = max(due + SWEEP_SECONDS / SWEEP_PARTS, time.monotonic() - SWEEP_SECONDS)
            if self._stopping.wait(due - time.monotonic()):
                return
            try:
                self._sweep_part(turn)
            except Exception:
                _log.exception("Matches could not be saved.")

    def _sweep_part(self, turn: int) -> None:
        # By name, since a worker may have only every second match number.
        for name, entry in self._entries.copy().items():
            if hash(name) % SWEEP_PARTS != turn:
                continue
            match, patience = entry.match, ORPHAN_SECONDS if entry.owner is None else IDLE_SECONDS
            match.recorder.flush()
            if time.monotonic() - match.ticked_at > patience:
                # Waiting for the coordinator would leave the other matches unsaved.
                with suppress(InputError):
                    self._coordinator.finish(match.name, match.number, False)


def _mark_as_copied(match: LiveMatch) -> dict[str, Any]:
    """What changes in the rows that this match takes from another."""
    return {"episode": match.admission.episode, "by": ORIGINAL}


def _describe(match: LiveMatch) -> dict[str, Any]:
    seats = [
        {"player": seat.player_state.name, "by": last and last.by}
        for seat, last in zip(match.seats, match.recorder.latest, strict=True)
    ]
    return {"match": match.name, "game": match.game_state.name, "step": match.step, "seats": seats}


class HostLostError(InputError):
    """Its process has ended."""


class Placement(NamedTuple):
    host: MatchHost
    admission: Admission
    opening: Open
    """The latest, which a new match under the same name starts from."""


class Hosts:
    """All the hosts of a store, and which has each open match. One in another process is a proxy."""

    def __init__(self) -> None:
        self.by_number: dict[int, MatchHost] = {}
        self.placements: dict[str, Placement] = {}
        """By the match's name."""
        self.past_counts: list[Counters] = []
        """Those of hosts that have ended, so that no total goes down."""

    def ask_each(self, ask: Callable[[MatchHost], Answer]) -> list[Answer]:
        answers = []
        for host in self.by_number.copy().values():
            with suppress(HostLostError):
                answers.append(ask(host))
        return answers

    def tell_rosters(self, method: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Call a method of `Roster` in every process."""
        return self.ask_each(lambda host: host.tell_roster(method.__name__, *arguments))

    def summarise(self) -> list[HostStatus]:
        return self.ask_each(lambda host: host.summarise())
