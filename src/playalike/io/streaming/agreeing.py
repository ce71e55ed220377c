"""The parts of a log, read side by side until all have gone by the verdicts of the whole."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.errors import InputError
from playalike.io.normalize.rows import BadRows, NoRowsError, Rows
from playalike.io.normalize.verdicts import WholeLogQuestion
from playalike.io.streaming.shelf import Pile

Made = TypeVar("Made")
Work = Callable[[Rows, list[Any]], tuple[bytes, Made]]
"""From a pile's items to a packed table, and what is to be known of it."""


@dataclass(frozen=True)
class _Attempt(Generic[Made]):
    asked: dict[Hashable, WholeLogQuestion]
    reviews: dict[Hashable, Any]
    bad: list[BadRows]
    table: bytes | None = None
    made: Made | None = None
    error: InputError | None = None


def agreed(
    log: Rows,
    work: Work[Made],
    piles: Sequence[Pile],
    results: Sequence[Pile],
    title: str,
    reviews: Sequence[Mapping[Hashable, Any]] = (),
) -> list[Made]:
    """Each table goes to its pile in `results`, and notes and bad rows to `log`, with any earlier `reviews`.

    It ends, since a verdict depends only on earlier ones: each round settles one more at least.
    """
    attempts: dict[int, _Attempt[Made]] = {}
    verdicts: dict[Hashable, Any] = {}
    wrong = list(range(len(piles)))
    while wrong:
        with stage(f"{title} again" if attempts else title) as report:
            attempt = partial(_attempt, work, log.part(), verdicts)
            pieces = (list(piles[number]) for number in wrong)
            for done, made in enumerate(
                parallel_map(attempt, pieces) if len(wrong) > 1 else map(attempt, pieces)
            ):
                results[wrong[done]].clear()
                if made.table:
                    results[wrong[done]].add(made.table)
                attempts[wrong[done]] = replace(made, table=None)
                report((done + 1) / len(wrong))
        heard = _by_topic([each.asked for each in attempts.values()])
        verdicts = {topic: rule(evidence) for topic, (rule, evidence) in heard.items()}
        wrong = [
            number
            for number, each in attempts.items()
            if any(question.verdict != verdicts[topic] for topic, question in each.asked.items())
        ]
    for pile in piles:
        pile.clear()
    _refuse_or_skip(log, list(attempts.values()))
    for rule, evidence in _by_topic([*(each.reviews for each in attempts.values()), *reviews]).values():
        rule(log, evidence)
    return [each.made for each in attempts.values() if each.made is not None]


def _attempt(
    work: Work[Made], log: Rows, verdicts: Mapping[Hashable, Any], items: list[Any]
) -> _Attempt[Made]:
    """An error is kept for later, since it may only come of a wrong verdict."""
    rows = log.part(verdicts)
    assert rows.reviews is not None
    attempt = _Attempt[Made](rows.whole_log.asked, rows.reviews, rows.bad)
    try:
        table, made = work(rows, items)
    except NoRowsError:
        return attempt
    except InputError as error:
        return replace(attempt, error=InputError(str(error)))
    return replace(attempt, table=table, made=made)


def _refuse_or_skip(log: Rows, attempts: list[_Attempt[Made]]) -> None:
    bad = _merged([each for attempt in attempts for each in attempt.bad])
    stopped = [each for each in attempts if each.error and (log.options.skips_bad_rows or not each.bad)]
    if stopped:
        first = min(stopped, key=lambda each: len(each.asked))
        if first.error and (log.options.skips_bad_rows or not bad or len(first.asked) <= bad[0].stage):
            raise first.error
    for each in bad:
        log.fault(each)


def _by_topic(parts: Sequence[Mapping[Hashable, Any]]) -> dict[Hashable, tuple[Any, list[Any]]]:
    heard: dict[Hashable, tuple[Any, list[Any]]] = {}
    for part in parts:
        for topic, (rule, evidence, *_) in part.items():
            heard.setdefault(topic, (rule, []))[1].append(evidence)
    return heard


def _merged(faults: list[BadRows]) -> list[BadRows]:
    """One for each topic, in the order in which reading the log whole would have met them."""
    alike = defaultdict(list)
    for each in faults:
        alike[each.topic].append(each)
    merged = (
        min(same, key=lambda each: each.first)._replace(number=sum(each.number for each in same))
        for same in alike.values()
    )
    return sorted(merged, key=lambda each: (each.stage, each.first))
