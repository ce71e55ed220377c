"""The `onnx` target: all that a clone can use, for any ONNX runtime."""

import numpy as np

from playalike.clones.export.clone import Clone
from playalike.clones.export.wiring import (
    Wired,
    describe_list,
    described,
    outcome_fields,
    read,
    read_observation,
    written,
)
from playalike.core.spec import Choice
from playalike.nn.tracing import given


def wired(clone: Clone) -> Wired:
    code, spec = clone.code, clone.code.spec
    fields = {"last_action": spec.controls, "outcome": outcome_fields(spec)}
    widths = {"observation": spec.observation_width} | {name: len(own) for name, own in fields.items()}
    widths |= {"legal": spec.mask_width, "memory": clone.memory_width}
    inputs = {name: given(name, width) for name, width in widths.items() if width}
    observed = read_observation(spec, inputs.get("observation", np.empty((1, 0))))
    last, outcome = (read(own, inputs[name]) for name, own in fields.items())
    decision = clone.decide(
        inputs["outcome"], observed, last, outcome, inputs.get("legal"), inputs.get("memory")
    )
    outputs = {
        "action": written(spec.controls, decision.action),
        "likeliest_action": written(spec.controls, decision.likeliest),
        "probabilities": decision.probabilities,
    }
    seen = [*map(described, spec.observations), *(describe_list(spec, items) for items in spec.lists)]
    layout = {"observation": seen} if seen else {}
    layout |= {name: list(map(described, own)) for name, own in (fields | {"action": spec.controls}).items()}
    levels = [{"name": c.name, "values": list(code.labels(at))} for at, c in enumerate(spec.controls)]
    if "legal" in inputs:
        layout["legal"] = [one for one, c in zip(levels, spec.controls, strict=True) if isinstance(c, Choice)]
    if "memory" in inputs:
        outputs["next_memory"] = decision.memory
    return Wired(list(inputs.values()), outputs, layout | {"probabilities": levels})
