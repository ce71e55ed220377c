"""Signs that a log, though readable, would teach a clone the wrong thing."""

from collections.abc import Collection

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, in_memory
from playalike.io.checks.constant import constant_controls, find_unread_numbers
from playalike.io.checks.duplicates import duplicate_episodes
from playalike.io.checks.giveaway import find_giveaways
from playalike.io.checks.leaving_out import has_own_observations
from playalike.io.checks.little_data import little_data
from playalike.io.checks.misaligned import misalignment
from playalike.io.checks.outliers import find_outliers
from playalike.io.checks.sample import DecisionSample

__all__ = ["doubts"]


def doubts(plays: Plays | StreamedPlays, keep: Collection[str] = ()) -> list[Note]:
    """What looks wrong, gravest first. The same plays always give the same notes.

    `keep` has the columns that are learnt from even if they give the action away.
    """
    if not len(plays):
        return []
    held = in_memory(plays, "the checks for giveaways, shifts and copies look at")
    notes = []
    if plays.spec.observations:
        sample = DecisionSample(held)
        keep = held.spec.columns("obs") if has_own_observations(held) else keep
        notes += [each.note for each in find_giveaways(sample, keep)] + misalignment(sample)
    notes += (
        find_unread_numbers(plays)
        + find_outliers(plays, held)
        + duplicate_episodes(held)
        + constant_controls(plays)
        + little_data(plays)
    )
    return notes + list(held.notes[len(plays.notes) :])
