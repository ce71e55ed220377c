"""Between a spec's named values and the bare numbers that an engine sends and takes."""

from collections.abc import Iterable, Sequence
from typing import Any

from playalike.core.errors import InputError, listing
from playalike.core.spec import Choice, Field, Number, Spec, Value
from playalike.io.codes import branch, branch_size, codes


class MisfitError(InputError):
    """Says why the clones cannot play an agent. They may still play the game's others."""


class ObservationLayout:
    """Observations stand where an exported model expects them: the recording's sensors, then the rest."""

    def __init__(self, spec: Spec) -> None:
        self.sensors = [names for sensor in spec.sensors if (names := sensor.observations)]
        sensed = {name for names in self.sensors for name in names}
        self.rest = [name for name in spec.names("obs") if name not in sensed]
        self.names = [name for names in (*self.sensors, self.rest) for name in names]
        self._meanings = {
            field.name: dict(zip(codes(field).tolist(), field.values, strict=True))
            for field in spec.observations
            if isinstance(field, Choice)
        }

    def read(self, numbers: Iterable[Any]) -> dict[str, Any]:
        return self.decode(dict(zip(self.names, numbers, strict=False)))

    def decode(self, values: dict[str, Any]) -> dict[str, Any]:
        """Puts a choice's value in place of its code."""
        for name, meanings in self._meanings.items():
            if isinstance(code := values.get(name), int | float):
                values[name] = meanings.get(code, code)
        return values


def number_values(choice: Choice) -> dict[Value, int]:
    """Each value's number in a discrete action."""
    return dict(zip(choice.values, branch(choice).tolist(), strict=True))


def clamp(control: Number, value: float | None) -> float:
    """Engines pass on whatever a trainer sends, and games expect -1 to 1 unless their log shows more."""
    is_wide = control.low < -1 or control.high > 1
    return float(value or 0.0 if is_wide else min(max(value or 0.0, -1.0), 1.0))


def check_targets(spec: Spec) -> None:
    if names := [target.name for target in spec.targets.values()]:
        raise MisfitError(
            f"the clones pick things from a list ({listing(names)}), which its actions cannot do"
        )


def describe_controls(controls: Sequence[Field]) -> str:
    return listing(
        f"{each.name} ({f'one of {branch_size(each)}' if isinstance(each, Choice) else 'a number'})"
        for each in controls
    )
