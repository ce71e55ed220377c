"""The actions that have been seen: which controls they usually have, and the stand-in of last resort."""

import random
import re
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from playalike.core.schema.nested import flatten, unflatten
from playalike.core.spec import Choice, Spec
from playalike.live.takeover.fields import nest_like
from playalike.live.takeover.presence import is_legal
from playalike.live.takeover.protocol import Fields
from playalike.live.takeover.recorder import JournalRow

PLAYERS, KEPT_OF_EACH, STORED, FEWEST_OWN = 32, 8, 32, 10
FEWEST_WITNESSES = 4
"""Among so many players, a word that only one of them uses is not played in anyone else's seat."""
COMMON, MOST_FORMS, RENEWAL = 0.1, 64, 256
FEWEST_HITS, LEAST_SHARE, MOST_SEEN = 3, 0.8, 50
_ID = re.compile(r"(.+)\.\d+\.(id|Id|ID|uid|guid|uuid|\w+_id|\w+Id)")


class Example(NamedTuple):
    """An action, which shows the controls and the shape that a game's actions have."""

    flat: Fields
    as_sent: Fields

    @property
    def is_blank(self) -> bool:
        return None in self.flat.values() and all(value in (None, []) for value in self.flat.values())

    def blanked(self) -> "Example":
        """Its shape alone."""
        flat: Fields = {name: [] if isinstance(value, list) else None for name, value in self.flat.items()}
        return Example(
            flat, nest_like(self.as_sent, {name: 0 if x is None else x for name, x in flat.items()})
        )

    def shaped(self, action: Fields) -> Fields:
        if self.flat == self.as_sent:
            return action
        is_alike = action.keys() == self.flat.keys()
        shaped: Fields = nest_like(self.as_sent, action) if is_alike else unflatten(action)
        return shaped


class Forms:
    """The sets of controls that one match's actions have had. In a tie, the game's usual set wins."""

    def __init__(self, of_game: Example | None) -> None:
        self.usual = of_game
        self._leader = frozenset(of_game.flat if of_game else ())
        self._counts = Counter([self._leader] if of_game else [])

    def add(self, example: Example, weight: int) -> None:
        form, counts = frozenset(example.flat), self._counts
        if form in counts or len(counts) < MOST_FORMS:
            counts[form] += weight
        if form == self._leader or counts[form] > counts[self._leader]:
            self.usual, self._leader = example, form

    def keep_common(self, actions: Sequence[Fields]) -> Sequence[Fields]:
        return actions if len(self._counts) == 1 else list(filter(self.is_common, actions))

    def is_common(self, action: Fields) -> bool:
        """Whether it has controls that this match often has. Some games leave some out at times."""
        form = frozenset(action)
        return form == self._leader or self._counts[form] > max(1, COMMON * self._counts[self._leader])


class ActionPool:
    """A few of the latest actions of each of a game's latest players, so that none outweighs another."""

    def __init__(self, stored: Any) -> None:
        self._lock = threading.Lock()
        self._examples = OrderedDict[Hashable, deque[Example]]()
        self._added, self._pools = 0, dict[frozenset[str], list[Example]]()
        self.fill(stored or ())

    def fill(self, stored: Any) -> None:
        """Take the stored actions, which name no player, if the pool is empty."""
        for number, pair in enumerate(() if self._examples else stored):
            self.add(Example(*pair), number)

    def add(self, example: Example, player: Hashable) -> None:
        with self._lock:
            if (theirs := self._examples.get(player)) is None:
                theirs = self._examples[player] = deque(maxlen=KEPT_OF_EACH)
                if len(self._examples) > PLAYERS:
                    self._examples.popitem(last=False)
            self._examples.move_to_end(player)
            theirs.append(example)
            # Pools are slow to make, and once there is much play one more action hardly changes them.
            self._added += 1
            if self._added < RENEWAL or not self._added % RENEWAL or len(theirs) == 1:
                self._pools = {}

    def blank(self) -> None:
        """Forget every action. Their shape stays, unless it is flat."""
        usual = self.usual
        with self._lock:
            self._examples.clear()
            self._pools = {}
        if usual and usual.flat != usual.as_sent:
            self.add(usual.blanked(), 0)

    @property
    def usual(self) -> Example | None:
        """One with the controls and the shape that most have."""
        by_form = defaultdict[Hashable, list[Example]](list)
        for one in chain(*self._by_player()):
            texts = frozenset(name for name, value in one.as_sent.items() if type(value) is str)
            by_form[frozenset(one.flat), texts].append(one)
        return max(by_form.values(), key=len)[-1] if by_form else None

    def find_alike(self, like: Example | None) -> list[Fields]:
        return [one.flat for one in self._shared(like)]

    def draw(
        self,
        own: Sequence[Fields],
        like: Example | None,
        legal: Fields,
        spec: Spec | None,
        dice: random.Random,
    ) -> Fields:
        """One of the player's own latest actions or, if they are few, anyone's. Empty if nothing is known."""
        allowed = [action for action in own if is_legal(action, legal)] if len(own) >= FEWEST_OWN else []
        if allowed := allowed or [one for one in self.find_alike(like) if is_legal(one, legal)]:
            return dice.choice(allowed)
        action = like.flat if like and not like.is_blank else _anything(spec, dice) if spec else {}
        return action | {
            name: dice.choice(values)
            for name, values in legal.items()
            if not is_legal(action, {name: values})
        }

    def to_json(self) -> Any:
        """With a usual one last, which is the one that goes to a share."""
        usual = self.usual
        return [*self._shared(usual)[1 - STORED :], usual] if usual else []

    def _by_player(self) -> list[list[Example]]:
        with self._lock:
            return list(map(list, self._examples.values()))

    def _shared(self, like: Example | None) -> list[Example]:
        if like is None:
            return []
        if (pool := (pools := self._pools).get(form := frozenset(like.flat))) is None:
            pool = pools[form] = self._make_pool(like)
        return pool

    def _make_pool(self, like: Example) -> list[Example]:
        alike = [
            [one for one in theirs if one.flat.keys() == like.flat.keys() and not one.is_blank]
            for theirs in self._by_player()
        ]
        users = Counter(word for theirs in alike for word in set().union(*map(_words, theirs)))
        every = [one for theirs in alike for one in theirs]
        if sum(map(bool, alike)) < FEWEST_WITNESSES:
            return every
        return [one for one in every if all(users[word] > 1 for word in _words(one))] or every


def _words(example: Example) -> set[tuple[str, Any]]:
    """A number stands for its order of magnitude, and a list for itself."""
    return {
        (
            name,
            len(str(int(abs(value)))) // 2
            if type(value) in (int, float) and abs(value) < 1e300
            else str(value),
        )
        for name, value in example.flat.items()
    }


def _anything(spec: Spec, dice: random.Random) -> Fields:
    return {
        c.name: c.decode(
            dice.randrange(len(c.values)) if isinstance(c, Choice) else min(max(0, c.low), c.high)
        )
        for c in spec.controls
    }


class TargetFinder:
    """Learns which controls hold the id of a listed thing, so a replayed action names none that has gone."""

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
