"""One match of a running game, played by clones that write what they do into the session's buffer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from playalike.clones.methods.style.agents import StyleAgents
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.agent import Agent, Agents, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, counted
from playalike.core.spec import Legal, Values
from playalike.tuning.buffer import ENDED, RolloutBuffer
from playalike.tuning.running.casting import Role
from playalike.tuning.running.transcript import Transcript

if TYPE_CHECKING:
    from playalike.tuning.running.session import Session

Phase = Literal["before", "learning", "after"]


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


class Apprentice(Agents):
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
        buffer, role = self._session.count_step(masks is not None), self.role
        if buffer is not None and self._match.phase == "learning":
            self._agents.model = buffer.model
        actions, seen = self._agents.act_openly(which, observations, masks)
        earlier, self._written = self._written, None
        if buffer is not None and role is not None and buffer.model is self._agents.model:
            scenarios, decisions = self._session.scenarios, np.array([len(self.transcript.steps)])
            twins = scenarios.twins(np.array([role.match]), np.array([role.seat]), decisions)
            is_imagined = np.array([role.match >= scenarios.recorded])
            row = int(buffer.add(seen, self._agents.vectors, actions, masks, twins, is_imagined)[0])
            if earlier and earlier[0] is buffer:
                buffer.successors[earlier[1]] = row
            self._written = buffer, row
        self._note(observations[0], actions[0], None if masks is None else masks[0])
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        """Its score is then not the clone's own."""
        self._agents.watch(which, observations, actions)
        self.role = self._written = None
        self._note(observations[0], actions[0], None)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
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

    def __post_init__(self) -> None:
        self.apprentices: list[Apprentice] = []
        self._agents: list[Agent] = []

    def seat(self, apprentice: Apprentice) -> None:
        self.apprentices.append(apprentice)
        self._agents.append(Agent(apprentice, self.session.spec, apprentice.transcript.seat.number))

    @property
    def players(self) -> list[str]:
        return [each.transcript.seat.player for each in self.apprentices]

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
        return max(len(each.transcript.steps) for each in self.apprentices)

    def tick(self, sights: Sequence[SeatStep | None]) -> list[dict[str, Any] | None]:
        """With flat names, an action for each seat that has an observation and no action."""
        with self.session.attending():
            self._hear(sights)
            done: dict[int, Any] = {}
            replies: list[dict[str, Any] | None] = [None] * len(sights)
            for place, (agent, sight) in enumerate(zip(self._agents, sights, strict=True)):
                if sight is not None and sight.action:
                    done[place] = self._convert(sight.action, -1)
                    agent.watch(sight.observation, done[place])
                elif sight is not None and sight.observation is not None:
                    done[place] = agent.act(sight.observation, sight.legal)
                    replies[place] = self._convert(done[place], 1)
            self._tell_others(done)
            self.steps += 1
            return replies

    def close(self, sights: Sequence[SeatStep | None] | None = None, is_cut: bool = False) -> bool:
        """Whether another match is wanted. One that `is_cut` was stopped, and not ended by its rules."""
        with self.session.attending():
            self._hear(sights or [None] * len(self._agents))
            for apprentice in () if is_cut else self.apprentices:
                apprentice.end()
            return self.session.finish(self)

    def abandon(self) -> None:
        """Its steps were learnt from, but its score says nothing."""
        self.session.drop(self)

    def _convert(self, action: Values, power: int) -> dict[str, Any]:
        spec = self.session.spec
        flat = dict(spec.shapes["act"].read(action).values if self.gains else action)
        for control, gain in self.gains.items():
            field = spec.controls[control]
            if field.name in flat:
                flat[field.name] = field.decode(field.encode(flat[field.name]) * gain**power)
        return flat

    def _hear(self, sights: Sequence[SeatStep | None]) -> None:
        if len(sights) != len(self._agents):
            seats = counted(len(self._agents), "seat")
            raise InputError(
                f'The match has {seats}, not {len(sights)}. "open" needs one of its "players" for each.'
            )
        for agent, apprentice, sight in zip(self._agents, self.apprentices, sights, strict=True):
            if sight is not None and (sight.reward is not None or sight.after):
                self.is_rewarded |= sight.reward is not None
                # A log has no row for what befalls a seat before its first decision.
                if apprentice.transcript.steps:
                    agent.outcome(sight.after, sight.reward)

    def _tell_others(self, done: dict[int, Any]) -> None:
        numbers = [each.transcript.seat.number for each in self.apprentices]
        for place, (agent, apprentice) in enumerate(zip(self._agents, self.apprentices, strict=True)):
            others = {numbers[other]: action for other, action in done.items() if other != place}
            if others and self.session.spec.other_seats and apprentice.transcript.steps:
                agent.outcome(others=others)
