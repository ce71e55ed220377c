"""The players whose styles are to be told apart, in matching and in grouping."""

from collections.abc import Sequence
from operator import attrgetter
from random import Random
from typing import ClassVar

from playalike.core.errors import InputError, Note, counted, listing
from playalike.studies.clips.clip import Clip
from playalike.studies.designs.balance import Decks, latin_row
from playalike.studies.designs.base import Dealer
from playalike.studies.plan import Plan

PLAYERS, BOTS, PLAYERS_IN_PRACTICE, CLIPS_IN_PRACTICE = 5, 2, 2, 2
LETTERS = "ABCDE"


class CastDealer(Dealer):
    clips_each: ClassVar[int]
    """Of one player, in one trial."""

    def __init__(self, plan: Plan, clips: Sequence[Clip]) -> None:
        super().__init__(plan, clips)
        self._clips = Decks(clips, attrgetter("player"), plan.seed)
        decks = self._clips.decks
        if few := [player for player, deck in decks.items() if len(deck) < self.clips_each]:
            raise InputError(
                f"A {plan.design} study needs {self.clips_each} clips of each player, and has fewer of "
                f"{listing(few)}. Give more play, or shorter clips."
            )
        if len(decks) < 2:
            raise InputError(f"A {plan.design} study needs several players, and has only {listing(decks)}.")
        self._bots = [player for player, deck in decks.items() if deck[0].is_bot]
        self._people = [player for player in decks if player not in self._bots]
        size = min(len(decks), PLAYERS)
        self._bot_count = max(min(len(self._bots), BOTS), size - len(self._people))
        self._person_count = size - self._bot_count
        if (size, self._bot_count) != (PLAYERS, BOTS):
            cast = f"{counted(self._person_count, 'person', 'people')} and {counted(self._bot_count, 'bot')}"
            message = f"The trials have {cast}. The paper's scores are for 3 people and 2 bots."
            self.notes.append(Note("cast", message))
        self._cap(size * self.clips_each, PLAYERS_IN_PRACTICE * CLIPS_IN_PRACTICE)

    def _hands(self, place: int, dice: Random) -> list[list[list[Clip]]]:
        """For the practice and each trial, each player's clips."""
        cast = latin_row(self._people, place)[: self._person_count] if self._people else []
        cast += latin_row(self._bots, place)[: self._bot_count] if self._bots else []
        casts = [(dice.sample(cast, PLAYERS_IN_PRACTICE), CLIPS_IN_PRACTICE)] * self.plan.practice
        casts += [(cast, self.clips_each)] * self.trials
        names = [player for players, each in casts for player in players for _ in range(each)]
        clips = iter(self._clips.deal(names, place, dice))
        return [[[next(clips) for _ in range(each)] for _ in players] for players, each in casts]
