"""A .demo file's records as they stand, before anything is decided about what they mean."""

import math
from array import array
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, Note, counted
from playalike.core.spec import Sensor
from playalike.io import limits
from playalike.io.errors import check_salvage
from playalike.io.readers.unity import images, messages
from playalike.io.readers.unity.messages import DamageError, parse_prefixed

MOST_RECORDS = 10_000_000
MOST_SENSORS = 256
MOST_IMAGE_VALUES = 2**26
MOST_BRANCH_VALUES = 65_536
_FLOAT_BYTES = 4


@dataclass(frozen=True)
class Demonstration:
    sensors: tuple[Sensor, ...]
    continuous: int
    branches: tuple[int, ...]
    observations: Floats
    """[records, numbers of the vector sensors]"""
    images: dict[str, list[bytes]]
    actions: Floats
    """[records, controls], the continuous ones first."""
    has_action: Bools
    forbidden: list[bytes]
    """For each record, a flag for each value of each branch, or none at all."""
    rewards: Floats
    group_rewards: Floats
    done: Bools
    is_ours: bool
    is_early: bool
    """From the first releases, which reset an agent before they recorded that it was done."""
    ends_with_header: bool
    notes: tuple[Note, ...]

    def __len__(self) -> int:
        return len(self.done)

    @property
    def controls(self) -> list[str]:
        kinds = {"continuous": self.continuous, "discrete": len(self.branches)}
        return [f"{kind}_{index}" for kind, size in kinds.items() for index in range(size)]


def parse(name: str, content: bytes, salvage: bool) -> Demonstration:
    header, behaviour, end = _parse_header(name, content)
    if not header.records and not salvage:
        raise InputError(
            f"{name}: its header counts no records, as when the game crashes or is killed while recording. "
            "Read the records that are there with --salvage."
        )
    records, notes = _Records(name, behaviour), []
    for number in range(1, header.records + 1) if header.records else count(1):
        try:
            record, after = parse_prefixed(messages.Record, content, end)
            records.add(record)
        except DamageError as damage:
            cause = f"{name}, record {number:,}{f' of {header.records:,}' * bool(header.records)}: {damage}."
            check_salvage(cause, "Copy or record the file again", number - 1, "record", salvage)
            cause = cause if header.records else f"{name} was never closed."
            notes.append(Note("salvaged", f"{cause} Read {counted(number - 1, 'whole record')}."))
            break
        end = after
    else:
        if (rest := len(content) - end) >= messages.BEHAVIOUR_OFFSET:
            message = (
                f"{name} has {rest:,} bytes after the records that its header counts. They are not read."
            )
            notes.append(Note("uncounted-records", message))
    demo = records.finished(
        is_ours=header.name == messages.OWN_NAME,
        is_early=behaviour.old_stacks > 0,
        ends_with_header=content[end : end + messages.BEHAVIOUR_OFFSET] == header.SerializeToString(),
        notes=tuple(notes),
    )
    sensors = (replace(each, source=_name_source(each, demo, behaviour.old_stacks)) for each in demo.sensors)
    return replace(demo, sensors=tuple(sensors))


def _name_source(sensor: Sensor, demo: Demonstration, old_stacks: int) -> str:
    """Unity's name for a sensor. Early files have none, and ours may have one that Unity never gave."""
    if old_stacks > 1 and not sensor.source and not sensor.is_image:
        return f"StackingSensor_size{old_stacks}_VectorSensor_size{math.prod(sensor.shape) // old_stacks}"
    return "" if demo.is_ours and "Sensor" not in sensor.source else sensor.source


def _parse_header(name: str, content: bytes) -> tuple[Any, Any, int]:
    try:
        header, _ = parse_prefixed(messages.Header, content[: messages.BEHAVIOUR_OFFSET], 0)
        behaviour, end = parse_prefixed(messages.Behaviour, content, messages.BEHAVIOUR_OFFSET)
    except DamageError:
        raise InputError(
            f"{name} does not start like an ML-Agents demonstration: it is cut short, damaged or of another "
            "kind. Copy it again; if it came from a Git repository, try: git lfs pull"
        ) from None
    if not 0 <= header.version <= messages.NEWEST_VERSION or header.records < 0:
        raise InputError(
            f"{name}: its header is damaged or from a newer ML-Agents (format {header.version}; up to "
            f"{messages.NEWEST_VERSION} can be read). Copy the file again, or upgrade playalike."
        )
    _check_count(name, header.records)
    return header, behaviour, end


def _check_count(name: str, records: int) -> None:
    if records > MOST_RECORDS:
        raise InputError(
            f"{name} claims more than the limit of {MOST_RECORDS:,} records. Make several shorter recordings."
        )


def read_controls(name: str, behaviour: Any) -> tuple[int, tuple[int, ...]]:
    """The number of continuous actions, and the size of each discrete branch."""
    continuous, branches = behaviour.controls.continuous, behaviour.controls.branches
    if not continuous and not branches:
        sizes = behaviour.old_sizes
        continuous, branches = (sum(sizes[:1]), []) if behaviour.old_is_continuous else (0, sizes)
    if (
        continuous < 0
        or not 0 < continuous + len(branches) <= limits.COLUMNS
        or not all(0 < size <= limits.CHOICES for size in branches)
        or sum(branches) > MOST_BRANCH_VALUES
    ):
        raise InputError(
            f"{name}: its behaviour has no actions, or more than the limits of {limits.COLUMNS:,} actions, "
            f"{limits.CHOICES:,} values a branch and {MOST_BRANCH_VALUES:,} in all. "
            "Check the agent's Behavior Parameters, and record again."
        )
    return continuous, tuple(branches)


def read_sensor(index: int, observation: Any) -> Sensor:
    if not 1 <= len(observation.shape) <= 3 or min(observation.shape) < 0:
        raise DamageError(f"observation {index} has no valid shape")
    is_image = len(observation.shape) == 3
    shape = images.read_shape(observation) if is_image else tuple(observation.shape)
    if is_image and observation.compression == messages.PNG:
        filled = observation.png.startswith(images.PNG_SIGNATURE)
    else:
        filled = len(observation.floats.packed) == math.prod(shape) * _FLOAT_BYTES
    if not filled or (is_image and not 0 < math.prod(shape) <= MOST_IMAGE_VALUES):
        raise DamageError(f"observation {index} does not hold what its shape, {list(shape)}, says")
    return Sensor(f"obs_{index}", shape, is_image, observation.name.decode(errors="replace"))


class _Records:
    """Gathers records in flat buffers, which take about as much room as the file does."""

    def __init__(self, name: str, behaviour: Any) -> None:
        self._name = name
        self._continuous, self._branches = read_controls(name, behaviour)
        self._controls, self._mask_width = self._continuous + len(self._branches), sum(self._branches)
        self._sensors: tuple[Sensor, ...] = ()
        self._numbers, self._actions, self._rewards = bytearray(), bytearray(), array("f")
        self._done, self._has_action = bytearray(), bytearray()
        self._images: dict[str, list[bytes]] = {}
        self._forbidden: list[bytes] = []

    def add(self, record: Any) -> None:
        """All of the record or, if it is damaged, nothing."""
        state, action = record.state, self._action(record.action)
        if not record.HasField("state") or len(state.observations) > MOST_SENSORS:
            raise DamageError(f"it has no agent, or more than the limit of {MOST_SENSORS} observations")
        observations = [messages.parsed(messages.Observation, each) for each in state.observations]
        sensors = tuple(read_sensor(index, observation) for index, observation in enumerate(observations))
        if not self._done:
            self._sensors = sensors
            numbers = sum(math.prod(sensor.shape) for sensor in sensors if not sensor.is_image)
            limits.check_shape(self._name, 1, numbers + self._controls)
        if sensors != self._sensors:
            raise DamageError("its observations differ in number or shape from the first record's")
        if len(state.forbidden) not in (0, self._mask_width):
            raise DamageError(f"its mask has {len(state.forbidden):,} flags for {self._mask_width:,} values")
        _check_count(self._name, len(self._done) + 1)

        for sensor, observation in zip(sensors, observations, strict=True):
            if sensor.is_image:
                self._images.setdefault(sensor.name, []).append(images.to_cell(observation))
            else:
                self._numbers += observation.floats.packed
        self._actions += action
        self._has_action.append(bool(action))
        self._forbidden.append(state.forbidden if any(state.forbidden) else b"")
        self._rewards.extend((state.reward, state.group_reward))
        self._done.append(state.done)

    def _action(self, action: Any) -> bytes:
        """As float32s, or empty."""
        if len(action.discrete) <= len(self._branches):
            floats: bytes = (
                action.continuous + np.array(action.discrete, "<f4").tobytes() or action.old_floats
            )
            if len(floats) in (0, self._controls * _FLOAT_BYTES):
                return floats
        raise DamageError(
            f"its action is not the {counted(self._controls, 'number')} that the behaviour takes"
        )

    def finished(self, **marks: Any) -> Demonstration:
        records, has_action = len(self._done), np.frombuffer(self._has_action, bool)
        limits.check_unpacked(
            self._name, records * self._controls * _FLOAT_BYTES, records + len(self._actions)
        )
        actions = np.full((records, self._controls), np.nan, np.float32)
        actions[has_action] = np.frombuffer(self._actions, "<f4").reshape(-1, self._controls)
        rewards, group_rewards = np.array(self._rewards).reshape(records, 2).T
        return Demonstration(
            self._sensors,
            self._continuous,
            self._branches,
            np.frombuffer(self._numbers, "<f4").reshape(
                records, len(self._numbers) // records // _FLOAT_BYTES
            ),
            self._images,
            actions,
            has_action,
            self._forbidden,
            rewards,
            group_rewards,
            np.frombuffer(self._done, bool),
            **marks,
        )
