"""A batch of matches, played by tuned clones that can write down what they do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playalike.clones.methods.style.tuned import TunedAgents, TunedModel
from playalike.core.agent import Agents, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import Game
from playalike.core.match import Lineup, Match
from playalike.core.recording import turns
from playalike.tuning.credit import Credit
from playalike.tuning.experience import CUT, ENDED, Diary
from playalike.tuning.fixtures import NOBODY, Fixtures
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Results


class _Apprentices(TunedAgents):
    """The clones in one wave. They write what they do into the diary, while there is one."""

    def __init__(self, wave: "Wave", seats: Sequence[Seat], seed: int) -> None:
        players = wave.model.indices(seat.player for seat in seats)
        super().__init__(wave.model, players, wave.drives, seats, seed)
        self._wave = wave
        self.decisions = np.zeros(len(seats), np.int64)
        self.scores = np.zeros(len(seats))
        self.write_in(None)

    def write_in(self, diary: Diary | None) -> None:
        self.diary, self.latest = diary, np.full(len(self.players), CUT)
        if diary is not None:
            self.model = diary.model

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        (actions, seen), wave = self.act_openly(which, observations, masks), self._wave
        if self.diary is not None:
            matches = wave.chosen[wave.matches[which]]
            twins = wave.fixtures.twins(matches, wave.seats[which], self.decisions[which])
            imagined, before = matches >= wave.fixtures.recorded, self.latest[which]
            rows = self.diary.add(seen, self.vectors[which], actions, masks, twins, imagined)
            self.diary.successors[before[before != CUT]] = rows[before != CUT]
            self.latest[which] = rows
        self.decisions[which] += 1
        return actions

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        super().outcome(which, afters, rewards, others)
        rewards, rows = np.nan_to_num(rewards), self.latest[which]
        self.scores[which] += rewards
        if self.diary is not None:
            self.diary.rewards[rows[rows != CUT]] += rewards[rows != CUT]

    def end(self, over: Bools) -> None:
        if self.diary is not None:
            self.diary.successors[self.latest[over & (self.latest != CUT)]] = ENDED


class Wave(Policy):
    """Some of the fixtures, played side by side. It is the policy of all its cloned seats."""

    def __init__(
        self, game: Game, fixtures: Fixtures, chosen: Ints, model: TunedModel, drives: Floats, seed: int
    ) -> None:
        """`drives` is [matches, seats]."""
        self.spec, self.fixtures, self.chosen, self.model = game.spec, fixtures, chosen, model
        cloned = fixtures.part[chosen] != NOBODY
        self.matches, self.seats = np.nonzero(cloned)
        self.drives = drives[cloned]
        matches = [self._taken_over(index) for index in chosen]
        rng, self._game = np.random.default_rng(seed), game
        self._state = game.start([match.setup for match in matches], rng.integers(2**31, size=len(matches)))
        lineup, self._lengths = Lineup(game, matches, rng), np.array([match.length for match in matches])
        self._credit: Credit | None = None
        self._turns = turns(game, self._state, self._lengths, lineup.decide, lineup.tell)

    def _taken_over(self, index: int) -> Match:
        match = self.fixtures.matches[index]
        seats = zip(match.players, self.fixtures.part[index], strict=True)
        return replace(
            match, players=[who if part == NOBODY else replace(who, policy=self) for who, part in seats]
        )

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        self.clones = _Apprentices(self, seats, seed)
        return self.clones

    def step(self) -> bool:
        """False once every match is over."""
        if (played := next(self._turns, None)) is None:
            return False
        if self._credit is not None and len(played[2].events):
            rows = np.full(played[0].moving.shape, CUT)
            rows[self.matches, self.seats] = self.clones.latest
            # A match that was stopped runs on beside the longer ones, and pays nothing.
            self._credit.pay(played[2], np.where(played[0].moving.any(axis=1, keepdims=True), rows, CUT))
        over = (self._game.to_move(self._state).sum(axis=1) == 0) | (played[0].step + 1 >= self._lengths)
        self.clones.end(over[self.matches])
        return True

    def fill(self, diary: Diary, decisions: float, settings: TuningSettings) -> bool:
        """Play until the diary holds so many decisions. False if the matches are over first."""
        self.clones.write_in(diary)
        if settings.credit or settings.objectives:
            self._credit = Credit(self._game, settings, diary.rewards)
        while diary.filled < decisions and self.step():
            pass
        # A wave outlives its use until the garbage collector finds it, and a diary is large.
        self.clones.write_in(None)
        self._credit = None
        return diary.filled >= decisions

    def results(self) -> Results:
        while self.step():
            pass
        return Results(self.chosen[self.matches], self.seats, self.clones.scores)
