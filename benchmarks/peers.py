"""Other people's packages, each in a virtual environment of its own, since their requirements conflict."""

import subprocess
import sys
import venv
from pathlib import Path

from playalike.core.jit.cache import cache_folder

TORCH = ("torch==2.13.0",)
PEERS = {
    # PyTorch goes in first and alone, so that pip cannot be led to another build of it.
    "imitation": (TORCH, ("imitation==1.0.1", "stable-baselines3==2.2.1")),
    "d3rlpy": (TORCH, ("d3rlpy==2.8.1",)),
    "open_spiel": (("open-spiel==2.0.2",),),
    "overcooked": (("overcooked==0.2.1",),),
}


def python_of(peer: str) -> Path:
    """The interpreter of a peer's environment, which is made on first use and again if its pins change."""
    folder = cache_folder() / "peers" / peer
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    receipt, pins = folder / "installed.txt", repr(PEERS[peer])
    if not receipt.exists() or receipt.read_text("utf-8") != pins:
        print(f"Installing {peer} in {folder}", file=sys.stderr, flush=True)
        venv.create(folder, with_pip=True)
        for packages in PEERS[peer]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *packages], check=True)
        receipt.write_text(pins, "utf-8")
    return python
