"""How long `inspect` takes over a provenance file of 200 MB, and how much memory."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import playalike
from benchmarks.common import Table, timed
from benchmarks.data import PROVENANCE

SIZE = 200_000_000
MOST_SECONDS, MOST_GIGABYTES = 60, 1
SAMPLE = PROVENANCE / "Angry_Robots.xml"
SAMPLE_SECONDS = 400
MATCHES, LEAST_ROW_BYTES = 120, 2900


def of_dodgeball(path: Path) -> None:
    plays = playalike.play("dodgeball", ["simulated", "simulated"], episodes=MATCHES)
    playalike.write(next(plays.batches(SIZE // LEAST_ROW_BYTES))[1], path)


def like_angry_robots(path: Path) -> None:
    """One long session: the sample's play again and again, later each time, by the same agents."""
    text = SAMPLE.read_text("cp1252")
    vertices, edges = (re.findall(rf"\s*<{tag}>.*?</{tag}>", text, re.DOTALL) for tag in ("vertex", "edge"))
    agents = "".join(vertex for vertex in vertices if "<type>Agent<" in vertex)
    shared = set(re.findall("<ID>(.*?)<", agents))
    others = "".join(vertex for vertex in vertices if "<type>Agent<" not in vertex)
    copies = range(SIZE // len(others + "".join(edges)) + 1)

    def copied(part: str, copy: int) -> str:
        part = re.sub(r"(?<=ID>)\w+", lambda id: id[0] if id[0] in shared else f"{id[0]}_{copy}", part)
        return re.sub(r"(?<=<date>)[\d.]+", lambda date: f"{float(date[0]) + copy * SAMPLE_SECONDS}", part)

    with path.open("w", encoding="utf-8") as file:
        file.write(f"<provenancedata><vertices>{agents}")
        file.writelines(copied(others, copy) for copy in copies)
        file.write("</vertices><edges>")
        file.writelines(copied("".join(edges), copy) for copy in copies)
        file.write("</edges></provenancedata>")


FILES: dict[str, Callable[[Path], None]] = {
    "`dodgeball`, written by playalike": of_dodgeball,
    "`Angry_Robots.xml`, repeated": like_angry_robots,
}


def run() -> Table:
    table = Table(("file", "size", "vertices", "edges", "`inspect`", "peak memory", "target"))
    for title, make in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            make(path := Path(folder) / "log.xml")
            seconds, gigabytes = timed("inspect", path)
            content = path.read_bytes()
        table.add(
            title,
            f"{len(content) / 1e6:.0f} MB",
            *(f"{content.count(tag):,}" for tag in (b"<vertex>", b"<edge>")),
            f"{seconds:.0f} s",
            f"{gigabytes:.2f} GB",
            f"{MOST_SECONDS} s and {MOST_GIGABYTES} GB",
        )
        is_met = len(content) >= SIZE and seconds < MOST_SECONDS and gigabytes < MOST_GIGABYTES
        table.require(is_met, f"reading provenance: {title}")
    return table
