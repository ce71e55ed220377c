"""From a file's arrays to decisions."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.io import limits
from playalike.io.errors import NotALogError
from playalike.io.names import match_names
from playalike.io.options import LogOptions
from playalike.io.readers import solo
from playalike.io.readers.frames import check_distinct
from playalike.io.readers.npz import roles
from playalike.io.readers.npz.arrays import Array, Arrays, NpzContents, load_arrays
from playalike.io.readers.npz.layout import Steps, cut_unfilled, join_groups, lay_out, read_flags
from playalike.io.readers.npz.roles import find, find_group
from playalike.io.sheet import Sheet
from playalike.io.sources.archives import folder_name

_EPISODE_MARKS = (*roles.ENDS, *roles.STARTS, *roles.EPISODES, *roles.LENGTHS, *roles.BOUNDS, *roles.VALID)
_BOOKKEEPING = (*_EPISODE_MARKS, *roles.NEXT_OBSERVATIONS, *roles.DISCOUNT, "episode_returns", "ep_rets")
_DREAMERS_OWN = re.compile(r"log_.*|logprob|reset|id|stepid|consec|player|kind|.*\..*")
_EPISODE_FILE = re.compile(r"((ep|episode|traj|trajectory|rollout)[-_ ]?)?\d+|\d{8}T\d{6}.*", re.IGNORECASE)


def read(name: str, content: bytes, options: LogOptions) -> Sheet:
    contents = load_arrays(name, content)
    _check_no_objects(name, contents, options)
    if find_group(contents.empty, roles.ACTIONS):
        raise _no_steps_error(name)
    arrays = join_groups(contents.arrays)
    named = [key for key in arrays if solo.is_named(key, LogOptions(action=options.action))]
    actions = [key for key in named or find_group(arrays, roles.ACTIONS) if arrays[key].ndim]
    try:
        lead = actions[0] if actions else _find_lead(name, arrays)
        arrays = _name_ends(cut_unfilled(arrays, lead), options)
        steps = lay_out(name, arrays, lead, options.episode)
        _check_fit(name, steps, arrays, options)
        if actions:
            steps = _align(name, steps, actions, options.align)
        return _make_sheet(name, steps, contents, options)
    except InputError as error:
        # Arrays with no actions among them may be anything, such as a model's weights.
        raise (error if actions else NotALogError(str(error))) from None


def _name_ends(arrays: Arrays, options: LogOptions) -> Arrays:
    """TD3 and its kin save `not_done`, and a `d` beside `s` and `a` is `done`."""
    short = ("d",) * (len(find(arrays, ("s", "a"))) == 2)
    for key in [] if find(arrays, roles.ENDS) else find(arrays, (*roles.NOT_ENDS, *short)):
        if arrays[key].dtype.kind in "biuf" and np.isin(arrays[key], (0, 1)).all():
            kept = {other: a for other, a in arrays.items() if other != key or solo.is_named(key, options)}
            return kept | {"done": arrays[key] == bool(find([key], short))}
    return arrays


def _no_steps_error(name: str) -> InputError:
    return InputError(f"{name} holds no steps. Check that the play was saved.")


def _check_no_objects(name: str, contents: NpzContents, options: LogOptions) -> None:
    needed = [key for key in contents.objects if solo.is_named(key, options)]
    needed += [] if options.action else find_group(contents.objects, roles.ACTIONS)
    needed += [] if options.observe else find_group(contents.objects, roles.OBSERVATIONS)
    if needed or (contents.objects and not contents.arrays):
        raise (InputError if needed else NotALogError)(
            f'{name}: "{(needed or contents.objects)[0]}" holds Python objects, which are not loaded: a '
            "pickle can run any code. Save plain arrays: episodes end to end with a `done` flag, and one "
            'array for each key of a dict, named like "obs/position".'
        )


def _find_lead(name: str, arrays: Arrays) -> str:
    """With no actions to go by, the plainest array of the usual length. Observations may be one longer."""
    keys = [key for key, array in arrays.items() if array.ndim and len(array) > 1]
    if not keys:
        raise InputError(f"{name} holds no array of steps. Save one as `actions`, with a row for each.")
    longest = max(len(arrays[key]) for key in keys)
    keys = [key for key in keys if len(arrays[key]) > longest / 2]
    is_gridded = any(arrays[key].ndim > 2 for key in keys) and not find(arrays, (*roles.REWARDS, *roles.ENDS))
    return min(
        keys, key=lambda key: (len(arrays[key]), is_gridded and arrays[key].ndim < 2, arrays[key].shape[1:])
    )


def _check_fit(name: str, steps: Steps, arrays: Arrays, options: LogOptions) -> None:
    if not len(steps.starts):
        raise _no_steps_error(name)
    needed = find_group(arrays, roles.ACTIONS) + find(arrays, roles.REWARDS)[:1]
    needed += [] if options.observe else find_group(arrays, roles.OBSERVATIONS)
    for key, shape in steps.misfits.items():
        if key in needed or solo.is_named(key, options):
            raise InputError(
                f'{name}: "{key}" has the shape {list(shape)}, which does not fit {len(steps.starts):,} '
                f"steps in {counted(steps.starts.sum(), 'episode')}. Save a row for each action, and mark "
                "each episode's last in an array `done`. Each episode may have one more observation."
            )


def _align(name: str, steps: Steps, actions: list[str], asked: str | None) -> Steps:
    """Dreamer saves an observation with the reward, and before version 3 the action, that led to it."""
    arrays, count = steps.arrays, len(steps.starts)
    first, last = (read_flags(arrays, names, (count,)) for names in (roles.FIRST, roles.LAST))
    has_discount, has_last = bool(find(arrays, roles.DISCOUNT)), bool(find(arrays, roles.LAST))
    first |= steps.starts & (has_discount and not find(arrays, roles.FIRST))
    is_blank = np.all([(arrays[key] == 0).reshape(count, -1).all(axis=1) for key in actions], axis=0)
    is_late = first.any() and is_blank[first].all() and (has_discount or not is_blank[last].all())
    is_late = asked == "next" if asked else is_late
    if not is_late and not (has_last and is_blank[last].all()):
        return steps
    rewards = find(arrays, roles.REWARDS) if is_late or not has_discount else []
    late = [*rewards, *(actions if is_late else [])]
    rows = np.flatnonzero(~steps.starts[1:])
    if not len(rows):
        raise _no_steps_error(name)
    arrays = {key: array[rows + (key in late)] for key, array in arrays.items()}
    for key in actions:
        if arrays[key].ndim == 2 and arrays[key].shape[1] > 1 and _is_one_hot(arrays[key]):
            arrays[key] = arrays[key].argmax(axis=1)
    reason = "as --align says" if asked else "as Dreamer saves them. If that is wrong, give --align same"
    note = Note("aligned-next", f"In {name}, each observation goes with the next row's action, {reason}.")
    return Steps(arrays, steps.starts[rows], steps.misfits, steps.notes + [note] * bool(is_late))


def _is_one_hot(array: Array) -> bool:
    return bool(((array == 1).sum(axis=1) == 1).all() and ((array != 0).sum(axis=1) == 1).all())


def _make_sheet(name: str, steps: Steps, contents: NpzContents, options: LogOptions) -> Sheet:
    arrays = {
        key: array
        for key, array in steps.arrays.items()
        if solo.is_named(key, options) or not find([key.partition(".")[0]], _BOOKKEEPING)
    }
    wide = [key for key, array in arrays.items() if math.prod(array.shape[1:]) > limits.LIST_ITEMS]
    odd = [key for key, array in arrays.items() if array.dtype.kind not in "biufUSM"]
    arrays = {key: array for key, array in arrays.items() if key not in (*wide, *odd)}
    limits.check_shape(name, len(steps.starts), sum(math.prod(array.shape[1:]) for array in arrays.values()))
    names = _name_columns(arrays, options, is_dreamers=bool(find(steps.arrays, roles.FIRST)))
    columns = [column for key, array in arrays.items() for column in _make_columns(names[key], array)]
    check_distinct(name, [column.name for column in columns])

    keys, notes = _make_keys(name, steps, options, [column.name for column in columns])
    misfits = [key for key in steps.misfits if not find([key], _BOOKKEEPING)]
    unread = {
        "images and other large arrays": [*contents.images, *wide],
        "Python objects": contents.objects,
        "arrays with no row of numbers or text for each step": [*misfits, *odd, *contents.empty],
    }
    if parts := [f"{what} ({listing(found, 6)})" for what, found in unread.items() if found]:
        is_blind = not options.observe and not any(column.name.startswith("obs.") for column in columns)
        blind = " Nothing else is observed, so a clone knows only its own past actions." * is_blind
        notes.append(Note("unread-arrays", f"Not read from {name}: {'; '.join(parts)}.{blind}"))
    sheet = Sheet(name, pl.DataFrame([*keys, *columns]), unit="step", notes=[*steps.notes, *notes])
    text = frozenset(column.name for column in columns if column.dtype == pl.String)
    return solo.finish_sheet(replace(sheet, text_columns=text), options)


def _name_columns(arrays: Arrays, options: LogOptions, is_dreamers: bool) -> dict[str, str]:
    """An array keeps its name, with its role in front if that is known."""
    actions, seen = find_group(arrays, roles.ACTIONS), find_group(arrays, roles.OBSERVATIONS)
    rewards = [key for key in find(arrays, roles.REWARDS) if arrays[key][0].size == 1][:1]
    if is_dreamers and not seen:
        # It saves each key of the observation under its own name.
        seen = [key for key in arrays if key not in actions + rewards and not _DREAMERS_OWN.fullmatch(key)]
    names = {key: key for key in arrays} | {
        key: "reward" for key in rewards if not solo.is_named(key, options)
    }
    for role, keys in (("act", actions), ("obs", seen)):
        names |= {key: key if key.startswith(f"{role}.") else f"{role}.{key}" for key in keys}
    return names


def _make_columns(name: str, array: Array) -> list[pl.Series]:
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="backslashreplace")
    elif array.dtype.kind == "M":
        array = array.astype("datetime64[us]")
    elif array.dtype.kind in "iuf":
        array = array.astype(solo.plain_type(array.dtype), copy=False)
    places = solo.split_places(array)
    names = [name] if len(places) == 1 else [f"{name}.{place}" for place in range(len(places))]
    return [
        pl.Series(name, place.tolist() if place.dtype.kind == "U" else place, nan_to_null=True)
        for name, place in zip(names, places, strict=True)
    ]


def _make_keys(
    name: str, steps: Steps, options: LogOptions, columns: list[str]
) -> tuple[list[pl.Series], list[Note]]:
    """The episode, step, seat and player, as far as no array or option gives them."""
    stem, folder, notes = solo.stem(name), folder_name(Path(name).absolute().parent.name), []
    has_players = bool(match_names(options.player or "player", columns))
    keys = solo.make_keys(stem, steps.episodes)
    if steps.starts.sum() == 1 and _EPISODE_FILE.fullmatch(stem) and folder:
        keys = keys.with_columns(episode=pl.lit(f"{folder}/{stem}"), player=pl.lit(folder))
        message = f"{name} is named as an episode, so its player is its folder. If not, give --player @file."
        notes += [Note("assumed-players", message)] * (not options.player and not has_players)
    given = {
        key
        for key in keys.columns
        if match_names(key, columns) or (key != "player" and getattr(options, key))
    }
    given |= {"player", "seat"} if has_players else set()
    given |= {"step"} if given & {"episode"} else set()
    return keys.drop(given).get_columns(), notes
