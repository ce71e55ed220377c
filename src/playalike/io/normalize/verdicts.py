"""Questions that only the whole log can answer, asked by code that may see only a part of it.

A part answers from its own evidence at first. Once all have been heard, those that were wrong are read again.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, SupportsFloat, TypeVar

Evidence = TypeVar("Evidence")
Verdict = TypeVar("Verdict")


class WholeLogQuestion(NamedTuple):
    rule: Callable[[list[Any]], Any]
    evidence: Any
    verdict: Any


@dataclass
class Verdicts:
    """A topic's last asking counts, and every part that gets that far must ask it."""

    given: Mapping[Hashable, Any] = field(default_factory=dict)
    asked: dict[Hashable, WholeLogQuestion] = field(default_factory=dict)

    def on(self, topic: Hashable, rule: Callable[[list[Evidence]], Verdict], evidence: Evidence) -> Verdict:
        """The rule takes each part's evidence. Both outlive the part, so neither may hold on to its rows."""
        verdict: Verdict = self.given[topic] if topic in self.given else rule([evidence])
        self.asked[topic] = WholeLogQuestion(rule, evidence, verdict)
        return verdict

    def anywhere(self, topic: Hashable, is_so: object) -> bool:
        return self.on(topic, any, bool(is_so))

    def everywhere(self, topic: Hashable, is_so: object) -> bool:
        return self.on(topic, all, bool(is_so))

    def more(self, topic: Hashable, these: SupportsFloat, those: SupportsFloat) -> bool:
        """Whether there are more of these than of those."""
        return self.on(topic, _is_positive, float(these) - float(those))

    def distinct(self, topic: Hashable, values: Iterable[Any]) -> list[Any]:
        return self.on(topic, sorted_union, set(values))

    def usual(self, topic: Hashable, answer: Verdict, rows: int) -> Verdict:
        """The answer of the parts that have the most rows between them."""
        return self.on(topic, commonest, {answer: rows})


def _is_positive(margins: list[float]) -> bool:
    return sum(margins) > 0


def sorted_union(sets: list[set[Any]]) -> list[Any]:
    return sorted(set().union(*sets))


def commonest(counts: list[dict[Verdict, int]]) -> Verdict:
    total = Counter[Verdict]()
    for each in counts:
        total.update(each)
    return max(total, key=total.__getitem__)
