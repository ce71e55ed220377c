"""The `godot` target: a model for the Godot RL Agents plugin, which has no memory and no masks."""

import numpy as np

from playalike.clones.export.clone import Clone
from playalike.clones.export.signals import Signals
from playalike.clones.export.tensor import entries, given
from playalike.clones.export.wiring import Wired, described, read
from playalike.core.spec import Choice, Number
from playalike.formats.codes import branch

NEVER = -100.0
"""The logit of all but the action drawn, which the plugin then takes whether it samples or not."""


def wired(clone: Clone, with_probabilities: bool = False) -> Wired:
    """The probabilities are for checking it, and the plugin has no use for them."""
    spec = clone.code.spec
    seen, state = given("obs", max(len(spec.observations), 1)), given("state_ins")
    decision = clone.decide(seen, read(spec.observations, seen) if spec.observations else Signals.unknown(0))
    is_mixed = any(isinstance(control, Choice) for control in spec.controls)
    parts, actions = [], []
    for at, control in enumerate(spec.controls):
        action = decision.action[:, [at]]
        if isinstance(control, Choice):
            indices = branch(control)
            parts.append(np.where(entries(indices, action) == np.arange(indices.max() + 1), 0, NEVER))
            actions.append(described(control, indices))
        else:
            factor = scale(control, float(np.abs(clone.code.bins[at].samples).max()))
            # Among discrete actions the plugin expects a spread after each mean, and skips it.
            parts.append(np.pad(action / factor, ((0, 0), (0, int(is_mixed)))))
            actions.append(described(control) | {"scale": factor})
    outputs = {"output": np.concatenate(parts, axis=1), "state_outs": state}
    layout = {"obs": list(map(described, spec.observations)), "output": actions}
    return Wired(
        [seen, state],
        outputs | {"probabilities": decision.probabilities} if with_probabilities else outputs,
        layout,
    )


def scale(control: Number, largest_drawn: float) -> float:
    """The plugin cuts numbers off at -1 and 1, so wider ones are divided by this."""
    widest = max(abs(control.low), abs(control.high))
    return max(widest if np.isfinite(widest) else largest_drawn, 1.0)
