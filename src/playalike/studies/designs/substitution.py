"""Play a match in which someone is secretly replaced, then name the bots. After Pfau and others."""

from collections.abc import Mapping
from random import Random
from typing import Any

from playalike.studies.designs.base import CALLS, Row, Trial, TrialBuilder, ask_person_or_bot, true_call
from playalike.studies.designs.rating import TO_PRACTISE
from playalike.studies.pages import Opponent, Page, Values


class SubstitutionDesign(TrialBuilder):
    instructions = "You will now play online. It may take a little while to find the other players."

    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        trials = [[Page(kind="match", heading="", text=TO_PRACTISE)]] * self.plan.practice
        for _ in range(self.trials):
            guesses = Page(kind="guesses", heading="Which of the others, if any, were bots?")
            trials.append([Page(kind="match", heading="", text=self._instructions), guesses])
        return self._number(trials, "Match")

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        return [
            opponent.model_dump() | {"call": CALLS[str(values[question.name])]}
            for question, opponent in zip(page.questions, page.opponents, strict=False)
        ]

    @staticmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
        return {q.name: true_call(one.kind) for q, one in zip(page.questions, page.opponents, strict=True)}


def fill_in_guesses(guesses: Page, opponents: Mapping[str, Opponent], picture: dict[str, Any] | None) -> Page:
    """The page of guesses, once it is known who played, by the names that they were shown under."""
    return guesses.model_copy(
        update={
            "text": "Count as a bot anyone who was played by the computer for some or all of the match.",
            "questions": [ask_person_or_bot(f"call-{place}", name) for place, name in enumerate(opponents)],
            "opponents": list(opponents.values()),
            "picture": picture,
        }
    )
