"""Sort clips into a group for each player. After Mola Bogdan and others."""

from itertools import chain
from random import Random

from playalike.studies.clips.clip import Clip
from playalike.studies.designs.balance import shuffled
from playalike.studies.designs.base import CALLS, Row, Trial, call, described, true_call
from playalike.studies.designs.cast import LETTERS, CastDealer
from playalike.studies.pages import Evenly, Page, Values
from playalike.studies.questions import Question

GROUPS = [f"Group {letter}" for letter in LETTERS]


class Grouping(CastDealer):
    instructions = (
        "Every player is in the same number of these clips. Put each player's clips into a group of "
        "their own, then say whether each group is a person or a bot."
    )
    clips_each = 3

    def deal(self, place: int, dice: Random) -> list[Trial]:
        return self._numbered([[self._page(hands, dice)] for hands in self._hands(place, dice)], "Sorting")

    def _page(self, hands: list[list[Clip]], dice: Random) -> Page:
        clips, groups = shuffled(chain(*hands), dice), GROUPS[: len(hands)]
        about = {f"group-{place}": place for place in range(len(clips))}
        questions = [
            Question(name=name, text="Which group?", options=groups, required=True) for name in about
        ]
        questions += [call(f"call-{n}", f"Is {group} a person or a bot?") for n, group in enumerate(groups)]
        return Page(
            kind="grouping",
            heading="",
            text=self._instructions,
            clips=clips,
            labels=[f"Clip {place + 1}" for place in range(len(clips))],
            questions=questions,
            about=about,
            evenly=Evenly(questions=list(about), times=len(hands[0])),
        )

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        groups = [GROUPS.index(str(values[f"group-{place}"])) for place in range(len(page.clips))]
        return [
            described(clip) | {"group": LETTERS[group], "call": CALLS[str(values[f"call-{group}"])]}
            for clip, group in zip(page.clips, groups, strict=True)
        ]

    @staticmethod
    def insight(page: Page, dice: Random) -> Values:
        players, values = list(dict.fromkeys(clip.player for clip in page.clips)), Values()
        for place, clip in enumerate(page.clips):
            group = players.index(clip.player)
            values |= {f"group-{place}": GROUPS[group], f"call-{group}": true_call(clip.kind)}
        return values
