"""How long a new user waits: each job with an empty cache, and then again with the cache that it has left."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from websockets.sync.client import connect

import playalike
from benchmarks.common import Table

RUNS, ACTIONS = 5, 50
MOST_IMPORTS, MOST_TO_CLONE, MOST_TO_MOVE = 5, 15, 10
RIVALS = (
    ("rps", "random"),
    ("kitchen", "cook"),
    ("boxing", "state-machine"),
    ("fighter", "fuzzy:very-easy"),
    ("elements", "heuristic", "heuristic", "heuristic"),
    ("dodgeball", "scripted"),
    ("tactics", "simulated"),
    ("tactics", "search"),
)
COMMANDS = (
    "play fighter --agent simulated --agent fuzzy:normal --episodes 12 --steps 1200 -o log.parquet",
    "inspect log.parquet",
    "convert log.parquet -o log.csv",
    "clone log.parquet -o clones",
    "export clones --target c -o clones.h",
    "view log.parquet --clip clip.gif --to 100",
    "judge log.parquet -o verdict",
    "detector train log.parquet -o detector",
    "detector score detector log.parquet -o scores.csv",
)
DRAW = """
import json, sys, playalike
agent = next(iter(playalike.load(sys.argv[1]).values())).agent()
for observation in json.loads(sys.argv[2]):
    agent.act(observation)
"""


def run() -> Table:
    table = Table(("seconds", "empty cache", "again", "at most"))
    with tempfile.TemporaryDirectory() as scratch:
        _draw(table, Path(scratch))
        _clone_me(table, Path(scratch))
        for number, (game, *rivals) in enumerate(RIVALS):
            cold, warm = (_first_move(Path(scratch, f"game{number}"), game, rivals) for _ in range(2))
            title = f"from the command to a moving match of `{game}` against `{rivals[0]}`"
            table.add(title, f"{cold:.1f}", f"{warm:.1f}", MOST_TO_MOVE)
            table.require(cold <= MOST_TO_MOVE, title)
        _commands(table, Path(scratch))
    return table


def _environment(folder: Path) -> dict[str, str]:
    # An installed package has its bytecode.
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {"PLAYALIKE_CACHE": str(folder / "cache")}


def _draw(table: Table, scratch: Path) -> None:
    plays = playalike.play("dodgeball", ["simulated", "simulated"], episodes=4)
    playalike.clone(plays, holdout=0, minutes=0).save(scratch / "clones")
    seen = plays.table.select(plays.spec.columns("obs")).slice(200, ACTIONS).rows(named=True)

    def seconds(environment: dict[str, str], *arguments: object) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", *map(str, arguments)], env=environment, check=True)
        return time.perf_counter() - began

    job, laps = (DRAW, scratch / "clones", json.dumps(seen)), []
    # This fills the cache that the benchmark's own process uses.
    playalike.play("dodgeball", [playalike.load(scratch / "clones").population] * 2, episodes=1, steps=2)
    for number in range(RUNS):
        empty = _environment(scratch / f"draw{number}")
        full = empty | {"PLAYALIKE_CACHE": os.environ.get("PLAYALIKE_CACHE", "")}
        laps.append((seconds(empty, "import numpy, polars"), seconds(empty, *job), seconds(full, *job)))
    imports, cold, warm = map(statistics.median, zip(*laps, strict=True))
    title = f"loading a clone and drawing {ACTIONS} actions (times as long as importing NumPy and Polars)"
    table.add(title, *(f"{each:.2f} ({each / imports:.1f}×)" for each in (cold, warm)), f"{MOST_IMPORTS}×")
    table.require(cold <= MOST_IMPORTS * imports, title)


def _commands(table: Table, scratch: Path) -> None:
    """Each has an empty cache of its own."""
    for number, command in enumerate(COMMANDS):
        laps, environment = [], _environment(scratch / f"command{number}")
        for _ in range(2):
            began, words = time.perf_counter(), [sys.executable, "-m", "playalike", *command.split()]
            subprocess.run(words, cwd=scratch, env=environment, check=True, capture_output=True)
            laps.append(f"{time.perf_counter() - began:.1f}")
        table.add(f"`{re.match('(detector )?[a-z]+', command)[0]}`", *laps, "")


class _Page:
    """Speaks to `play --agent me` as its page does."""

    def __init__(self, socket) -> None:
        self._socket, self.scene = socket, {}

    def send(self, **message: object) -> None:
        self._socket.send(json.dumps(message))

    def hear(self) -> dict:
        message = json.loads(self._socket.recv(timeout=600))
        self.scene = message.get("scene", self.scene)
        if self.scene.get("trouble"):
            raise RuntimeError(self.scene["trouble"])
        return message

    def wait_for(self, scene: str) -> None:
        while self.scene.get("scene") != scene:
            self.hear()

    def wait_for_a_step(self, labels: list[str]) -> None:
        """A game with no clock needs a press first."""
        self.wait_for("match")
        self.send(down=labels[-1])
        self.send(up=labels[-1])
        while not self.hear().get("frame", {}).get("glides"):
            pass


@contextmanager
def _playing(folder: Path, game: str, rivals: list[str]) -> Iterator[tuple[_Page, list[str]]]:
    agents = [word for agent in ("me", *rivals) for word in ("--agent", agent)]
    command = [sys.executable, "-m", "playalike", "play", game, *agents, "-o", folder / "me", "--no-browser"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=_environment(folder), text=True, **pipes) as process:
        try:
            address = next(found[1] for line in process.stderr if (found := re.search("http://(.*)/", line)))
            with connect(f"ws://{address}/play", origin=f"http://{address}", max_size=None) as socket:
                page = _Page(socket)
                yield page, [binding["label"] for binding in page.hear()["game"]["bindings"]]
        finally:
            process.terminate()


def _first_move(folder: Path, game: str, rivals: list[str]) -> float:
    began = time.perf_counter()
    with _playing(folder, game, rivals) as (page, labels):
        page.send(command="play")
        page.wait_for_a_step(labels)
        return time.perf_counter() - began


def _clone_me(table: Table, scratch: Path) -> None:
    """A simulated boxer's match is the recording. The click comes at once, so nothing is compiled ahead."""
    folder, waits = scratch / "clone-me", []
    plays = playalike.play("boxing", ["simulated", "state-machine"], episodes=1)
    rows = plays.table.with_columns(
        player=plays.table["seat"].replace_strict({0: "me", 1: "state-machine"}),
    )
    playalike.write(playalike.Plays(rows, plays.spec, game="boxing"), folder / "me" / "boxing-1.parquet")
    for _ in range(2):
        with _playing(folder, "boxing", ["state-machine"]) as (page, labels):
            page.wait_for("lobby")
            began = time.perf_counter()
            page.send(command="clone")
            page.wait_for("paused")
            page.send(command="resume")
            page.wait_for_a_step(labels)
            waits.append(time.perf_counter() - began)
    title = f'from "Clone me" to a moving match of `boxing`, after {len(rows) // 2:,} decisions'
    table.add(title, *(f"{wait:.1f}" for wait in waits), MOST_TO_CLONE)
    table.require(waits[0] <= MOST_TO_CLONE, title)
