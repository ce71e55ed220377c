"""A running game's matches, and the session in which they meet the learner.

The game's threads never wait for the learner within a match.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from playalike.clones.methods.style.drives import encode_setup
from playalike.clones.methods.style.model import StyleAgents
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.agent import Agent, Agents, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, counted
from playalike.core.spec import Legal, Values
from playalike.tuning.buffer import ENDED, RolloutBuffer
from playalike.tuning.learner import GameLostError
from playalike.tuning.running.casting import Casting, Role
from playalike.tuning.running.transcript import Transcript
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings

Phase = Literal["before", "learning", "after"]
ROUND, MOST_WAITING = 1024, 8
"""Steps between two updates, and the rounds that are kept for a learner that is behind."""
USUAL_STEPS, USUAL_MATCHES, MATCHES_FOR_A_COPY = 100_000, 40, 8
"""By default there are enough steps for each of these."""
BEFORE, AFTER = 0.08, 0.15
"""The shares of the run in which the clones are measured, as they were and as they end."""
LONGEST_HOLD, LONGEST_SILENCE, LONGEST_ABSENCE = 4.0, 60.0, 10.0
"""In seconds: of a reply while the learner catches up; of the game; and of one that has hung up."""


class SeatStep(NamedTuple):
    """What a game says of one seat at one step. Records are flat, or as they were logged."""

    observation: Values | None = None
    """None if the seat has nothing to decide."""
    legal: Legal | None = None
    reward: float | None = None
    """This and `after` speak of the seat's previous decision."""
    after: Values | None = None
    action: Values | None = None
    """If the game has played the seat itself."""


class CloneSeat(Agents):
    """One seat. It follows the session's newest clones, unless its match is there to measure some."""

    def __init__(
        self, match: "RunningMatch", seat: Seat, role: Role | None, model: TunedModel, vectors: Floats
    ) -> None:
        self._match, self._session, self.role, self.transcript = match, match.session, role, Transcript(seat)
        self._agents = StyleAgents(
            model, model.indices([seat.player]), vectors, [seat], self._session.draw_seed()
        )
        self._written: tuple[RolloutBuffer, int] | None = None

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        if self._match.is_checking:
            return np.zeros((1, len(self._session.spec.controls)), np.float32)
        buffer, role = self._session.count_step(masks is not None), self.role
        if buffer is not None and self._match.phase == "learning":
            self._agents.model = buffer.model
        actions, seen = self._agents.act_openly(which, observations, masks)
        earlier, self._written = self._written, None
        if buffer is not None and role is not None and buffer.model is self._agents.model:
            scenarios, decisions = self._session.scenarios, np.array([len(self.transcript.steps)])
            expert_rows = scenarios.find_expert_rows(np.array([role.match]), np.array([role.seat]), decisions)
            is_imagined = np.array([role.match >= scenarios.recorded])
            row = int(buffer.add(seen, self._agents.vectors, actions, masks, expert_rows, is_imagined)[0])
            if earlier and earlier[0] is buffer:
                buffer.successors[earlier[1]] = row
            self._written = buffer, row
        self._note(observations[0], actions[0], None if masks is None else masks[0])
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        """The game played this step itself, so the match's score is no longer the clone's."""
        if self._match.is_checking:
            return
        self._agents.watch(which, observations, actions)
        self.role = self._written = None
        self._note(observations[0], actions[0], None)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        if self._match.is_checking:
            return
        self._agents.outcome(which, afters, rewards, others)
        if np.isfinite(reward := float(rewards[0])):
            self.transcript.rewards[-1] += reward
            if buffer := self._find_open_buffer():
                buffer[0].rewards[buffer[1]] += reward
        known = self.transcript.afters[-1]
        np.copyto(known, afters[0], where=~np.isnan(afters[0]))

    def end(self) -> None:
        if buffer := self._find_open_buffer():
            buffer[0].successors[buffer[1]] = ENDED

    def _find_open_buffer(self) -> tuple[RolloutBuffer, int] | None:
        """One that is full is being learnt from."""
        return self._written if self._written and self._written[0] is self._session.buffer else None

    def _note(self, observation: Floats, action: Floats, mask: Bools | None) -> None:
        transcript = self.transcript
        transcript.steps.append(self._match.steps)
        transcript.observations.append(observation)
        transcript.actions.append(action)
        transcript.masks.append(mask)
        transcript.afters.append(np.full(len(self._agents.model.spec.afters), np.nan, np.float32))
        transcript.rewards.append(0.0)


@dataclass(eq=False)
class RunningMatch:
    """`Session.open` makes one. It ends with `close` or `abandon`."""

    session: "Session"
    phase: Phase
    gains: Mapping[int, float]
    """By control: the build's units against the log's, in which all learning is done."""
    is_rest: bool
    """Whether it goes on from a match that was cut."""
    is_spare: bool
    """Whether it is played only so that the game can come to its end."""
    steps: int = 0
    is_rewarded: bool = False
    """Whether the game has said anything of rewards, even that there were none."""
    is_checking: bool = False
    """While this is set, its seats take in nothing."""

    def __post_init__(self) -> None:
        self.seats: list[CloneSeat] = []
        self._agents: list[Agent] = []

    def add_seat(self, seat: CloneSeat) -> None:
        self.seats.append(seat)
        self._agents.append(Agent(seat, self.session.spec, seat.transcript.seat.number))

    @property
    def players(self) -> list[str]:
        return [each.transcript.seat.player for each in self.seats]

    @property
    def is_overdue(self) -> bool:
        """Whether it has lasted as long as any in the log. A game whose matches never end is cut there."""
        return self.decisions >= self.session.longest

    @property
    def is_scored(self) -> bool:
        """The score of a match's last part would pass for that of a whole one."""
        return self.is_overdue or not self.is_rest

    @property
    def decisions(self) -> int:
        """Of the busiest seat."""
        return max(len(each.transcript.steps) for each in self.seats)

    def tick(self, seat_steps: Sequence[SeatStep | None]) -> list[dict[str, Any] | None]:
        """With flat names, an action for each seat that has an observation and no action."""
        with self.session.locked():
            replies = self._play(seat_steps)
            self.steps += 1
            return replies

    def check(self, seat_steps: Sequence[SeatStep | None], is_closing: bool = False) -> None:
        """Raise whatever `tick` or `close` would, and change nothing, so the game can send it again."""
        with self.session.locked():
            self.is_checking = True
            try:
                (self._apply_outcomes if is_closing else self._play)(seat_steps)
            finally:
                self.is_checking = False

    def close(self, seat_steps: Sequence[SeatStep | None] | None = None, is_cut: bool = False) -> bool:
        """Whether another match is wanted. One that `is_cut` was stopped, and not ended by its rules."""
        with self.session.locked():
            self._apply_outcomes(seat_steps or [None] * len(self._agents))
            for seat in () if is_cut else self.seats:
                seat.end()
            return self.session.finish(self)

    def abandon(self) -> None:
        """Its steps were learnt from, but its score says nothing."""
        self.session.drop(self)

    def _play(self, seat_steps: Sequence[SeatStep | None]) -> list[dict[str, Any] | None]:
        self._apply_outcomes(seat_steps)
        done: dict[int, Any] = {}
        replies: list[dict[str, Any] | None] = [None] * len(seat_steps)
        for place, (agent, seat_step) in enumerate(zip(self._agents, seat_steps, strict=True)):
            if seat_step is not None and seat_step.action:
                done[place] = self._convert(seat_step.action, -1)
                agent.watch(seat_step.observation, done[place])
            elif seat_step is not None and seat_step.observation is not None:
                done[place] = agent.act(seat_step.observation, seat_step.legal)
                replies[place] = self._convert(done[place], 1)
        self._tell_others(done)
        return replies

    def _convert(self, action: Values, power: int) -> dict[str, Any]:
        spec = self.session.spec
        flat = dict(spec.shapes["act"].read(action).values if self.gains else action)
        for control, gain in self.gains.items():
            field = spec.controls[control]
            if field.name in flat:
                flat[field.name] = field.decode(field.encode(flat[field.name]) * gain**power)
        return flat

    def _apply_outcomes(self, seat_steps: Sequence[SeatStep | None]) -> None:
        if len(seat_steps) != len(self._agents):
            seats = counted(len(self._agents), "seat")
            raise InputError(
                f'The match has {seats}, not {len(seat_steps)}. "open" needs one of its "players" for each.'
            )
        for agent, seat, seat_step in zip(self._agents, self.seats, seat_steps, strict=True):
            if seat_step is not None and (seat_step.reward is not None or seat_step.after):
                self.is_rewarded |= seat_step.reward is not None
                # A log has no row for what befalls a seat before its first decision.
                if seat.transcript.steps:
                    agent.outcome(seat_step.after, seat_step.reward)

    def _tell_others(self, done: dict[int, Any]) -> None:
        numbers = [each.transcript.seat.number for each in self.seats]
        for place, (agent, seat) in enumerate(zip(self._agents, self.seats, strict=True)):
            others = {numbers[other]: action for other, action in done.items() if other != place}
            if others and self.session.spec.other_seats and seat.transcript.steps:
                agent.outcome(others=others)


class Session:
    """Any thread may call any method."""

    def __init__(self, scenarios: Scenarios, settings: TuningSettings, rng: np.random.Generator) -> None:
        self.scenarios, self.spec, self._settings, self._rng = (
            scenarios,
            scenarios.dataset.code.spec,
            settings,
            rng,
        )
        self._casting, self._changed = Casting(scenarios, rng), threading.Condition()
        self.longest = int(scenarios.count.max())
        self._longest_played = 0
        self._usual = float(scenarios.count.sum() / np.count_nonzero(scenarios.count))
        self.steps = 0
        self.buffer: RolloutBuffer | None = None
        self.gains: dict[int, float] = {}
        self.is_masked = self.is_learner_busy = False
        self._rounds, self._finished = deque[RolloutBuffer](maxlen=MOST_WAITING), list[RunningMatch]()
        self._open, self._most_seats, self._measured = set[RunningMatch](), 0, 0
        self._began, self._seconds_before, self._heard_at = math.inf, 0.0, math.inf
        self._promised, self._is_ending, self._is_spent = 0, False, False
        self._failure = self._loss = ""

    @property
    def tick_seconds(self) -> float | None:
        """The usual time between a seat's decisions in the log, if it has times."""
        table = self.scenarios.dataset.plays.table
        if "time" not in table:
            return None
        gaps = np.diff(table["time"].to_numpy()[self.scenarios.dataset.plays.stints[0]])
        return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else None

    @property
    def seconds(self) -> float:
        return self._seconds_before + max(time.monotonic() - self._began, 0.0)

    @property
    def most_steps(self) -> float:
        if self._settings.steps or self._settings.minutes:
            return self._settings.steps or math.inf
        return max(USUAL_STEPS, max(USUAL_MATCHES, MATCHES_FOR_A_COPY * self._most_seats) * self._usual)

    @property
    def spent(self) -> float:
        return max(self.steps / self.most_steps, self.seconds / (60 * self._settings.minutes or math.inf))

    @property
    def is_over(self) -> bool:
        """Whether no more matches are wanted, or the run has failed."""
        return self._is_spent or bool(self._failure)

    @property
    def has_ended_well(self) -> bool:
        return self._is_spent and not self._failure

    # The game's side.

    def open(
        self,
        players: Sequence[str] | None = None,
        setup: Values | None = None,
        seats: int | None = None,
        is_rest: bool = False,
    ) -> RunningMatch:
        """Without `players`, they are chosen from the log: so many `seats`, or as many as it has.

        One that `is_rest` goes on from where another was cut.
        """
        with self.locked():
            if (is_spare := self._is_spent and not self._promised) and not is_rest:
                raise InputError("Tuning is done, so there are no more matches.")
            spec, model = self.spec, self._model
            setup = dict(spec.shapes["setup"].read(setup or {}).values)
            code, match = (
                encode_setup(spec, setup),
                RunningMatch(self, self._find_phase(), self.gains, is_rest, is_spare),
            )
            names = players or self._casting.choose_players(code, seats)
            for place, name in enumerate(names):
                role, number = self._casting.find_role(name, code), place
                if role is not None and len(names) == 1:
                    number = self.scenarios.places[self.scenarios.matches[role.match].episode, role.seat][0]
                elif len(names) <= len(spec.seats):
                    number = spec.seats[place]
                seat = Seat(name, number, setup)
                vectors = model.vectors_of(model.indices([name]), [seat])
                if role is not None:
                    vectors[:, -1] = self._drives[self.scenarios.part[role]]
                    vectors[:, -1] += self._jitter * self._rng.uniform(-1, 1) * (match.phase == "learning")
                match.add_seat(CloneSeat(match, seat, role, model, vectors))
            self._open.add(match)
            self._most_seats = max(self._most_seats, sum(len(each.seats) for each in self._open))
            self._began, self._promised = min(self._began, time.monotonic()), max(self._promised - 1, 0)
            return match

    def wait_for_learner(self) -> None:
        """For a few seconds at most, so that few steps are played by clones that are out of date."""
        with self.locked():
            self._changed.wait_for(
                lambda: self._failure or not (self._rounds or self.is_learner_busy), LONGEST_HOLD
            )

    def expect_game(self) -> None:
        """It has just been started. Otherwise its first match is awaited for ever."""
        self._heard_at = time.monotonic()

    def lose(self, cause: str) -> None:
        """A connection has ended in mid-match. The run fails if nothing more is heard of the game."""
        self._loss, self._heard_at = cause, min(self._heard_at, time.monotonic())

    def fail(self, cause: str) -> None:
        with self._changed:
            self._failure = self._failure or cause
            self._changed.notify_all()

    # Its matches' side.

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._changed:
            if self._failure:
                raise GameLostError(self._failure)
            yield
            self._heard_at, self._loss = time.monotonic(), ""

    def draw_seed(self) -> int:
        return int(self._rng.integers(2**31))

    def count_step(self, is_masked: bool) -> RolloutBuffer | None:
        """Gives the buffer to write it into, while the clones are learning."""
        self.steps, self.is_masked = self.steps + 1, self.is_masked or is_masked
        if self.buffer is not None and self.buffer.filled == ROUND:
            self._rounds.append(self.buffer)
            self.buffer = None
            self._changed.notify_all()
        if self.buffer is None and self.spent < 1 - AFTER:
            self.buffer = RolloutBuffer(self._model, ROUND, 0)
        return self.buffer

    def finish(self, match: RunningMatch) -> bool:
        self.drop(match)
        if match.is_scored and not match.is_spare:
            self._finished.append(match)
            self._measured += match.phase == "after"
            self._longest_played = max(self._longest_played, match.decisions)
        # The matches that are under way or promised must fit in too.
        length = self._longest_played or self.longest
        ahead = (self._promised + 1) * len(match.seats) * length
        ahead += sum(len(each.seats) * max(length - each.decisions, 0) for each in self._open)
        is_full = self.spent >= 1 or self.steps + ahead > self.most_steps
        has_measure = self._measured or any(each.phase == "after" for each in self._open)
        self._is_spent |= bool(is_full and has_measure)
        self._is_ending |= is_full
        self._promised += not self._is_spent
        return not self._is_spent

    def drop(self, match: RunningMatch) -> None:
        with self._changed:
            self._open.discard(match)
            self._changed.notify_all()

    def _find_phase(self) -> Phase:
        if self._is_ending or self.spent >= 1 - AFTER:
            return "after"
        return "before" if self.spent < BEFORE and not self._seconds_before else "learning"

    # The learner's side.

    def start(self, model: TunedModel, drives: Floats, jitter: float, steps: int, seconds: float) -> None:
        """The last two are what an earlier run has spent."""
        self.steps, self._seconds_before, self._jitter = steps, seconds, jitter
        self.publish(model, drives)

    def wait_for_game(self) -> None:
        with self._changed:
            while self._began == math.inf and not self._is_done():
                self._changed.wait(0.2)

    def publish(self, model: TunedModel, drives: Floats) -> None:
        """Matches under way go over to the model at the next round, and keep their drives."""
        for is_masked in {False, self.is_masked}:
            model.compiled_policy.compile(is_masked, is_open=True)
        with self._changed:
            self._model, self._drives = model, drives.copy()

    def discard_rounds(self) -> None:
        """They were played by clones that are too unlike the new ones to learn from."""
        with self._changed:
            self._rounds.clear()
            self.buffer = None

    def end_learning(self) -> None:
        """The matches that start from now on measure the clones."""
        self._is_ending = True

    def take(self) -> tuple[RolloutBuffer | None, list[RunningMatch]] | None:
        """The next round, and the matches that have ended, if any come soon. None once all is over."""
        with self._changed:
            self.is_learner_busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._rounds or self._finished or self._failure, 0.2)
            played = self._rounds.popleft() if self._rounds else None
            finished, self._finished = self._finished, []
            self.is_learner_busy = played is not None
            if played is None and not finished and self._is_done():
                return None
            return played, finished

    def _is_done(self) -> bool:
        silence = time.monotonic() - self._heard_at
        if self._is_spent and (self._measured or not self._open):
            # Each game is told that there is no more as its match ends, unless that never does.
            is_awaited = self._promised or any(not (each.is_spare and each.is_overdue) for each in self._open)
            return bool(self._failure or not is_awaited or silence > LONGEST_ABSENCE)
        if self._loss and silence > LONGEST_ABSENCE:
            self.fail(self._loss)
        elif silence > LONGEST_SILENCE:
            awaited = "in the middle of a match" if self._open else "and has not opened a match"
            self.fail(f"The game has been silent for {LONGEST_SILENCE:.0f} s, {awaited}.")
        if self._failure:
            raise GameLostError(self._failure)
        return False
