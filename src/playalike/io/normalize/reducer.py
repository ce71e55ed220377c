"""Facts about the whole log, for code that may see only one part of it.

This is a speculative map-reduce. A part first reduces its own value alone, and carries on. Once every part
has given its value, those that went by a wrong result are read again.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, SupportsFloat, TypeVar

Evidence = TypeVar("Evidence")
Result = TypeVar("Result")


class Reduction(NamedTuple):
    rule: Callable[[list[Any]], Any]
    evidence: Any
    result: Any


@dataclass
class Reducer:
    """Only the last call under a key counts, and every part that gets that far must make it."""

    known: Mapping[Hashable, Any] = field(default_factory=dict)
    asked: dict[Hashable, Reduction] = field(default_factory=dict)

    def reduce(self, key: Hashable, rule: Callable[[list[Evidence]], Result], evidence: Evidence) -> Result:
        """Apply `rule` to every part's evidence. Both outlive the part, so neither may hold its rows."""
        result: Result = self.known[key] if key in self.known else rule([evidence])
        self.asked[key] = Reduction(rule, evidence, result)
        return result

    def anywhere(self, key: Hashable, is_so: object) -> bool:
        return self.reduce(key, any, bool(is_so))

    def everywhere(self, key: Hashable, is_so: object) -> bool:
        return self.reduce(key, all, bool(is_so))

    def exceeds(self, key: Hashable, these: SupportsFloat, those: SupportsFloat) -> bool:
        """Whether the sum of `these` over all the parts is above that of `those`."""
        return self.reduce(key, _is_positive, float(these) - float(those))

    def distinct(self, key: Hashable, values: Iterable[Any]) -> list[Any]:
        return self.reduce(key, sorted_union, set(values))

    def vote(self, key: Hashable, answer: Result, rows: int) -> Result:
        """Choose the answer of the parts that have the most rows between them."""
        return self.reduce(key, find_commonest, {answer: rows})


def _is_positive(margins: list[float]) -> bool:
    return sum(margins) > 0


def sorted_union(sets: list[set[Any]]) -> list[Any]:
    return sorted(set().union(*sets))


def add_counts(counts: Iterable[Mapping[Result, int]]) -> Counter[Result]:
    """Unlike `+` on counters, it keeps the counts that are 0."""
    total = Counter[Result]()
    for each in counts:
        total.update(each)
    return total


def find_commonest(counts: list[dict[Result, int]]) -> Result:
    return add_counts(counts).most_common(1)[0][0]
