"""Statistics as the APA's manual writes them."""

from dataclasses import dataclass

from playalike.report import words
from playalike.report.words import Format
from playalike.stats.intervals import Figure
from playalike.studies.analysis.findings import Correlation, Mean, Statistic


def number(value: float) -> str:
    """To two places, or three for a small one, which would otherwise read as nothing."""
    return words.decimal(value, 3 if 0.0005 <= abs(value) < 0.005 else 2)


def bounded(value: float, places: int = 2) -> str:
    """What cannot pass 1 has no leading zero."""
    text = words.decimal(value, places)
    return text.replace("0.", ".", 1) if abs(value) < 1 else text


def bare_p(value: float) -> str:
    return "< .001" if value < 0.001 else "> .999" if value > 0.999 else bounded(value, 3)


def p(value: float) -> str:
    text = bare_p(value)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def degrees(df: float) -> str:
    return f"{df:.0f}" if df == round(df) else f"{df:.1f}"


def statistic(symbol: str, test: Statistic, count: int | None = None) -> str:
    size = "" if count is None else f", N = {count:,}"
    return f"{symbol}({degrees(test['df'])}{size}) = {number(test['value'])}, {p(test['p'])}"


def mean(of: Mean) -> str:
    spread = "" if of["sd"] is None else f", SD = {number(of['sd'])}"
    return f"M = {number(of['mean']['value'])}{spread}"


def correlation(symbol: str, of: Correlation) -> str:
    return f"{symbol}({of['count'] - 2}) = {bounded(of['r']['value'])}, {p(of['p'])}"


@dataclass(frozen=True)
class Levels:
    """The confidence of a study's intervals."""

    alpha: float

    @property
    def outer(self) -> str:
        return words.rate(1 - self.alpha)

    @property
    def inner(self) -> str:
        return words.rate(1 - 2 * self.alpha)

    def estimate(self, figure: Figure, written: Format, unit: str = "") -> str:
        """The value, and its interval if it has one."""
        low, high = figure["low"], figure["high"]
        ends = "" if low is None or high is None else f", {self.outer} CI [{written(low)}, {written(high)}]"
        return written(figure["value"]) + unit + ends
