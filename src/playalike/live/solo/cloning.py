"""Cloning the person at the keys, by the same command that they could run themselves."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from playalike.bots.wrappers import WrappedPolicy
from playalike.clones import fast, features
from playalike.clones.collection import load
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.io.options import LogOptions
from playalike.io.reading import read_plays

SUFFIX = " (clone)"
_OPTIONS = ("--holdout", "0", "--minutes", "0")


class CloneProcess:
    """It runs in a process of its own, which can be stopped at any moment and gives its memory back."""

    def __init__(self, name: str, logs: Sequence[Path], folder: Path) -> None:
        self._name, self._folder = name, folder.absolute()
        paths = (str(log.absolute()) for log in logs)
        self._process = subprocess.Popen(
            [sys.executable, "-m", "playalike", "clone", *paths, "-o", str(self._folder), *_OPTIONS],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        self.stage = ""
        """What the command last said that it was doing."""

    def wait(self) -> Player:
        said = "The training was stopped."
        with self._process as process:
            for line in filter(None, map(str.strip, process.stderr or ())):
                said, self.stage = line, line if line.endswith(("...", "%")) else self.stage
        if process.returncode:
            raise InputError(said)
        return as_clone(load(self._folder)[self._name])

    def stop(self) -> None:
        self._process.kill()


def compile_ahead() -> None:
    """What cloning and a clone need, while the person is still playing."""
    features.compile_in_background()
    fast.TIERS.begin()


def has_played(name: str, logs: Sequence[Path]) -> bool:
    try:
        return bool(logs) and name in read_plays(logs, LogOptions()).table["player"]
    except InputError:
        # Cloning will say what is wrong with them.
        return True


def as_clone(player: Player) -> Player:
    """Under a name that is not its person's."""
    policy = player.policy
    return Player(
        player.name + SUFFIX,
        WrappedPolicy(policy.spec, policy, lambda agents, *_: agents, SUFFIX),
        player.kind,
    )
