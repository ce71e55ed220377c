"""A person's way through a game's lessons."""

from collections.abc import Collection, Sequence
from typing import Any

from playalike.core.controller import Lesson

PRAISE_SECONDS = 1.0
"""How long a finished lesson stays on screen, so that the player sees their last move play out."""


class Tutorial:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons, self._number = lessons, 0
        self._begin()

    @property
    def is_over(self) -> bool:
        return self._number == len(self._lessons)

    def pressed(self, label: str) -> None:
        self._used.add(label)

    def stepped(self, own_events: Collection[str], seconds: float) -> None:
        self._has_happened |= self._lessons[self._number].event in own_events
        self._praised += seconds * self._is_passed
        if self._praised >= PRAISE_SECONDS:
            self.skip()

    def skip(self) -> None:
        self._number += 1
        self._begin()

    def describe(self, allowed: Collection[str]) -> dict[str, Any]:
        """The lesson as the page shows it, given the labels of the bindings that are legal now."""
        lesson = self._lessons[self._number]
        instead = [text for label, text in lesson.if_disabled.items() if label not in allowed]
        return {
            "text": instead[0] if instead else lesson.text,
            "number": self._number + 1,
            "of": len(self._lessons),
            "wanted": [label for label in lesson.bindings if label not in self._used and label in allowed],
            "passed": self._is_passed,
        }

    @property
    def _is_passed(self) -> bool:
        lesson = self._lessons[self._number]
        return self._used >= set(lesson.bindings) and (lesson.event is None or self._has_happened)

    def _begin(self) -> None:
        self._used, self._has_happened, self._praised = set[str](), False, 0.0
