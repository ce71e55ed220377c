"""Runs a stage on every part of a log, and again on those that went by a wrong result of a reduction."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.errors import InputError
from playalike.io.normalize.reducer import Reduction
from playalike.io.normalize.rows import BadRows, NoRowsError, Rows
from playalike.io.streaming.spilling import Bucket

Summary = TypeVar("Summary")
Work = Callable[[Rows, list[Any]], tuple[bytes, Summary]]
"""From a bucket's items to a serialised table and a summary of it."""


@dataclass(frozen=True)
class _Attempt(Generic[Summary]):
    asked: dict[Hashable, Reduction]
    deferred: dict[Hashable, Any]
    bad: list[BadRows]
    table: bytes | None = None
    summary: Summary | None = None
    error: InputError | None = None


def map_until_stable(
    log: Rows,
    work: Work[Summary],
    inputs: Sequence[Bucket],
    outputs: Sequence[Bucket],
    title: str,
    deferred: Sequence[Mapping[Hashable, Any]] = (),
) -> list[Summary]:
    """Tables go to `outputs`. Notes and bad rows go to `log`, with those of any earlier `deferred` checks.

    It ends because a reduction depends only on earlier ones, so each round fixes at least one more.
    """
    attempts: dict[int, _Attempt[Summary]] = {}
    known: dict[Hashable, Any] = {}
    pending = list(range(len(inputs)))
    while pending:
        with stage(f"{title} again" if attempts else title) as report:
            run, items = partial(_attempt, work, log.part(), known), (list(inputs[at]) for at in pending)
            for done, attempt in enumerate(parallel_map(run, items) if len(pending) > 1 else map(run, items)):
                outputs[pending[done]].clear()
                if attempt.table:
                    outputs[pending[done]].add(attempt.table)
                attempts[pending[done]] = replace(attempt, table=None)
                report((done + 1) / len(pending))
        asked = _group_by_key([each.asked for each in attempts.values()])
        known = {key: rule(evidence) for key, (rule, evidence) in asked.items()}
        pending = [
            index
            for index, each in attempts.items()
            if any(reduction.result != known[key] for key, reduction in each.asked.items())
        ]
    for bucket in inputs:
        bucket.clear()
    _refuse_or_skip(log, list(attempts.values()))
    for rule, evidence in _group_by_key([*(each.deferred for each in attempts.values()), *deferred]).values():
        rule(log, evidence)
    return [each.summary for each in attempts.values() if each.summary is not None]


def _attempt(
    work: Work[Summary], log: Rows, known: Mapping[Hashable, Any], items: list[Any]
) -> _Attempt[Summary]:
    """An error is kept for later, since a reduction's wrong result may have caused it."""
    rows = log.part(known)
    assert rows.deferred is not None
    attempt = _Attempt[Summary](rows.whole_log.asked, rows.deferred, rows.bad)
    try:
        table, summary = work(rows, items)
    except NoRowsError:
        return attempt
    except InputError as error:
        return replace(attempt, error=InputError(str(error)))
    return replace(attempt, table=table, summary=summary)


def _refuse_or_skip(log: Rows, attempts: list[_Attempt[Summary]]) -> None:
    """Raise the error that reading the log whole would have met first."""
    bad = _merge_bad_rows([each for attempt in attempts for each in attempt.bad])
    stopped = [each for each in attempts if each.error and (log.options.skips_bad_rows or not each.bad)]
    if stopped:
        first = min(stopped, key=lambda each: len(each.asked))
        if first.error and (log.options.skips_bad_rows or not bad or len(first.asked) <= bad[0].stage):
            raise first.error
    for each in bad:
        log.reject(each)


def _group_by_key(parts: Sequence[Mapping[Hashable, Any]]) -> dict[Hashable, tuple[Any, list[Any]]]:
    """For each key, its rule and every part's evidence."""
    groups: dict[Hashable, tuple[Any, list[Any]]] = {}
    for part in parts:
        for key, (rule, evidence, *_) in part.items():
            groups.setdefault(key, (rule, []))[1].append(evidence)
    return groups


def _merge_bad_rows(faults: list[BadRows]) -> list[BadRows]:
    """Leave one for each kind of fault, in the order in which reading the log whole would meet them."""
    groups = defaultdict(list)
    for each in faults:
        groups[each.key].append(each)
    merged = (
        min(same, key=lambda each: each.first)._replace(number=sum(each.number for each in same))
        for same in groups.values()
    )
    return sorted(merged, key=lambda each: (each.stage, each.first))
