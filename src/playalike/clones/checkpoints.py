"""Unfinished training on disk, so that a job that was stopped can go on to the very same result."""

import hashlib
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from playalike._util import bundle
from playalike.core.errors import InputError, Note, tell

FORMAT = bundle.BundleFormat("training", "training.safetensors", version=1, made_by="playalike clone LOG")
SECONDS_BETWEEN_SAVES = 30.0
SECONDS_WORTH_KEEPING = 3.0
"""A run that ends sooner is simply made again."""
_JOB = re.compile(r"unfinished-[0-9a-f]{16}")


class Checkpoint:
    """Of one run of training. Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None, resume: bool, players: Sequence[str] = ()) -> None:
        self._resume, self._players = resume, list(players)
        self._folder, self._saved_at, self._is_saved = folder, time.monotonic(), False

    def restored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
        if not self._resume or self._folder is None or not (self._folder / FORMAT.file).is_file():
            return None
        description, arrays = bundle.read(FORMAT, self._folder)
        description.pop("players", None)
        return description, arrays

    def is_due(self, at_the_end: bool = False) -> bool:
        wait = SECONDS_BETWEEN_SAVES if not at_the_end else 0 if self._is_saved else SECONDS_WORTH_KEEPING
        return self._folder is not None and time.monotonic() - self._saved_at >= wait

    def save(self, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        assert self._folder is not None
        bundle.write(FORMAT, self._folder, {**description, "players": self._players}, arrays)
        self._saved_at, self._is_saved = time.monotonic(), True


@dataclass(frozen=True)
class Checkpoints:
    """Of one job, which has several runs."""

    folder: Path | None = None
    resume: bool = False
    players: Sequence[str] = ()
    """Saved with each run, so that `forget` can tell whose play is in it."""

    @classmethod
    def begin(cls, folder: Path | None, job: str, resume: bool, players: Sequence[str] = ()) -> Self:
        """`job` is a `digest` of all that decides the result."""
        if folder is None:
            if resume:
                raise InputError("resume needs a folder. Name one with checkpoints=.")
            return cls()
        own, earlier = (folder / f"unfinished-{job}").absolute(), unfinished(folder)
        if resume and not own.is_dir():
            raise InputError(
                f"The run in {folder} had another log, other options or another version of playalike. "
                "Give the same, or leave out --resume."
                if earlier
                else f"There is no run to resume in {folder}. Leave out --resume."
            )
        if not resume and any(any(each.iterdir()) for each in earlier):
            message = f"The run in {folder} will be replaced. To go on from it, stop now and add --resume."
            tell([Note("replacing-run", message)])
        try:
            own.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder} cannot be written: {error.strerror}. Choose another place."
            ) from error
        return cls(own, resume, players)

    def of(self, *run: object) -> Checkpoint:
        """`run` tells it from the job's others. A worker on another machine lacks the folder."""
        is_here = self.folder is not None and self.folder.is_dir()
        folder = self.folder / digest(*run) if self.folder and is_here else None
        return Checkpoint(folder, self.resume, self.players)


def digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else repr(part).encode())
    return hashed.hexdigest()[:16]


def unfinished(folder: Path) -> list[Path]:
    return [job for job in folder.glob("unfinished-*") if _JOB.fullmatch(job.name)]


def discard(folder: Path) -> None:
    for job in unfinished(folder):
        shutil.rmtree(job, ignore_errors=True)


@contextmanager
def tidying(folder: Path | None, resume: bool) -> Iterator[None]:
    """Unfinished training goes once the block has ended well, and so do folders that were made for it."""
    if folder is None:
        yield
        return
    made = [place for place in (folder, *folder.parents) if not place.exists()] or [folder] * resume
    try:
        yield
        discard(folder)
    except InputError:
        made = [*(unfinished(folder) if made and not resume else ()), *made]
        raise
    except KeyboardInterrupt:
        if unfinished(folder):
            tell([Note("interrupted", "Training was stopped. The same command with --resume goes on.")])
        raise
    finally:
        # Only those that are empty go.
        for place in made:
            with suppress(OSError):
                place.rmdir()
