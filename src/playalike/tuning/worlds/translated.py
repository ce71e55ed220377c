"""A world as clones see it whose fields have other names, types or values than its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playalike.core.arrays import Floats
from playalike.sim.recording import Turn
from playalike.sim.translation import Translation
from playalike.tuning.worlds.world import Episodes, Feedback, Scenario, World


class TranslatedWorld(World):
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
