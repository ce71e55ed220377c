"""Decides which seats of the recordings are shown, and under which condition."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from playalike.core.errors import InputError, Note, counted, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.studies.answers import BOT, HUMAN, SIMULATED
from playalike.studies.clips.clip import ClipRequest, Kind
from playalike.studies.clips.selection import (
    Appearance,
    check_request,
    disambiguate_players,
    warn_of_guessed_bots,
)
from playalike.studies.clips.sources import ClipSource
from playalike.studies.clips.stretches import ClipTiming, Stint, choose_timing, find_stints

UNKNOWN, CLONE = "unknown", "clone"
MOST_CONDITIONS = 4
"""More bots or files than this are not each a condition of their own."""


@dataclass(frozen=True, eq=False)
class SourcePlays:
    source: ClipSource
    plays: Plays

    def match(self, episode: str) -> str:
        """A rematch has the episode of its original, so that alone will not do."""
        return f"{self.source.path}: {episode}"


@dataclass(frozen=True)
class _Role:
    recording: SourcePlays
    stint: Stint
    kind: str
    is_stock: bool
    is_adversary: bool
    against: str
    condition: str = ""


def find_appearances(
    game: Game, recordings: Sequence[SourcePlays], request: ClipRequest
) -> tuple[list[Appearance], ClipTiming]:
    notes: list[Note] = []
    roles = [role for recording in recordings for role in _list_roles(game, recording, notes)]
    players = [role.stint.player for role in roles]
    check_request(replace(request, people=()), players, ())
    roles = [role for role in roles if not request.players or role.stint.player in request.players]
    watched = _pick_watched(roles, request, notes)
    check_request(request, players, [role.condition for role in watched])
    conditions = defaultdict[str, list[Stint]](list)
    for role in watched:
        conditions[role.condition].append(role.stint)
    if (timing := choose_timing(game, conditions, request)) != ClipTiming.of(game, request.seconds):
        message = (
            f"Clips last {timing.seconds:.3g} seconds, since few matches have {request.seconds:g} of play."
        )
        notes.append(Note("shorter-clips", message))
    tell(notes)
    appearances = [
        Appearance(
            role.condition,
            role.stint.player,
            cast(Kind, role.kind),
            role.recording.match(role.stint.episode),
            role.stint.starts(timing.steps),
            role.stint.seat,
            {"seat": f"seat {role.stint.seat}", "set-up": role.stint.setup, "opponent": role.against},
        )
        for role in watched
    ]
    _check_lengths(appearances, timing)
    return disambiguate_players([appearance for appearance in appearances if appearance.starts]), timing


def _list_roles(game: Game, recording: SourcePlays, notes: list[Note]) -> Iterator[_Role]:
    matches = defaultdict[str, list[Stint]](list)
    for stint in find_stints(game, recording.plays):
        matches[stint.episode].append(stint)
    if lost := [episode for episode in recording.plays.episodes if episode not in matches]:
        message = (
            f"{recording.source.path}: the rules of {game.name} do not give what was recorded in "
            f"{listing(lost, 3)}, so there is no picture. Use logs of whole matches, made by this version."
        )
        if not matches:
            raise InputError(message)
        notes.append(Note("no-picture", message))
    bots = {*game.bots(), "random"}
    for stints in matches.values():
        stock = [stint for stint in stints if stint.player in bots and stint.kind in (BOT, UNKNOWN)]
        for stint in stints:
            against = (
                listing(sorted({other.player for other in stock if other is not stint})) or "no stock bot"
            )
            is_stock = stint in stock
            is_adversary = is_stock and len(stock) < len(stints)
            yield _Role(recording, stint, BOT if is_stock else stint.kind, is_stock, is_adversary, against)


def _pick_watched(roles: Sequence[_Role], request: ClipRequest, notes: list[Note]) -> list[_Role]:
    watched = _assign_by_kind([role for role in roles if not role.recording.source.condition], roles, notes)
    watched = [role for role in watched if request.players or not role.is_adversary]
    for recording in dict.fromkeys(role.recording for role in roles if role.recording.source.condition):
        watched += _assign_by_source([role for role in roles if role.recording is recording], request)
    guessed = [r.condition for r in watched if r.kind == BOT and r.stint.kind == UNKNOWN and not r.is_stock]
    notes += warn_of_guessed_bots(guessed)
    bots = {(role.condition, role.stint.player) for role in watched if role.kind == BOT}
    if len(bots) < (2 if request.by_player else 1) or len({role.condition for role in watched}) < 2:
        taken = {role.stint for role in watched}
        spare = [role for role in roles if role.is_adversary and role.stint not in taken]
        watched += [replace(role, condition=role.stint.player) for role in spare]
    return watched


def _assign_by_source(roles: Sequence[_Role], request: ClipRequest) -> list[_Role]:
    """The roles in a source that was given a name. A condition takes players of one kind only."""
    source = roles[0].recording.source
    is_people = request.is_people(source.condition)
    unstated = HUMAN if is_people else SIMULATED if source.condition == SIMULATED else BOT
    roles = [
        replace(r, condition=source.condition, kind=unstated if r.kind == UNKNOWN else r.kind) for r in roles
    ]
    humans, simulated = ([role for role in roles if role.kind == kind] for kind in (HUMAN, SIMULATED))
    if is_people and not (humans or simulated):
        raise InputError(
            f'"{source.condition}" is a condition of people, but {source.path} has only bots. '
            "Give it another name."
        )
    if is_people or (source.condition == SIMULATED and simulated):
        return (humans if is_people else []) or simulated
    namesakes = [role for role in roles if role.stint.player == source.condition]
    bots = [role for role in roles if role.kind == BOT and (request.players or not role.is_adversary)]
    return namesakes or bots or humans or simulated


def _assign_by_kind(roles: Sequence[_Role], everyone: Sequence[_Role], notes: list[Note]) -> list[_Role]:
    for recording in dict.fromkeys(role.recording for role in roles if role.kind == UNKNOWN):
        own, path = [role for role in roles if role.recording is recording], recording.source.path
        unsaid = {role.stint.player for role in own if role.kind == UNKNOWN}
        cause = f"{path} does not say who is a person and who a bot among {listing(sorted(unsaid), 3)}"
        way_out = f"Give it as human={path} or NAME={path}, or name the column that says with --kind."
        if all(role.kind == UNKNOWN or role.is_adversary for role in own):
            raise InputError(f"{cause}. {way_out}")
        notes.append(Note("unknown-kind", f"{cause}, so they are not watched. {way_out}"))

    people = {role.stint.player for role in everyone if role.stint.kind != BOT and not role.is_stock}
    others = defaultdict[SourcePlays, set[str]](set)
    for role in roles:
        if role.kind == BOT and not role.is_stock:
            others[role.recording].add(role.stint.player)
    mixed = {role.recording for role in roles if role.kind != BOT}
    reserved = {HUMAN, SIMULATED, "plays", "", *(role.recording.source.condition for role in everyone)}

    def condition(role: _Role) -> str:
        if role.kind != BOT:
            return role.kind
        names = others.get(role.recording, set())
        if role.is_stock or (len(names) <= MOST_CONDITIONS and not names & people):
            return role.stint.player
        stem = role.recording.source.path.absolute().name.partition(".")[0]
        if role.recording in mixed or stem in reserved or "*" in stem or len(others) > MOST_CONDITIONS:
            return CLONE if names & people else BOT
        return stem

    return [replace(role, condition=condition(role)) for role in roles if role.kind != UNKNOWN]


def _check_lengths(appearances: Sequence[Appearance], timing: ClipTiming) -> None:
    shown = {appearance.condition for appearance in appearances if appearance.starts}
    if missing := [appearance.condition for appearance in appearances if appearance.condition not in shown]:
        matches = counted(
            len({appearance.match for appearance in appearances if appearance.condition == missing[0]}),
            "match",
            "matches",
        )
        raise InputError(
            f'"{missing[0]}" never plays for {timing.seconds:.3g} seconds in a row in its {matches}. '
            "Ask for fewer --seconds, record more, or pick other players with --players."
        )
