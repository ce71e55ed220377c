"""Chooses the stretches that become clips, as alike across conditions as the play allows."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import mean

import numpy as np

from playalike.core.errors import InputError, Note, counted, listing, unknown
from playalike.studies.answers import BOT
from playalike.studies.clips.clip import Clip, ClipRequest, Kind

PEOPLE, BOTS = 3, 2
"""The players whom judges tell apart."""
Setting = tuple[str, ...]
"""The values of an appearance's traits."""

UNEVEN = 1 / 3
"""Two conditions are uneven if over this share of one's clips would have to change to match the other's."""
WAYS_OUT = {
    "seat": "Record each in the same seats.",
    "set-up": "Record each in the same set-ups.",
    "opponent": "Let each play the same opponents.",
}


@dataclass(frozen=True, eq=False)
class Appearance:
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
    appearance: Appearance
    start: int

    def clip(self, suffix: str, detector: float | None = None) -> Clip:
        """The file name is unseeded, since anyone could work out the conditions from a seeded order."""
        appearance = self.appearance
        name, scene = secrets.token_hex(8) + suffix, appearance.traits.get("set-up", "")
        return Clip(
            name, appearance.condition, appearance.player, appearance.kind, appearance.match, detector, scene
        )


def check_request(request: ClipRequest, players: Sequence[str], conditions: Sequence[str]) -> None:
    for what, asked, known in (
        ("player", request.players, players),
        ("condition", request.people, conditions),
    ):
        if strange := [name for name in asked if name not in known]:
            raise unknown(what, strange[0], sorted(set(known)))


def disambiguate_players(appearances: Sequence[Appearance]) -> list[Appearance]:
    """Renames players so that no name is in two conditions. A person keeps theirs before a clone."""
    kinds, conditions = defaultdict[str, set[str]](set), defaultdict[str, dict[str, Kind]](dict)
    for appearance in appearances:
        kinds[appearance.condition].add(appearance.kind)
        conditions[appearance.player][appearance.condition] = appearance.kind
    for condition, found in kinds.items():
        if len(found) > 1:
            raise InputError(
                f'The condition "{condition}" would have players of the kinds {listing(sorted(found))}. '
                "Give each kind a CONDITION= of its own, or pick the players with --players."
            )

    def name(appearance: Appearance) -> str:
        shared = conditions[appearance.player]
        owners = [condition for condition, kind in shared.items() if kind != BOT] or list(shared)
        return (
            appearance.player
            if owners == [appearance.condition]
            else f"{appearance.player} ({appearance.condition})"
        )

    return [replace(appearance, player=name(appearance)) for appearance in appearances]


def warn_of_guessed_bots(conditions: Sequence[str]) -> list[Note]:
    """A warning for the conditions that were taken for bots by their name alone."""
    message = (
        f"Taken to be bots: {listing(dict.fromkeys(conditions))}. If any are people, name them with --people."
    )
    return [Note("taken-for-bots", message)] if conditions else []


def choose_cuts(appearances: Sequence[Appearance], length: int, request: ClipRequest) -> dict[str, list[Cut]]:
    """The cuts of each condition or, where they are wanted by player, of each player."""
    random = np.random.default_rng(request.seed)
    appearances = [appearances[place] for place in random.permutation(len(appearances))]
    groups = defaultdict[str, list[Appearance]](list)
    for appearance in appearances:
        groups[appearance.player if request.by_player else appearance.condition].append(appearance)
    names = _pick_players(groups, request.each) if request.by_player else list(groups)
    names.sort(key=lambda name: (groups[name][0].kind == BOT, groups[name][0].condition, name))
    chooser = _Chooser({name: groups[name] for name in names}, length, request.by_player, random)
    for _ in range(request.each):
        if not chooser.add_one_each():
            break
    if crowded := [name for name, cuts in chooser.cuts.items() if not cuts]:
        raise InputError(
            f'The only play of "{crowded[0]}" is in the clips of others, and none is shown twice. '
            "Ask for fewer --seconds, or record more."
        )
    return chooser.cuts


def _pick_players(players: Mapping[str, Sequence[Appearance]], each: int) -> list[str]:
    """Five players, preferably from one seat, since a player who always sat elsewhere would stand out."""
    sat = {name: {appearance.seat for appearance in appearances} for name, appearances in players.items()}
    lineups = {
        seat: _pick_players_for_seat(seat, players, each) for seat in sorted(set().union(*sat.values()))
    }
    return lineups[max(lineups, key=lambda seat: sum(seat in sat[name] for name in lineups[seat]))]


def _pick_players_for_seat(seat: int, players: Mapping[str, Sequence[Appearance]], each: int) -> list[str]:
    def plenty(name: str) -> tuple[int, int, int]:
        appearances = players[name]
        clips, matches = (
            sum(len(appearance.starts) for appearance in appearances),
            {appearance.match for appearance in appearances},
        )
        return min(clips, each), len(matches), sum(appearance.seat == seat for appearance in appearances)

    ranked = sorted(players, key=plenty, reverse=True)
    people, bots = ([n for n in ranked if (players[n][0].kind == BOT) is side] for side in (False, True))
    leaders = {players[name][0].condition: name for name in reversed(bots)}.values()
    bots.sort(key=lambda name: name not in leaders)
    return [*people[:PEOPLE], *bots[:BOTS], *people[PEOPLE:], *bots[BOTS:]][: PEOPLE + BOTS]


class _Chooser:
    def __init__(
        self,
        groups: Mapping[str, Sequence[Appearance]],
        length: int,
        by_player: bool,
        random: np.random.Generator,
    ) -> None:
        self._groups, self._length, self._by_player, self._random = groups, length, by_player, random
        self.cuts: dict[str, list[Cut]] = {name: [] for name in groups}
        self._used = defaultdict[str, list[int]](list)
        self._shown = Counter[tuple[str, str] | str | Setting]()

    def add_one_each(self) -> bool:
        left = {name: appearances for name in self._groups if (appearances := self._left(name))}
        if not left:
            return False
        settings = dict.fromkeys(
            _setting(appearance) for appearances in left.values() for appearance in appearances
        )
        setting = min(settings, key=lambda setting: self._total_cost(left, setting))
        self._shown[setting] += 1

        def reach(name: str) -> int:
            return max(self._free(appearance)[-1] for appearance in self._best(name, left[name], setting))

        # Whoever has the shortest matches sets the time, since the others can follow there.
        target = None
        for name in sorted(left, key=reach):
            appearances = self._best(name, self._left(name), setting)
            if not (
                cuts := [
                    Cut(appearance, start) for appearance in appearances for start in self._free(appearance)
                ]
            ):
                continue
            if target is None:
                target = cuts[self._random.integers(len(cuts))].start
            self._add(name, cuts[np.argmin([abs(cut.start - target) for cut in cuts])])
        return True

    def _add(self, name: str, cut: Cut) -> None:
        self.cuts[name].append(cut)
        self._used[cut.appearance.match].append(cut.start)
        self._shown.update([cut.appearance.player, (name, cut.appearance.match)])

    def _left(self, name: str) -> list[Appearance]:
        return [appearance for appearance in self._groups[name] if self._free(appearance)]

    def _free(self, appearance: Appearance) -> Sequence[int]:
        """No moment of a match is shown twice, even from another seat."""
        if not (used := self._used.get(appearance.match)):
            return appearance.starts
        return [
            start for start in appearance.starts if all(abs(start - other) >= self._length for other in used)
        ]

    def _cost(self, name: str, appearance: Appearance, setting: Setting) -> tuple[int, ...]:
        unlike = [own != other for own, other in zip(_setting(appearance), setting, strict=True)]
        again, shared = self._shown[name, appearance.match], len(self._used.get(appearance.match, ()))
        # Two clips of one match would give a pairing away, which is worse than an uneven share of seats.
        if self._by_player:
            return again, *unlike, shared
        return *unlike, self._shown[appearance.player], again, shared

    def _best(self, name: str, appearances: Sequence[Appearance], setting: Setting) -> list[Appearance]:
        costs = [self._cost(name, appearance, setting) for appearance in appearances]
        least = min(costs, default=None)
        return [appearance for appearance, cost in zip(appearances, costs, strict=True) if cost == least]

    def _total_cost(self, left: Mapping[str, Sequence[Appearance]], setting: Setting) -> tuple[int, ...]:
        costs = [
            min(self._cost(name, appearance, setting) for appearance in appearances)
            for name, appearances in left.items()
        ]
        return *map(sum, zip(*costs, strict=True)), self._shown[setting]


def _setting(appearance: Appearance) -> Setting:
    return tuple(appearance.traits.values())


Chosen = Mapping[str, Sequence[Cut]]


def warn_of_counts(chosen: Chosen, request: ClipRequest) -> Iterator[Note]:
    if few := [f"{name} ({len(cuts)})" for name, cuts in chosen.items() if len(cuts) < request.each]:
        message = (
            f"There is too little play for {counted(request.each, 'clip')} each of {listing(few)}. "
            "Record more, or ask for fewer --seconds."
        )
        yield Note("few-clips", message)
    repeated = [
        name for name, cuts in chosen.items() if len({cut.appearance.match for cut in cuts}) < len(cuts)
    ]
    if request.by_player and repeated:
        message = (
            f"Some clips of {listing(repeated)} are from one match, so judges may pair them by the "
            "background or the opponent. Record more matches, or ask for fewer --clips."
        )
        yield Note("shared-matches", message)


def warn_of_imbalance(chosen: Chosen, length: int, tick_seconds: float) -> Iterator[Note]:
    if len(chosen) < 2:
        return
    for trait, way_out in WAYS_OUT.items():
        counts = {
            name: Counter(cut.appearance.traits[trait] for cut in cuts) for name, cuts in chosen.items()
        }
        gaps = {pair: _total_variation(counts[pair[0]], counts[pair[1]]) for pair in combinations(counts, 2)}
        if max(gaps.values()) > UNEVEN + 1e-9:
            sides = (
                f"{name} has {_describe_counts(counts[name])}" for name in max(gaps, key=gaps.__getitem__)
            )
            yield Note(
                f"uneven-{trait}", f"The {trait} may give the clips away: {'; '.join(sides)}. {way_out}"
            )
    times = {name: mean(cut.start for cut in cuts) for name, cuts in chosen.items()}
    early, late = min(times, key=times.__getitem__), max(times, key=times.__getitem__)
    if times[late] - times[early] > length:
        message = (
            f"The clock and the score may give the clips away: on average, those of {early} start "
            f"{times[early] * tick_seconds:.0f} seconds into a match, and those of {late} "
            f"{times[late] * tick_seconds:.0f}. Record more matches, or ask for fewer --clips."
        )
        yield Note("uneven-time", message)


def _total_variation(first: Counter[str], second: Counter[str]) -> float:
    return sum(abs(first[key] / first.total() - second[key] / second.total()) for key in first | second) / 2


def _describe_counts(counts: Counter[str]) -> str:
    return listing((f"{value} in {counted(count, 'clip')}" for value, count in counts.most_common()), 3)
