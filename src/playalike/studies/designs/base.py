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
    """Builds judges' trials. The constructor checks that the study can be run with its clips."""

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
    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        """One judge's trials, after any practice."""

    @staticmethod
    @abstractmethod
    def rows(page: Page, values: Values) -> list[Row]:
        """Its rows in the design's table. Only the page is used, so editing the study alters nothing."""

    @staticmethod
    @abstractmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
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

    def _number(self, trials: list[Trial], noun: str) -> list[Trial]:
        """Numbers the trials and gives them headings. An extra one at the front is the practice."""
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
    """A row of a Williams square: each item comes equally often in every position, and after every other."""
    size = len(items)
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(size)]
    order = [items[(row + step) % size] for step in zigzag]
    # With an odd number of items it takes a second, mirrored square.
    return order[::-1] if size % 2 and row // size % 2 else order


def in_rounds(items: Sequence[T], row: int, length: int) -> list[T]:
    """Every item once, then every item again."""
    return list(islice(chain.from_iterable(latin_row(items, row + lap) for lap in count()), length))


def shuffled(items: Iterable[T], rng: Random) -> list[T]:
    rng.shuffle(mixed := list(items))
    return mixed


class ClipPools:
    """The clips of each condition or player, which successive judges cycle through."""

    def __init__(self, clips: Sequence[Clip], key: Callable[[Clip], str], seed: int) -> None:
        pools = defaultdict(list)
        for clip in clips:
            pools[key(clip)].append(clip)
        self.pools = {name: shuffled(pool, Random(f"{seed} {name}")) for name, pool in pools.items()}

    def draw(self, names: Sequence[str], place: int, rng: Random) -> list[Clip]:
        """A clip for each name. None is repeated while its pool has another."""
        samples = {}
        for name, needed in Counter(names).items():
            pool = self.pools[name]
            sample = shuffled(
                (pool[(place * needed + n) % len(pool)] for n in range(min(needed, len(pool)))), rng
            )
            samples[name] = iter([sample[n % len(sample)] for n in range(needed)])
        return [next(samples[name]) for name in names]

    def match_scene(self, clips: list[Clip], at: int, scene: str, rng: Random) -> None:
        """Swaps one clip for another of this scene, if its pool has one that is not among the clips."""
        if clips[at].scene != scene:
            pool = next(pool for pool in self.pools.values() if clips[at] in pool)
            clips[at] = rng.choice([c for c in pool if c.scene == scene and c not in clips] or [clips[at]])
