"""An agent that hands some of its controls over to a script."""

import numpy as np

from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Choice, Spec


class PartlyScripted(Agents):
    """The script decides first. `scripted` is its spec: the game's, but for having fewer controls."""

    def __init__(self, agents: Agents, spec: Spec, script: Agents, scripted: Spec) -> None:
        self._agents, self._spec, self._script, self._scripted = agents, spec, script, scripted
        self._places = [spec.names("act").index(name) for name in scripted.names("act")]
        self._flags = [
            flag for name in scripted.mask_slices for flag in range(spec.mask_width)[spec.mask_slices[name]]
        ]

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        chosen = self._script.act(which, observations, None if masks is None else masks[:, self._flags])
        # Left no other choice, a clone fits the rest to the script's, and remembers what was really played.
        masks = np.ones((len(which), self._spec.mask_width), bool) if masks is None else masks.copy()
        for control, values in zip(self._scripted.controls, chosen.T, strict=True):
            if isinstance(control, Choice):
                masks[:, self._spec.mask_slices[control.name]] = values[:, None] == range(len(control.values))
        actions = self._agents.act(which, observations, masks)
        actions[:, self._places] = chosen
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._script.watch(which, observations, actions[:, self._places])
        self._agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._script.outcome(which, afters, rewards, others[..., self._places])
        self._agents.outcome(which, afters, rewards, others)
