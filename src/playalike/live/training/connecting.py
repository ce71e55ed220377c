"""Listening for a game by one of the protocols, and starting it if that is asked for."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, tell, unknown
from playalike.live.training.launching import launched, split_command
from playalike.tuning.running.session import Session
from playalike.web.guard import LOOPBACK
from playalike.web.serving import listen

PROTOCOLS = {"playalike": "ticks", "godot": "godot", "unity": "unity"}
"""Each one's module."""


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
                    games.enter_context(launched(words, variables, session))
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
