"""One open match: each tick is recorded, and each empty seat is played."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec

from playalike.core.errors import InputError, listing
from playalike.core.spec import Spec
from playalike.live.takeover.fairness import STAND_INS, RewardHistory
from playalike.live.takeover.intake import Intake
from playalike.live.takeover.presence import REPEAT
from playalike.live.takeover.protocol import Close, Fields, Open, Reply, Tick, TickSeat
from playalike.live.takeover.recorder import JournalRow, MatchRecorder, decode_row, encode
from playalike.live.takeover.roster import Roster
from playalike.live.takeover.state import PlayerState, SeatState
from playalike.live.takeover.substitution import Substitution

ORIGINAL = "original"
"""Marks the rows that a fork has from the match that it was forked from."""
FEWEST_NEW, NEW_SHARE, MOST_NEW = 100, 0.5, 4000
"""Within a round, a clone is refreshed when its player's play has grown by this much."""


@dataclass(frozen=True)
class Admission:
    """All that a host needs from the store to start a match."""

    opening: Open
    """With a kind for each player, and its set-up flat."""
    spec: Spec | None
    number: int
    episode: str
    shared_model: int
    actions: Any
    learnt: list[int]
    records: list[RewardHistory]


class MatchProgress(NamedTuple):
    """How far a match has got, so that it can go on elsewhere."""

    step: int
    round: int | None
    lines: list[bytes]
    seats: list[tuple[int, RewardHistory, Fields]]
    """Each one's decisions, record and action before its last."""


class LiveMatch:
    """One thread at a time may tick it. `relearn(match, players, is_urgent)` must not wait."""

    def __init__(
        self,
        admission: Admission,
        roster: Roster,
        relearn: Callable[["LiveMatch", list[str], bool], None],
        is_resumed: bool = False,
    ) -> None:
        opening, self.admission, self._relearn = admission.opening, admission, relearn
        self.name, self.number = opening.match, admission.number
        self.game_state = game_state = roster.find_game(
            opening.game, admission.shared_model, admission.actions
        )
        spec, path = admission.spec or game_state.spec, roster.paths.recording(opening.game, self.number)
        self.recorder = MatchRecorder(path, spec, opening.game, len(opening.players), is_resumed)
        players = zip(opening.players, opening.kinds or (), admission.learnt, admission.records, strict=True)
        self.seats = [
            SeatState(at, roster.find_player(opening.game, name, learnt), kind, replace(record))
            for at, (name, kind, learnt, record) in enumerate(players)
        ]
        self.intake = Intake(game_state, spec, self.seats, admission.episode, opening.setup or {})
        self._substitution = Substitution(roster, game_state, spec, self.recorder, self.intake)
        self._round: int | None = None
        self.step, self.ticked_at, self._has_ended = -1, time.monotonic(), False

    @property
    def decisions(self) -> dict[str, int]:
        """By player, those that can be learnt from."""
        counts = Counter[str]()
        for seat in self.seats:
            counts[seat.player_state.name] += seat.decisions
        return counts

    @property
    def gains(self) -> list[tuple[str, RewardHistory]]:
        """What it has added to its players' records."""
        pairs = zip(self.seats, self.admission.records, strict=True)
        return [(seat.player_state.name, seat.record.plus(before, -1)) for seat, before in pairs]

    def tick(self, message: Tick) -> Reply:
        """A tick that is refused changes nothing."""
        if message.step <= self.step:
            raise InputError(f"Step {message.step} cannot follow step {self.step}. Steps must rise.")
        recorder, substitution = self.recorder, self._substitution
        if recorder.trouble:
            recorder.check_room()
        rows = self.intake.read(message, recorder.latest)
        self._apply_outcomes(message.seats, message.late)
        seats: list[Reply | None] = [None] * len(self.seats)
        substitution.warning = ""
        for seat, row in rows:
            if row.act:
                continue
            state, last = seat.player_state, recorder.latest[seat.number]
            if (state.unlearnt or state.is_awaited) and (last is None or last.by not in STAND_INS):
                self._request_clones([state], is_urgent=True)
            seats[seat.number] = substitution.play(seat, row, self.step < 0)
        self._record(rows, message)
        reply = {"type": "actions", "match": self.name, "step": message.step, "seats": seats}
        faults = self.intake.faults
        misfit = faults and f"This does not fit the game: {listing(dict.fromkeys(faults), 3)}."
        if warning := recorder.trouble or misfit or substitution.warning:
            reply["warning"] = warning
        return reply

    def end(self, message: Close) -> None:
        """Closing may fail and be tried again, and its news counts once."""
        if not self._has_ended:
            entries = message.seats or [None] * len(self.seats)
            self.intake.check_outcomes(entries, self.recorder.latest)
            self._apply_outcomes(entries, message.late)
            self._has_ended = self.recorder.has_changed = True

    def relearn(self) -> None:
        states = dict.fromkeys(seat.player_state for seat in self.seats)
        if behind := [state for state in states if state.unlearnt]:
            self._request_clones(behind, is_urgent=False)

    def save_progress(self) -> MatchProgress:
        lines = [encode(row) for seat in self.seats for row in self.recorder.recall(seat.number, 0)]
        seats = [(seat.decisions, seat.record, seat.action_before) for seat in self.seats]
        return MatchProgress(self.step, self._round, lines, seats)

    def restore_progress(self, progress: MatchProgress, changes: Fields | None = None) -> None:
        """With `changes` to its rows it is another match, whose past is not its players' own."""
        self.step, self._round = progress.step, progress.round
        for line in progress.lines:
            self.recorder.add(msgspec.structs.replace(decode_row(line), **changes or {}))
        if changes is None:
            for seat, parts in zip(self.seats, progress.seats, strict=True):
                seat.decisions, seat.record, seat.action_before = parts
        self.recorder.has_changed = True

    def _apply_outcomes(self, entries: Sequence[TickSeat | None], late: int | None) -> None:
        for seat, entry, row in zip(self.seats, entries, self.recorder.latest, strict=True):
            if row is None:
                continue
            # From that step on no reply reached the game in time, so its empty seats repeated themselves.
            if late is not None and row.step >= late and row.by in STAND_INS:
                _count(seat, row, -1, 0.0)
                row.act, row.by = seat.action_before or dict.fromkeys(row.act), REPEAT
            if entry is None:
                continue
            if entry.after:
                row.after = entry.after
            if entry.events:
                row.event_log = entry.events
            if type(reward := entry.reward) is float:
                row.reward = (row.reward or 0.0) + reward
                if reward:
                    _count(seat, row, 0, reward)

    def _record(self, rows: list[tuple[SeatState, JournalRow]], message: Tick) -> None:
        is_due = False
        for seat, row in rows:
            if not row.act:
                continue
            self.recorder.add(row)
            if row.by is not None:
                _count(seat, row, 1, 0.0)
            elif seat.kind != "bot":
                state = seat.player_state
                seat.decisions += 1
                seat.record.decisions += 1
                state.unlearnt = unlearnt = state.unlearnt + 1
                if unlearnt >= FEWEST_NEW and (unlearnt >= NEW_SHARE * state.known or unlearnt >= MOST_NEW):
                    is_due = True
        was, self._round = self._round, message.round
        self.step, self.ticked_at, self.recorder.has_changed = message.step, time.monotonic(), True
        if is_due or (was is not None and was != self._round):
            self.relearn()

    def _request_clones(self, states: list[PlayerState], is_urgent: bool) -> None:
        for state in states:
            state.known, state.unlearnt, state.is_awaited = state.known + state.unlearnt, 0, not is_urgent
        self._relearn(self, [state.name for state in states], is_urgent)


def _count(seat: SeatState, row: JournalRow, decisions: int, reward: float) -> None:
    if seat.kind != "bot" and (row.by is None or row.by in STAND_INS):
        seat.record.add(row.by is None, decisions, reward)
