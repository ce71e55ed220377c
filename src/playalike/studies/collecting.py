"""Reads the store into tidy tables, and counts progress. Only judges who gave consent are in the tables."""

from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from playalike.core.errors import Note, counted, listing
from playalike.studies.answers import ANSWERS, JUDGES, QUESTIONS, Answers
from playalike.studies.designs import TRIAL_BUILDERS
from playalike.studies.designs.base import Row
from playalike.studies.plan import Plan
from playalike.studies.sessions import count_checks
from playalike.studies.store import Answered, AnswerStore, Judge

INATTENTIVE = "failed an attention check"


class JudgeRows(NamedTuple):
    about: Row
    trials: list[Row]
    replies: list[Row]


def collect_judge(listed: Judge, plan: Plan, store: AnswerStore) -> JudgeRows | None:
    """One judge's rows, or None without consent. A transaction for each judge keeps others from waiting."""
    with store.transaction():
        judge, answers = store.judge(listed.name), store.answers(listed.name)
    if judge is None or not judge.has_consented:
        return None
    own = JudgeRows(_describe_judge(judge, answers, plan.exclude.get(judge.name)), [], [])
    for one in answers:
        if one.page.trial is not None:
            trial = {"judge": judge.name, "trial": str(one.page.trial)}
            own.trials.extend(trial | row for row in TRIAL_BUILDERS[plan.design].rows(one.page, one.values))
        elif one.page.kind in ("about", "questions"):
            own.replies.extend(_list_replies(judge, one))
    return own


def collect_answers(plan: Plan, store: AnswerStore, is_dry_run: bool = False) -> Answers:
    rows, questions, judges, unasked = list[Row](), list[Row](), list[Row](), 0
    for listed in store.judges():
        if (own := collect_judge(listed, plan, store)) is None:
            unasked += not listed.has_consented
            continue
        judges.append(own.about)
        rows += own.trials
        questions += own.replies
    notes = []
    if unasked:
        message = f"Left out: {counted(unasked, 'visitor')} who had not yet been asked for consent."
        notes.append(Note("no-consent", f"{message} An export erases them after a day without an answer."))
    if strangers := plan.exclude.keys() - {row["judge"] for row in judges} if not is_dry_run else ():
        notes.append(Note("no-such-judge", f"[exclude] names no judge of this study: {listing(strangers)}."))
    return Answers(
        plan.design,
        pl.DataFrame(rows, ANSWERS[plan.design]),
        pl.DataFrame(questions, QUESTIONS),
        pl.DataFrame(judges, JUDGES),
        title=plan.title,
        is_dry_run=is_dry_run,
        notes=notes,
    )


def _describe_judge(judge: Judge, answers: list[Answered], reason: str | None) -> Row:
    passed, failed = count_checks(answers)
    return {
        "judge": judge.name,
        "started": datetime.fromtimestamp(judge.started, UTC).isoformat(timespec="seconds"),
        "seconds": round(answers[-1].at - judge.started, 1),
        "finished": judge.has_finished,
        "checks_passed": passed,
        "checks_failed": failed,
        "excluded": reason or (INATTENTIVE if failed else None),
        "prolific_study": judge.prolific_study,
        "prolific_session": judge.prolific_session,
    }


def _list_replies(judge: Judge, one: Answered) -> list[Row]:
    return [
        {"judge": judge.name, "question": q.name, "wording": q.text, "form": q.form, "answer": str(answer)}
        | {"points": q.points, "about_them": one.page.kind == "about"}
        for q in one.page.questions
        if (answer := one.values.get(q.name)) is not None
    ]


class ProgressCounter:
    """Reads a judge's answers again only when they have given another."""

    def __init__(self, plan: Plan, store: AnswerStore) -> None:
        self._plan, self._store = plan, store
        self._known: dict[Judge, Counter[str]] = {}

    def counts(self) -> Counter[str]:
        """Counts judges by status, the rows in each table of `Answers`, and the rows that are `analysed`."""
        known = self._known
        self._known = now = {judge: known.get(judge) or self._of(judge) for judge in self._store.judges()}
        return sum(now.values(), Counter(self._store.leavers().elements()))

    def _of(self, judge: Judge) -> Counter[str]:
        if (own := collect_judge(judge, self._plan, self._store)) is None:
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
