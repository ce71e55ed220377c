"""Where the data sets lie, and which benchmarks need them. docs/data.md says where each comes from.

`python -m benchmarks.data` downloads the Overcooked trials and lays them out.
"""

import gzip
import sys
from collections.abc import Iterable
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
OVERCOOKED = SHARED / "data" / "overcooked-2019"
STAR = SHARED / "data" / "vertex-pursuit"
RPS = SHARED / "data" / "rps-bots"
MELEE = SHARED / "data" / "melee-slippi"
POKER = SHARED / "data" / "pluribus-poker"
DEMONSTRATIONS = SHARED / "formats" / "mlagents-demo"
PROVENANCE = SHARED / "formats" / "pingu-provenance"
CASES = SHARED / "cases"
PAIRS = (1, 2, 4, 10, 12, 13, 15, 16, 17, 19, 20, 23)
"""The 12 of Overcooked's 17 pairs that the figures are of."""

NEEDS: dict[str, tuple[Path, ...]] = {
    "speed": (),
    "cold": (),
    "practice": (OVERCOOKED, STAR),
    "raw": (OVERCOOKED, STAR, CASES),
    "prediction": (RPS, OVERCOOKED, MELEE),
    "identity": (OVERCOOKED,),
    "chance": (),
    "cost": (OVERCOOKED,),
    "reading": (),
    "growth": (),
    "refusals": (),
    "workers": (),
    "detection": (RPS,),
    "circumstances": (CASES,),
    "assistance": (STAR, MELEE),
    "null": (RPS, OVERCOOKED),
    "leaks": (RPS, MELEE),
    "judging": (OVERCOOKED,),
    "naming": (OVERCOOKED,),
    "tuning": (OVERCOOKED,),
    "unseen": (OVERCOOKED,),
    "true_rules": (OVERCOOKED,),
    "running": (),
    "duels": (RPS,),
    "rules": (),
    "refresh": (OVERCOOKED,),
    "handover": (OVERCOOKED,),
    "quitting": (),
    "ticks": (),
    "crowd": (OVERCOOKED,),
    "load": (),
    "sizes": (),
    "poker": (POKER,),
    "provenance": (PROVENANCE,),
    "credit": (),
    "tracing": (),
    "export": (DEMONSTRATIONS, OVERCOOKED, MELEE),
    "source": (OVERCOOKED, STAR),
    "calibration": (),
    "judges": (),
    "tactics": (),
    "maps": (OVERCOOKED,),
    "loop": (OVERCOOKED,),
}
"""Every benchmark."""


def say_missing(name: str, needs: Iterable[Path]) -> str:
    """What `name` lacks, or nothing if it can run."""
    missing = " and ".join(str(folder) for folder in needs if not folder.is_dir())
    return missing and f"{name} needs {missing}. See docs/data.md."


def require(needs: dict[str, tuple[Path, ...]]) -> None:
    """Stop before any work is done if one of these lacks its data."""
    if complaints := [said for name, folders in needs.items() if (said := say_missing(name, folders))]:
        sys.exit("\n".join(complaints))


def lay_out_overcooked() -> None:
    import polars as pl

    from playalike.demo.overcooked import UnavailableError, load_trials
    from playalike.demo.run import make_raw_log

    if OVERCOOKED.exists():
        sys.exit(f"{OVERCOOKED} is already there.")
    try:
        everyone = load_trials()
    except UnavailableError as error:
        sys.exit(str(error))
    pair = everyone.table["player"].str.extract(r"(\d+)").cast(pl.Int64)
    inputs = everyone.filter(pair.is_in(PAIRS).to_numpy())
    raw = make_raw_log(inputs)
    OVERCOOKED.mkdir(parents=True)
    (OVERCOOKED / "inputs.csv.gz").write_bytes(gzip.compress(inputs.table.write_csv().encode()))
    raw.table.write_parquet(OVERCOOKED / "raw_state.parquet")
    print(f"Wrote {OVERCOOKED}.")


if __name__ == "__main__":
    lay_out_overcooked()
