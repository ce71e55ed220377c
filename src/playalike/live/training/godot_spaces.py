"""How a Godot agent's observation and action space fit the clones: by their keys, or else by place."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal

import msgspec

from playalike.clones.export.wiring import is_room
from playalike.core.errors import counted, listing
from playalike.core.spec import Choice, Field, Spec, Values
from playalike.live.takeover.fields import parse_vector
from playalike.live.training.layout import (
    MisfitError,
    ObservationLayout,
    check_targets,
    clamp,
    describe_controls,
    number_values,
)

AXES = "xyzw"


class Action(msgspec.Struct):
    size: Annotated[int, msgspec.Meta(ge=1, le=2**16)]
    action_type: Literal["discrete", "continuous"]

    @property
    def is_discrete(self) -> bool:
        return self.action_type == "discrete"

    @property
    def width(self) -> int:
        return 1 if self.is_discrete else self.size


ActionSpace = dict[str, Action]


def make_idle_action(space: ActionSpace) -> dict[str, Any]:
    return {key: 0 if action.is_discrete else [0.0] * action.size for key, action in space.items()}


class ObservationReader:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._layout, self._shape = spec, ObservationLayout(spec), spec.shapes["obs"]
        self._names = {*spec.names("obs")}
        self._whole = {
            name.removeprefix(start) for name in self._names for start in ("", *self._shape.prefixes)
        }
        """The keys that are one field, though a box of size 1 comes as a list."""

    def read(self, observation: Values) -> Values:
        layout, numbers = self._layout, observation.get("obs")
        is_array = isinstance(numbers, list) and len(numbers) == len(layout.names) and not self._spec.lists
        if not layout.sensors:
            values, missing = self._shape.read(self._unpack(observation))
            # A list that is too short does not count as missing there.
            if not (missing or self._names - values.keys() - self._shape.optional):
                return layout.decode(dict(values))
        if is_array:
            return layout.read(observation["obs"])
        sent = listing(
            f'"{key}"' + (f" ({counted(len(part), 'value')})" if isinstance(part, list) else "")
            for key, part in observation.items()
        )
        ways = [] if layout.sensors else [listing([*layout.names, *(each.name for each in self._spec.lists)])]
        ways += [] if self._spec.lists else [f'{counted(len(layout.names), "number")} under "obs"']
        raise MisfitError(f"it observes {sent or 'nothing'}, and the clones see {', or '.join(ways)}")

    def _unpack(self, observation: Values) -> dict[str, Any]:
        record = dict(observation)
        for key, part in observation.items():
            if key in self._whole:
                record[key] = part[0] if isinstance(part, list) and len(part) == 1 else part
            elif isinstance(part, str) and isinstance(parts := parse_vector(part, allows_nan=True), list):
                # Godot writes a vector as text. A log may have its parts by axis or by place.
                record[key] = dict(zip(AXES, parts, strict=False)) | {str(n): p for n, p in enumerate(parts)}
        return record


class ActionWriter:
    def __init__(self, spec: Spec, space: ActionSpace) -> None:
        check_targets(spec)
        self._space, controls = space, _match_by_name(spec, space) or _match_by_place(spec, space)
        self._parts = {
            key: [(control.name, code) for control in own if (code := _find_code(control, space[key]))]
            for key, own in controls.items()
        }
        if sum(map(len, self._parts.values())) != len(spec.controls):
            actions = listing(f"{key} ({each.action_type}, size {each.size})" for key, each in space.items())
            raise MisfitError(
                f"its actions are {actions or 'none'}, and the clones' are {describe_controls(spec.controls)}"
            )

    def write(self, action: Values) -> dict[str, Any]:
        numbers = {key: [code(action[name]) for name, code in parts] for key, parts in self._parts.items()}
        return {
            key: numbers[key][0] if each.is_discrete else numbers[key] for key, each in self._space.items()
        }


def _match_by_name(spec: Spec, space: ActionSpace) -> Mapping[str, list[Field]]:
    prefixes = ("", *spec.shapes["act"].prefixes)
    named = {control.name.removeprefix(start): control for control in spec.controls for start in prefixes}
    matched = {}
    for key, action in space.items():
        endings = [
            [""],
            [f".{n}" for n in range(action.width)],
            [f".{axis}" for axis in AXES[: action.width]],
        ]
        found = ([named[key + end] for end in ends if key + end in named] for ends in endings)
        matched[key] = next((own for own in found if len(own) == action.width), [])
    return matched if all(matched.values()) else {}


def _match_by_place(spec: Spec, space: ActionSpace) -> Mapping[str, list[Field]]:
    if sum(action.width for action in space.values()) != len(spec.controls):
        return {}
    controls = iter(spec.controls)
    matched = {key: [next(controls) for _ in range(action.width)] for key, action in space.items()}
    # A control that is named after one key must not be sent under another.
    stems = {(key, control.name.partition(".")[0]) for key, own in matched.items() for control in own}
    return matched if spec.sensors or all(stem == key or stem not in space for key, stem in stems) else {}


def _find_code(control: Field, action: Action) -> Callable[[Any], float] | None:
    """A recording does not say which actions are discrete, so a control may be of the other kind."""
    if not isinstance(control, Choice):
        if not action.is_discrete:
            return partial(clamp, control)
        fits = control.low in range(action.size) and control.high in range(action.size)
        return (lambda value: min(max(round(value or 0), 0), action.size - 1)) if fits else None
    if not action.is_discrete:
        return None if isinstance(control.values[0], str) else float
    if all(isinstance(value, float) and value in range(action.size) for value in control.values):
        return int
    numbers = number_values(control)
    return numbers.__getitem__ if is_room(action.size, max(numbers.values()) + 1) else None
