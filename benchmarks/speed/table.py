"""The races, and the table of their results."""

import os
import platform
import re
import tempfile
from pathlib import Path

from benchmarks.common import Table
from benchmarks.speed import terms
from benchmarks.speed.race import OURS, Side, race
from benchmarks.speed.workload import prepare

HEADER = ("work", "ours", "peer", "ratio", "at least", "aim", "check: ours, peer's", "start: cold, warm")
RIGHT, ALIKE, COINS, WON = 0.6, 0.4, 0.6, 0.9
"""The least that shows the work was done. Random play gets 0.25, 0.25, about 0.2 and 0.5."""
FRAME_MS = 1000 / 60


class Results(Table):
    def markdown(self) -> str:
        return f"{super().markdown()}\n\n{hardware()}"

    def checks(self, work: str, form: str, least: float, *sides: Side) -> str:
        self.require(all(side.check >= least for side in sides), f"{work}: a check of {least:{form}}")
        return ", ".join(f"{side.check:{form}}" for side in sides)

    def lead(self, work: str, ours: Side, peer: Side, least: int) -> tuple[str, str]:
        self.require(ours.rate >= least * peer.rate, f"{work}: {least} times the peer's speed")
        return _ratio(ours, peer), f"{least}×"


def measured() -> Table:
    table = Results(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for add_rows in (_cloning, _action, _gail, _search, _crowd, _usage):
            add_rows(table, Path(scratch))
    return table


def _raced(
    work: str, folder: Path, *others: tuple[str, str], laps: int = terms.LAPS
) -> tuple[str, list[Side]]:
    """Our cold and warm starts, and the sides. Ours is first, and races on the cache that it has filled."""
    cache = folder / f"compiled-{work}"
    with Side(OURS, work, folder, cache) as cold:
        pass
    sides = race(Side(OURS, work, folder, cache), *(Side(*other, folder) for other in others), laps=laps)
    return f"{cold.start:.1f} s, {sides[0].start:.1f} s", list(sides)


def _cloning(table: Results, folder: Path) -> None:
    others = ("imitation", "cloning"), ("d3rlpy", "cloning"), ("imitation", "cloning_ready_batches")
    starts, (ours, *peers, ready, ceiling) = _raced("cloning", folder, *others, (OURS, "cloning_ceiling"))
    work, slower, faster = "cloning, samples a second", *sorted(peers, key=lambda peer: peer.rate)
    lead, checks = table.lead(work, ours, faster, 3), table.checks(work, ".0%", RIGHT, ours, faster)
    table.add(work, _rate(ours), f"{_rate(faster)}, `{faster.who}`", *lead, "", checks, starts)
    for peer, name in ((slower, f"`{slower.who}`"), (ready, "`imitation`, given ready-made batches")):
        checks = table.checks(work, ".0%", RIGHT, ours, peer)
        table.add("", "", f"{_rate(peer)}, {name}", _ratio(ours, peer), "", "", checks, "")
    table.add("", "", *_under(ceiling, ours), "", "80%", "", "")


def _action(table: Results, folder: Path) -> None:
    starts, (ours, peer) = _raced("action", folder, ("imitation", "action"), laps=terms.SHORT_LAPS)
    work, times = (
        "one drawn action, µs",
        (f"{1e6 / ours.rate:.1f}", f"{1e6 / peer.rate:,.0f}, Stable-Baselines3"),
    )
    checks = table.checks(work, ".0%", ALIKE, ours, peer)
    table.add(work, *times, *table.lead(work, ours, peer, 40), "100×", checks, starts)


def _gail(table: Results, folder: Path) -> None:
    others = ("imitation", "gail"), ("imitation", "gail_few_matches"), (OURS, "gail_ceiling")
    starts, (ours, peer, few, ceiling) = _raced("gail", folder, *others)
    work, name = "GAIL, steps a second", "{}, `imitation`, {} matches at once"
    rates = _rate(ours), name.format(_rate(peer), terms.MANY_MATCHES)
    checks = table.checks(work, ".1f", COINS, ours, peer)
    table.add(work, *rates, *table.lead(work, ours, peer, 4), "8×", checks, starts)
    table.add("", "", name.format(_rate(few), terms.FEW_MATCHES), _ratio(ours, few), "", "", "", "")
    table.add("", "", *_under(ceiling, ours), "", "", "", "")


def _search(table: Results, folder: Path) -> None:
    starts, (ours, peer) = _raced("search", folder, ("open_spiel", "search"))
    work, rates = "tree search, simulations a second", (_rate(ours), f"{_rate(peer)}, OpenSpiel")
    checks = table.checks(work, ".0%", WON, ours, peer)
    table.add(work, *rates, *table.lead(work, ours, peer, 1), "3×", checks, starts)


def _crowd(table: Results, folder: Path) -> None:
    starts, (ours,) = _raced("crowd", folder, laps=terms.SHORT_LAPS)
    work, milliseconds = f"{terms.CROWD:,} players' clones, one action each, ms", 1000 / ours.rate
    checks = table.checks(work, ".0%", ALIKE, ours)
    table.add(work, f"{milliseconds:.1f}", "", "", "under 50", f"{FRAME_MS:.1f}", checks, starts)
    table.require(milliseconds < 50, f"{work}: under 50")


def _usage(table: Results, folder: Path) -> None:
    (ours,) = race(Side(OURS, "usage", folder), laps=terms.SHORT_LAPS)
    work, seconds = "`playalike --help`, s", 1 / ours.rate
    table.add(work, f"{seconds:.2f}", "", "", "under 0.3", "", "", "")
    table.require(seconds < 0.3 and bool(ours.check), f"{work}: under 0.3")


def _rate(side: Side) -> str:
    return f"{float(f'{side.rate:.3g}'):,.0f}"


def _ratio(ours: Side, peer: Side) -> str:
    return f"{ours.rate / peer.rate:.1f}×"


def _under(ceiling: Side, ours: Side) -> tuple[str, str]:
    return f"{_rate(ceiling)}, the matrix products alone", f"{ours.rate / ceiling.rate:.0%}"


def hardware() -> str:
    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    cores = "one core" if hasattr(os, "sched_setaffinity") else "cores that could not be limited to one"
    return f"Measured on {cores}: {processor}, {platform.system()}, Python {platform.python_version()}."
