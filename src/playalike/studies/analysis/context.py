"""What every part of an analysis shares."""

from dataclasses import dataclass, field

from playalike.studies.analysis.terms import Terms


@dataclass
class AnalysisContext:
    terms: Terms
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
