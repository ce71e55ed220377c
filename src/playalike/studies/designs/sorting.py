"""Matching and grouping, in which judges tell players apart by style. After Mola Bogdan and others."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from random import Random
from typing import ClassVar

from playalike.core.errors import InputError, Note, counted, listing
from playalike.studies.clips.clip import Clip
from playalike.studies.designs.base import (
    CALLS,
    ClipPools,
    Row,
    Trial,
    TrialBuilder,
    ask_person_or_bot,
    describe_clip,
    latin_row,
    shuffled,
    true_call,
)
from playalike.studies.pages import Evenly, Page, Values
from playalike.studies.plan import Plan
from playalike.studies.questions import Question

PLAYERS, BOTS, PLAYERS_IN_PRACTICE, CLIPS_IN_PRACTICE = 5, 2, 2, 2
LETTERS = "ABCDE"

GROUPS = [f"Group {letter}" for letter in LETTERS]


class SortingBuilder(TrialBuilder):
    clips_each: ClassVar[int]
    """The clips of one player in one trial."""

    def __init__(self, plan: Plan, clips: Sequence[Clip]) -> None:
        super().__init__(plan, clips)
        self._clips = ClipPools(clips, attrgetter("player"), plan.seed)
        pools = self._clips.pools
        if few := [player for player, pool in pools.items() if len(pool) < self.clips_each]:
            raise InputError(
                f"A {plan.design} study needs {self.clips_each} clips of each player, and has fewer of "
                f"{listing(few)}. Give more play, or shorter clips."
            )
        if len(pools) < 2:
            raise InputError(f"A {plan.design} study needs several players, and has only {listing(pools)}.")
        self._bots = [player for player, pool in pools.items() if pool[0].is_bot]
        self._people = [player for player in pools if player not in self._bots]
        size = min(len(pools), PLAYERS)
        self._bot_count = max(min(len(self._bots), BOTS), size - len(self._people))
        self._person_count = size - self._bot_count
        if (size, self._bot_count) != (PLAYERS, BOTS):
            lineup = (
                f"{counted(self._person_count, 'person', 'people')} and {counted(self._bot_count, 'bot')}"
            )
            message = f"The trials have {lineup}. The paper's scores are for 3 people and 2 bots."
            self.notes.append(Note("cast", message))
        self._cap(size * self.clips_each, PLAYERS_IN_PRACTICE * CLIPS_IN_PRACTICE)

    def _draw_clips(self, place: int, rng: Random) -> list[list[list[Clip]]]:
        """For the practice and each trial, each player's clips."""
        lineup = latin_row(self._people, place)[: self._person_count] if self._people else []
        lineup += latin_row(self._bots, place)[: self._bot_count] if self._bots else []
        lineups = [(rng.sample(lineup, PLAYERS_IN_PRACTICE), CLIPS_IN_PRACTICE)] * self.plan.practice
        lineups += [(lineup, self.clips_each)] * self.trials
        names = [player for players, each in lineups for player in players for _ in range(each)]
        clips = iter(self._clips.draw(names, place, rng))
        return [[[next(clips) for _ in range(each)] for _ in players] for players, each in lineups]


class Matching(SortingBuilder):
    instructions = (
        "First watch one clip of each player. The clips after those show the same players again, one each. "
        "Say who is playing in each, and whether that is a person or a bot."
    )
    clips_each = 2

    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        return self._number([[self._page(samples, rng)] for samples in self._draw_clips(place, rng)], "Round")

    def _page(self, samples: list[list[Clip]], rng: Random) -> Page:
        size, (earlier, later) = len(samples), zip(*samples, strict=True)
        players, questions, about = [f"Player {letter}" for letter in LETTERS[:size]], [], dict[str, int]()
        for place in range(size):
            pair = Question(name=f"pair-{place}", text="Who is playing?", options=players, required=True)
            questions += [pair, ask_person_or_bot(f"call-{place}", "A person or a bot?")]
            about |= dict.fromkeys((pair.name, f"call-{place}"), size + place)
        return Page(
            kind="matching",
            heading="",
            text=self._instructions,
            clips=shuffled(earlier, rng) + shuffled(later, rng),
            labels=players + [f"Clip {place + 1}" for place in range(size)],
            questions=questions,
            about=about,
            evenly=Evenly(questions=[f"pair-{place}" for place in range(size)], times=1),
        )

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        return [
            describe_clip(clip)
            | {
                "paired_with": page.clips[page.labels.index(str(values[f"pair-{place}"]))].player,
                "call": CALLS[str(values[f"call-{place}"])],
            }
            for place, clip in enumerate(page.clips[len(page.clips) // 2 :])
        ]

    @staticmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
        players, values = [clip.player for clip in page.clips], Values()
        for place, clip in enumerate(page.clips[len(page.clips) // 2 :]):
            values[f"pair-{place}"] = page.labels[players.index(clip.player)]
            values[f"call-{place}"] = true_call(clip.kind)
        return values


class Grouping(SortingBuilder):
    instructions = (
        "Every player is in the same number of these clips. Put each player's clips into a group of "
        "their own, then say whether each group is a person or a bot."
    )
    clips_each = 3

    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        return self._number(
            [[self._page(samples, rng)] for samples in self._draw_clips(place, rng)], "Sorting"
        )

    def _page(self, samples: list[list[Clip]], rng: Random) -> Page:
        clips, groups = shuffled(chain(*samples), rng), GROUPS[: len(samples)]
        about = {f"group-{place}": place for place in range(len(clips))}
        questions = [
            Question(name=name, text="Which group?", options=groups, required=True) for name in about
        ]
        questions += [
            ask_person_or_bot(f"call-{n}", f"Is {group} a person or a bot?") for n, group in enumerate(groups)
        ]
        return Page(
            kind="grouping",
            heading="",
            text=self._instructions,
            clips=clips,
            labels=[f"Clip {place + 1}" for place in range(len(clips))],
            questions=questions,
            about=about,
            evenly=Evenly(questions=list(about), times=len(samples[0])),
        )

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        groups = [GROUPS.index(str(values[f"group-{place}"])) for place in range(len(page.clips))]
        return [
            describe_clip(clip) | {"group": LETTERS[group], "call": CALLS[str(values[f"call-{group}"])]}
            for clip, group in zip(page.clips, groups, strict=True)
        ]

    @staticmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
        players, values = list(dict.fromkeys(clip.player for clip in page.clips)), Values()
        for place, clip in enumerate(page.clips):
            group = players.index(clip.player)
            values |= {f"group-{place}": GROUPS[group], f"call-{group}": true_call(clip.kind)}
        return values
