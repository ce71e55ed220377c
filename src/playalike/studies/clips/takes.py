"""The play that clips can be cut from, whether it is in a log or in a video."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from playalike.core.errors import InputError, Note, listing, unknown
from playalike.studies.answers import BOT
from playalike.studies.clips.clip import Clip
from playalike.studies.clips.wanted import ClipRequest, Kind


@dataclass(frozen=True, eq=False)
class Take:
    """One player in one match, or one video."""

    condition: str
    player: str
    kind: Kind
    match: str
    starts: Sequence[int]
    """The steps or frames, from 0, at which a clip may start."""
    seat: int = 0
    traits: Mapping[str, str] = field(default_factory=dict)
    """What a judge sees besides the play, and might know a condition by. The most telling comes first."""


@dataclass(frozen=True)
class Cut:
    take: Take
    start: int

    def clip(self, suffix: str, detector: float | None = None) -> Clip:
        """Its name owes nothing to the seed, from which anyone could work out the order of the names."""
        take = self.take
        name, scene = secrets.token_hex(8) + suffix, take.traits.get("set-up", "")
        return Clip(name, take.condition, take.player, take.kind, take.match, detector, scene)


def check_wanted(wanted: ClipRequest, players: Sequence[str], conditions: Sequence[str]) -> None:
    for what, asked, known in (("player", wanted.players, players), ("condition", wanted.people, conditions)):
        if strange := [name for name in asked if name not in known]:
            raise unknown(what, strange[0], sorted(set(known)))


def told_apart(takes: Sequence[Take]) -> list[Take]:
    """With no player's name in two conditions. A person keeps the name that their clones share."""
    kinds, conditions = defaultdict[str, set[str]](set), defaultdict[str, dict[str, Kind]](dict)
    for take in takes:
        kinds[take.condition].add(take.kind)
        conditions[take.player][take.condition] = take.kind
    for condition, found in kinds.items():
        if len(found) > 1:
            raise InputError(
                f'The condition "{condition}" would have players of the kinds {listing(sorted(found))}. '
                "Give each kind a CONDITION= of its own, or pick the players with --players."
            )

    def name(take: Take) -> str:
        shared = conditions[take.player]
        owners = [condition for condition, kind in shared.items() if kind != BOT] or list(shared)
        return take.player if owners == [take.condition] else f"{take.player} ({take.condition})"

    return [replace(take, player=name(take)) for take in takes]


def on_guessing(conditions: Sequence[str]) -> list[Note]:
    """For those that only their name could say anything of."""
    message = (
        f"Taken to be bots: {listing(dict.fromkeys(conditions))}. If any are people, name them with --people."
    )
    return [Note("taken-for-bots", message)] if conditions else []
