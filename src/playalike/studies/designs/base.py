"""The interface of a design, and counterbalancing. A judge's `place` counts those who came before."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from random import Random
from typing import Any, ClassVar, TypeVar

from playalike.core.errors import InputError, Note, counted
from playalike.studies.answers import BOT, HUMAN
from playalike.studies.clips.clip import FILM, Clip
from playalike.studies.pages import Page, Values
from playalike.studies.plan import FEWEST_FAILED_CHECKS, FILE, Plan
from playalike.studies.questions import Question

CALLS = {"Person": HUMAN, "Bot": BOT}
MARKED = " In each clip, judge only the player who is marked WATCH."
Row = dict[str, Any]
Trial = list[Page]

T = TypeVar("T")


class TrialBuilder(ABC):
    """Making one checks that the study can be run with its clips."""

    instructions: ClassVar[str]

    def __init__(self, plan: Plan, clips: Sequence[Clip]) -> None:
        self.plan, self.trials = plan, plan.trials
        self.conditions = Counter(clip.condition for clip in clips)
        """How many clips each has."""
        self._has_films = any(clip.name.endswith(FILM) for clip in clips)
        self.notes: list[Note] = []
        if plan.prolific.inattentive and plan.attention_checks < FEWEST_FAILED_CHECKS:
            message = f"Nobody will get the inattentive code: it takes {FEWEST_FAILED_CHECKS} failed checks."
            self.notes.append(Note("few-checks", f"{message} Raise attention_checks in {FILE}."))

    @abstractmethod
    def deal(self, place: int, dice: Random) -> list[Trial]:
        """One judge's trials, after any practice."""

    @staticmethod
    @abstractmethod
    def rows(page: Page, values: Values) -> list[Row]:
        """For the design's table. Only the page is used, so a later change to the study alters nothing."""

    @staticmethod
    @abstractmethod
    def insight(page: Page, dice: Random) -> Values:
        """The answers of a judge who sees through every bot."""

    def _cap(self, clips_in_a_trial: int, clips_in_practice: int) -> None:
        most, practice = self.plan.most_clips, clips_in_practice * self.plan.practice
        self.trials = min(self.trials, (most - practice) // clips_in_a_trial)
        if self.trials < 1:
            needed = practice + clips_in_a_trial
            raise InputError(f"{FILE}: most_clips is {most}, but even one trial needs {needed}. Raise it.")
        if self.trials < self.plan.trials:
            message = f"Each judge gets {counted(self.trials, 'trial')}, not {self.plan.trials}"
            self.notes.append(Note("capped", f"{message}, since most_clips is {most}."))

    def _numbered(self, trials: list[Trial], noun: str) -> list[Trial]:
        """With their headings. Any trial beyond the study's own, at the front, is the practice."""
        for number, trial in enumerate(trials, self.trials - len(trials) + 1):
            title = f"{noun} {number} of {self.trials}" if self.trials > 1 else noun
            for page in trial:
                page.trial, page.is_practice = number or None, not number
                page.heading = page.heading or (title if number else "A practice first")
        return trials

    @property
    def _instructions(self) -> str:
        return self.plan.texts.instructions or self.instructions + MARKED * self._has_films


def ask_person_or_bot(name: str, text: str) -> Question:
    return Question(name=name, text=text, options=list(CALLS), required=True)


def true_call(kind: str | None) -> str:
    return "Bot" if kind == BOT else "Person"


def describe_clip(clip: Clip) -> Row:
    row = {"condition": clip.condition, "player": clip.player, "kind": clip.kind}
    return row | {"clip": clip.name, "detector": clip.detector}


def latin_row(items: Sequence[T], row: int) -> list[T]:
    """Of Williams's square: each item comes equally often in every position, and after every other."""
    size = len(items)
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(size)]
    order = [items[(row + step) % size] for step in zigzag]
    # With an odd number of items it takes a second, mirrored square.
    return order[::-1] if size % 2 and row // size % 2 else order


def in_rounds(items: Sequence[T], row: int, length: int) -> list[T]:
    """Every item once, then every item again."""
    return list(islice(chain.from_iterable(latin_row(items, row + lap) for lap in count()), length))


def shuffled(items: Iterable[T], dice: Random) -> list[T]:
    dice.shuffle(mixed := list(items))
    return mixed


class ClipPools:
    """The clips of each condition or player, which judges go round in turn."""

    def __init__(self, clips: Sequence[Clip], key: Callable[[Clip], str], seed: int) -> None:
        decks = defaultdict(list)
        for clip in clips:
            decks[key(clip)].append(clip)
        self.decks = {name: shuffled(deck, Random(f"{seed} {name}")) for name, deck in decks.items()}

    def deal(self, names: Sequence[str], place: int, dice: Random) -> list[Clip]:
        """A clip for each name. None comes twice while its deck has another."""
        hands = {}
        for name, needed in Counter(names).items():
            deck = self.decks[name]
            hand = shuffled(
                (deck[(place * needed + n) % len(deck)] for n in range(min(needed, len(deck)))), dice
            )
            hands[name] = iter([hand[n % len(hand)] for n in range(needed)])
        return [next(hands[name]) for name in names]

    def match_scene(self, clips: list[Clip], at: int, scene: str, dice: Random) -> None:
        """Change the clip there for one of this scene, if its deck has one that is not among the clips."""
        if clips[at].scene != scene:
            deck = next(deck for deck in self.decks.values() if clips[at] in deck)
            clips[at] = dice.choice([c for c in deck if c.scene == scene and c not in clips] or [clips[at]])
