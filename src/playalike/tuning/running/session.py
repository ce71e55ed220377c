"""Where a running game's matches meet the learner. The game's threads never wait for it within a match."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from playalike.clones.methods.style.drives import encode_setup
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.agent import Seat
from playalike.core.arrays import Floats
from playalike.core.errors import InputError
from playalike.core.spec import Values
from playalike.tuning.buffer import RolloutBuffer
from playalike.tuning.running.casting import Casting
from playalike.tuning.running.match import Apprentice, Phase, RunningMatch
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings

ROUND, MOST_WAITING = 1024, 8
"""Steps between two updates, and the rounds that are kept for a learner that is behind."""
USUAL_STEPS, USUAL_MATCHES, MATCHES_FOR_A_COPY = 100_000, 40, 8
"""By default there are enough steps for each of these."""
BEFORE, AFTER = 0.08, 0.15
"""The shares of the run in which the clones are measured, as they were and as they end."""
LONGEST_HOLD, LONGEST_SILENCE, LONGEST_ABSENCE = 4.0, 60.0, 10.0
"""In seconds: of a reply while the learner catches up; of the game; and of one that has hung up."""


class GameLostError(InputError):
    """The game has died, hangs or cannot be understood."""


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
        with self.attending():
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
                match.seat(Apprentice(match, seat, role, model, vectors))
            self._open.add(match)
            self._most_seats = max(self._most_seats, sum(len(each.apprentices) for each in self._open))
            self._began, self._promised = min(self._began, time.monotonic()), max(self._promised - 1, 0)
            return match

    def wait_for_learner(self) -> None:
        """For a few seconds at most, so that few steps are played by clones that are out of date."""
        with self.attending():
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
    def attending(self) -> Iterator[None]:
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
        ahead = (self._promised + 1) * len(match.apprentices) * length
        ahead += sum(len(each.apprentices) * max(length - each.decisions, 0) for each in self._open)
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
