"""A study's folder.

study.toml, clips.csv, clips/     what the researcher decides
answers.sqlite, matches/          what judges answered, and played
results/, dry-run/                what is made of it
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from playalike.core.errors import InputError
from playalike.studies import store
from playalike.studies.clips.catalogue import read_catalogue
from playalike.studies.designs import TRIAL_BUILDERS
from playalike.studies.designs.base import TrialBuilder
from playalike.studies.plan import Plan, read_plan

MATCHES, RESULTS, DRY_RUN = "matches", "results", "dry-run"
REPORT, FINDINGS = "report.html", "results.json"


@dataclass(frozen=True)
class Study:
    folder: Path
    plan: Plan

    @classmethod
    def open(cls, folder: Path) -> Self:
        folder = folder.parent if folder.suffix == ".toml" else folder
        return cls(folder, read_plan(folder))

    @cached_property
    def builder(self) -> TrialBuilder:
        """Only this needs the clips, so answers can be read without them."""
        return TRIAL_BUILDERS[self.plan.design](
            self.plan, [] if self.plan.play else read_catalogue(self.folder)
        )

    def store(self, writes: bool) -> store.AnswerStore:
        if not writes and not (self.folder / store.FILE).exists():
            raise InputError(
                f"{self.folder} has no answers yet. Gather some with `playalike study serve`, "
                "or try it out with `playalike study dry-run`."
            )
        return store.AnswerStore(self.folder, self.plan.design, writes)
