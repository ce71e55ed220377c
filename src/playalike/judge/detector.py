"""A trained detector, as users hold it."""

from os import PathLike

from playalike._util import bundle
from playalike._util.places import format_place
from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.judge.model import DetectorModel
from playalike.judge.scoring import Scores, score

FORMAT = bundle.BundleFormat(
    "detector", "detector.safetensors", version=2, made_by="playalike detector train LOG"
)
"""The version covers the meaning of every summary, since the models know them only by their places."""


class Detector(DetectorModel):
    def __repr__(self) -> str:
        return f"<Detector by {self.learner.name}, on windows of {self.lengths[0]} decisions>"

    def score(
        self,
        plays: Plays | StreamedPlays,
        *,
        false_accusations: float | None = None,
        bot_share: float | None = None,
    ) -> Scores:
        """A verdict on every seat in every match, and on every account. The log's labels play no part.

        Args:
            false_accusations: The share of people who may be called bots; by default as in training.
            bot_share: The share of bots to expect; it sets the probabilities. By default as in training.
        """
        rate = self.training["false_accusations"] if false_accusations is None else false_accusations
        return score(self, plays, rate, bot_share)

    def save(self, folder: str | PathLike[str]) -> None:
        bundle.write(FORMAT, folder, *self.to_stored())


def load_detector(folder: str | PathLike[str]) -> Detector:
    """A detector that was saved in a folder, or at an fsspec URL."""
    stored, tensors = bundle.read(FORMAT, folder)
    try:
        return Detector.from_stored(stored, tensors)
    except (TypeError, LookupError, ValueError) as error:
        raise InputError(
            f"The detector in {format_place(folder)} does not fit this version of playalike. "
            f"Train it again: {FORMAT.made_by} -o {format_place(folder)}"
        ) from error
