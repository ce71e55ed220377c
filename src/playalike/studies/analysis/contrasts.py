"""A study's comparisons in one shape, whatever its design, for the sentences and the charts."""

from collections.abc import Mapping
from dataclasses import dataclass

from playalike.stats.intervals import Figure
from playalike.studies.analysis.findings import Comparison, Inference, Pair, StudyFindings
from playalike.studies.answers import BOT


@dataclass(frozen=True)
class Contrast:
    """How much more human the first condition seemed than the second."""

    first: str
    second: str
    comparison: Comparison
    bot: str | None
    """The bot, where the other side was played by people."""
    item: str | None = None

    @property
    def order(self) -> tuple[str, str]:
        """The more human first."""
        ahead = self.comparison["difference"]["value"] >= 0
        return (self.first, self.second) if ahead else (self.second, self.first)


def list_contrasts(findings: StudyFindings) -> list[Contrast]:
    """The comparisons between conditions. Matching and grouping have none, as they compare with chance."""
    if pairwise := findings["pairwise"]:
        kinds = {one["condition"]: one["kind"] for one in pairwise["ranking"]}
        return [_contrast(one["first"], one["second"], one["comparison"], kinds) for one in pairwise["pairs"]]
    if substitution := findings["substitution"]:
        kinds = {one["name"]: one["kind"] for one in substitution["conditions"]}
        pairs = substitution["pairs"]
        return [_contrast(one["first"], one["second"], one["comparison"], kinds) for one in pairs]
    found = []
    for item in findings["rating"]["items"] if findings["rating"] else []:
        kinds = {one["condition"]: one["kind"] for one in item["conditions"]}
        for one in item["pairs"]:
            found.append(_contrast(one["first"], one["second"], one["comparison"], kinds, item["item"]))
    return found


def _contrast(
    first: str, second: str, comparison: Comparison, kinds: Mapping[str, str | None], item: str | None = None
) -> Contrast:
    bots = [name for name in (first, second) if kinds.get(name) == BOT]
    is_known = kinds.get(first) and kinds.get(second)
    return Contrast(first, second, comparison, bots[0] if is_known and len(bots) == 1 else None, item)


def inference(comparison: Comparison) -> Inference | None:
    """The test that the conclusion rests on."""
    basis = comparison["basis"]
    return comparison[basis] if basis else None


def share_chosen(pair: Pair) -> Figure:
    """The share of choices, with the interval that the conclusion rests on if there is one."""
    test = inference(pair["comparison"])
    if test is None:
        return pair["rate"]["share"]
    low, high = max(0.0, 0.5 + test["low"]), min(1.0, 0.5 + test["high"])
    return {"value": pair["rate"]["share"]["value"], "low": low, "high": high}


def quote(name: str) -> str:
    """Quotes one of the researcher's names."""
    return f"“{name}”"
