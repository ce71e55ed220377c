"""A trained detector, as users hold it."""

from dataclasses import asdict, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from playalike.clones.actions import ActionEncoder
from playalike.clones.model import Tensors
from playalike.core import bundle
from playalike.core.errors import InputError
from playalike.core.places import shown
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays
from playalike.judge.calibration import Calibration
from playalike.judge.detectors import OUTLIERS, Learner, find_learner
from playalike.judge.findings import Training
from playalike.judge.ladder import Standard
from playalike.judge.ranges import Ranges
from playalike.judge.summaries import Vocabulary

if TYPE_CHECKING:
    from playalike.judge.scoring import Scores

FORMAT = bundle.Format("detector", "detector.safetensors", version=1, made_by="playalike detector train LOG")
"""The version covers the meaning of every summary, since the models know them only by their places."""


@dataclass(eq=False, repr=False)
class Detector:
    learner: Learner
    code: ActionEncoder
    vocabulary: Vocabulary
    lengths: list[int]
    models: list[Tensors]
    """One from each fold. Their mean varies less than the scores that set the thresholds did."""
    ranges: Ranges
    standards: list[Standard]
    bot_share: float
    game: str | None
    training: Training
    """How it did in training, and how it was made."""

    def __repr__(self) -> str:
        return f"<Detector by {self.learner.name}, on windows of {self.lengths[0]} decisions>"

    def score(
        self,
        plays: Plays | StreamedPlays,
        *,
        false_accusations: float | None = None,
        bot_share: float | None = None,
    ) -> "Scores":
        """A verdict on every seat in every match, and on every account. The log's labels play no part.

        Args:
            false_accusations: The share of people who may be called bots; by default as in training.
            bot_share: The share of bots to expect; it sets the probabilities. By default as in training.
        """
        from playalike.judge.scoring import score

        rate = self.training["false_accusations"] if false_accusations is None else false_accusations
        return score(self, plays, rate, bot_share)

    def save(self, folder: str | PathLike[str]) -> None:
        description = {
            "learner": self.learner.name,
            "spec": self.code.spec.to_json(),
            "actions": self.code.to_json(),
            "vocabulary": asdict(self.vocabulary),
            "lengths": self.lengths,
            "models": [list(model) for model in self.models],
            "standards": [asdict(standard) for standard in self.standards],
            "bot_share": self.bot_share,
            "game": self.game,
            "training": self.training,
        }
        tensors = {
            f"{n}/{name}": value for n, model in enumerate(self.models) for name, value in model.items()
        }
        bundle.write(FORMAT, folder, description, tensors | {"ranges": self.ranges.percentiles})


def load_detector(folder: str | PathLike[str]) -> Detector:
    """A detector that was saved in a folder, or at an fsspec URL."""
    stored, tensors = bundle.read(FORMAT, folder)
    try:
        return _restored(stored, tensors)
    except (TypeError, LookupError, ValueError) as error:
        raise InputError(
            f"The detector in {shown(folder)} does not fit this version of playalike. "
            f"Train it again: {FORMAT.made_by} -o {shown(folder)}"
        ) from error


def _restored(stored: dict[str, Any], tensors: Tensors) -> Detector:
    if missing := Training.__required_keys__ - set(stored["training"]):
        raise KeyError(min(missing))
    return Detector(
        learner=OUTLIERS if stored["learner"] == OUTLIERS.name else find_learner(stored["learner"]),
        code=ActionEncoder.from_json(Spec.from_json(stored["spec"]), stored["actions"]),
        vocabulary=Vocabulary.from_json(stored["vocabulary"]),
        lengths=stored["lengths"],
        models=[{name: tensors[f"{n}/{name}"] for name in names} for n, names in enumerate(stored["models"])],
        ranges=Ranges(tensors["ranges"]),
        standards=[
            Standard(**item | {"calibration": item["calibration"] and Calibration(**item["calibration"])})
            for item in stored["standards"]
        ],
        bot_share=stored["bot_share"],
        game=stored["game"],
        training=stored["training"],
    )
