"""Watch or play against each bot, and rate it item by item. After Cavadas and others."""

from collections.abc import Sequence
from operator import attrgetter
from random import Random

from playalike.core.errors import Note
from playalike.studies.answers import BOT
from playalike.studies.clips.clip import Clip
from playalike.studies.designs.base import ClipPools, Row, Trial, TrialBuilder, describe_clip, in_rounds
from playalike.studies.pages import Opponent, Page, Values
from playalike.studies.plan import Plan
from playalike.studies.questions import Question

TO_PLAY = "Play a match. You will then be asked how the other side played."
TO_PRACTISE = "Try out the controls. This match does not count."


class Rating(TrialBuilder):
    instructions = "Watch the clip, then rate the player."

    def __init__(self, plan: Plan, clips: Sequence[Clip]) -> None:
        super().__init__(plan, clips)
        scale = plan.rating
        assert scale is not None
        self._questions = [
            Question(name=item, text=text, points=scale.points, ends=scale.ends, required=True)
            for item, text in scale.items.items()
        ]
        self._clips = ClipPools(clips, attrgetter("condition"), plan.seed)
        self._conditions = list(plan.play.opponents if plan.play else self._clips.pools)
        if plan.play is None:
            self._cap(1, 1)
        if self.trials < len(self._conditions):
            message = (
                f"No judge will rate all {len(self._conditions)} conditions, which Friedman's test needs."
            )
            self.notes.append(Note("incomplete", f"{message} Raise trials."))

    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        conditions = in_rounds(self._conditions, place, self.trials)
        if self.plan.play is not None:
            practice = [[Page(kind="match", heading="", text=TO_PRACTISE)]] * self.plan.practice
            return self._number(practice + [self._match_trial(name) for name in conditions], "Opponent")
        conditions = [rng.choice(self._conditions)] * self.plan.practice + conditions
        blank = Page(kind="rating", heading="", text=self._instructions, questions=self._questions)
        pages = [
            blank.model_copy(update={"clips": [clip], "labels": ["Clip"]})
            for clip in self._clips.draw(conditions, place, rng)
        ]
        return self._number([[page] for page in pages], "Clip")

    def _match_trial(self, condition: str) -> Trial:
        opponents, text = [Opponent(condition=condition, kind=BOT)], self.plan.texts.instructions or TO_PLAY
        return [
            Page(kind="match", heading="", text=text, opponents=opponents),
            Page(kind="rating", heading="How did they play?", questions=self._questions, opponents=opponents),
        ]

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        return [
            _rated(page) | {"item": question.name, "rating": values[question.name], "points": question.points}
            for question in page.questions
        ]

    @staticmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
        rated, points = _rated(page), page.questions[0].points or 1
        # Each bot is given a likeness of its own, so that there is a ranking to show.
        likeness = Random(rated["condition"]).random() / 2 if rated["kind"] == BOT else 1.0
        return {question.name: 1 + round(likeness * (points - 1)) for question in page.questions}


def _rated(page: Page) -> Row:
    return (
        describe_clip(page.clips[0])
        if page.clips
        else page.opponents[0].model_dump(include={"condition", "kind"})
    )
