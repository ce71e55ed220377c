"""A judge's session: their pages in order, and how they see one, answer it or leave.

It knows no HTTP, so a dry run uses it too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from random import Random
from typing import Any

from playalike.core.errors import InputError
from playalike.studies.designs.base import TrialBuilder, shuffled
from playalike.studies.pages import AGREES, CONSENT, DECLINES, Page
from playalike.studies.plan import FEWEST_FAILED_CHECKS, Plan
from playalike.studies.questions import Question
from playalike.studies.store import Answered, AnswerStore, Judge, Leaving

State = dict[str, Any]
_FAREWELLS: Mapping[Leaving, tuple[str, str]] = {
    "declined": ("Thank you for your time", "You are not in the study, and nothing of yours is kept."),
    "withdrawn": ("You have withdrawn", "Your answers have been erased."),
}

_NO_ID = "This link lacks your participant ID. Go back to the study's page there, and use its link."

_OPINIONS = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
_WELCOME = "Thank you for coming. You can stop at any time."


@dataclass(frozen=True)
class Visitor:
    key: str
    """Their browser's secret."""
    participant: str | None = None
    """An id from their link. With one, they are the same judge in any browser."""
    study: str | None = None
    session: str | None = None


class SessionManager:
    """Shows each judge their page and records their answers."""

    def __init__(self, builder: TrialBuilder, store: AnswerStore, is_preview: bool = False) -> None:
        self.plan, self.store, self.is_preview, self._builder = builder.plan, store, is_preview, builder
        self._pages = len(build_pages(builder, 0))

    def judge(self, visitor: Visitor) -> Judge | None:
        return self.store.judge(self._handle(visitor))

    def present(self, visitor: Visitor) -> tuple[Judge, Page] | None:
        """The page that a judge has yet to answer."""
        with self.store.transaction():
            if (judge := self.judge(visitor)) is None or judge.has_finished:
                return None
            return judge, self.store.page(judge.name, judge.answered)[0]

    def state(self, visitor: Visitor) -> State:
        plan, store = self.plan, self.store
        with store.transaction():
            if judge := self.judge(visitor):
                number, count = judge.answered, judge.pages
                if judge.has_finished:
                    page = self._final_page(judge)
                else:
                    page = store.page(judge.name, number)[0].to_client(plan.must_watch)
            else:
                refusal = self._refusal_page(visitor)
                number, count = self._pages if refusal else 0, self._pages
                page = refusal or first_page(plan).to_client(plan.must_watch)
        state = {"title": plan.title, "is_preview": self.is_preview, "can_withdraw": judge is not None}
        return state | {"number": number, "count": count, "page": page}

    def answer(self, visitor: Visitor, number: int, given: Mapping[str, Any]) -> State:
        """The first answer to a page stands. Any other, and any to a page that is not theirs, is not kept."""
        store, differs, declines = self.store, False, False
        with store.transaction():
            judge = self.judge(visitor)
            if judge is not None and number < judge.answered:
                page, kept = store.page(judge.name, number)
                differs = page.kind != "match" and page.check(given) != kept
            elif number == (judge.answered if judge else 0) and (page_due := self._page_due(visitor, judge)):
                values = page_due.check(given)
                declines = page_due.kind == "consent" and values[CONSENT] == DECLINES
                if declines and judge:
                    store.erase(judge, "declined")
                elif declines:
                    store.turn_away(self._handle(visitor), "declined")
                else:
                    store.answer((judge or self._enrol(visitor)).name, number, values)
        if declines:
            store.scrub()
        return self.state(visitor) | ({"was_answered": True} if differs else {})

    def withdraw(self, visitor: Visitor) -> State:
        with self.store.transaction():
            if judge := self.judge(visitor):
                self.store.erase(judge, "withdrawn")
        self.store.scrub()
        return self.state(visitor)

    def _page_due(self, visitor: Visitor, judge: Judge | None) -> Page | None:
        if judge is None:
            return None if self._refusal_page(visitor) else first_page(self.plan)
        page = None if judge.has_finished else self.store.page(judge.name, judge.answered)[0]
        if page is not None and page.kind == "match":
            raise InputError("Play the match first.")
        return page

    def _enrol(self, visitor: Visitor) -> Judge:
        build = partial(build_pages, self._builder)
        return self.store.enrol(self._handle(visitor), build, (visitor.study, visitor.session))

    def _refusal_page(self, visitor: Visitor) -> State | None:
        if why := self.store.why_left(self._handle(visitor)):
            return _end_page(*_FAREWELLS[why], redirect=self.plan.prolific.declined)
        # Without an id, one person could take part again in every browser.
        if self.plan.prolific.is_used and not visitor.participant and not self.is_preview:
            return _end_page("Please open this study from Prolific", _NO_ID)
        if self.store.count() >= self.plan.most_judges:
            return _end_page("This study is full", "Thank you for your interest.")
        return None

    def _final_page(self, judge: Judge) -> State:
        prolific, (passed, failed) = self.plan.prolific, count_checks(self.store.answers(judge.name))
        address = prolific.inattentive if failed >= FEWEST_FAILED_CHECKS and not passed else ""
        return _end_page("Thank you", "Your answers are saved.", judge.name, address or prolific.completed)

    def _handle(self, visitor: Visitor) -> str:
        return self.store.handle(visitor.participant, visitor.key)


def count_checks(answers: Sequence[Answered]) -> tuple[int, int]:
    """How many checks they passed, and how many they failed."""
    checks = [one for one in answers if one.page.kind == "check"]
    passed = sum(one.page.expected in one.values.values() for one in checks)
    return passed, len(checks) - passed


def _end_page(heading: str, text: str, code: str | None = None, redirect: str = "") -> State:
    return {"kind": "end", "heading": heading, "text": text, "code": code, "redirect": redirect or None}


def first_page(plan: Plan) -> Page:
    """The consent or welcome page. Nothing is stored about a visitor until they answer it."""
    if plan.covert:
        return Page(kind="welcome", heading=plan.title, text=plan.texts.welcome or _WELCOME)
    return _consent(plan.title, plan.texts.welcome, plan.texts.consent)


def build_pages(builder: TrialBuilder, place: int) -> list[Page]:
    """All the pages that one judge goes through, in order."""
    plan = builder.plan
    rng = Random(f"{plan.seed} {place}")
    trials = builder.build_trials(place, rng)
    # Prolific allows no check in repeated, unchanging text, so each asks for another answer than the last.
    answers = cycle(shuffled((opinion for opinion in _OPINIONS if opinion != "Neither"), rng))
    for check in range(plan.attention_checks, 0, -1):
        # Spread evenly. One comes before the first trial only where they are more than the trials.
        after = plan.practice + check * (builder.trials + 1) // (plan.attention_checks + 1)
        trials.insert(after, [_attention_check(next(answers))])
    about = [Page(kind="about", heading="About you", questions=plan.about)] * bool(plan.about)
    work = [page for trial in trials for page in trial]
    # An interview that followed the guesses could not show who suspected a bot unprompted.
    last = max((at for at, page in enumerate(work) if page.kind == "guesses"), default=len(work))
    work = [*work[:last], *_one_a_page(plan.interview), *work[last:], *_one_a_page(plan.afterwards)]
    heading = "What this study is about"
    if plan.covert:
        return [first_page(plan), *work, _consent(heading, plan.texts.debrief, plan.texts.consent), *about]
    return [first_page(plan), *about, *work, Page(kind="debrief", heading=heading, text=plan.texts.debrief)]


def _one_a_page(questions: list[Question]) -> list[Page]:
    return [
        Page(kind="questions", heading=f"Question {number} of {len(questions)}", questions=[question])
        for number, question in enumerate(questions, 1)
    ]


def _consent(heading: str, *texts: str) -> Page:
    question = Question(name=CONSENT, text="Do you agree?", options=[AGREES, DECLINES], required=True)
    return Page(kind="consent", heading=heading, text="\n\n".join(filter(None, texts)), questions=[question])


def _attention_check(expected: str) -> Page:
    text = f'Players differ in many ways. To show that you are reading, please choose "{expected}".'
    question = Question(name="opinion", text=text, options=_OPINIONS, required=True)
    return Page(kind="check", heading="A quick question", questions=[question], expected=expected)
