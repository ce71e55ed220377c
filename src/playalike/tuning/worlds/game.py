"""A game's own rules as a world. Recorded bots and people with no clone are played by stand-ins."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.sim.match import Lineup, Match
from playalike.sim.recording import Turn
from playalike.sim.replay import rematches
from playalike.sim.translation import Translation
from playalike.tuning.worlds.world import Episodes, Feedback, Scenario, World


class GameWorld(World):
    def __init__(
        self, game: Game, plays: Plays, stand_in: Callable[[str], Player], others: Player | None = None
    ) -> None:
        """`others` takes every seat that is not the caller's."""
        self._game, self._matches, self.event_kinds = game, rematches(game, plays, stand_in), game.event_kinds
        self._stand_in = stand_in if others is None else lambda _: others
        self._vacant, self.copies = Player("", _Vacant(game)), game.copies

    def start(self, scenarios: Sequence[Scenario], rng: np.random.Generator) -> Episodes:
        matches = [
            replace(
                self._matches[each.episode],
                players=[
                    self._vacant if cloned else self._stand_in(name)
                    for name, cloned in zip(each.players, each.cloned, strict=True)
                ],
            )
            for each in scenarios
        ]
        return _GameEpisodes(self._game, matches, np.array([each.cloned for each in scenarios]), rng)


class _Vacant(Policy, Agents):
    """Holds the caller's seats in a lineup."""

    def __init__(self, game: Game) -> None:
        self.spec = game.spec

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return self

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return np.full((len(which), len(self.spec.controls)), np.nan, np.float32)


class _GameEpisodes(Episodes):
    def __init__(self, game: Game, matches: list[Match], cloned: Bools, rng: np.random.Generator) -> None:
        self._game, self._cloned = game, cloned[:, :, None]
        self._state = game.start([match.setup for match in matches], rng.integers(2**31, size=len(matches)))
        self._lineup, self._lengths = (
            Lineup(game, matches, rng),
            np.array([match.length for match in matches]),
        )
        self._has_company = not cloned.all()
        self._turn = self._look(0)

    def observe(self) -> Turn | None:
        return self._turn if self._turn.moving.any() else None

    def step(self, actions: Floats) -> Feedback:
        turn = self._turn
        if self._has_company:
            actions = np.where(self._cloned, actions, self._lineup.decide(turn))
        outcome = self._game.step(self._state, actions)
        if self._has_company:
            self._lineup.tell(turn, actions, outcome)
        self._turn = self._look(turn.step + 1)
        ended = np.asarray(turn.moving.any(axis=1) & ~self._turn.moving.any(axis=1))
        return Feedback(outcome, actions[:, self._lineup.others], ended)

    def close(self) -> None:
        self._game.release(self._state)

    def _look(self, step: int) -> Turn:
        moving = self._game.to_move(self._state) & (step < self._lengths)[:, None]
        return Turn.of(self._game, self._state, step, moving)


class TranslatedWorld(World):
    """A world as clones see it whose fields have other names, types or values than its own."""

    def __init__(self, world: World, translation: Translation) -> None:
        self._world, self._translation = world, translation
        self.event_kinds, self.copies = world.event_kinds, world.copies

    def start(self, scenarios: Sequence[Scenario], rng: np.random.Generator) -> Episodes:
        return _TranslatedEpisodes(self._world.start(scenarios, rng), scenarios, self._translation)


class _TranslatedEpisodes(Episodes):
    def __init__(self, episodes: Episodes, scenarios: Sequence[Scenario], translation: Translation) -> None:
        self._episodes, self._translation = episodes, translation
        self._cloned = np.array([each.cloned for each in scenarios])

    def observe(self) -> Turn | None:
        if (turn := self._episodes.observe()) is None:
            return None
        deciding = turn.moving & self._cloned
        own = self._translation.masks(
            int(deciding.sum()), None if turn.masks is None else turn.masks[deciding]
        )
        masks = np.ones((*deciding.shape, own.shape[1]), bool)
        masks[deciding] = own
        return replace(
            turn, observations=self._translation.observations(turn.observations, turn.masks), masks=masks
        )

    def step(self, actions: Floats) -> Feedback:
        feedback = self._episodes.step(self._translation.actions_out(actions))
        outcome = replace(feedback.outcome, afters=self._translation.afters(feedback.outcome.afters))
        return replace(feedback, outcome=outcome, others=self._translation.others(feedback.others))

    def close(self) -> None:
        self._episodes.close()
