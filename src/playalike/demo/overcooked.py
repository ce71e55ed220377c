"""The 2019 Overcooked trials by Carroll and others, from their makers' package (MIT licence).

pip fetches the package's source archive, pinned by its hash, and installs nothing of it.
"""

import hashlib
import io
import json
import pickle
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from playalike._util.files import replacing
from playalike._util.progress import stage
from playalike.core.errors import InputError
from playalike.core.jit.cache import cache_folder
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.games.kitchen import Kitchen

__all__ = ["UnavailableError", "load_trials"]

PACKAGE = "overcooked-ai==1.1.0"
SHA256 = "478bf319274bdb6c5bede8048ee901d088912353111ab85e9fb2bf389c6ccddf"
ARCHIVE = "overcooked_ai-1.1.0.tar.gz"
TABLES = ("clean_test_trials.pickle", "clean_train_trials.pickle")
SECONDS_TO_ANSWER, SECONDS_IN_ALL = 5, 90

_MOVES = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right", (0, 0): "stay"}


class UnavailableError(Exception):
    """The trials cannot be fetched here. The message says why."""


def load_trials() -> Plays:
    """Every pair's inputs, ready to be replayed through `kitchen`. Downloads them the first time."""
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        files = (archive.extractfile(member) for member in archive if Path(member.name).name in TABLES)
        steps = pl.concat([_read_steps(file) for file in files if file is not None])
    rows = pl.concat([_seat_rows(steps, seat) for seat in Kitchen.spec.seats])
    return Plays(rows, Spec(Kitchen.spec.controls, setups=Kitchen.spec.setups, seats=Kitchen.spec.seats))


def _archive() -> bytes:
    kept = cache_folder() / "downloads" / ARCHIVE
    with suppress(OSError):
        if _is_pinned(content := kept.read_bytes()):
            return content
    with stage("Downloading the Overcooked trials"):
        content = _download()
    if not _is_pinned(content):
        raise UnavailableError(f"What pip fetched as {PACKAGE} does not have the expected hash.")
    # With nowhere to keep it, the next run downloads it again.
    with suppress(InputError), replacing(kept) as scratch:
        scratch.write_bytes(content)
    return content


def _is_pinned(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


def _download() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        # pip takes a hash only from a file, and checks it before it runs setup.py for the metadata.
        requirements = Path(folder, "requirements.txt")
        requirements.write_text(f"{PACKAGE} --hash=sha256:{SHA256}\n")
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "-r", str(requirements)]
        command += ["--dest", folder, "--retries", "1", "--timeout", str(SECONDS_TO_ANSWER)]
        command += ["--no-input", "--disable-pip-version-check"]
        try:
            pip = subprocess.run(command, capture_output=True, cwd=folder, timeout=SECONDS_IN_ALL)
            if pip.returncode == 0:
                return Path(folder, ARCHIVE).read_bytes()
            cause = pip.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("ERROR: ")
        except subprocess.TimeoutExpired:
            cause = f"it had not finished after {SECONDS_IN_ALL} seconds"
        except OSError as error:
            cause = str(error)
    raise UnavailableError(f"pip could not download {PACKAGE}: {cause.rstrip('.')}.")


class _Inert:
    """Stands in for a pandas class or function, and only keeps what the pickle gives it."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _TableUnpickler(pickle.Unpickler):
    """Builds arrays and inert stand-ins, and refuses to look up anything else."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
            "numpy.dtype": np.dtype,
            "numpy.ndarray": np.ndarray,
            "pandas.core.frame.DataFrame": _Inert,
            "pandas.core.indexes.base.Index": _Inert,
            "pandas.core.indexes.base._new_Index": _Inert,
            "pandas.core.indexes.numeric.Int64Index": _Inert,
            "pandas.core.internals.managers.BlockManager": _Inert,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"A table of trials has no need of {module}.{name}.")
        return allowed[f"{module}.{name}"]


def _read_steps(file: IO[bytes]) -> pl.DataFrame:
    # pandas keeps columns of one type together, as blocks, and pickles each with its columns' names.
    _, blocks, labels, _ = _TableUnpickler(file).load().state["_data"].state
    columns = {
        name: values
        for block, label in zip(blocks, labels, strict=True)
        for name, values in zip(label.arguments[1]["data"], block, strict=True)
    }
    wanted = ("workerid_num", "layout_name", "cur_gameloop", "joint_action")
    return pl.DataFrame({name: columns[name].tolist() for name in wanted})


def _seat_rows(steps: pl.DataFrame, seat: int) -> pl.DataFrame:
    moves = {joint: _move(joint, seat) for joint in steps["joint_action"].unique()}
    pair = pl.format("pair{}", pl.col("workerid_num").cast(pl.String).str.zfill(2))
    return steps.select(
        pl.format("{}_{}", pair, "layout_name").alias("episode"),
        pl.col("cur_gameloop").cast(pl.Int64).alias("step"),
        pl.lit(seat).alias("seat"),
        (pair + f"_{'ab'[seat]}").alias("player"),
        pl.lit("human").alias("kind"),
        pl.col("layout_name").alias("setup.layout"),
        pl.col("joint_action").replace_strict(moves).alias("act.move"),
    )


def _move(joint_action: str, seat: int) -> str:
    """From text such as `['INTERACT', [0, -1]]`."""
    action = json.loads(joint_action.replace("'", '"'))[seat]
    return "interact" if action == "INTERACT" else _MOVES[action[0], action[1]]
