"""Signs that a log, though readable, would teach a clone the wrong thing."""

from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.formats.checks.constant import constant_controls
from playalike.formats.checks.duplicates import duplicate_episodes
from playalike.formats.checks.giveaway import giveaways
from playalike.formats.checks.little_data import little_data
from playalike.formats.checks.misaligned import misalignment
from playalike.formats.checks.sample import Sample, to_be_cloned

__all__ = ["doubts"]


def doubts(plays: Plays) -> list[Note]:
    """What looks wrong, gravest first. The same plays always give the same notes."""
    if not len(plays):
        return []
    notes = []
    if plays.spec.observations:
        sample = Sample(plays)
        notes += giveaways(sample) + misalignment(sample)
    cloned = to_be_cloned(plays)
    return notes + duplicate_episodes(plays) + constant_controls(plays) + little_data(plays, cloned)
