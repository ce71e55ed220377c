"""How a Unity behaviour's sensors, branches and masks fit the clones."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from playalike.clones.export.wiring import is_room, outcome_fields
from playalike.core.errors import InputError, counted, listing
from playalike.core.spec import Choice, Spec, Values
from playalike.io.codes import branch_size
from playalike.io.readers.unity import messages
from playalike.io.readers.unity.demonstration import read_controls, read_sensor
from playalike.io.readers.unity.reading import GROUP_REWARD
from playalike.live.training.layout import (
    MisfitError,
    ObservationLayout,
    check_targets,
    clamp,
    describe_controls,
    number_values,
)
from playalike.tuning.running.session import SeatStep

_GROUP_REWARD = GROUP_REWARD.removeprefix("after.")


class Behaviour:
    """Its action space, whether or not the clones can play it."""

    def __init__(self, description: Any) -> None:
        self.name = description.name.decode(errors="replace")
        try:
            self.continuous, self.branches = read_controls(self.name, description)
        except InputError:
            self.continuous, self.branches = 0, ()

    def list_allowed(self, state: Any) -> list[list[int] | None]:
        """For each branch. None where nothing is forbidden."""
        flags = state.forbidden
        if len(flags) not in (0, sum(self.branches)):
            raise messages.DamageError(f"a mask has {len(flags):,} flags for {sum(self.branches):,} values")
        ends = accumulate(self.branches)
        parts = (flags[end - size : end] for end, size in zip(ends, self.branches, strict=True))
        return [[at for at, flag in enumerate(part) if not flag] if any(part) else None for part in parts]

    def make_action(
        self, state: Any, numbers: list[float] | None = None, chosen: list[int] | None = None
    ) -> Values:
        """By default zeros. What the mask forbids gives way to the first value that it allows."""
        pairs = zip(chosen or [0] * len(self.branches), self.list_allowed(state), strict=True)
        return {
            "continuous": np.array(numbers or [0] * self.continuous, "<f4").tobytes(),
            "discrete": [allowed[0] if allowed and at not in allowed else at for at, allowed in pairs],
        }


class FittedBehaviour:
    """One that the clones can play. Only an agent's `state` shows its sensors."""

    def __init__(self, spec: Spec, behaviour: Behaviour, state: Any) -> None:
        check_targets(spec)
        self._behaviour, self._layout = behaviour, ObservationLayout(spec)
        self._numbers = [control for control in spec.controls if not isinstance(control, Choice)]
        choices = [control for control in spec.controls if isinstance(control, Choice)]
        self._choices = {choice.name: number_values(choice) for choice in choices}
        self._hears_group = _GROUP_REWARD in spec.names("after")
        if (behaviour.continuous, len(behaviour.branches)) != (len(self._numbers), len(choices)) or not all(
            map(is_room, behaviour.branches, map(branch_size, choices))
        ):
            branches = f"branches of {listing(behaviour.branches)}" if behaviour.branches else "no branches"
            raise MisfitError(
                f"it has {counted(behaviour.continuous, 'continuous action')} and {branches}, "
                f"and the clones' controls are {describe_controls(spec.controls)}"
            )
        self._width = self._check_sensors(spec, state)

    def read(self, state: Any) -> SeatStep:
        after = {_GROUP_REWARD: state.group_reward} if self._hears_group else None
        if state.done:
            return SeatStep(reward=state.reward, after=after)
        observations = (messages.parsed(messages.Observation, each) for each in state.observations)
        packed = b"".join(each.floats.packed for each in observations if len(each.shape) < 3)
        if len(packed) != 4 * self._width:
            raise messages.DamageError(
                f"an agent has {len(packed) // 4:,} numbers, and the first {self._width:,}"
            )
        legal = {
            name: known
            for (name, numbers), allowed in zip(
                self._choices.items(), self._behaviour.list_allowed(state), strict=True
            )
            if allowed and (known := [value for value, at in numbers.items() if at in allowed])
        }
        return SeatStep(
            self._layout.read(np.frombuffer(packed, "<f4").tolist()), legal or None, state.reward, after
        )

    def write(self, state: Any, action: Values) -> Values:
        return self._behaviour.make_action(
            state,
            [clamp(control, action[control.name]) for control in self._numbers],
            [numbers[action[name]] for name, numbers in self._choices.items()],
        )

    def _check_sensors(self, spec: Spec, state: Any) -> int:
        """Gives the count of their numbers. Clones do not use cameras, so those need not be the log's."""
        if spec.lists:
            names = listing(items.name for items in spec.lists)
            raise MisfitError(f"the clones see lists of things ({names}), which are not read from sensors")
        observations = [messages.parsed(messages.Observation, each) for each in state.observations]
        sensors = [read_sensor(at, each) for at, each in enumerate(observations) if len(each.shape) != 3]
        sizes = [size for sensor in sensors if (size := math.prod(sensor.shape))]
        recorded, rest = list(map(len, self._layout.sensors)), len(self._layout.rest)
        # A build that was made for an exported model may also tell it of outcomes.
        ways = [recorded + [last] * bool(last) for last in (rest, rest + len(outcome_fields(spec)))]
        if sizes not in ways:
            raise MisfitError(
                f"its vector sensors have {listing(sizes) or 'no'} numbers, "
                f"and those of the clones {listing(ways[0]) or 'none'}"
            )
        return sum(sizes)
