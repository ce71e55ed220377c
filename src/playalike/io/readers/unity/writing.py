"""Plays as a demonstration from which Unity's loader takes exactly the decisions that were made.

It pairs each record's observation with that record's action, and with the reward and the done flag of
the next. A separate record for an episode's end would become one more pair, so the flag goes on the
next episode's first, as in the early releases.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from playalike._util.files import replacing
from playalike.core.arrays import Bools
from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.core.spec import Field, Sensor
from playalike.io.codes import branch, branch_size
from playalike.io.readers.parquet import IMAGE_PREFIX
from playalike.io.readers.trajectories import Trajectories, caption
from playalike.io.readers.unity import images, messages
from playalike.io.readers.unity.reading import GROUP_REWARD


def write(plays: Plays, path: Path) -> list[Note]:
    runs = Trajectories(plays)
    controls: list[Field] = [*runs.numbers, *runs.choices]
    header = messages.Header(
        version=messages.NEWEST_VERSION,
        name=messages.OWN_NAME,
        records=len(runs.rows) + 1,
        episodes=len(runs.episodes),
        mean_reward=runs.rewards().sum() / len(runs.episodes),
    )
    behaviour = messages.Behaviour(
        name=(plays.game or path.stem).encode(errors="replace"),
        controls={
            "continuous": len(runs.numbers),
            "branch_count": len(runs.choices),
            "branches": list(map(branch_size, runs.choices)),
            "descriptions": [caption(control).encode() for control in controls],
        },
    )
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(messages.serialize_prefixed(header).ljust(messages.BEHAVIOUR_OFFSET, b"\0"))
        file.write(messages.serialize_prefixed(behaviour))
        file.writelines(map(messages.serialize_prefixed, _make_records(runs)))
    pictured = [IMAGE_PREFIX + sensor.name for sensor in runs.sensors if sensor.is_image]
    notes = [
        *runs.legend(controls),
        *runs.notes("A .demo file", ("reward", "legal.", GROUP_REWARD, *pictured)),
    ]
    if missing := [name for name in pictured if name not in plays.table or plays.table[name].has_nulls()]:
        notes.append(Note("blank-images", f"Where {missing[0]} has no image, a black one is written."))
    return notes


def _make_records(runs: Trajectories) -> Iterator[Any]:
    decisions = len(runs.rows)
    sensors = [_encode_observations(runs, sensor) for sensor in runs.sensors]
    continuous, discrete = runs.actions(runs.numbers), runs.actions(runs.choices).astype(int)
    rewards, group_rewards = (np.append(0, runs.rewards(column)) for column in ("reward", GROUP_REWARD))
    forbidden, ends = _find_forbidden(runs), {episode.stop for episode in runs.episodes}
    for place in range(decisions + 1):
        # The last record closes the last episode. It repeats a true pair, as the loader joins files.
        row = min(place, decisions - 1)
        if row == place:
            observations = [next(sensor) for sensor in sensors]
        state = {
            "reward": rewards[place],
            "group_reward": group_rewards[place],
            "done": place in ends,
            "forbidden": forbidden[row].tobytes() if forbidden[row].any() else b"",
            "observations": observations,
        }
        action = {"continuous": continuous[row].astype("<f4").tobytes(), "discrete": discrete[row].tolist()}
        yield messages.Record(state=state, action=action)


def _encode_observations(runs: Trajectories, sensor: Sensor) -> Iterator[bytes]:
    shape, table = sensor.shape, runs.plays.table
    if sensor.is_image:
        cells = (
            table[IMAGE_PREFIX + sensor.name][runs.rows]
            if IMAGE_PREFIX + sensor.name in table
            else [None] * len(runs.rows)
        )
        contents = (images.to_fields(cell or images.make_blank(shape), shape) for cell in cells)
    else:
        # Unity takes anything with three axes for an image.
        shape = shape if 1 <= len(shape) <= 2 else (math.prod(shape),)
        numbers = runs.observations(runs.sensors[sensor]).astype("<f4")
        contents = ({"floats": {"packed": row.tobytes()}} for row in numbers)
    for content in contents:
        yield messages.Observation(
            name=(sensor.source or sensor.name).encode(), shape=shape, **content
        ).SerializeToString()


def _find_forbidden(runs: Trajectories) -> Bools:
    masks, parts = runs.plays.masks(), [np.zeros((len(runs.rows), 0), bool)]
    if masks is not None:
        for choice in runs.choices:
            allowed = masks[runs.rows, runs.plays.spec.mask_slices[choice.name]]
            parts.append((~allowed.all(axis=1, keepdims=True)).repeat(branch_size(choice), axis=1))
            parts[-1][:, branch(choice)] = ~allowed
    return np.hstack(parts)
