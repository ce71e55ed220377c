"""Pair each later clip with an earlier one of the same player. After Mola Bogdan and others."""

from random import Random

from playalike.studies.clips.clip import Clip
from playalike.studies.designs.balance import shuffled
from playalike.studies.designs.base import CALLS, Row, Trial, call, described, true_call
from playalike.studies.designs.cast import LETTERS, CastDealer
from playalike.studies.pages import Evenly, Page, Values
from playalike.studies.questions import Question


class Matching(CastDealer):
    instructions = (
        "First watch one clip of each player. The clips after those show the same players again, one each. "
        "Say who is playing in each, and whether that is a person or a bot."
    )
    clips_each = 2

    def deal(self, place: int, dice: Random) -> list[Trial]:
        return self._numbered([[self._page(hands, dice)] for hands in self._hands(place, dice)], "Round")

    def _page(self, hands: list[list[Clip]], dice: Random) -> Page:
        size, (earlier, later) = len(hands), zip(*hands, strict=True)
        players, questions, about = [f"Player {letter}" for letter in LETTERS[:size]], [], dict[str, int]()
        for place in range(size):
            pair = Question(name=f"pair-{place}", text="Who is playing?", options=players, required=True)
            questions += [pair, call(f"call-{place}", "A person or a bot?")]
            about |= dict.fromkeys((pair.name, f"call-{place}"), size + place)
        return Page(
            kind="matching",
            heading="",
            text=self._instructions,
            clips=shuffled(earlier, dice) + shuffled(later, dice),
            labels=players + [f"Clip {place + 1}" for place in range(size)],
            questions=questions,
            about=about,
            evenly=Evenly(questions=[f"pair-{place}" for place in range(size)], times=1),
        )

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        return [
            described(clip)
            | {
                "paired_with": page.clips[page.labels.index(str(values[f"pair-{place}"]))].player,
                "call": CALLS[str(values[f"call-{place}"])],
            }
            for place, clip in enumerate(page.clips[len(page.clips) // 2 :])
        ]

    @staticmethod
    def insight(page: Page, dice: Random) -> Values:
        players, values = [clip.player for clip in page.clips], Values()
        for place, clip in enumerate(page.clips[len(page.clips) // 2 :]):
            values[f"pair-{place}"] = page.labels[players.index(clip.player)]
            values[f"call-{place}"] = true_call(clip.kind)
        return values
