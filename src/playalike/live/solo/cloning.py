"""Cloning the person at the keys, by the same command that they could run themselves."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path

from playalike.bots.wrappers import WrappedPolicy
from playalike.clones.collection import load
from playalike.core.agent import Player
from playalike.core.errors import InputError

SUFFIX = " (clone)"


async def cloned(name: str, logs: Sequence[Path], folder: Path) -> Player:
    """Training runs in a process of its own, which can be stopped at any moment and gives its memory back."""
    arguments = [
        "clone",
        *(str(log.absolute()) for log in logs),
        "-o",
        str(folder.absolute()),
        "--holdout",
        "0",
    ]
    pipes = {"stdout": asyncio.subprocess.DEVNULL, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", "playalike", *arguments, **pipes)  # type: ignore[arg-type]
    try:
        said = (await process.communicate())[1].decode(errors="replace").strip().splitlines()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise InputError(said[-1] if said else "The training was stopped.")
    return as_clone((await asyncio.to_thread(load, folder))[name])


def as_clone(player: Player) -> Player:
    """Under a name that is not its person's."""
    policy = player.policy
    return Player(
        player.name + SUFFIX,
        WrappedPolicy(policy.spec, policy, lambda agents, *_: agents, SUFFIX),
        player.kind,
    )
