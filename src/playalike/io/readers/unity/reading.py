"""From a demonstration's records to decisions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, Note, listing
from playalike.core.spec import Choice, Spec
from playalike.io.options import LogOptions
from playalike.io.readers import solo
from playalike.io.readers.parquet import IMAGE_PREFIX
from playalike.io.readers.unity.alignment import NEXT, SAME, detect
from playalike.io.readers.unity.demonstration import Demonstration, parse
from playalike.io.sheet import Fault, Sheet

GROUP_REWARD = "after.group_reward"
_SHARE_CHOSEN_ANEW = 0.25
_LARGEST_ACTION = 2**24
"""Past it, a float32 cannot tell whole numbers apart."""


def read(name: str, content: bytes, options: LogOptions) -> Sheet:
    demo = parse(name, content, options.salvage)
    alignment, notes = _choose_alignment(name, demo, options.align)
    decided, faults = _find_decisions(demo, alignment)
    records = np.flatnonzero(decided)
    if not len(records):
        cause = f"record {faults[0].line}: {faults[0].cause}" if faults else "no record has a decision."
        raise InputError(f"{name}, {cause} Check that the agent asks for decisions, and record again.")
    episodes, actions = np.cumsum(demo.done, dtype=np.int64), demo.actions[records + (alignment == NEXT)]

    def earned(rewards: Floats) -> Floats:
        """A record has the reward of the step that led to it."""
        following = np.append(rewards[1:], 0).astype(float)
        following[0] += rewards[0]
        return solo.credit_rewards(following, episodes, decided).astype(np.float32)

    fields = [field for sensor in demo.sensors for field in sensor.observations]
    seen = solo.number_columns("obs", fields, demo.observations[records])
    moved = solo.number_columns("act", demo.controls[: demo.continuous], actions[:, : demo.continuous])
    chosen = actions[:, demo.continuous :].T.astype(np.int64)
    choices = list(map(_make_choice, demo.controls[demo.continuous :], demo.branches, chosen))
    afters = [pl.Series(GROUP_REWARD, earned(demo.group_rewards))] if demo.group_rewards.any() else []
    table = solo.make_keys(solo.stem(name), episodes[records]).with_columns(
        *seen,
        *moved,
        *(pl.Series(f"act.{choice.name}", column) for choice, column in zip(choices, chosen, strict=True)),
        *_make_masks(demo, choices, records),
        *afters,
        *(
            pl.Series(IMAGE_PREFIX + sensor, cells, pl.Binary)[records]
            for sensor, cells in demo.images.items()
        ),
        reward=earned(demo.rewards),
    )
    spec = Spec(
        controls=(*map(solo.number_field, moved), *choices),
        observations=tuple(map(solo.number_field, seen)),
        afters=tuple(map(solo.number_field, afters)),
        sensors=demo.sensors,
    )
    notes = [*demo.notes, *notes, *_note_images(name, demo), *_note_branches(name, demo, choices)]
    counts, lines = {"records": len(demo)}, pl.Series(records + 1)
    sheet = Sheet(name, table, lines, "record", faults=faults, notes=notes, spec=spec, counts=counts)
    return solo.finish_sheet(sheet, options)


def _choose_alignment(name: str, demo: Demonstration, asked: str | None) -> tuple[str, list[Note]]:
    found, reason = detect(demo)
    alignment = asked or found
    taken = f"In {name}, each observation goes with the action of the {alignment} record"
    if asked is None:
        message = f"{taken}: {reason}. If that is wrong, give --align {SAME if found == NEXT else NEXT}."
    elif asked == found:
        message = f"{taken}, as --align says."
    else:
        message = f"{taken}, as --align says. It looks like the {found}: {reason}."
    # Notes of one code are told once, and files may differ in this.
    return alignment, [Note(f"aligned-{alignment}", message)]


def _find_decisions(demo: Demonstration, alignment: str) -> tuple[Bools, list[Fault]]:
    """The records whose observation was answered with a sound action."""
    lag = int(alignment == NEXT)
    decided = np.zeros(len(demo), bool)
    decided[: len(demo) - lag] = demo.has_action[lag:]
    decided[-1] &= not demo.done[-1]
    if not _resets_before_done(demo, alignment):
        decided &= ~demo.done
    chosen = np.roll(demo.actions[:, demo.continuous :], -lag, axis=0)
    stray = np.zeros(chosen.shape, bool)
    for at, size in enumerate(demo.branches):
        stray[decided, at] = _find_strays(chosen[decided, at], size)
    faults = []
    for record in np.flatnonzero(stray.any(axis=1)).tolist():
        at = stray[record].argmax()
        cause = f"{chosen[record, at]:g} is not an action of branch {at}, which has {demo.branches[at]}."
        faults.append(Fault(record + lag + 1, cause))
    return decided & ~stray.any(axis=1), faults


def _find_strays(chosen: Floats, size: int) -> Bools:
    """A heuristic may write any whole numbers, such as -1, 0 and 1. One that stands alone is a fault."""
    is_whole = (chosen == np.floor(chosen)) & (np.abs(chosen) <= _LARGEST_ACTION)
    values, counts = np.unique(chosen[is_whole], return_counts=True)
    is_shifted = len(values) > 1 and np.ptp(values) < size
    strays: Bools = ~np.isin(chosen, values[is_shifted | (counts > 1) | ((values >= 0) & (values < size))])
    return strays


def _make_choice(name: str, size: int, chosen: Ints) -> Choice:
    values = np.unique(chosen).tolist()
    return Choice(name, tuple(range(size) if values[0] >= 0 and values[-1] < size else values))


def _note_branches(name: str, demo: Demonstration, choices: list[Choice]) -> Iterator[Note]:
    for choice, size in zip(choices, demo.branches, strict=True):
        if choice.values != tuple(range(size)):
            yield Note(
                "branch-values",
                f'In {name}, "{choice.name}" has the values {listing(choice.values)}, and is read so. A '
                f"model answers a branch of {size} with 0 to {size - 1}: see what `export` says each means.",
            )


def _resets_before_done(demo: Demonstration, alignment: str) -> bool:
    """Whether a done record shows the start of the next episode, which the agent then answers.

    Otherwise it shows the end of its own, and is followed by zeros or by its own action again.
    """
    if demo.is_ours or demo.is_early:
        return True
    ends = np.flatnonzero(demo.done[:-1] & demo.has_action[1:])
    last, following = demo.actions[ends], demo.actions[ends + 1]
    anew = (following != 0).any(axis=1) & (following != last).any(axis=1)
    return alignment == NEXT and bool(anew.sum() > _SHARE_CHOSEN_ANEW * len(ends))


def _make_masks(demo: Demonstration, choices: list[Choice], records: Ints) -> Iterator[pl.Series]:
    """Null where a record forbids none of a branch."""
    distinct: dict[bytes, int] = {}
    kinds = [distinct.setdefault(demo.forbidden[record], len(distinct)) for record in records]
    start = 0
    for choice, size in zip(choices, demo.branches, strict=True):
        parts = (flags[start : start + size] for flags in distinct)
        lists = [[at for at, flag in enumerate(part) if not flag] if any(part) else None for part in parts]
        # A mask is about a model's answers, and says nothing of a heuristic's own values.
        if any(lists) and choice.values == tuple(range(size)):
            yield pl.Series(f"legal.{choice.name}", lists, pl.List(pl.Int64)).gather(kinds)
        start += size


def _note_images(name: str, demo: Demonstration) -> Iterator[Note]:
    if images := [
        f"{each.name} ({' × '.join(map(str, each.shape))})" for each in demo.sensors if each.is_image
    ]:
        blind = (
            "" if demo.observations.size else " There are none, so a clone knows only its own past actions."
        )
        kept = f"The images in {name} are kept, but clones use only the vector observations"
        yield Note("images", f"{kept}, not {listing(images)}.{blind}")
