"""The agents of an engine's training build, each of which plays one one-seat match after another."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from playalike.core.errors import InputError
from playalike.tuning.running.match import RunningMatch, SeatStep
from playalike.tuning.running.session import Session


@dataclass
class _Stint:
    match: RunningMatch
    spare_steps: int
    began_late: bool
    """Whether it took over in the middle of the game's episode."""


class TrainingRoster:
    """Those of one copy of the game. One thread uses it at a time."""

    def __init__(self, session: Session) -> None:
        self._session, self._stints = session, dict[Hashable, _Stint]()
        # An agent may never come back, so whoever next needs a match gets the one that is owed.
        self._owed = 0

    @property
    def is_finished(self) -> bool:
        return self._session.is_over and not (self._stints or self._owed)

    def decide(self, agent: Hashable, sight: SeatStep, spare_steps: int = 0) -> dict[str, Any] | None:
        """None once the agent is not needed. A match that starts here may be overdue by `spare_steps`."""
        stint, was_cut = self._stints.get(agent), False
        if stint and stint.match.is_overdue:
            stint.spare_steps -= 1
            if was_cut := stint.spare_steps < 0:
                self._close(agent, sight, is_cut=True)
        if agent not in self._stints:
            if self._session.is_over and not self._owed:
                return None
            self._stints[agent] = _Stint(self._session.open(seats=1), spare_steps, was_cut)
            self._owed, sight = max(self._owed - 1, 0), sight._replace(reward=0.0, after=None)
        return self._stints[agent].match.tick([sight])[0]

    def end_episode(self, agent: Hashable, sight: SeatStep, is_cut: bool = False) -> None:
        if (stint := self._stints.get(agent)) and stint.began_late:
            # The score of an episode's last part would pass for that of a whole match.
            self._stints.pop(agent).match.abandon()
            self._owed += 1
        elif stint:
            self._close(agent, sight, is_cut)

    def leave(self, cause: str = "") -> None:
        """With a `cause`, it is the game that has left."""
        is_early = not self.is_finished
        for stint in self._stints.values():
            stint.match.abandon()
        self._stints, self._owed = {}, 0
        if cause and is_early:
            self._session.lose(cause)

    def _close(self, agent: Hashable, sight: SeatStep, is_cut: bool) -> None:
        self._owed += self._stints[agent].match.close(
            [SeatStep(reward=sight.reward, after=sight.after)], is_cut
        )
        del self._stints[agent]


@contextmanager
def reporting(session: Session, engine: str) -> Iterator[None]:
    """Nobody would catch what is raised in a connection's thread, so it fails the run."""
    try:
        yield
    except InputError as error:
        session.fail(str(error))
    except Exception as error:
        session.fail(f"A message from {engine} could not be answered: {error!r}.")
