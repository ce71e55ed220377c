"""The settings of an analysis, best fixed before the answers are seen, and the warnings that it collects."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(gt=0, lt=0.5)]


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    alpha: Share = 0.05
    """The rate of false findings that each test is allowed."""
    margin: Share = 0.1
    """A difference under this counts as none: in a share of verdicts, or as a share of a scale's range."""
    everyone: bool = False
    """Whether judges who are marked as excluded are analysed too."""
    seed: Annotated[int, Field(ge=0)] = 0


@dataclass
class AnalysisContext:
    terms: Terms
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
