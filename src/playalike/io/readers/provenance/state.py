"""Choosing what of a game's state is recorded."""

from collections.abc import Sequence
from dataclasses import replace

from playalike.core.errors import InputError, unknown
from playalike.core.plays import Plays
from playalike.io.names import select_names

NONE = "none"


def select_state(plays: Plays, patterns: Sequence[str]) -> Plays:
    """Only these of the fields known before and after a decision. With `none`, no masks are kept either."""
    spec, kept = plays.spec, set[str]()
    names = list(
        dict.fromkeys([*spec.names("obs"), *(items.name for items in spec.lists), *spec.names("after")])
    )
    for pattern in patterns:
        found = select_names(pattern, names)
        if not found and pattern.casefold() != NONE:
            raise InputError(f"--state: {unknown('field', pattern, [NONE, *names])}")
        kept.update(found)
    kept.update(target.of for target in spec.targets.values())
    if kept == set(names) and kept:
        return plays
    lesser = replace(
        spec,
        observations=tuple(item for item in spec.observations if item.name in kept),
        afters=tuple(item for item in spec.afters if item.name in kept),
        lists=tuple(items for items in spec.lists if items.name in kept),
        sensors=(),
    )
    dropped = [f"{role}.{name}" for role in ("obs", "after") for name in names if name not in kept]
    masks = [] if kept else [f"legal.{name}" for name in spec.names("act")]
    return replace(plays, table=plays.table.drop(*dropped, *masks, strict=False), spec=lesser)
