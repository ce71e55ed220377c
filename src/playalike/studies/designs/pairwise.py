"""Which of two clips is the person? After Nakazawa's thesis on a fighting game."""

from collections.abc import Sequence
from itertools import combinations
from operator import attrgetter
from random import Random

from playalike.core.errors import InputError, Note, listing
from playalike.studies.answers import BOT, HUMAN
from playalike.studies.clips.clip import Clip
from playalike.studies.designs.base import ClipPools, Row, Trial, TrialBuilder, in_rounds, shuffled
from playalike.studies.pages import Page, Values
from playalike.studies.plan import Plan
from playalike.studies.questions import Question

LABELS = ["A", "B"]
GROUNDS = {"The one I chose seemed human": HUMAN, "The other seemed like a machine": BOT}
QUESTIONS = [
    Question(name="chosen", text="Which is more likely played by a person?", options=LABELS, required=True),
    Question(
        name="sureness", text="How sure are you?", points=5, ends=("Guessing", "Certain"), required=True
    ),
    Question(name="reason_for", text="What decided it?", options=list(GROUNDS)),
    Question(name="reason", text="What did you notice?"),
]


class Pairwise(TrialBuilder):
    instructions = "Watch both clips, then say which is more likely to show a person playing."

    def __init__(self, plan: Plan, clips: Sequence[Clip]) -> None:
        super().__init__(plan, clips)
        self._clips = ClipPools(clips, attrgetter("condition"), plan.seed)
        self._pairs = list(combinations(self._clips.pools, 2))
        if not self._pairs:
            raise InputError(
                f"A pairwise study compares conditions, and has only {listing(self._clips.pools)}. "
                "Name others, as in human=people.parquet bot=bots.parquet."
            )
        self._cap(2, 2)
        if min(self.conditions.values()) < 2 * self.trials / len(self.conditions):
            self.notes.append(Note("repeats", "Judges will see some clips twice. Make more with --clips."))

    def build_trials(self, place: int, rng: Random) -> list[Trial]:
        # Judges are paired, with one order and opposite sides. Simple alternation could be guessed.
        twin, is_mirrored = divmod(place, 2)
        order, shared = in_rounds(self._pairs, twin, self.trials), Random(f"{self.plan.seed} sides {twin}")
        turns = {
            pair: iter(shuffled((n % 2 for n in range(start, start + order.count(pair))), shared))
            for start, pair in enumerate(self._pairs)
        }
        conditions = shuffled(rng.choice(self._pairs), rng) if self.plan.practice else []
        for pair in order:
            conditions += pair[::-1] if next(turns[pair]) != is_mirrored else pair
        clips = self._clips.draw(conditions, place, rng)
        for at in range(0, len(clips), 2):
            kept, other = shuffled((at, at + 1), rng)
            self._clips.match_scene(clips, other, clips[kept].scene, rng)
        blank = Page(kind="pairwise", heading="", text=self._instructions, labels=LABELS, questions=QUESTIONS)
        pages = [blank.model_copy(update={"clips": clips[at : at + 2]}) for at in range(0, len(clips), 2)]
        return self._number([[page] for page in pages], "Pair")

    @staticmethod
    def rows(page: Page, values: Values) -> list[Row]:
        row: Row = {
            "chosen": page.clips[page.labels.index(str(values["chosen"]))].condition,
            "sureness": values["sureness"],
            "reason": values.get("reason"),
            "reason_for": GROUNDS.get(str(values.get("reason_for"))),
        }
        for side, clip in zip(("first", "second"), page.clips, strict=True):
            row |= {side: clip.condition, f"{side}_kind": clip.kind, f"{side}_player": clip.player}
            row |= {f"{side}_clip": clip.name, f"{side}_detector": clip.detector}
        return [row]

    @staticmethod
    def ideal_answers(page: Page, rng: Random) -> Values:
        people = [label for label, clip in zip(page.labels, page.clips, strict=True) if not clip.is_bot]
        return {"chosen": rng.choice(people or page.labels), "sureness": rng.randint(4, 5)}
