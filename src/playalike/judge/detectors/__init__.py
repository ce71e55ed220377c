"""Models that score a window of play: the higher, the more like a bot."""

from playalike.core.errors import unknown
from playalike.judge.detectors.base import Classifier
from playalike.judge.detectors.outliers import Outliers
from playalike.judge.detectors.recurrent import Recurrent
from playalike.judge.detectors.trees import Trees

__all__ = ["LEARNERS", "OUTLIERS", "Classifier", "find_learner"]

LEARNERS: dict[str, Classifier] = {learner.name: learner for learner in (Trees(), Recurrent())}
OUTLIERS = Outliers()


def find_learner(name: str) -> Classifier:
    if name not in LEARNERS:
        raise unknown("detector", name, LEARNERS)
    return LEARNERS[name]
