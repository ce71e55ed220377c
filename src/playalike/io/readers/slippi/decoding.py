"""Replays decoded by peppi, in a process of its own: a damaged file can make its Rust panic or abort."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from playalike.core.errors import InputError
from playalike.io.readers.registry import importing_extra

SIGNATURE = b"{U\x03raw[$U#l"
_START = len(SIGNATURE) + 4
_SIZES, _GAME_START, _INPUT, _STATE, _GAME_END, _FRAME_START, _ITEM, _FRAME_END = range(0x35, 0x3D)
_METADATA = b"U\x08metadata{"


class Port(NamedTuple):
    seat: int
    names: list[str]
    is_human: bool
    cpu_level: int | None
    team: int | None
    frames: pl.DataFrame
    """Each frame's input and the state after it, with every version of a frame that was rolled back."""


class Replay(NamedTuple):
    stage: int
    ports: list[Port]


Decoder = Callable[[str, bytes], Replay]


@contextmanager
def open_decoder(name: str) -> Iterator[Decoder]:
    with importing_extra("slippi", f"{name} is a Slippi replay. Reading it takes Python 3.13 or older, and"):
        import_module("peppi_py")
    # peppi reads only from a path.
    with TemporaryDirectory(prefix="playalike-") as folder:
        worker = _Worker(Path(folder) / "replay.slp")
        try:
            yield worker.decode
        finally:
            worker.stop()


class _Worker:
    """One process serves many replays, and another starts after any that ends it."""

    def __init__(self, replay: Path) -> None:
        self._replay = replay
        self._process: subprocess.Popen[bytes] | None = None

    def decode(self, name: str, content: bytes) -> Replay:
        self._replay.write_bytes(content)
        if not (answer := self._ask()):
            self.stop()
            raise InputError(
                f"{name} is a replay that is damaged, or newer than peppi-py can read. "
                "Copy it again, upgrade peppi-py, or pass over such replays with --skip-bad-rows."
            )
        header = json.loads(answer)
        ports = [
            Port(**port | {"frames": pl.read_ipc(Path(port["frames"]).read_bytes())})
            for port in header["ports"]
        ]
        return Replay(header["stage"], ports)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _ask(self) -> bytes:
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py"), self._replay],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")
        return self._process.stdout.readline()


class Repaired(NamedTuple):
    content: bytes
    was_whole: bool


def repair_replay(name: str, content: bytes) -> Repaired:
    """Repair a replay so that peppi can read it. A truncated one ends with its last whole frame."""
    if not content.startswith(SIGNATURE):
        raise InputError(f"{name} is not a Slippi replay. Name the .slp file as Slippi saved it.")
    end = _START + int.from_bytes(content[len(SIGNATURE) : _START])
    events, rest = content[_START:end], content[end:]
    is_closed = rest == b"}" or (rest.startswith(_METADATA) and rest.endswith(b"}}"))
    is_whole = is_closed and max((stop for _, _, stop in _list_events(events)), default=None) == len(events)
    if not is_whole:
        # The length stays 0 until the game has ended, and a crash can leave zeros after the last write.
        events, rest = _keep_whole_frames(events or rest.rstrip(b"\0")), _METADATA + b"}}"
    if not events:
        raise InputError(
            f"{name} is a replay that is cut short or damaged before its first frame. Leave it out."
        )
    events = _downgrade_format(events)
    return Repaired(SIGNATURE + len(events).to_bytes(4) + events + rest, is_whole)


def _list_events(events: bytes) -> Iterator[tuple[int, int, int]]:
    """Each event's kind, start and stop, as far as one of no known kind. The last may be cut short."""
    if len(events) < 2 or events[0] != _SIZES:
        return
    table = events[2 : 1 + events[1]]
    sizes = {table[at]: int.from_bytes(table[at + 1 : at + 3]) for at in range(0, len(table), 3)}
    start = 1 + events[1]
    yield _SIZES, 0, start
    while start < len(events) and (size := sizes.get(events[start])):
        yield events[start], start, (start := start + 1 + size)


def _keep_whole_frames(events: bytes) -> bytes:
    end, last = 0, _SIZES
    for kind, start, stop in _list_events(events):
        if kind == _FRAME_END and stop <= len(events):
            end = stop
        # Before format 3.0, the end of a frame shows only when something else begins.
        elif kind in (_FRAME_START, _INPUT, _GAME_END) and last == _STATE:
            end = start
        last = kind
    return events[:end]


def _downgrade_format(events: bytes) -> bytes:
    """peppi-py panics on formats 3.0 to 3.6. Less the events that 3.0 added, they are format 2.2."""
    version = next((start + 1 for kind, start, _ in _list_events(events) if kind == _GAME_START), len(events))
    if not b"\3\0" <= events[version : version + 2] < b"\3\7":
        return events
    relabelled = events[:version] + b"\2\2" + events[version + 2 :]
    return b"".join(
        relabelled[start:stop]
        for kind, start, stop in _list_events(events)
        if kind not in (_ITEM, _FRAME_END)
    )
