"""Listening for a game by one of the protocols, and starting it if that is asked for."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import IO, Protocol, cast

from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, tell, unknown
from playalike.tuning.running.session import Session
from playalike.web.guard import LOOPBACK
from playalike.web.serving import listen

SECONDS_TO_QUIT, BYTES_QUOTED = 3.0, 600
PROTOCOLS = {"playalike": "ticks", "godot": "godot", "unity": "unity"}
"""Each one's module."""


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
def launching_game(words: Sequence[str], variables: Mapping[str, str], session: Session) -> Iterator[None]:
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


class Listener(Protocol):
    """A protocol's module."""

    def listening(self, session: Session, port: int) -> AbstractContextManager[int]:
        """Play the matches of any games that connect on loopback. Gives the port, for which 0 takes any."""

    def describe_address(self, port: int) -> str: ...

    def list_arguments(self, session: Session, port: int, copy: int, words: Sequence[str]) -> list[str]:
        """What is added to the `words` that start a copy of the game. A flag that they have is left out."""


@dataclass(frozen=True)
class GameLink:
    """How to reach a running game. Whatever can be known to be wrong with it is said at once."""

    port: int
    listener: Listener
    command: Sequence[str]
    copies: int

    @classmethod
    def of(
        cls, port: int | None, protocol: str, launch: str | Sequence[str] | None, copies: int | None
    ) -> "GameLink":
        if protocol not in PROTOCOLS:
            raise unknown("protocol", protocol, PROTOCOLS)
        if port is not None and (type(port) is not int or not 0 <= port < 2**16):
            raise InputError(f"--port is a number from 0 to 65535, not {port!r}.")
        if copies is not None and launch is None:
            raise InputError(
                "--copies says how many to --launch. Any number of copies may connect to --port."
            )
        command = () if launch is None else split_command(launch)
        if command and not shutil.which(command[0]):
            raise InputError(f'There is no program "{command[0]}" to --launch. Quote a path that has spaces.')
        listen(LOOPBACK, port or 0).close()
        listener = cast(Listener, import_module(f"{__package__}.{PROTOCOLS[protocol]}"))
        return cls(port or 0, listener, command, (copies or 1) * bool(command))

    @contextmanager
    def connected(self, session: Session) -> Iterator[None]:
        # The game is told that it is over before it is ended.
        with ExitStack() as games, self.listener.listening(session, self.port) as port, _waking(session):
            address, copies = self.listener.describe_address(port), counted(self.copies, "copy", "copies")
            if not (self.port or self.copies):
                tell([Note("any-port", f"The game is to connect to {address}")])
            title = f"Starting {copies} of the game for" if self.copies else "Waiting for the game at"
            with stage(f"{title} {address}"):
                for copy in range(self.copies):
                    words = [word.replace("{port}", str(port)) for word in self.command]
                    words += self.listener.list_arguments(session, port, copy, words)
                    variables = {"PLAYALIKE_ADDRESS": address, "PLAYALIKE_COPY": str(copy)}
                    games.enter_context(launching_game(words, variables, session))
                session.wait_for_game()
            yield


@contextmanager
def _waking(session: Session) -> Iterator[None]:
    """A protocol's thread may be waiting for a learner that has stopped."""
    try:
        yield
    except BaseException:
        session.fail("Tuning has been stopped.")
        raise
