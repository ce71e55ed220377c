"""Style clones play scenarios side by side in any world, and are credited for the game's events."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from playalike.clones.methods.style.model import StyleAgents
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints, or_zero
from playalike.core.game import NO_CAUSE, NO_SEAT, Outcome
from playalike.sim.recording import Turn
from playalike.tuning.buffer import CUT, ENDED, RolloutBuffer
from playalike.tuning.scenarios import NOBODY, Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Results
from playalike.tuning.worlds.world import Feedback, World


class _Event(NamedTuple):
    seat: int
    cause: int
    row: int
    """Of its seat's latest decision."""


class Credit:
    """Adds rewards to one buffer: for objectives that are met, and for the decisions behind each point."""

    def __init__(self, kinds: Sequence[str], settings: TuningSettings, rewards: Floats) -> None:
        self._objectives = [kinds.index(kind) for kind in settings.objectives]
        self._points = settings.objective_points
        self._share, self._rewards, self._events = settings.credit, rewards, dict[tuple[int, int], _Event]()

    def pay(self, outcome: Outcome, rows: Ints) -> None:
        """`rows` is [matches, seats]: the latest decision in the buffer, or `CUT`."""
        met = outcome.events[np.isin(outcome.events["kind"], self._objectives)]
        earners = rows[met["match"], met["seat"]][met["seat"] != NO_SEAT]
        np.add.at(self._rewards, earners[earners != CUT], self._points)
        if self._share:
            self._pass_back(outcome, rows)

    def _pass_back(self, outcome: Outcome, rows: Ints) -> None:
        """Moves part of a reward to its causes, as from a hit to the throw. A seat's total is unchanged."""
        events = outcome.events[["match", "id", "seat", "cause"]].tolist()
        for match, number, seat, cause in events:
            self._events[match, number] = _Event(seat, cause, CUT if seat == NO_SEAT else rows[match, seat])
        for match, seat in np.argwhere((np.nan_to_num(outcome.rewards) != 0) & (rows != CUT)).tolist():
            earlier = (
                one for own, _, _, cause in events if own == match for one in self._chain(match, cause)
            )
            if causes := list({one.row for one in earlier if one.seat == seat} - {CUT, rows[match, seat]}):
                moved = self._share * outcome.rewards[match, seat]
                self._rewards[rows[match, seat]] -= moved
                self._rewards[causes] += moved / len(causes)

    def _chain(self, match: int, cause: int) -> Iterator[_Event]:
        while cause != NO_CAUSE and (event := self._events.get((match, cause))):
            yield event
            cause = event.cause if event.cause < cause else NO_CAUSE


class Step(NamedTuple):
    turn: Turn
    actions: Floats
    feedback: Feedback


class Rollout:
    """`agents` has one for each cloned seat, in the order of `Scenarios.seats`."""

    def __init__(
        self, world: World, scenarios: Scenarios, chosen: Ints, agents: Agents, rng: np.random.Generator
    ) -> None:
        self._chosen, self._agents = chosen, agents
        self._matches, self._seats = np.nonzero(scenarios.part[chosen] != NOBODY)
        self._episodes = world.start([scenarios.matches[index] for index in chosen], rng)
        self._controls = len(scenarios.dataset.code.sizes)
        self.decisions, self._scores = np.zeros(len(self._seats), np.int64), np.zeros(len(self._seats))

    def step(self) -> Step | None:
        """None once every match is over."""
        if (turn := self._episodes.observe()) is None:
            return None
        actions = np.full((*turn.moving.shape, self._controls), np.nan, np.float32)
        if len(which := np.flatnonzero(turn.moving[self._matches, self._seats])):
            places = self._matches[which], self._seats[which]
            masks = None if turn.masks is None else turn.masks[places]
            actions[places] = self._act(which, turn.observations[places], masks)
            self.decisions[which] += 1
        feedback = self._episodes.step(actions)
        which = np.flatnonzero(turn.moving[self._matches].any(axis=1))
        places, outcome = (self._matches[which], self._seats[which]), feedback.outcome
        # A log has no outcomes from before a seat's first decision, so agents are not told of any.
        untold = np.where(self.decisions[which] > 0, 0, np.nan).astype(np.float32)
        rewards = outcome.rewards[places] + untold
        self._agents.outcome(
            which, outcome.afters[places] + untold[:, None], rewards, feedback.others[places]
        )
        rewards = or_zero(rewards)
        self._scores[which] += rewards
        self._note(turn, feedback, which, rewards)
        return Step(turn, actions, feedback)

    def results(self) -> Results:
        """Play the matches out, and close them."""
        while self.step():
            pass
        self.close()
        return Results(self._chosen[self._matches], self._seats, self._scores)

    def close(self) -> None:
        self._episodes.close()

    def _act(self, which: Ints, observations: Floats, masks: Bools | None) -> Floats:
        return self._agents.act(which, observations, masks)

    def _note(self, turn: Turn, feedback: Feedback, which: Ints, rewards: Floats) -> None:
        """`which` are the seats of the matches that were still on."""


class TrainingRollout(Rollout):
    """By tuned clones, which write what they do into a buffer while they have one."""

    _agents: StyleAgents

    def __init__(
        self,
        world: World,
        scenarios: Scenarios,
        chosen: Ints,
        model: TunedModel,
        drives: Floats,
        rng: np.random.Generator,
    ) -> None:
        """`drives` is [matches, seats]."""
        seats, cloned = scenarios.seats(chosen), scenarios.part[chosen] != NOBODY
        players = model.indices(seat.player for seat in seats)
        agents = StyleAgents(
            model, players, model.with_drives(players, drives[cloned]), seats, int(rng.integers(2**31))
        )
        super().__init__(world, scenarios, chosen, agents, rng.spawn(1)[0])
        self._scenarios, self._event_kinds = scenarios, world.event_kinds
        self._latest = np.full(len(seats), CUT)
        self._buffer: RolloutBuffer | None = None
        self._credit: Credit | None = None

    def fill(self, buffer: RolloutBuffer, decisions: float, settings: TuningSettings) -> bool:
        """Play until the buffer holds so many decisions. False if the matches are over first."""
        self._buffer, self._agents.model, self._latest[:] = buffer, buffer.model, CUT
        if settings.credit or settings.objectives:
            self._credit = Credit(self._event_kinds, settings, buffer.rewards)
        while buffer.filled < decisions and self.step():
            pass
        self._buffer = self._credit = None
        return buffer.filled >= decisions

    def _act(self, which: Ints, observations: Floats, masks: Bools | None) -> Floats:
        actions, seen = self._agents.act_openly(which, observations, masks)
        if (buffer := self._buffer) is not None:
            matches, before = self._chosen[self._matches[which]], self._latest[which]
            expert_rows = self._scenarios.find_expert_rows(matches, self._seats[which], self.decisions[which])
            imagined = matches >= self._scenarios.recorded
            self._latest[which] = rows = buffer.add(
                seen, self._agents.vectors[which], actions, masks, expert_rows, imagined
            )
            buffer.successors[before[before != CUT]] = rows[before != CUT]
        return actions

    def _note(self, turn: Turn, feedback: Feedback, which: Ints, rewards: Floats) -> None:
        if (buffer := self._buffer) is None:
            return
        written = self._latest[which] != CUT
        rows, matches = self._latest[which][written], self._matches[which][written]
        buffer.rewards[rows] += rewards[written]
        buffer.doubts[rows] += np.broadcast_to(feedback.doubts, len(turn.moving))[matches]
        buffer.successors[rows[feedback.ended[matches]]] = ENDED
        if self._credit is not None and len(feedback.outcome.events):
            # A match that was stopped runs on beside the longer ones, and pays nothing.
            latest = np.full(turn.moving.shape, CUT)
            latest[matches, self._seats[which][written]] = rows
            self._credit.pay(feedback.outcome, latest)
