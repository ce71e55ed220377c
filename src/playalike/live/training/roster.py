"""The agents of an engine's training build, each of which plays one one-seat match after another."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playalike.core.errors import InputError
from playalike.tuning.running.session import RunningMatch, SeatStep, Session


@dataclass
class _AgentMatch:
    match: RunningMatch
    spare_steps: int


class TrainingRoster:
    """The agents of one copy of the game. One thread uses it at a time."""

    def __init__(self, session: Session) -> None:
        self._session, self._matches = session, dict[Hashable, _AgentMatch]()
        # Matches that the session has promised. An agent may never come back, so any other may take them.
        self._owed = 0

    @property
    def is_finished(self) -> bool:
        return self._session.is_over and not (self._matches or self._owed)

    def decide(self, agent: Hashable, seat_step: SeatStep, spare_steps: int = 0) -> dict[str, Any] | None:
        """None once the agent is not needed. A match that starts here may be overdue by `spare_steps`."""
        own, was_cut = self._matches.get(agent), False
        if own and own.match.is_overdue:
            own.spare_steps -= 1
            if was_cut := own.spare_steps < 0:
                self._close(agent, seat_step, is_cut=True)
        if agent not in self._matches:
            if self._session.is_over and not self._owed:
                return None
            self._matches[agent] = _AgentMatch(self._session.open(seats=1, is_rest=was_cut), spare_steps)
            self._owed, seat_step = max(self._owed - 1, 0), seat_step._replace(reward=0.0, after=None)
        return self._matches[agent].match.tick([seat_step])[0]

    def end_episode(self, agent: Hashable, seat_step: SeatStep, is_cut: bool = False) -> None:
        if agent in self._matches:
            self._close(agent, seat_step, is_cut)

    def leave(self, cause: str = "") -> None:
        """With a `cause`, it is the game that has left."""
        is_early = not self.is_finished
        for own in self._matches.values():
            own.match.abandon()
        self._matches, self._owed = {}, 0
        if cause and is_early:
            self._session.lose(cause)

    def _close(self, agent: Hashable, seat_step: SeatStep, is_cut: bool) -> None:
        self._owed += self._matches[agent].match.close(
            [SeatStep(reward=seat_step.reward, after=seat_step.after)], is_cut
        )
        del self._matches[agent]


@contextmanager
def failing_run_on_error(session: Session, engine: str) -> Iterator[None]:
    """Nobody would catch what is raised in a connection's thread, so it fails the run."""
    try:
        yield
    except InputError as error:
        session.fail(str(error))
    except Exception as error:
        session.fail(f"A message from {engine} could not be answered: {error!r}.")
