"""How far a study has come, for a page that asks every few seconds."""

from collections import Counter

from playalike.studies.gathering import rows_of
from playalike.studies.plan import Plan
from playalike.studies.store import AnswerStore, Judge


class Tally:
    """Reads a judge's answers again only when they have given another."""

    def __init__(self, plan: Plan, store: AnswerStore) -> None:
        self._plan, self._store = plan, store
        self._known: dict[Judge, Counter[str]] = {}

    def counts(self) -> Counter[str]:
        """Of judges by how they stand, of the rows in each table of `Answers`, and of those `analysed`."""
        known = self._known
        self._known = now = {judge: known.get(judge) or self._of(judge) for judge in self._store.judges()}
        return sum(now.values(), Counter(self._store.leavers().elements()))

    def _of(self, judge: Judge) -> Counter[str]:
        if (own := rows_of(judge, self._plan, self._store)) is None:
            return Counter(started=1)
        is_excluded = own.about["excluded"] is not None
        return Counter(
            started=1,
            finished=int(judge.has_finished),
            excluded=int(is_excluded),
            analysed=0 if is_excluded and not self._plan.analysis.everyone else len(own.trials),
            table=len(own.trials),
            questions=len(own.replies),
            judges=1,
        )
