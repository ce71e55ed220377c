"""What a protocol needs of a tuning session, with no clones behind it."""

import threading
from itertools import count

from playalike.core.agent import Agent, Agents
from playalike.core.errors import InputError


class Fixed(Agents):
    def __init__(self, action):
        self.action, self.seen = action, []

    def act(self, which, observations, masks=None):
        self.seen.append(observations[0].tolist())
        return self.action[None]


class FakeMatch:
    """Sights pass through a real `Agent`, which refuses what the clones would."""

    def __init__(self, session, is_rest):
        self._session, self.sights, self.end, self._is_rest = session, [], "open", is_rest
        self._fixed = Fixed(session.spec.encode("act", session.action))
        self.seen = self._fixed.seen

    @property
    def is_overdue(self):
        return len(self.seen) >= self._session.longest

    @property
    def rewards(self):
        return [sight.reward for sight in self.sights]

    def tick(self, sights):
        assert self.end == "open"
        (sight,) = sights
        self.sights.append(sight)
        return [Agent(self._fixed, self._session.spec, 0).act(sight.observation, sight.legal)]

    def close(self, sights, is_cut=False):
        assert self.end == "open"
        self.sights += sights
        is_scored = self.is_overdue or not self._is_rest
        self.end = "cut" if is_cut else "ended" if is_scored else "unscored"
        self._session.wanted -= is_scored
        return not self._session.is_over

    def abandon(self):
        assert self.end == "open"
        self.end = "abandoned"


class FakeSession:
    """Always plays `action`, and is over once the `wanted` matches have been closed."""

    def __init__(self, spec, action, wanted=1000, longest=1000, tick_seconds=None):
        self.spec, self.action, self.wanted, self.longest = spec, action, wanted, longest
        self.tick_seconds, self.draw_seed = tick_seconds, count(1).__next__
        self.matches, self.waits, self.failure, self.loss = [], 0, "", ""
        self.has_lost = threading.Event()

    @property
    def is_over(self):
        return self.wanted <= 0 or bool(self.failure)

    @property
    def ends(self):
        return [match.end for match in self.matches]

    def open(self, seats, is_rest):
        assert seats == 1
        self.matches.append(match := FakeMatch(self, is_rest))
        return match

    def wait_for_learner(self):
        if self.failure:
            raise InputError(self.failure)
        self.waits += 1

    def lose(self, cause):
        self.loss = cause
        self.has_lost.set()

    def fail(self, cause):
        self.failure = self.failure or cause
