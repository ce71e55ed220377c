"""Starting copies of a user's game, and ending those and nothing else."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from playalike.core.errors import InputError
from playalike.tuning.running.session import Session

SECONDS_TO_QUIT, BYTES_QUOTED = 3.0, 600


def split_command(command: str | Sequence[str]) -> list[str]:
    try:
        # A backslash is part of a path on Windows.
        escaped = command.replace("\\", "\\\\") if isinstance(command, str) and os.name == "nt" else command
        words = shlex.split(escaped) if isinstance(escaped, str) else list(map(str, escaped))
    except ValueError as error:
        raise InputError(f"The command of --launch cannot be read: {error}.") from None
    if not words:
        raise InputError("--launch takes the command that starts the game.")
    return words


@contextmanager
def launched(words: Sequence[str], variables: Mapping[str, str], session: Session) -> Iterator[None]:
    with tempfile.TemporaryFile() as output:
        try:
            # In a session of its own, so that whatever it starts can be ended with it.
            game = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, **variables},
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f'The game "{words[0]}" cannot be started: {error.strerror or error}.') from None
        session.expect_game()
        watcher = threading.Thread(target=_watch, args=[game, output, session], daemon=True)
        watcher.start()
        try:
            yield
        finally:
            _end(game, session.has_ended_well)
            watcher.join()


def _watch(game: subprocess.Popen[bytes], output: IO[bytes], session: Session) -> None:
    status = game.wait()
    output.seek(max(os.fstat(output.fileno()).st_size - BYTES_QUOTED, 0))
    said = output.read(BYTES_QUOTED).decode(errors="replace").strip()
    moment = "tuning was done" if session.steps else "it had played"
    cause = f"The game ended with status {status} before {moment}."
    cause += f" Its last output was:\n{said}\n" * bool(said)
    if status:
        session.fail(cause)
    elif not _has_left_others(game):
        session.lose(cause)


def _has_left_others(game: subprocess.Popen[bytes]) -> bool:
    """A script may start the game and leave."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(game.pid, 0)
            return True
    return False


def _end(game: subprocess.Popen[bytes], is_leaving: bool) -> None:
    with suppress(subprocess.TimeoutExpired):
        game.wait(SECONDS_TO_QUIT * is_leaving)
    if sys.platform == "win32":
        if game.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(game.pid)], capture_output=True, check=False)
        return
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(game.pid, number)
            game.wait(SECONDS_TO_QUIT)
