"""All that a trained detector has learnt, and how it is stored."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from playalike.clones.actions import ActionEncoder
from playalike.clones.model import Tensors
from playalike.core.spec import Spec
from playalike.judge.aim import AimEncoding
from playalike.judge.detectors import OUTLIERS, Classifier, find_learner
from playalike.judge.features import DetectorFeatures
from playalike.judge.findings import Training
from playalike.judge.ranges import Ranges
from playalike.judge.summaries import Vocabulary
from playalike.judge.thresholds import Threshold
from playalike.stats.calibration import Calibration


@dataclass(eq=False, repr=False)
class DetectorModel:
    learner: Classifier
    code: ActionEncoder
    aim: AimEncoding
    vocabulary: Vocabulary
    features: DetectorFeatures | None
    """None in a detector of format 1, which reads the judge's summaries."""
    lengths: list[int]
    models: list[Tensors]
    """One from each fold. Their mean varies less than the scores that set the thresholds did."""
    sharpness: float
    """How windows' scores are pooled; see `crossfit.pool`."""
    ranges: Ranges
    thresholds: list[Threshold]
    bot_share: float
    game: str | None
    training: Training
    """How it did in training, and how it was made."""
    log_options: dict[str, Any] = field(default_factory=dict)
    """How the command line was told to read the training log's columns."""

    def to_stored(self) -> tuple[dict[str, Any], Tensors]:
        description = {
            "learner": self.learner.name,
            "spec": self.code.spec.to_json(),
            "actions": self.code.to_json(),
            "aim": self.aim.to_json(),
            "vocabulary": asdict(self.vocabulary),
            "setups": self.features and self.features.setups,
            "models": [list(model) for model in self.models],
            "standards": [asdict(threshold) for threshold in self.thresholds],
            **{name: getattr(self, name) for name in _PLAIN},
        }
        tensors = {f"{n}/{name}": x for n, model in enumerate(self.models) for name, x in model.items()}
        tensors |= self.features.to_tensors() if self.features else {}
        return description, tensors | {"ranges": self.ranges.percentiles}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], tensors: Tensors) -> Self:
        stored = _SINCE_FORMAT_1 | stored
        if missing := Training.__required_keys__ - set(stored["training"]):
            raise KeyError(min(missing))
        setups = stored["setups"]
        return cls(
            learner=OUTLIERS if stored["learner"] == OUTLIERS.name else find_learner(stored["learner"]),
            code=ActionEncoder.from_json(Spec.from_json(stored["spec"]), stored["actions"]),
            aim=AimEncoding.from_json(stored["aim"]),
            vocabulary=Vocabulary.from_json(stored["vocabulary"]),
            features=None if setups is None else DetectorFeatures.from_tensors(tensors, setups),
            models=[{x: tensors[f"{n}/{x}"] for x in names} for n, names in enumerate(stored["models"])],
            ranges=Ranges(tensors["ranges"]),
            thresholds=[
                Threshold(
                    **item | {"calibration": item["calibration"] and Calibration(**item["calibration"])}
                )
                for item in stored["standards"]
            ],
            **{name: stored[name] for name in _PLAIN},
        )


_PLAIN = ("lengths", "sharpness", "bot_share", "game", "training", "log_options")
_SINCE_FORMAT_1: dict[str, Any] = {
    "aim": AimEncoding().to_json(),
    "setups": None,
    "sharpness": 0.0,
    "log_options": {},
}
