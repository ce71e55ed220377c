"""How often a player and their clone use each value of a control, cut down to what can be read."""

from dataclasses import dataclass
from typing import NamedTuple

from playalike.clones.quality import Mix
from playalike.report import charts, words

MOST_ROWS = 10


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


def mix_view(mix: Mix) -> MixView:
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
