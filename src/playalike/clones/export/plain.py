"""The `onnx` target: all that a clone can use, for any ONNX runtime."""

from playalike.clones.export.clone import Clone
from playalike.clones.export.signals import Signals
from playalike.clones.export.wiring import Wired, described, outcome_fields, read, written
from playalike.core.spec import Choice
from playalike.nn.tracing import given


def wired(clone: Clone) -> Wired:
    code, spec = clone.code, clone.code.spec
    fields = {"observation": spec.observations, "last_action": spec.controls, "outcome": outcome_fields(spec)}
    widths = {name: len(own) for name, own in fields.items()}
    widths |= {"legal": spec.mask_width, "memory": clone.features.memory}
    inputs = {name: given(name, width) for name, width in widths.items() if width}
    signals = [read(own, inputs[name]) if own else Signals.unknown(0) for name, own in fields.items()]
    observed, last, outcome = signals
    decision = clone.decide(
        inputs["outcome"], observed, last, outcome, inputs.get("legal"), inputs.get("memory")
    )
    outputs = {
        "action": written(spec.controls, decision.action),
        "likeliest_action": written(spec.controls, decision.likeliest),
        "probabilities": decision.probabilities,
    }
    layout = {
        name: list(map(described, own)) for name, own in (fields | {"action": spec.controls}).items() if own
    }
    levels = [{"name": c.name, "values": list(code.labels(at))} for at, c in enumerate(spec.controls)]
    if "legal" in inputs:
        layout["legal"] = [one for one, c in zip(levels, spec.controls, strict=True) if isinstance(c, Choice)]
    if "memory" in inputs:
        outputs["next_memory"] = decision.memory
    return Wired(list(inputs.values()), outputs, layout | {"probabilities": levels})
