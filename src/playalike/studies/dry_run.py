"""Simulated judges go through the study. Their answers are held in memory, and never meet real ones."""

from contextlib import closing
from random import Random

from playalike.studies.answers import BOT, HUMAN, Answers
from playalike.studies.collecting import collect_answers
from playalike.studies.designs.base import TrialBuilder, shuffled
from playalike.studies.designs.substitution import fill_in_guesses
from playalike.studies.pages import AGREES, CONSENT, Opponent, Page, Values
from playalike.studies.questions import Question, Value
from playalike.studies.sessions import SessionManager, Visitor
from playalike.studies.store import AnswerStore

REMARKS = (
    "It kept repeating one move.",
    "The reactions were too fast.",
    "It made mistakes.",
    "There was more variety.",
    "It seemed to have a plan.",
    "Hard to say.",
)


def dry_run(builder: TrialBuilder, judges: int, insight: float, seed: int) -> Answers:
    """Simulates judges who see through every bot in a share `insight` of trials, and guess in the rest."""
    rng = Random(seed)
    with closing(AnswerStore(None, builder.plan.design)) as store:
        sessions = SessionManager(builder, store)
        for number in range(judges):
            visitor = Visitor(str(number), participant=str(number))
            sessions.answer(visitor, 0, {} if builder.plan.covert else {CONSENT: AGREES})
            while present := sessions.present(visitor):
                judge, page = present
                if page.kind == "match":
                    store.revise(judge, "guesses", lambda guesses: _after_a_match(builder, guesses, rng))
                    store.answer(judge.name, judge.answered, {})
                else:
                    is_seen_through = page.trial is not None and rng.random() < insight
                    values = guess_answers(page, rng) | (
                        builder.ideal_answers(page, rng) if is_seen_through else {}
                    )
                    sessions.answer(visitor, judge.answered, values)
        return collect_answers(builder.plan, store, is_dry_run=True)


def guess_answers(page: Page, rng: Random) -> Values:
    """The answers of someone who consents and reads with care, but guesses about the play."""
    values = {question.name: _guess(question, rng) for question in page.questions}
    if page.evenly is not None:
        options = next(q.options or [] for q in page.questions if q.name in page.evenly.questions)
        values |= zip(page.evenly.questions, shuffled(options * page.evenly.times, rng), strict=True)
    if page.kind in ("consent", "check"):
        return dict.fromkeys(values, page.expected or AGREES)
    return values


def _guess(question: Question, rng: Random) -> Value:
    if question.points:
        return rng.randint(1, question.points)
    if question.range:
        low, high = question.range
        return min(max(round(rng.uniform(low, high)), low), high)
    return rng.choice(question.options or REMARKS)


def _after_a_match(builder: TrialBuilder, page: Page, rng: Random) -> Page:
    """Nothing is played. The opponents are a person, a clone that took over from one, and a stock bot."""
    assert builder.plan.play is not None
    opponents = [
        Opponent(condition=HUMAN, kind=HUMAN),
        Opponent(condition=builder.plan.play.method, kind=BOT, swapped=True),
        Opponent(condition="heuristic", kind=BOT),
    ]
    return fill_in_guesses(page, {f"Seat {n}": one for n, one in enumerate(shuffled(opponents, rng))}, None)
