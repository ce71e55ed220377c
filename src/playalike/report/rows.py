"""Players and their clones side by side: scores by set-up, and the mix of actions."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from playalike.clones.quality import InPlay, Mix, PlayComparison, Showing, Tuning
from playalike.report import charts, words
from playalike.report.charts import Scale
from playalike.report.tuning import name_start, noun

Role = Literal["player", "plain", "clone"]
"""clone: what was saved for play. plain: the clone that only learnt from the log, where that is another."""

MOST_ROWS = 10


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


class ActionShare(NamedTuple):
    value: str
    player: float
    clone: float


@dataclass(frozen=True)
class MixView:
    """A choice has rows, and a number has a chart."""

    overlap: float
    """The share of the two mixes that coincides."""
    rows: tuple[ActionShare, ...] = ()
    rest: ActionShare | None = None
    """The rarer values, together."""
    chart: charts.Chart | None = None

    @property
    def scale(self) -> charts.Scale:
        return charts.Scale(0, max((max(share.player, share.clone) for share in self.rows), default=1))


def make_mix_view(mix: Mix) -> MixView:
    names = [words.value_name(value) for value in mix["values"]]
    overlap = round(sum(map(min, mix["person"], mix["clone"])), 6)
    if mix["numeric"]:
        return MixView(overlap, chart=charts.histograms(names, mix["person"], mix["clone"]))
    shares = list(map(ActionShare, names, mix["person"], mix["clone"]))
    if len(shares) <= MOST_ROWS:
        return MixView(overlap, tuple(shares))
    # By the larger of the two, so that a value which only the clone plays is not hidden.
    shares.sort(key=lambda share: -max(share.player, share.clone))
    common, rare = shares[: MOST_ROWS - 1], shares[MOST_ROWS - 1 :]
    rest = ActionShare(
        f"{len(rare):,} others", sum(one.player for one in rare), sum(one.clone for one in rare)
    )
    return MixView(overlap, tuple(common), rest)
