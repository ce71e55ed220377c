"""Figures and players as a reader meets them, the same on every page and in the terminal."""

import math
from collections.abc import Callable, Iterable, Sequence

from playalike.clones.quality import Figure, InPlay, Predictor
from playalike.core.errors import counted
from playalike.core.spec import Value

Format = Callable[[float], str]

PREDICTOR_NAMES: dict[Predictor, str] = {
    "clone": "Own clone",
    "population": "Everyone’s clone",
    "others": "Other players’ clones",
    "counting": "Favourite actions",
    "markov": "What usually follows",
    "repeat": "Same again",
}
_CROWDS = {"human": "people", "bot": "bots", "simulated": "simulated players"}


def crowd(kinds: Iterable[str]) -> str:
    """What to call these players. They are people only if every one is known to be."""
    distinct = set(kinds)
    return _CROWDS.get(distinct.pop(), "players") if len(distinct) == 1 else "players"


def decimal(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def signed(value: float, places: int = 3) -> str:
    return ("+" if round(value, places) > 0 else "") + decimal(value, places)


def effect(value: float) -> str:
    return signed(value, 2)


def amount(value: float) -> str:
    """A score or a count that was averaged, to about three digits."""
    return decimal(value, 0 if abs(value) >= 100 else 1 if abs(value) >= 1 or value == 0 else 2)


def score(value: float) -> str:
    """A figure from 0 to 1, which rounding never makes perfect."""
    return decimal(min(value, 0.99) if value < 1 else value, 2)


def signed_amount(value: float) -> str:
    return ("+" if value > 0 else "") + amount(value)


def rate(share: float) -> str:
    """A share that someone chose, with just the digits that it has."""
    return f"{100 * share:.3g}%"


def setting(value: float) -> str:
    """A number that someone may type, with just the digits that it has."""
    return f"{value:zg}".replace("-", "−")


def duration(seconds: float) -> str:
    if seconds < 120:
        return counted(max(1, round(seconds)), "second")
    return counted(round(seconds / 60), "minute")


def percent(share: float, places: int = 0) -> str:
    """A share, which rounding never turns into none or all."""
    least = 10.0**-places
    points = 100 * share
    if 0 < points < least / 2:
        return f"<{decimal(least, places)}%"
    if 100 - least / 2 <= points < 100:
        return f">{decimal(100 - least, places)}%"
    return f"{decimal(points, places)}%"


def fine_percent(share: float) -> str:
    return percent(share, 1)


def rough_percent(share: float) -> str:
    """An estimate, to the nearest 5%."""
    return percent(round(share * 20) / 20)


def chance(log_loss: float) -> str:
    """A log-loss as the typical (geometric mean) chance given to what was really played."""
    share = math.exp(-log_loss)
    return percent(share, 0 if share >= 0.1 else 1)


def interval(figure: Figure, written: Format = decimal) -> str:
    """A figure's interval as text, or nothing where it has none."""
    low, high = figure["low"], figure["high"]
    return "" if low is None or high is None else f"{written(low)} to {written(high)}"


def with_interval(figure: Figure, written: Format) -> str:
    ends = interval(figure, written)
    return written(figure["value"]) + (f" ({ends})" if ends else "")


def series(names: Sequence[str], most: int | None = None) -> str:
    """Names as in a sentence: a, b and c."""
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def spaced(name: str) -> str:
    return name.replace("_", " ")


def label(name: str) -> str:
    """An identifier as a heading."""
    return spaced(name[:1].upper() + name[1:])


def stall_name(in_play: InPlay) -> str:
    return "idle spell" if in_play["stall_is_idling"] else "run of one action"


def step_unit(tick_seconds: float | None) -> tuple[float, str]:
    """What to multiply a number of steps by, and the unit that gives."""
    return (tick_seconds, "seconds") if tick_seconds else (1.0, "steps")


def scaled(figure: Figure, factor: float) -> Figure:
    low, high = (None if end is None else end * factor for end in (figure["low"], figure["high"]))
    return {"value": figure["value"] * factor, "low": low, "high": high}


def value_name(value: Value) -> str:
    """A value of a control."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:z.3g}" if abs(value) < 100 else f"{value:,.0f}"
    return str(value) or "(empty)"


def chances(log_loss: Figure) -> Figure:
    """A log-loss and its interval as typical chances."""
    low, high = (
        None if end is None else min(1, math.exp(-end)) for end in (log_loss["high"], log_loss["low"])
    )
    return {"value": math.exp(-log_loss["value"]), "low": low, "high": high}
