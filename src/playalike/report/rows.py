"""Players and those who stood in for them, side by side. Each side has a role, which gives its colour."""

from typing import Literal, NamedTuple, Self

from playalike.clones.quality import InPlay, PlayComparison, Showing, Tuning
from playalike.report.charts import Scale
from playalike.report.tuning import name_start, noun

Role = Literal["player", "plain", "clone"]
"""clone: what was saved for play. plain: the clone that only learnt from the log, where that is another."""


class ReportRow(NamedTuple):
    label: str
    matches: int
    showings: dict[Role, Showing]

    @classmethod
    def of(cls, label: str, comparison: PlayComparison, plain: PlayComparison | None = None) -> Self:
        showings: dict[Role, Showing] = {"player": comparison["person"]}
        if plain:
            showings["plain"] = plain["clone"]
        showings["clone"] = comparison["clone"]
        return cls(label, comparison["matches"], showings)

    @staticmethod
    def scale(rows: "list[ReportRow]", measure: Literal["score", "longest_stall"]) -> Scale:
        return Scale.spanning(showing[measure] for row in rows for showing in row.showings.values())


def by_setup(in_play: InPlay, plain: InPlay | None) -> list[ReportRow]:
    """All matches, then each set-up."""
    before = plain["setups"] if plain else {}
    return [
        ReportRow.of("All matches", in_play["overall"], plain["overall"] if plain else None),
        *(ReportRow.of(name, comparison, before.get(name)) for name, comparison in in_play["setups"].items()),
    ]


def labels(tuning: Tuning | None, crowd: str | None = None) -> dict[Role, str]:
    """What to call each side: in the plural where there is a crowd of players."""
    ending = "s" if crowd else ""
    return {
        "player": (crowd or "player").capitalize(),
        "plain": f"{name_start(tuning).capitalize()}{ending}",
        "clone": noun(tuning).capitalize() + ending,
    }
