"""Keeps an action that is played again from naming a thing that has gone. No model or spec is needed."""

import random
import re
from collections import Counter
from collections.abc import Iterable

from playalike.core.schema.nested import flatten
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.recorder import JournalRow

FEWEST_HITS, LEAST_SHARE, MOST_SEEN = 3, 0.8, 50
_ID = re.compile(r"(.+)\.\d+\.(id|Id|ID|uid|guid|uuid|\w+_id|\w+Id)")


class TargetFinder:
    """Learns which of a game's controls hold the id of a thing in which list."""

    def __init__(self) -> None:
        self._seen, self._hits = Counter[str](), Counter[tuple[str, tuple[str, ...]]]()

    def learn(self, rows: Iterable[JournalRow]) -> None:
        for row in rows:
            picks = {
                name: value
                for name, value in row.act.items()
                if type(value) in (int, str) and value not in (-1, 0, "") and self._seen[name] < MOST_SEEN
            }
            if picks and row.by is None:
                self._seen.update(picks.keys())
                ids = _find_ids(row).items()
                self._hits.update((name, place) for name in picks for place, own in ids if picks[name] in own)

    def retarget(self, action: Fields, row: JournalRow, dice: random.Random) -> Fields:
        """With one of the row's own things for any that is not there, or with None if there is none."""
        for (name, place), hits in self._hits.items():
            is_target = hits >= max(FEWEST_HITS, LEAST_SHARE * self._seen[name]) and name not in (
                row.legal or ()
            )
            if is_target and action.get(name) not in (None, -1, "", *(ids := _find_ids(row).get(place, []))):
                action = action | {name: dice.choice(ids) if ids else None}
        return action


def _find_ids(row: JournalRow) -> dict[tuple[str, ...], list[object]]:
    """By the names of the list and of its field."""
    ids: dict[tuple[str, ...], list[object]] = {}
    for name, value in flatten(row.observation).items():
        if found := _ID.fullmatch(name):
            ids.setdefault(found.groups(), []).append(value)
    return ids
