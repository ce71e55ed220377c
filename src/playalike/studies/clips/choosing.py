"""Which stretches become clips: one for each condition at a time, as alike as the play allows."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from playalike.core.errors import InputError
from playalike.studies.answers import BOT
from playalike.studies.clips.takes import Cut, Take
from playalike.studies.clips.wanted import ClipRequest

PEOPLE, BOTS = 3, 2
"""The players whom judges tell apart."""
Setting = tuple[str, ...]
"""The values of a take's traits."""


def choose(takes: Sequence[Take], length: int, wanted: ClipRequest) -> dict[str, list[Cut]]:
    """The cuts of each condition or, where they are wanted by player, of each player."""
    random = np.random.default_rng(wanted.seed)
    takes = [takes[place] for place in random.permutation(len(takes))]
    groups = defaultdict[str, list[Take]](list)
    for take in takes:
        groups[take.player if wanted.by_player else take.condition].append(take)
    names = _five(groups, wanted.each) if wanted.by_player else list(groups)
    names.sort(key=lambda name: (groups[name][0].kind == BOT, groups[name][0].condition, name))
    chooser = _Chooser({name: groups[name] for name in names}, length, wanted.by_player, random)
    for _ in range(wanted.each):
        if not chooser.add_one_each():
            break
    if crowded := [name for name, cuts in chooser.cuts.items() if not cuts]:
        raise InputError(
            f'The only play of "{crowded[0]}" is in the clips of others, and none is shown twice. '
            "Ask for fewer --seconds, or record more."
        )
    return chooser.cuts


def _five(players: Mapping[str, Sequence[Take]], each: int) -> list[str]:
    """Of equals, those who sat in the same seat, since one who always sat elsewhere would stand out."""
    sat = {name: {take.seat for take in takes} for name, takes in players.items()}
    lineups = {seat: _five_for(seat, players, each) for seat in sorted(set().union(*sat.values()))}
    return lineups[max(lineups, key=lambda seat: sum(seat in sat[name] for name in lineups[seat]))]


def _five_for(seat: int, players: Mapping[str, Sequence[Take]], each: int) -> list[str]:
    def plenty(name: str) -> tuple[int, int, int]:
        takes = players[name]
        clips, matches = sum(len(take.starts) for take in takes), {take.match for take in takes}
        return min(clips, each), len(matches), sum(take.seat == seat for take in takes)

    ranked = sorted(players, key=plenty, reverse=True)
    people, bots = ([n for n in ranked if (players[n][0].kind == BOT) is side] for side in (False, True))
    leaders = {players[name][0].condition: name for name in reversed(bots)}.values()
    bots.sort(key=lambda name: name not in leaders)
    return [*people[:PEOPLE], *bots[:BOTS], *people[PEOPLE:], *bots[BOTS:]][: PEOPLE + BOTS]


class _Chooser:
    def __init__(
        self, groups: Mapping[str, Sequence[Take]], length: int, by_player: bool, random: np.random.Generator
    ) -> None:
        self._groups, self._length, self._by_player, self._random = groups, length, by_player, random
        self.cuts: dict[str, list[Cut]] = {name: [] for name in groups}
        self._used = defaultdict[str, list[int]](list)
        self._shown = Counter[tuple[str, str] | str | Setting]()

    def add_one_each(self) -> bool:
        left = {name: takes for name in self._groups if (takes := self._left(name))}
        if not left:
            return False
        settings = dict.fromkeys(_setting(take) for takes in left.values() for take in takes)
        setting = min(settings, key=lambda setting: self._hardship(left, setting))
        self._shown[setting] += 1

        def reach(name: str) -> int:
            return max(self._free(take)[-1] for take in self._best(name, left[name], setting))

        # Whoever has the shortest matches sets the time, since the others can follow there.
        target = None
        for name in sorted(left, key=reach):
            takes = self._best(name, self._left(name), setting)
            if not (cuts := [Cut(take, start) for take in takes for start in self._free(take)]):
                continue
            if target is None:
                target = cuts[self._random.integers(len(cuts))].start
            self._add(name, cuts[np.argmin([abs(cut.start - target) for cut in cuts])])
        return True

    def _add(self, name: str, cut: Cut) -> None:
        self.cuts[name].append(cut)
        self._used[cut.take.match].append(cut.start)
        self._shown.update([cut.take.player, (name, cut.take.match)])

    def _left(self, name: str) -> list[Take]:
        return [take for take in self._groups[name] if self._free(take)]

    def _free(self, take: Take) -> Sequence[int]:
        """No moment of a match is shown twice, even from another seat."""
        if not (used := self._used.get(take.match)):
            return take.starts
        return [start for start in take.starts if all(abs(start - other) >= self._length for other in used)]

    def _cost(self, name: str, take: Take, setting: Setting) -> tuple[int, ...]:
        unlike = [own != other for own, other in zip(_setting(take), setting, strict=True)]
        again, shared = self._shown[name, take.match], len(self._used.get(take.match, ()))
        # Two clips of one match would give a pairing away, which is worse than an uneven share of seats.
        if self._by_player:
            return again, *unlike, shared
        return *unlike, self._shown[take.player], again, shared

    def _best(self, name: str, takes: Sequence[Take], setting: Setting) -> list[Take]:
        costs = [self._cost(name, take, setting) for take in takes]
        least = min(costs, default=None)
        return [take for take, cost in zip(takes, costs, strict=True) if cost == least]

    def _hardship(self, left: Mapping[str, Sequence[Take]], setting: Setting) -> tuple[int, ...]:
        costs = [min(self._cost(name, take, setting) for take in takes) for name, takes in left.items()]
        return *map(sum, zip(*costs, strict=True)), self._shown[setting]


def _setting(take: Take) -> Setting:
    return tuple(take.traits.values())
