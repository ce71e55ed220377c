"""Takes the observations that are effects of the action out of what a clone learns from."""

from collections.abc import Collection
from dataclasses import replace

from playalike.core.errors import Note, listing, unknown
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.io.checks.giveaway import find_giveaways
from playalike.io.checks.sample import DecisionSample
from playalike.io.names import selected
from playalike.io.options import Names
from playalike.sim.registry import stored_game


def select_kept(spec: Spec, keep: Names) -> set[str]:
    """The columns that the user's names stand for."""
    names, kept = spec.names("obs") + [items.name for items in spec.lists], set[str]()
    patterns = [keep] if isinstance(keep, str) else keep
    for pattern in (part for each in patterns for part in ([each] if each in names else each.split(","))):
        found = selected(pattern.strip(), names) or selected(pattern.strip().removeprefix("obs."), names)
        if not found and pattern.strip():
            raise unknown("observation to keep named", pattern.strip(), names)
        kept.update(f"obs.{name}" for name in found)
    return kept


def has_own_observations(plays: Plays) -> bool:
    """Whether a game's rules gave them, which they do before each decision."""
    game = stored_game(plays.game)
    return game is not None and game.spec == plays.spec


def leave_out_giveaways(plays: Plays, keep: Collection[str] = ()) -> Plays:
    """The spec loses them, and the notes say so. Its sensors stay whole, as the engine still sends them."""
    if has_own_observations(plays):
        return plays
    # One giveaway can hide another, of a pair, so this goes on until there are none.
    while plays.spec.observations and len(plays):
        found = [each for each in find_giveaways(DecisionSample(plays), keep) if each.effects]
        if not found:
            break
        effects = {name for each in found for name in each.effects}
        kept = tuple(field for field in plays.spec.observations if f"obs.{field.name}" not in effects)
        spec = replace(plays.spec, observations=kept).with_geometry(plays.spec.geometry)
        notes = [note for each in found for note in (each.note, _note(each.effects))]
        plays = replace(plays, spec=spec, notes=(*plays.notes, *notes))
    return plays


def _note(effects: tuple[str, ...]) -> Note:
    names = [name.removeprefix("obs.") for name in effects]
    message = (
        f"Left out of the clones, which ignore it in play: {listing(names)}. "
        f"If players do see it before they decide, keep it with --keep {','.join(names)}."
    )
    return Note("left-out", message)
