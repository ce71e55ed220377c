"""One page of a judge's way through a study. It is stored whole, with what the judge must not be told."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from playalike.core.errors import InputError, counted, listing
from playalike.studies.clips.clip import VIDEO, Clip
from playalike.studies.questions import Question, Value

Values = dict[str, Value]
Kind = (
    Literal["welcome", "consent", "about", "questions", "check", "debrief"]
    | Literal["pairwise", "matching", "grouping", "rating", "match", "guesses"]
)
_SHOWN_AS = {
    "welcome": "text",
    "consent": "text",
    "debrief": "text",
    "check": "questions",
    "about": "questions",
}
CONSENT, AGREES, DECLINES = "consent", "I agree to take part", "I do not agree"


class Evenly(BaseModel):
    """Among these questions, each option is to be used just so many times."""

    questions: list[str]
    times: int


class Opponent(BaseModel):
    """Who really played a seat of a match."""

    condition: str
    kind: str | None
    swapped: bool = False
    stood_in: float | None = None


class Page(BaseModel):
    kind: Kind
    heading: str
    text: str = ""
    questions: list[Question] = []
    trial: int | None = None
    """From 1. A page that has none is no part of the design's results."""
    is_practice: bool = False
    labels: list[str] = []
    """What the judge knows each clip as."""
    about: dict[str, int] = {}
    """For each question that is about one clip, its place."""
    evenly: Evenly | None = None
    picture: dict[str, Any] | None = None

    # The rest never leaves the server.
    clips: list[Clip] = []
    opponents: list[Opponent] = []
    expected: str | None = None
    """The answer that passes an attention check."""

    def to_client(self, must_watch: bool) -> dict[str, Any]:
        questions = [
            question.model_dump() | {"form": question.form, "clip": self.about.get(question.name)}
            for question in self.questions
        ]
        return self.model_dump(include={"heading", "text", "is_practice", "evenly", "picture"}) | {
            "kind": _SHOWN_AS.get(self.kind, self.kind),
            "questions": questions,
            "clips": self.labels,
            "media": "video" if self.clips and self.clips[0].name.endswith(VIDEO) else "film",
            "must_watch": must_watch,
        }

    def check(self, given: Mapping[str, Any]) -> Values:
        if strange := given.keys() - {question.name for question in self.questions}:
            raise InputError(f"This page has no question {min(strange)[:40]!a}. Reload it.")
        values = {q.name: value for q in self.questions if (value := q.check(given.get(q.name))) is not None}
        if self.evenly is not None:
            uses, times = Counter(values[name] for name in self.evenly.questions), self.evenly.times
            if over := [option for option, count in uses.items() if count > times]:
                raise InputError(f"{listing(over)} can have only {counted(times, 'clip')}.")
        return values
