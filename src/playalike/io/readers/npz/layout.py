"""From arrays, however their episodes are laid out, to a row for each step."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from playalike.core.arrays import Bools, Ints
from playalike.core.errors import Note
from playalike.io.readers.npz import roles
from playalike.io.readers.npz.arrays import Array, Arrays
from playalike.io.readers.npz.roles import find, find_group

_FAR_SMOOTHER = 0.7
_SAMPLE = 1000
_MOST_REPEATED_BYTES = 512


@dataclass
class Steps:
    arrays: Arrays
    """Each has a row for each step."""
    starts: Bools
    """Where an episode starts."""
    misfits: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The shapes of the arrays that fit neither the steps nor the episodes."""
    notes: list[Note] = field(default_factory=list)

    @property
    def episodes(self) -> Ints:
        return np.cumsum(self.starts, dtype=np.int64) - 1


def lay_out(name: str, arrays: Arrays, lead: str, episode: str | None) -> Steps:
    """`lead` is an array that has something for each step, and `episode` one that the user named."""
    if _has_two_leading_axes(arrays, lead):
        return _flatten_grid(name, arrays, lead, episode)
    count = len(arrays[lead])
    starts = _find_starts(name, arrays, count, episode, notes := list[Note]())
    steps = Steps({}, starts, notes=notes)
    episodes, rows = steps.episodes, np.arange(count)
    # For each step, or with one more after the last of all, or after the last of each episode.
    places: dict[int, Ints | slice] = {
        count + int(starts.sum()): rows + episodes,
        count + 1: rows,
        count: slice(None),
    }
    for key, array in arrays.items():
        if array.ndim and len(array) in places:
            steps.arrays[key] = array[places[len(array)]]
        elif (repeated := _repeat(array, episodes, int(starts.sum()))) is not None:
            steps.arrays[key] = repeated
        else:
            steps.misfits[key] = array.shape
    return steps


def join_groups(arrays: Arrays) -> Arrays:
    """Arrays for each episode, such as `episode_0/obs` or `obs_0`, end to end. Others stay as they are."""
    groups: dict[int, Arrays] = defaultdict(dict)
    for key, array in arrays.items():
        found = re.fullmatch(r"[^.\d]*(?P<n>\d+)[._](?P<key>.+)", key)
        if found := found or re.fullmatch(r"(?P<key>.+)_(?P<n>\d+)", key):
            groups[int(found["n"])][found["key"]] = np.atleast_1d(array)
        elif array.ndim:
            return arrays
    parts = [groups[number] for number in sorted(groups)]
    forms = {
        frozenset((key, a.shape[1:], a.dtype.kind in "biuf") for key, a in part.items()) for part in parts
    }
    if len(forms) != 1 or len(parts[0]) < 2 or not (actions := find_group(parts[0], roles.ACTIONS)):
        return arrays
    joined = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    lengths = np.array([len(part[actions[0]]) for part in parts])
    return {key: a for key, a in arrays.items() if not a.ndim} | joined | {roles.LENGTHS[0]: lengths}


def cut_unfilled(arrays: Arrays, lead: str) -> Arrays:
    """A replay buffer is made at its full size, and saved with zeros where it has not been filled."""
    count, seen = len(arrays[lead]), find_group(arrays, roles.OBSERVATIONS)
    keys = [lead, *seen, *find(arrays, roles.REWARDS)]
    parts = [arrays[key] for key in keys if arrays[key].shape[:1] == (count,) and arrays[key].size]
    if len(parts) < 2 or any(
        part.dtype.kind not in "biuf" or np.nan_to_num(part[-1]).any() for part in parts
    ):
        return arrays
    is_filled = np.any(
        [((part != 0) & (part == part)).reshape(count, -1).any(axis=1) for part in parts], axis=0
    )
    size = count - int(is_filled[::-1].argmax())
    # Standing still at the origin is play, if it happens earlier too and no number says where the end is.
    is_stated = any(a.shape == () and a.dtype.kind in "iu" and a == size for a in arrays.values())
    if not is_stated and (count - size < 2 or not is_filled[:size].all()):
        return arrays
    return {key: array[:size] if array.shape[:1] == (count,) else array for key, array in arrays.items()}


def read_flags(arrays: Arrays, names: Sequence[str], shape: tuple[int, ...]) -> Bools:
    """Where any of the arrays of these names is set."""
    flags = np.zeros(shape, bool)
    for array in (arrays[key] for key in find(arrays, names)):
        if array.size == flags.size and array.dtype.kind in "biuf":
            flags |= array.reshape(shape) != 0
    return flags


def _repeat(array: Array, episodes: Ints, count: int) -> Array | None:
    """A small value for the whole file or for each of its episodes, such as a name, on every step."""
    if array.shape[:1] not in ((), (count,)) or array.nbytes > _MOST_REPEATED_BYTES * max(
        array.ndim and count, 1
    ):
        return None
    return array[episodes] if array.ndim else np.broadcast_to(array, len(episodes))


def _find_starts(name: str, arrays: Arrays, count: int, episode: str | None, notes: list[Note]) -> Bools:
    starts = read_flags(arrays, roles.STARTS, (count,)) | np.roll(read_flags(arrays, roles.ENDS, (count,)), 1)
    for key in find(arrays, [episode] if episode else roles.EPISODES):
        if arrays[key].size == count:
            starts[1:] |= arrays[key].ravel()[1:] != arrays[key].ravel()[:-1]
    for key in find(arrays, (*roles.LENGTHS, *roles.BOUNDS)):
        if (values := arrays[key]).ndim == 1 and len(values) < count and values.dtype.kind in "iu":
            bounds = np.cumsum(values) if find([key], roles.LENGTHS) else values
            # Ends that stop one short of the steps are each episode's last, and not the next one's first.
            bounds = bounds + (bool(find([key], ["episode_ends"])) and count - 1 in bounds[-1:])
            starts[bounds[(bounds > 0) & (bounds < count)]] = True
    # D4RL and others leave out the steps that timed out, and only the next observation shows the break.
    seen, following = (find_group(arrays, names) for names in (roles.OBSERVATIONS, roles.NEXT_OBSERVATIONS))
    if seen and following and arrays[seen[0]].shape == arrays[following[0]].shape:
        before, after = arrays[seen[0]], arrays[following[0]]
        if before.shape[:1] == (count,) and count > 1 and {before.dtype.kind, after.dtype.kind} <= {*"biuf"}:
            breaks = ~np.isclose(before[1:], after[:-1], equal_nan=True).reshape(count - 1, -1).all(axis=1)
            if (breaks & ~starts[1:]).mean() <= 0.5:
                starts[1:] |= breaks
            else:
                message = (
                    f'In {name}, "{following[0]}" is seldom the next row\'s "{seen[0]}", as if they were '
                    "shuffled. A clone learns from what came before, so save the steps in order."
                )
                notes.append(Note("shuffled-steps", message))
    starts[:1] = True
    return starts


def _has_two_leading_axes(arrays: Arrays, lead: str) -> bool:
    """A reward or a flag is one number a step, so its axes are the leading ones."""
    shape = arrays[lead].shape
    if len(shape) < 2:
        return False
    singles = [arrays[key].shape for key in find(arrays, (*roles.REWARDS, *roles.ENDS, *roles.STARTS))]
    if singles := [each for each in singles if each[:1] == shape[:1]]:
        # A second axis of one is a single environment's, or only says that the number is one.
        return all(each[:2] == shape[:2] for each in singles) and (shape[1] > 1 or len(shape) > 2)
    seen = [arrays[key].shape for key in find_group(arrays, roles.OBSERVATIONS)]
    others = seen or [array.shape for key, array in arrays.items() if key != lead and array.ndim > 1]
    fitting = [each for each in others if len(each) > 1 and each[1] - shape[1] in (0, 1)]
    # A square may be a board, with a row and a column for an action.
    cubes = [each for each in others if len(each) > 3 or (len(each) == 3 and each[1] != each[2])]
    return bool(others) and fitting == others and (len(shape) > 2 or (shape[1] > 1 and bool(cubes)))


def _flatten_grid(name: str, arrays: Arrays, lead: str, episode: str | None) -> Steps:
    """Flatten [episodes, steps, ...], or a vectorised environment's [steps, environments, ...]."""
    height, width = arrays[lead].shape[:2]
    fits = ((height, width), (height + 1, width), (height, width + 1))
    grids = {key: array for key, array in arrays.items() if array.shape[:2] in fits}
    is_time_first = _is_time_first(grids, lead)
    grids = {key: array[:height, :width] for key, array in grids.items()}
    if is_time_first:
        grids = {key: array.swapaxes(0, 1) for key, array in grids.items()}
    runs, length = grids[lead].shape[:2]
    valid = np.ones((runs, length), bool) if is_time_first else ~_find_padding(grids, lead)
    for key in find(arrays, roles.LENGTHS):
        if arrays[key].shape == (runs,) and arrays[key].dtype.kind in "iuf":
            valid = np.arange(length) < arrays[key][:, None]
    for key in find(grids, roles.VALID):
        # A mask that is 0 only where an episode ends is one for bootstrapping.
        mask = grids[key] != 0
        if mask.shape == valid.shape and (mask[:, 1:] <= mask[:, :-1]).all() and not mask[:, :-1].all():
            valid &= mask
    run = np.nonzero(valid)[0]
    flat = {key: array[valid] for key, array in grids.items()}
    repeated = {key: _repeat(array, run, runs) for key, array in arrays.items() if key not in grids}
    flat |= {key: array for key, array in repeated.items() if array is not None}
    axes = "[steps, environments, ...]" if is_time_first else "[episodes, steps, ...]"
    message = f"The arrays in {name} are taken as {axes}. If that is wrong, save the steps end to end."
    notes = [Note("assumed-axes", message)] * (runs > 1)
    timed = {key: array for key, array in flat.items() if key in grids}
    starts = _find_starts(name, timed, len(run), episode, notes) | (np.diff(run, prepend=-1) != 0)
    return Steps(flat, starts, {key: array.shape for key, array in arrays.items() if key not in flat}, notes)


def _is_time_first(grids: Arrays, lead: str) -> bool:
    height, width = grids[lead].shape[:2]
    if longer := {array.shape[:2] for array in grids.values()} - {(height, width)}:
        return (height + 1, width) in longer
    if height <= width or width == 1:
        return bool(height > width)
    ends, starts = (read_flags(grids, names, (height, width)) for names in (roles.ENDS, roles.STARTS))
    if ends[:, -1].all() or starts[:, 0].all():
        return False
    if ends[-1].all() or starts[0].all():
        return True
    sample = grids[(find_group(grids, roles.OBSERVATIONS) or [lead])[0]][:_SAMPLE]
    if sample.dtype.kind in "biuf":
        down, across = (np.nanmean(np.abs(np.diff(sample.astype(float), axis=axis))) for axis in (0, 1))
        if min(down, across) < _FAR_SMOOTHER * max(down, across):
            return bool(down < across)
    return bool(find(grids, (*roles.ENDS, *roles.STARTS))) and not ends.any(axis=1).all()


def _find_padding(grids: Arrays, lead: str) -> Bools:
    """What fills up a short episode: observations that are all 0 or NaN, or one action after the end."""
    runs, length = grids[lead].shape[:2]

    def to_the_end(flags: Array) -> Bools:
        everywhere = np.asarray(flags.reshape(runs, length, -1).all(axis=2))
        return np.logical_and.accumulate(everywhere[:, ::-1], axis=1)[:, ::-1]

    actions, ends = grids[lead], read_flags(grids, roles.ENDS, (runs, length))
    is_idle = to_the_end((actions == actions[:, -1:]) | (actions != actions))
    padding: Bools = is_idle & (np.cumsum(ends, axis=1) - ends > 0)
    seen = [grids[key] for key in find_group(grids, roles.OBSERVATIONS) if grids[key].ndim > 2]
    if seen and not ends.any():
        padding = is_idle & np.all([to_the_end((each == 0) | (each != each)) for each in seen], axis=0)
    return padding
