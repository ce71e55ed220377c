"""Plays as a data set, saved by Minari itself."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import minari  # type: ignore[import-untyped]
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer  # type: ignore[import-untyped]
from minari.dataset.minari_storage import MinariStorage  # type: ignore[import-untyped]
from numpy.typing import NDArray

from playalike._util.files import staging
from playalike.core.errors import InputError, Note
from playalike.core.plays import Plays
from playalike.io.codes import branch_size
from playalike.io.readers.minari.hdf5 import STEPS
from playalike.io.readers.minari.metadata import DATA, OWN_KEY
from playalike.io.readers.trajectories import Trajectories


class _Leaf(NamedTuple):
    space: spaces.Space[Any]
    values: NDArray[Any]
    fields: list[str]


def write(plays: Plays, folder: Path) -> list[Note]:
    if folder.suffix == ".hdf5" or folder.is_file():
        raise InputError(f"{folder}: a Minari data set is a folder. Give --to minari -o NAME-v0.")
    runs = Trajectories(plays)
    with staging(folder) as made:
        (made / "data").mkdir(parents=True)
        _save(runs, made / "data", _make_id(folder))
    legend = runs.legend([*runs.numbers, *runs.choices])
    return [*legend, *runs.notes("A Minari data set", ("reward", "setup.", "player"))]


def _make_id(folder: Path) -> str:
    """Minari takes only names such as `maze-v0`."""
    name = re.sub(r"[^\w-]", "-", folder.resolve().name)
    return name if re.search(r".-v\d+$", name) else f"{name}-v0"


def _save(runs: Trajectories, folder: Path, identity: str) -> None:
    seen, done = dict(_list_observations(runs)), dict(_list_actions(runs))
    storage = MinariStorage.new(folder, _join_spaces(seen), _join_spaces(done), data_format="hdf5")
    # HDF5 crashes the process if the disk fills up, so it writes to memory.
    storage._file_path = content = io.BytesIO()
    table, rewards = runs.plays.table, runs.rewards()
    steps = table["step"].to_numpy()[runs.rows]

    def buffer(episode: slice) -> EpisodeBuffer:
        rows = np.arange(episode.start, episode.stop)
        # What was seen after the last action is not known. It is repeated, and terminal, so nothing uses it.
        with_last, is_last = np.append(rows, rows[-1]), rows == rows[-1]
        return EpisodeBuffer(
            observations=_join_values(seen, with_last),
            actions=_join_values(done, rows),
            rewards=rewards[rows],
            terminations=is_last,
            truncations=np.zeros_like(is_last),
            infos={STEPS.removeprefix("infos/"): steps[with_last]},
        )

    storage.update_episodes(map(buffer, runs.episodes))
    constant = ["episode", "seat", "player", "kind", *(c for c in table.columns if c.startswith("setup."))]
    openings = table[constant][runs.rows[[episode.start for episode in runs.episodes]]]
    storage.update_episode_metadata(
        {"player": row["player"].replace("\0", ""), OWN_KEY: np.bytes_(json.dumps(row))}
        for row in openings.iter_rows(named=True)
    )
    fields = {
        f"{part}/{key}" if len(leaves) > 1 else part: leaf.fields
        for part, leaves in (("observations", seen), ("actions", done))
        for key, leaf in leaves.items()
    }
    own = {"spec": runs.plays.spec.to_json(), "fields": fields}
    (folder / DATA).write_bytes(content.getbuffer())
    about = {"dataset_id": identity, "dataset_size": storage.get_size(), "minari_version": minari.__version__}
    storage.update_metadata({**about, OWN_KEY: own})


def _list_observations(runs: Trajectories) -> Iterator[tuple[str, _Leaf]]:
    # A space cannot be empty, so a game with nothing to see shows a 0.
    sensors = {(sensor.name, sensor.shape): names for sensor, names in runs.sensors.items() if names}
    for (name, shape), names in (sensors or {("obs", (1,)): [""]}).items():
        values = runs.observations(names).reshape(-1, *shape)
        yield name.replace("/", "_"), _Leaf(spaces.Box(-np.inf, np.inf, shape), values, names)


def _list_actions(runs: Trajectories) -> Iterator[tuple[str, _Leaf]]:
    if numbers := runs.numbers:
        values = runs.actions(numbers)
        low = np.minimum(np.array([number.low for number in numbers], np.float32), values.min(axis=0))
        high = np.maximum(np.array([number.high for number in numbers], np.float32), values.max(axis=0))
        yield "continuous", _Leaf(spaces.Box(low, high), values, [number.name for number in numbers])
    if choices := runs.choices:
        indices, sizes = runs.actions(choices).astype(np.int64), list(map(branch_size, choices))
        names = [choice.name for choice in choices]
        if len(choices) == 1:
            yield "discrete", _Leaf(spaces.Discrete(sizes[0]), indices[:, 0], names)
        else:
            yield "discrete", _Leaf(spaces.MultiDiscrete(sizes), indices, names)


def _join_spaces(leaves: dict[str, _Leaf]) -> spaces.Space[Any]:
    each = {key: leaf.space for key, leaf in leaves.items()}
    return spaces.Dict(each) if len(each) > 1 else each.popitem()[1]


def _join_values(leaves: dict[str, _Leaf], rows: NDArray[Any]) -> Any:
    each = {key: leaf.values[rows] for key, leaf in leaves.items()}
    return each if len(each) > 1 else each.popitem()[1]
