"""The scripted cook, improved against the detector, and judged on Overcooked players who took no part."""

import tempfile
import time
from typing import Any

from benchmarks.common import Table, format_figure, kitchen
from playalike import improve

BY_HAND = ("idle", "slips", "rate", "playful", "tired", "reaction", "unstuck", "variety")
WAYS: dict[str, dict[str, Any]] = {
    "limits, with `habits` of tuned clones": {"tune": 3_000_000},
    "limits, with `habits`": {},
    "limits without `habits`": {"limits": BY_HAND},
}
LEAST_FALL = 0.1


def run() -> Table:
    table = Table(
        (
            "the cook, given",
            "AUC before",
            "AUC after",
            "soups before",
            "soups after",
            "people's quartiles",
            "minutes",
        )
    )
    for label, effort in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            found = improve(kitchen(), folder, agent="cook", game="kitchen", **effort)
        before, after, (low, high) = found["before"], found["after"], found["held_out"]["band"]
        soups = (
            f"{before['score']['value']:.1f}",
            format_figure(after["score"], ".1f"),
            f"{low:g} to {high:g}",
        )
        minutes = f"{(time.perf_counter() - began) / 60:.0f}"
        table.add(label, f"{before['auc']['value']:.3f}", format_figure(after["auc"]), *soups, minutes)
        if "limits" not in effort:
            table.require(
                before["auc"]["value"] - after["auc"]["value"] >= LEAST_FALL, f"{label}: the AUC falls by 0.1"
            )
            table.require(after["in_band"], f"{label}: soups within the people's quartiles")
    return table
